import csv
import json
import shutil
from datetime import date

import pytest
from PIL import Image, ImageFilter

from facetool import Job, Tags
from facetool.errors import FacetoolError, FileError
from facetool.intake.pair_table import read_pairs
from facetool.search.documents import CheckRates
from facetool.wording import LEAD_NOTICE
from tests.cli.conftest import cli  # noqa: F401
from tests.faces import FACES
from tests.intake.transactions import PERSON, face, transaction

PHOTO, DOCUMENT = FACES / "probes/D-016.jpg", FACES / "gallery/D-016.jpg"
STRANGER = FACES / "gallery/D-001.jpg"
# The demo's 160 subjects support these, and not the defaults.
SUPPORTED = CheckRates(1e-3, 1e-2)


@pytest.fixture
def mate(tmp_path):
    """A second portrait of the document's holder. PHOTO is a snapshot of them."""
    Image.open(DOCUMENT).point(lambda level: level * 0.9).save(tmp_path / "mate.png")
    return tmp_path / "mate.png"


@pytest.fixture
def table(tmp_path):
    def write(*lines):
        (tmp_path / "pairs.csv").write_text("\n".join(lines), "utf-8")
        return tmp_path / "pairs.csv"

    return write


@pytest.fixture
def mixed(table, photos, mate):
    return table(
        "ID,Selfie,Document photo,Sex,DOB",
        f"=1+1,{mate},{DOCUMENT},,",
        f"007,{photos['blank']},{DOCUMENT},,",
        f"3,{PHOTO},{photos['missing']},,",
        f"4,{PHOTO},{DOCUMENT},,soon",
        f"5,{PHOTO},,,",
        f"6,{PHOTO},{STRANGER},F,1990-05-01",
    )


def test_the_operators_rates_decide_the_outcome(enrolled, mate):
    assert enrolled.check_document(mate, DOCUMENT, rates=SUPPORTED).outcome == "match"
    stranger = enrolled.check_document(PHOTO, STRANGER, rates=SUPPORTED)
    assert stranger.outcome == "no match"
    between = CheckRates(1e-3, 0.999)
    assert enrolled.check_document(PHOTO, STRANGER, rates=between).outcome == "refer"


def test_a_rate_beyond_the_gallery_is_referred_with_one_that_works(enrolled, mate):
    check = enrolled.check_document(mate, DOCUMENT)
    assert (check.outcome, check.rate.is_bound) == ("refer", True)
    one_in = int(1 / check.rate.value)
    assert f"1 in {one_in:,} or commoner" in check.reason
    assert enrolled.check_document(mate, DOCUMENT, rates=CheckRates(1 / one_in)).outcome == "match"


@pytest.mark.parametrize("subjects", [0, 11])
@pytest.mark.parametrize("other", [DOCUMENT, STRANGER], ids=["mate", "stranger"])
def test_with_no_gallery_to_rate_by_every_pair_is_referred(
    workspace, manifest_of, demo_rows, mate, subjects, other
):
    if subjects:
        workspace.enroll(manifest_of(demo_rows("gallery")[:subjects]))
    check = workspace.check_document(mate, other, rates=CheckRates(0.4, 0.4))
    assert (check.outcome, check.rate) == ("refer", None)
    assert "enrol 12 or more subjects" in check.reason


def test_a_score_that_only_look_alikes_reach_is_no_ground_for_no_match(enrolled):
    check = enrolled.check_document(PHOTO, DOCUMENT)
    assert check.rate.value > check.rates.no_match_fmr
    assert check.outcome == "refer"


@pytest.mark.parametrize("other", [DOCUMENT, STRANGER], ids=["mate", "stranger"])
def test_a_poor_photo_on_either_side_is_referred(enrolled, tmp_path, other):
    Image.open(PHOTO).filter(ImageFilter.GaussianBlur(5)).save(poor := tmp_path / "poor.png")
    for pair, name in (((poor, other), "photo"), ((other, poor), "document's photo")):
        check = enrolled.check_document(*pair, rates=SUPPORTED)
        assert check.outcome == "refer"
        assert check.reason.startswith(f"The {name} is too poor")


def test_a_copy_of_the_document_is_not_a_match(enrolled, tmp_path):
    copy = shutil.copy(DOCUMENT, tmp_path)
    assert enrolled.check_document(copy, DOCUMENT, rates=SUPPORTED).outcome == "refer"


def test_the_document_chooses_the_matcher_and_gives_the_age(workspace):
    born = f"{date.today().year - 40}-01-01"
    today = workspace.check_document(PHOTO, DOCUMENT, Tags("F"), birth_date=born)
    assert (today.matcher, today.pair.tags.age) == ("4sf/female", 40)
    dated = workspace.check_document(
        PHOTO, DOCUMENT, birth_date="25/03/1990", photo_date="04/03/2010"
    )
    assert dated.pair.tags.age == 19


@pytest.mark.parametrize("rates", [(0, 0.01), (0.1, 0.01), (0.1, 1), (float("nan"), 0.01)])
def test_senseless_rates_are_refused(rates):
    with pytest.raises(FacetoolError):
        CheckRates(*rates)


def test_a_table_is_read_as_people_save_it(table):
    path = table(
        "Monday's checks",
        "Passport no;Image;Doc;Sex;Date of birth;Date taken;Region",
        r"007;live\a.jpg;b.jpg;F;04/03/1990;25/03/2010;North",
        f"008;c.jpg;d.jpg;;{date.today().year - 30}-01-01;;",
    )
    first, second = read_pairs(path)
    assert (first.photo, first.document) == (path.parent / "live/a.jpg", path.parent / "b.jpg")
    assert (first.reference, first.line) == ("007", 3)
    assert first.tags == Tags("female", age=20, other={"region": "north"})
    assert second.tags == Tags(age=30)
    with pytest.raises(FileError, match="'document'"):
        read_pairs(table("photo,sex", "a.jpg,F"))


def test_a_stopped_table_keeps_what_was_checked(enrolled, mixed):
    job = Job(lambda stage, done, _: stage == "Checking documents" and done == 1 and job.cancel())
    result = enrolled.check_documents(mixed, job=job)
    assert (result.cancelled, len(result.checks)) == (True, 2)


def test_a_check_is_recorded_and_can_be_expunged(enrolled, mate):
    enrolled.check_document(mate, DOCUMENT, rates=SUPPORTED)
    (entry,) = (e for e in enrolled.audit.mentioning(str(DOCUMENT)) if e.action == "check-document")
    assert entry.event.outcome == "match"
    assert "D-016" not in json.dumps(entry.event.to_stored()[0])
    enrolled.expunge("D-016")
    assert enrolled.audit.mentioning(str(DOCUMENT)) == []


def test_the_command_goes_on_past_bad_rows(cli, enrolled, mixed, tmp_path):  # noqa: F811
    out = tmp_path / "out.csv"
    options = "--match-fmr", 0.001, "--out", out, "--workspace", enrolled.folder
    run = cli("check", "--pairs", mixed, *options)
    assert run.code == 1
    assert LEAD_NOTICE in run.out
    assert all(words in run.err for words in ("no face", "no such file", "'soon'", "line 6"))
    with out.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["outcome"] for row in rows] == ["match", *["not checked"] * 4, "no match"]
    assert [row["reference"] for row in rows[:2]] == ["'=1+1", "007"]
    assert (rows[-1]["matcher"], rows[-1]["notice"]) == ("4sf/female", LEAD_NOTICE)


def test_the_command_checks_one_pair(cli, enrolled, mixed, photos):  # noqa: F811
    def check(*arguments):
        return cli("check", *arguments, "--workspace", enrolled.folder)

    run = check(PHOTO, STRANGER, "--gender", "F", "--json")
    assert (run.code, run.json["outcome"], run.json["notice"]) == (0, "no match", LEAD_NOTICE)
    assert LEAD_NOTICE in check(PHOTO, DOCUMENT).out
    assert check(photos["pair"], DOCUMENT).code == 1
    assert check(photos["pair"], DOCUMENT, "--face", "1").code == 0
    assert check("--pairs", mixed, "--out", mixed).code == 1
    assert len(read_pairs(mixed)) == 6
    wrong = [(PHOTO,), (PHOTO, DOCUMENT, "--match-fmr", 5), ("--pairs", mixed, "--gender", "F")]
    assert [check(*arguments).code for arguments in wrong] == [2, 2, 2]


def test_the_documents_own_record_chooses_the_matcher(enrolled, mate, tmp_path):
    live, document = tmp_path / "live.eft", tmp_path / "document.eft"
    live.write_bytes(transaction(face(mate.read_bytes()), people=[PERSON | {24: "M"}]))
    document.write_bytes(transaction(face(DOCUMENT.read_bytes())))
    checked = enrolled.check_document(live, document)
    assert (checked.matcher, checked.pair.tags) == ("4sf/female", Tags("female", "black", 29))
    assert enrolled.check_document(live, DOCUMENT).pair.tags == Tags()
    assert enrolled.check_document(live, document, Tags("male")).pair.tags == Tags("m", "b", 29)
