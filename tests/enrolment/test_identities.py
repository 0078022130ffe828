"""Transactions of one person under several names and IDs, and how tables are read again."""

import itertools

import numpy as np
import openpyxl
import pytest
from PIL import Image

from facetool.imaging.decode import decode_photo
from facetool.intake.manifest import MappedManifest, read_manifest
from facetool.intake.table import TableMapping
from facetool.intake.transaction import transaction_records
from tests.faces import FACES
from tests.intake.transactions import face, transaction


@pytest.fixture
def booking(tmp_path):
    numbers = itertools.count(1)

    def write(name, state=None, fbi=None, image=None, more=()):
        number = next(numbers)
        image = image or FACES / f"train/T-001_{number}.jpg"
        fields = {k: it for k, it in {14: fbi, 15: state, 18: name, **dict(more)}.items() if it}
        path = tmp_path / f"booking{number}.eft"
        path.write_bytes(transaction(face(image.read_bytes()), people=[fields]))
        return path

    return write


@pytest.mark.parametrize("is_one_run", [True, False])
def test_another_name_and_another_states_id_join_the_record(workspace, booking, is_one_run):
    files = [
        booking("DOE,JOHN", "VA0001", "123456AB7", more={19: "SMITH,JACK", 22: "19900304"}),
        booking("JONES,ALAN", "VA0001"),
        booking("JONES,ALAN B", "MD0002", "123456AB7"),
    ]
    runs = [workspace.enroll(*it) for it in ([files] if is_one_run else zip(files))]
    flags = " ".join(flag.reason for run in runs for flag in run.flagged)
    assert "JONES, ALAN is kept as an alias" in flags
    assert "MD0002 joins subject VA0001, by 123456AB7" in flags
    record = workspace.records.get("MD0002")
    assert (record.subject, record.name, len(record.photos)) == ("VA0001", "DOE, JOHN", 3)
    assert record.aliases == ["JONES, ALAN", "JONES, ALAN B", "SMITH, JACK"]
    assert (record.identifiers, record.birth_date) == (["123456AB7", "MD0002"], "1990-03-04")
    again = workspace.enroll(*files)
    assert (again.unchanged, len(again.failed), len(again.flagged)) == (3, 0, 0)
    assert workspace.check(repair=False).findings == []
    workspace.expunge("123456AB7")
    data = (workspace.folder / "workspace.db").read_bytes()
    assert workspace.gallery.is_empty()
    assert not [it for it in (b"VA0001", b"MD0002", b"123456AB7", b"JONES", b"SMITH") if it in data]


def test_a_transaction_ties_two_records_until_that_is_undone(workspace, booking):
    files = booking("A,B", "VA1"), booking("C,D", fbi="7AB"), booking("A,B", "VA1", "7AB")
    result = workspace.enroll(*files)
    assert any("IDs of both VA1 and 7AB" in it.reason for it in result.flagged)
    assert workspace.gallery.counts() == (1, 3)
    assert workspace.check(repair=False).findings == []
    assert workspace.records.undo_merge("7AB")[1].name == "C, D"
    assert workspace.enroll(*files).unchanged == 3
    assert workspace.gallery.counts() == (2, 3)


def test_a_filler_links_nobody(workspace, booking):
    workspace.enroll(booking("A,B", "VA1", "999999999"), booking("C,D", "VA2", "999999999"))
    assert workspace.gallery.counts() == (2, 2)


@pytest.mark.parametrize("asked", ["VA1", "7AB", "MD2"])
def test_an_expunge_finds_a_waiting_photo_by_any_id(workspace, booking, photos, asked):
    workspace.enroll(booking("A,B", "VA1", "7AB"), booking("C,D", "MD2", "7AB", photos["pair"]))
    assert workspace.review_queue.count() == 1
    workspace.expunge(asked)
    assert (workspace.gallery.counts(), workspace.review_queue.count()) == ((0, 0), 0)


def read(tmp_path, image, **fields):
    (tmp_path / "a.eft").write_bytes(transaction(face(image, **fields)))
    (record,) = transaction_records(tmp_path / "a.eft")
    return decode_photo(record.data, "a").pixels.astype(int), record.notes


@pytest.mark.parametrize("scales", [(0, 2, 1), (0, 1, 2), (1, 250, 500)])
def test_pixels_that_are_not_square_are_made_so(tmp_path, scales):
    whole = Image.open(FACES / "gallery/D-001.jpg")
    whole.resize((whole.width // 2, whole.height)).save(tmp_path / "half.jpg", quality=95)
    fields = dict(zip(("SLC", "THPS", "TVPS"), map(str, scales), strict=True))
    pixels, notes = read(tmp_path, (tmp_path / "half.jpg").read_bytes(), **fields)
    assert np.abs(pixels - np.asarray(whole)).mean() < 3
    assert "not square" in notes[0]


@pytest.mark.parametrize("space", ["RGB", "YCC"])
@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
def test_uncompressed_colour_is_read_interleaved_or_in_planes(tmp_path, axes, space):
    whole = Image.open(FACES / "gallery/D-001.jpg")
    raw = np.asarray(whole.convert("YCbCr") if space == "YCC" else whole).transpose(axes).tobytes()
    size = {"HLL": str(whole.width), "VLL": str(whole.height)}
    pixels, _ = read(tmp_path, raw, CGA="NONE", CSP=space, **size)
    assert np.abs(pixels - np.asarray(whole)).max() <= (3 if space == "YCC" else 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_niem_xml_is_refused_by_name_even_in_a_folder(workspace, tmp_path, encoding):
    (folder := tmp_path / "in").mkdir()
    text = '<?xml version="1.0"?>\n<itl:NISTBiometricInformationExchangePackage xmlns:itl="x"/>'
    (folder / "booking.xml").write_text(text, encoding)
    (folder / "other.xml").write_text("<notes/>", encoding)
    result = workspace.enroll(folder)
    assert ["NIEM XML" in it.reason for it in result.failed] == [True]
    assert len(result.skipped) == 1


def test_an_id_is_read_as_its_cell_shows_it(tmp_path):
    shown = {
        '"VA"0000000': (12345, "VA0012345"),
        r"\V\A\-0000000;@": (12345, "VA-0012345"),
        r"000\-00\-0000": (1234567, "001-23-4567"),
        '"VA"@': ("0012345", "VA0012345"),
        '"B"General': (12, "B12"),
        '[Blue]00"/"000_)': (1234567, "1234/567"),
        "#,##0.00": (12345, "12345"),
        '[<100]"A"0;"B"0': (5, None),
    }
    book = openpyxl.Workbook()
    book.active.append(
        ["path", "subject", *(f"{a}_eye_{b}" for a in ("left", "right") for b in "xy")]
    )
    for row, (code, (value, _)) in enumerate(shown.items(), 2):
        book.active.append(["a.jpg", value, 1, 2, 3, 4])
        book.active.cell(row, 2).number_format = code
        book.active.cell(row, 3).number_format = '0" px"'
    book.save(tmp_path / "a.xlsx")
    *records, refused = read_manifest(tmp_path / "a.xlsx")
    assert [it.subject for it in records] == [it for _, it in shown.values() if it]
    assert {it.eyes for it in records} == {((1, 2), (3, 4))}
    assert "Enter it as text" in refused.problem


def test_a_mapping_is_remembered_for_the_same_header(workspace, manifest_of):
    def table(number, **more):
        row = {"Ref": f"R{number}", "path": f"gallery/D-00{number}.jpg", "Notes": "scar"}
        return manifest_of([row | {"dob": "01/02/1990"} | more], f"{number}.csv")

    workspace.enroll(
        MappedManifest(table(1), TableMapping({1: "subject", "notes": "ignore"}, True))
    )
    workspace.enroll(table(2))
    workspace.enroll(MappedManifest(table(3), TableMapping(day_first=False)))
    found = [workspace.records.get(f"R{number}") for number in (1, 2, 3)]
    assert [it.birth_date for it in found] == ["1990-02-01", "1990-02-01", "1990-01-02"]
    assert [it.fields for it in found] == [{}] * 3
    assert workspace.records.mappings.recall(table(4, unit="7")) == TableMapping()
