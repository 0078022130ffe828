"""The lead report is one page a person, and holds nobody else."""

import json
import shutil
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from facetool import FacetoolError, Opinion, Tags
from facetool.cases.report import other_names
from facetool.cli.main import run
from facetool.imaging.detector import EmbeddedDetector
from tests.faces import FACES

PROBE = FACES / "probes/D-016.jpg"


def texts(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def decide(workspace, conclusion=2, note="The ears agree.", probe=1, place=0):
    key = workspace.cases.get("C-1").probe(probe).candidates[place].key
    workspace.cases.save_draft("C-1", key, Opinion(conclusion, note=note))
    workspace.cases.commit("C-1")
    return key


@pytest.fixture
def lead(tmp_path):
    def write(workspace, **options):
        return texts(workspace.exports.lead_report("C-1", tmp_path / "lead.pdf", **options))

    return write


@pytest.fixture
def name(first, manifest_of):
    def give(**names):
        rows = [{"path": f"gallery/{s}.jpg", "subject": s, "name": n} for s, n in names.items()]
        first.enroll(manifest_of(rows))

    return give


def test_the_page_has_what_a_detective_needs_and_issues_the_lead(first, second, start_case, lead):
    found = start_case(first).result
    first.cases.describe("C-1", reference="27/118", authority="Warrant 5")
    decide(first, note='The mole.\n#read("x") *agrees*')
    (page,) = lead(first)
    top = found.candidates[0]
    for words in (
        "Lead: D-016",
        "never an identification",
        "27/118",
        "Warrant 5",
        f"{top.photo.face.eye_distance:.0f} pixels between the eyes",
        "Strong support for the same person First examiner",
        'The mole. #read("x") *agrees*',
        "There has been no second review",
        "came number 1 of 160",
        "and stood out" if top.stands_out else "did not stand out",
        top.fpir_text,
        "Received by: signature",
        first.audit.head(),
    ):
        assert words in page
    assert "lead issued" in first.cases.summary("C-1").states
    decide(second)
    (page,) = lead(first)
    assert "2 examiners agree" in page and "no second review" not in page


def test_nothing_makes_it_longer_and_no_cut_hides_a_dissent(first, as_examiner, name, lead):
    name(**{"D-016": "Wolfe" * 39})
    first.cases.create("C-1", reference="W" * 200, requester="a b " * 50, authority="@" * 200)
    first.cases.search("C-1", PROBE, top=1)
    for number in range(5):
        decide(as_examiner(f"{number} {'Long' * 40}"), note="word " * 3990 + "ending")
    key = decide(as_examiner("Doubter"), -1, "W" * 20_000)
    first.cases.settle("C-1", key, Opinion(1, note="line\n" * 3000))
    (page,) = lead(first)
    assert page.count("[cut: see the full report]") == 4 and "ending" not in page
    assert "Some support for different people Doubter" in page and "settled it" in page
    assert "Strong support for the same person (3 examiners)" in page


def test_nobody_else_is_named(first, name, lead, tmp_path):
    first.cases.create("C-1")
    listed = [it.subject for it in first.search(PROBE, top=160).candidates]
    rival, stranger = listed[1], listed[-1]
    name(**{"D-016": "Tom Okafor", rival: "Mark Zielinski", stranger: "Inés Okafor"})
    first.cases.describe("C-1", reference=f"Re {rival}", requester="Sergeant Mark Day")
    first.cases.search("C-1", shutil.copy(PROBE, tmp_path / "zielinski_mark 2.jpg"), top=3)
    decide(first, note=f"Tom Okafor has the mark. Not zielinski, {stranger} or OKAFOR, Ines.")
    (page,) = lead(first)
    gap = "[name withheld]"
    assert f"Tom Okafor has the mark. Not {gap} or {gap}." in page
    assert f"{gap} 2.jpg" in page and "Sergeant Mark Day" in page
    pdf = PdfReader(tmp_path / "lead.pdf")
    held = f"{page} {pdf.metadata} {pdf.outline} {pdf.xmp_metadata.stream.get_data()}".lower()
    assert not any(it.lower() in held for it in ("zielinski", "Ines", rival, stranger))


def test_a_bystander_is_in_neither_picture(first, lead, tmp_path):
    """Theirs is the only blue in the photo, and their face overlaps the oval round the lead's."""
    bystander = np.array(Image.open(FACES / "gallery/D-002.jpg").convert("L").convert("RGB"))
    bystander[..., 0] //= 3
    photo = Image.new("RGB", (470, 400))
    photo.paste(Image.open(PROBE))
    photo.paste(Image.fromarray(bystander[:, 80:]), (230, 0))
    photo.save(both := tmp_path / "both.png")
    first.cases.create("C-1")
    first.cases.examine("C-1", both, both, face=1)
    decide(first)
    assert "same file, which makes the score no evidence" in lead(first)[0]

    def blue_share(path):
        images = [np.asarray(it.image).astype(int) for it in PdfReader(path).pages[0].images]
        return max(np.mean(it[..., 2] - it[..., 0] > 50) for it in images)

    assert blue_share(first.exports.report("C-1", tmp_path / "full.pdf")) > 0.2
    assert blue_share(tmp_path / "lead.pdf") < 0.01
    for image in PdfReader(tmp_path / "lead.pdf").pages[0].images:
        assert len(EmbeddedDetector().find(np.asarray(image.image))) == 1


def test_each_person_has_one_page_and_a_probe_picks_one(first, start_case, lead, tmp_path, capsys):
    start_case(first)
    first.cases.examine("C-1", PROBE, subject="D-002")
    first.cases.examine("C-1", PROBE, FACES / "gallery/D-016.jpg")
    first.cases.examine("C-1", FACES / "probes/D-002.jpg", subject="D-016")
    decide(first, note="Closer than D-002.")
    decide(first, note="Closer than D-016.", probe=2)
    decide(first, probe=3)
    decide(first, -2, probe=4)
    one, other = lead(first)
    assert "Lead: D-016" in one and "D-002" not in one
    assert "also the lead for probe 3" in one and "probe 4 of this case: different people" in one
    assert "Lead: D-002" in other and "D-016" not in other
    assert "Only these two photos were compared" in other and "stand out" not in other

    out = tmp_path / "picked.pdf"
    command = ["--examiner", "First examiner", "report", "C-1", "--out", str(out), "--probe", "2"]
    for extra, code in ((["--lead", "--json"], 0), ([], 2)):
        with pytest.raises(SystemExit) as stop:
            run([*command, "--workspace", str(first.folder), *extra])
        assert stop.value.code == code
    assert json.loads(capsys.readouterr().out)["out"] == str(out)
    assert [it[:11] for it in texts(out)] == ["Lead: D-002"]


def test_the_rate_is_never_the_best_of_several_tries(first, lead):
    first.search(PROBE, matcher="4sf/female")
    first.cases.create("C-1")
    first.cases.search("C-1", PROBE, Tags("male"), top=3)
    first.cases.search("C-1", PROBE, top=3)
    decide(first)
    (page,) = lead(first)
    assert "after other matchers or settings had been tried" in page
    assert "by matcher 4sf/male" in page and "searched 3 times" in page


def test_a_pair_with_no_rate_says_so(workspace, lead):
    workspace.cases.create("C-1")
    workspace.cases.examine("C-1", PROBE, FACES / "gallery/D-016.jpg")
    decide(workspace)
    (page,) = lead(workspace)
    assert "there is no rate" in page and "comparison alone" in page and " 1 in " not in page


def test_with_no_lead_it_says_why_and_leaves_nothing(first, second, start_case, lead, tmp_path):
    def refused(workspace, why):
        before = workspace.audit.head()
        with pytest.raises(FacetoolError, match=why):
            lead(workspace)
        assert workspace.audit.head() == before and not (tmp_path / "lead.pdf").exists()

    start_case(first)
    refused(first, "no decision")
    for conclusion, note, why in ((-1, "Why", "different"), (0, "", "inconcl"), (2, "", "reasons")):
        decide(first, conclusion, note)
        refused(first, why)
    decide(first)
    refused(second, "withheld")
    second.cases.reveal("C-1")
    decide(first, 0)
    refused(second, "withheld")  # The support that was revealed no longer stands.
    decide(second)
    refused(first, "disagree")


def test_a_refusal_tells_a_blind_examiner_nothing(first, second, start_case, decide_all, lead):
    def refusal():
        with pytest.raises(FacetoolError, match="withheld") as raised:
            lead(second)
        return str(raised.value)

    start_case(first, blind=True)
    before = refusal()
    decide_all(first, conclusion=2, note="Why")
    second.cases.note_features("C-1", 1, "A smile")
    decide(second)
    assert refusal() == before
    pages = lead(first)
    assert len(pages) == 5 and all("also support 4 other records" in it for it in pages)


def test_both_reports_say_that_a_record_was_corrected(
    first, start_case, name, manifest_of, lead, tmp_path
):
    name(**{"D-016": "Tom Okafor"})
    start_case(first)
    decide(first)
    assert "corrected" not in lead(first)[0]
    row = {"path": "gallery/D-016.jpg", "subject": "D-016", "name": "Sam Reyes"}
    first.enroll(manifest_of([row]), accept_changes=True)
    (page,) = lead(first)
    assert "corrected after the search" in page and "Sam Reyes" in page and "Okafor" not in page
    full = texts(first.exports.report("C-1", tmp_path / "full.pdf"))
    assert "corrected after the search" in full[0]
    assert "from “Tom Okafor” to “Sam Reyes”" in " ".join(full)


def test_the_page_follows_aliases_merges_and_a_moved_photo(first, start_case, name, lead):
    listed = [it.subject for it in start_case(first).probe.candidates]
    kept, stranger = [it for it in ("D-001", "D-002", "D-003") if it not in listed][:2]
    name(**{"D-016": "Tom Okafor", stranger: "Ann Day"})
    first.records.add_alias("D-016", "Tommy Tall")
    first.records.add_alias(stranger, "Vera Quill")
    decide(first, note="Tommy Tall, and not Vera Quill.")
    (page,) = lead(first)
    assert "Also known as Tommy Tall" in page and "Tommy Tall, and not [name withheld]" in page
    first.records.merge(kept, "D-016")
    (page,) = lead(first)
    assert f"Lead: {kept}" in page and "corrected after" in page and "no longer" not in page
    (photo,) = (it for it in first.records.get(kept).photos if it.source.stem == "D-016")
    first.records.move_photo(photo, "D-900", "Nils Other")
    (page,) = lead(first)
    assert "no longer in this record" in page and "Nils" not in page and "D-900" not in page


def test_the_gallery_is_read_once_for_all_pages(first, start_case, name, lead, monkeypatch):
    listed = [it.subject for it in first.search(PROBE, top=160).candidates]
    name(**{listed[-1]: "Ines Okafor", listed[-2]: "Tom Zielinski"})
    start_case(first)
    decide(first, note="Not Ines Okafor.")
    decide(first, note="Not Tom Zielinski.", place=1)
    monkeypatch.setattr(other_names, "_everyone", everyone := Mock(wraps=other_names._everyone))
    assert ["Not [name withheld]." in page for page in lead(first)] == [True, True]
    assert everyone.call_count == 1
