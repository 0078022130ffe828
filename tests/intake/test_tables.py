import math
import tracemalloc
import unicodedata
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetool import Tags
from facetool.errors import FileError
from facetool.intake.manifest import MappedManifest, manifest_records, read_manifest
from facetool.intake.manifest_preview import describe_manifest
from facetool.intake.numbers import decimal_mark, parse_number
from facetool.intake.pair_table import read_pairs
from facetool.intake.score_table import read_scores
from facetool.intake.table import TableMapping


def written(folder, content):
    (path := folder / "list.csv").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return path


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book, folder / "list.xlsx"


def test_a_workbook_reads_as_it_looks(tmp_path):
    rows = [
        [],
        [None, "Bookings, March"],
        [None, "Photo", "ID", "Surname", "First name", "Sex", "DOB", "Date taken", "Age"],
        [None, "a.jpg", 7, "Mösü", "Seë", "F", date(1990, 3, 4), datetime(2020, 3, 4, 9, 30)],
        [],
        [None, "b.jpg", "007", None, None, "M", None, None, 24.0],
        [None, "c.jpg", 123456789012],
        [None, "d.jpg", 1234567890123456789],
    ]
    book, path = workbook(tmp_path, Notes=[["Read me"]], Data=rows, Old=rows)
    book["Data"]["C4"].number_format = "0000"
    book["Old"].sheet_state = "hidden"
    book.save(path)
    *good, rounded = read_manifest(path)
    assert [(r.path.name, r.subject, r.name, r.tags) for r in good] == [
        ("a.jpg", "0007", "Seë Mösü", Tags("female", age=30)),
        ("b.jpg", "007", "", Tags("male", age=24)),
        ("c.jpg", "123456789012", "", Tags()),
    ]
    assert "line 8: a spreadsheet has spoilt the ID" in rounded.problem


def test_a_merged_subject_holds_for_each_of_its_rows_and_no_more(tmp_path):
    rows = [[], [None, "subject", "path"], [None, "A", "1"], [None, None, "2"], [None, None, "3"]]
    book, path = workbook(tmp_path, Data=rows)
    book["Data"].merge_cells("B3:B4")
    book.save(path)
    assert [record.subject for record in read_manifest(path)] == ["A", "A", ""]


def test_of_several_sheets_one_must_be_chosen(tmp_path):
    sheets = {name: [["path", "subject"], ["a.jpg", name]] for name in ("May", "June")}
    book, path = workbook(tmp_path, **sheets)
    book.save(path)
    with pytest.raises(FileError, match="'May', 'June' each hold"):
        read_manifest(path)
    with pytest.raises(FileError, match="no sheet 'July'"):
        read_manifest(MappedManifest(path, TableMapping(sheet="July")))
    assert read_manifest(MappedManifest(path, TableMapping(sheet="June")))[0].subject == "June"


def test_scores_and_pairs_come_from_workbooks_too(tmp_path):
    scores = [["score", "genuine"], [1, True], [0.125, False]]
    book, path = workbook(tmp_path, Scores=scores, Pairs=[["photo", "document"], ["a", "b"]])
    book.save(path)
    (pairs,), _ = read_scores(path)
    assert (pairs.scores.tolist(), pairs.is_genuine.tolist()) == ([1, 0.125], [True, False])
    assert read_pairs(path)[0].document == tmp_path / "b"


@pytest.mark.parametrize(
    ("headers", "cells", "tags"),
    [
        ("Race,Ethnicity", "W,Hispanic or Latino", Tags(race="hispanic")),
        ("Race,Ethnicity", "U,H", Tags(race="hispanic")),
        ("Race,Ethnicity", "W,N", Tags(race="white")),
        ("Race,Ethnicity", "B,Not Hispanic or Latino", Tags(race="black")),
        ("Race,Ethnicity", "B,Latino", Tags(race="black", other={"ethnicity": "hispanic"})),
        ("Race,Ethnicity", "W,Irish", Tags(race="white", other={"ethnicity": "irish"})),
        ("Race,Hispanic?", "caucasian,Yes", Tags(race="hispanic")),
        ("Race,Hispanic?", "caucasian,FALSE", Tags(race="white")),
        ("Ethnicity", "Non-Hispanic", Tags()),
        ("Race/Ethnicity", '"White, non-Hispanic"', Tags(race="white")),
        ("Age,DOB,Booking date", "45,1980-01-01,2010-06-01", Tags(age=30)),
        ("Age,DOB,Booking date", "45,n/a,-", Tags(age=45)),
    ],
)
def test_a_records_columns_become_tags(tmp_path, headers, cells, tags):
    (record,) = read_manifest(written(tmp_path, f"path,subject,{headers}\na.jpg,1,{cells}\n"))
    assert (record.tags, record.problem) == (tags, None)


@pytest.mark.parametrize(
    "race", ["Indian", "East Asian", "Southeast Asian", "Māori", "Mixed", "汉"]
)
def test_a_peoples_name_is_an_ordinary_cohort(tmp_path, race):
    (record,) = read_manifest(written(tmp_path, f"path,subject,race\na,1,{race}\n"))
    assert (record.tags.race, record.notes) == (race.lower().replace(" ", "-"), ())


def test_what_is_kept_in_doubt_is_reported_once(tmp_path):
    text = "path,subject,race,dob\na,1,Blak,\nb,2,blak,\nc,3,W,1990-01-01\n"
    first, second, third = read_manifest(written(tmp_path, text))
    assert first.tags.race == second.tags.race == "blak"
    assert "line 2 and any like it: the race 'blak' fits no usual cohort" in first.notes[0]
    assert second.notes == ()
    assert "no photo date" in third.notes[0]


def test_paths_from_another_computer_find_their_own_photos(tmp_path):
    photos = [tmp_path / "mugs/ann/front.jpg", tmp_path / "mugs/bo/front.jpg"]
    photos.append(tmp_path / unicodedata.normalize("NFD", "José.jpg"))
    for photo in (*photos, tmp_path / "front.jpg"):
        photo.parent.mkdir(parents=True, exist_ok=True)
        photo.touch()
    paths = [r"Q:\x\Mugs\ann\front.jpg", r"q:\X\mugs\BO\Front.JPG", "José.jpg"]
    text = "".join(f"{path},1\n" for path in ["path,subject", *paths, r"Q:\x\Mugs\cy\front.jpg"])
    *found, missing = read_manifest(written(tmp_path, text.replace("subject,1", "subject")))
    assert all(record.path.samefile(photo) for record, photo in zip(found, photos, strict=True))
    assert "Q:/x/Mugs is not on this computer" in found[0].notes[0]
    assert not missing.path.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_accent_may_come_late(tmp_path, encoding):
    text = "path,subject\n" + f"{'a' * 500},1\n" * 600 + 'b.jpg,Zoë\nc.jpg,="007"\n'
    *_, late, last = read_manifest(written(tmp_path, text.encode(encoding)))
    assert (late.subject, last.subject) == ("Zoë", "007")


def test_a_fault_late_in_the_file_is_refused_before_any_record(tmp_path):
    with pytest.raises(FileError, match="cannot be read"):
        manifest_records(written(tmp_path, "path,subject\n" + "a,1\n" * 99 + '"b,2\n'))


def test_memory_does_not_grow_with_the_rows(tmp_path):
    path = written(tmp_path, "path,subject\n" + f"a.jpg,{'7' * 5000}\n" * 1000)
    tracemalloc.start()
    count = sum(1 for _ in manifest_records(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 1000
    assert peak < path.stat().st_size / 4


def test_a_mapping_settles_headers_and_dates(tmp_path):
    path = written(tmp_path, "Liste\nBild;Nr;Geboren;Datum;Name\na.jpg;007;01/12/1990;2020-06-15;x")
    columns = {"bild": "path", 2: "subject", 3: "birth_date", "Datum": "photo_date", 5: "ignore"}
    for day_first, age in ((True, 29), (False, 30)):
        (record,) = read_manifest(MappedManifest(path, TableMapping(columns, day_first)))
        assert (record.subject, record.name, record.tags) == ("007", "", Tags(age=age))
    with pytest.raises(FileError, match="no column 'Nummer'"):
        read_manifest(MappedManifest(path, TableMapping({"Nummer": "subject"})))
    with pytest.raises(FileError, match="cannot mean 'person'"):
        read_manifest(MappedManifest(path, TableMapping({"Nr": "person"})))


def test_a_table_with_no_header_loses_no_row(tmp_path):
    mapping = TableMapping({1: "path", 2: "subject"}, header_line=0)
    records = read_manifest(MappedManifest(written(tmp_path, "a.jpg\t1\nb.jpg\t2\n"), mapping))
    assert [record.subject for record in records] == ["1", "2"]


def test_the_preview_counts_what_would_happen(tmp_path):
    (tmp_path / "a.jpg").touch()
    text = "File,ID,Race,Ethnicity,DOB,Taken,Unit\n"
    text += "a.jpg,1,W,H,,,x\na.jpg,2,W,H,,,x\na.jpg,3,Z,,,,x\n"
    text += "a.jpg,4,B,,01/12/1990,2020-06-15,x\nb.jpg,5,B,N,,,x\na.jpg,,B,,,,x\n"
    preview = describe_manifest(written(tmp_path, text))
    meanings = ["path", "subject", "race", "ethnicity", "birth_date", "photo_date", "tag"]
    assert [column.meaning for column in preview.columns] == meanings
    assert preview.columns[1].samples == ["1", "2", "3"]
    assert [(v.written, v.outcome, n) for v, n in preview.cohorts if v.demographic == "race"] == [
        ("Z", "z (no usual cohort)", 1),
        ("B + N", "black", 1),
        ("W + H", "hispanic", 2),
    ]
    assert (preview.usable_rows, preview.ambiguous_dates, preview.missing_photos) == (3, 1, 1)
    assert [problem.split(":")[0][-1] for problem in preview.problems] == ["5", "6", "7"]


def test_the_preview_of_a_long_table_says_what_it_left_unchecked(tmp_path, monkeypatch):
    monkeypatch.setattr("facetool.intake.manifest_preview.MOST_CHECKED_ROWS", 2)
    preview = describe_manifest(written(tmp_path, "path,subject\n" + "a.jpg,1\n" * 5))
    assert preview.summary.endswith("Photos not found: 2. The other 3 rows were not checked.")
    assert preview.can_enrol


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["0,91", "1,125", "3"], [0.91, 1.125, 3]),
        (["1,200.85", "\N{MINUS SIGN}0.5", "1e-3"], [1200.85, -0.5, 0.001]),
        (["0,5", "1.200,85", "1\N{NO-BREAK SPACE}200,5"], [0.5, 1200.85, 1200.5]),
        (["0.9", "1,125", "1_0"], [0.9, math.nan, math.nan]),
    ],
)
def test_numbers_are_read_by_their_columns_decimal_mark(texts, values):
    found = [parse_number(text, decimal_mark(texts)) for text in texts]
    assert found == pytest.approx(values, nan_ok=True)


def test_a_score_that_may_be_in_thousands_is_refused(tmp_path):
    with pytest.raises(FileError, match="line 2: '1,200' may be in thousands"):
        read_scores(written(tmp_path, "score;genuine\n1,200;1\n850;0\n"))


HEADERS = "path subject photo document dob taken age race hispanic score genuine id1 id2 x ?"
CELLS = [*'01,;"\n\r\t\0-é', "", "a.jpg", "C:\\", "//", "0.5", "1/2/90", "nan", "9" * 400]


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(HEADERS.split()), max_size=5, unique=True),
    st.sampled_from(["path,subject", "photo,document", "score,genuine"]),
    st.lists(st.lists(st.sampled_from(CELLS), max_size=7), max_size=4),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_any_table_is_read_or_refused(tmp_path_factory, more, headers, rows, encoding):
    text = "\n".join(",".join(cells) for cells in [[headers, *more], *rows])
    path = written(tmp_path_factory.getbasetemp(), text.encode(encoding))
    for read in (read_manifest, read_pairs, read_scores, describe_manifest):
        try:
            assert read(path)
        except FileError as error:
            assert error.path == str(path)


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    rows = [["path", "subject", "dob"], ["a.jpg", 7, date(1990, 3, 4)]]
    book, path = workbook(tmp_path_factory.mktemp("parts"), Data=rows)
    book["Data"]["B2"].number_format = "000"
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "theme" not in name}


@settings(max_examples=200)
@given(st.data())
def test_a_damaged_workbook_is_read_or_refused(tmp_path_factory, parts, data):
    victim = data.draw(st.sampled_from([*(name for name in parts if "xl/" in name), "the zip"]))
    value = data.draw(st.sampled_from([b"", b"0", b"-", b"Z", b"<", b'"', b"\xff", b"99999999"]))

    def damaged(content):
        place = data.draw(st.integers(0, len(content) - 1))
        return content[:place] + value + content[place + 1 :]

    path = tmp_path_factory.getbasetemp() / "damaged.xlsx"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, damaged(content) if name == victim else content)
    if victim == "the zip":
        path.write_bytes(damaged(path.read_bytes()))
    try:
        assert read_manifest(path)
    except FileError as error:
        assert error.path == str(path)
