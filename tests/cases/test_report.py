import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from pypdf import PdfReader

from facetool import FacetoolError, Tags
from facetool.audit.events.opinion import CONCLUSIONS, Mark, Observation, Opinion
from facetool.audit.events.photos import CasePhoto
from facetool.audit.log import os_account
from facetool.cases.report.blocks import paragraph
from facetool.cases.report.matchers import BENCHMARKS
from facetool.cases.report.pdf import typeset
from facetool.cases.report.pictures import Pictures
from facetool.errors import CancelledError
from facetool.imaging.edit import Edit
from facetool.job import Job
from tests.faces import FACES


def pages_of(path):
    texts = (page.extract_text() for page in PdfReader(path).pages)
    return [" ".join(text.split()) for text in texts]


@pytest.fixture
def report(tmp_path):
    return lambda workspace: " ".join(pages_of(workspace.exports.report("C-1", tmp_path / "r.pdf")))


def test_every_page_has_the_notice_and_a_head_that_covers_the_export(
    first, decide_all, photos, tmp_path
):
    first.cases.create("C-1")
    found = first.cases.search("C-1", first.open_probe(photos["probe"]), top=50).result
    decide_all(first)
    pages = pages_of(first.exports.report("C-1", tmp_path / "r.pdf"))
    assert 2 < len(pages) <= 7
    assert first.cases.get("C-1").entries[-1].action == "export"
    for number, page in enumerate(pages, 1):
        assert "investigative lead, never an identification" in page and "Case C-1" in page
        assert f"Page {number} of {len(pages)}" in page
        (head,) = re.findall(r"\d+:[0-9a-f]{64}", page)
        assert head == first.audit.head()
    text = " ".join(pages)
    for it in found.candidates:
        assert f"{it.score:.3f} {it.fpir_text} {it.rate.odds}" in text
    assert text.split("Method")[0].count("Some support for different people") == 50
    assert found.probe.photo.sha256 in text and found.matcher.version in text


def test_every_search_is_listed_with_what_changed(first, photos, report, tmp_path):
    first.search(photos["probe"], matcher="lbp")
    first.cases.create("C-1")
    probe = first.open_probe(photos["probe"], edit=Edit((20, 30, 300, 390), turns=1))
    first.rank_changes(first.cases.search("C-1", probe, Tags("male"), top=5).result)
    first.enroll(shutil.copy(FACES / "gallery/D-016.jpg", tmp_path / "newcomer.jpg"))
    (new,) = first.cases.search_again("C-1", 1).probe.searches[1].new_keys
    first.cases.search("C-1", first.open_probe(FACES / "probes/X-005.jpg"), top=5)
    text = report(first)
    assert re.search(
        "Outside this case .* lbp Primary search Not viewed "
        "Search 2 .* 4sf/male Changed tags and matcher Viewed "
        "Search 3 .* 4sf/male None Not viewed",
        text,
    )
    assert text.count("(primary)") == 1 and text.index("(primary)") > text.index("Probe 2:")
    for words in (
        f"{new} newcomer (new)",
        "Cropped to 20,30 - 300,390, turned 90 degrees",
        "No candidate stands out",
        "Unrelated people: the 160 subjects in this gallery",
        "Held out, male",
    ):
        assert words in text


def test_both_opinions_show_with_their_disagreement(first, second, start_case, report):
    candidate = start_case(first).probe.candidates[0]
    mark = Mark((100, 200), (110, 210), candidate.photos[0].sha256, "mole by the lip")
    for workspace, opinion in (
        (first, Opinion(1)),
        (first, Opinion(2, {"ears": Observation("not visible", "hair")}, (mark,), "lone note")),
        (second, Opinion(0, {"ears": Observation("different")})),
    ):
        assert "lone note" not in report(second)
        workspace.cases.save_draft("C-1", candidate.key, opinion)
        workspace.cases.commit("C-1")
    opinions = report(second).split("Examiners' opinions")[1].split("Method")[0]
    for words in (
        "The examiners disagree",
        "Superseded: Some support for the same person",
        f"Strong support for the same person First examiner (OS account {os_account()})",
        "Inconclusive Second examiner",
        "ears not visible: hair different",
        "1 mole by the lip",
        "lone note",
    ):
        assert words in opinions
    assert " 1 in " not in opinions


def test_a_blind_report_withholds_what_the_case_does(first, second, start_case, decide_all, report):
    start_case(first, blind=True)
    decide_all(first, note="the scar")
    second.cases.note_features("C-1", 1, "Wide grin")
    second.search(FACES / "probes/D-016.jpg")
    secrets = ("D-016", "stands out", " 1 in ", "the scar", "support for", "Broad smile")
    whole, blind = (report(it).replace("D-016.jpg", "") for it in (first, second))
    assert all(word in whole for word in secrets) and "UTC, blind" in whole
    assert not any(word in blind for word in secrets)
    assert "withheld from Second examiner" in blind and "Unblinding: Second examiner" in blind


def test_gaps_and_lost_originals_are_marked(first, decide_all, report):
    first.cases.create("C-1")
    found = first.cases.search("C-1", first.open_probe(FACES / "gallery/D-016.jpg"), top=5)
    decide_all(first, note="a note")
    first.cases.set_closed("C-1", True)
    first.expunge("D-016")
    (first.gallery.originals / found.probe.candidates[1].photos[0].original).write_bytes(b"x")
    text = report(first)
    assert "D-016" not in text and "Probe 1: [expunged]" in text
    assert f"1 {found.probe.candidates[0].key} [expunged]" in text
    assert text.count("Original missing or changed") == 1


def test_markup_stays_text_and_no_character_is_lost(first, start_case, report):
    start_case(first)
    notes = ["<b>x</b>", '#read("/etc/hostname")', "=1+1 *a* $b$ \\n @c", "Ζωή Жанна", "x" * 500]
    for note in (*notes, "no\u0378glyph\x07"):
        first.cases.add_note("C-1", note)
    spaced = report(first)
    assert "x" * 50 in spaced and "x" * 150 not in spaced  # It wraps, with nothing put into it.
    text = spaced.replace(" ", "")
    assert all(note.replace(" ", "") in text for note in notes)
    assert "no[U+0378]glyph[U+0007]" in text


def test_other_scripts_use_the_systems_fonts(first, report, unavailable):
    import typst

    if not {"Noto Sans Georgian", "Noto Sans Ethiopic"} <= set(typst.Fonts().families()):
        unavailable("needs fonts-noto-core")
    first.cases.create("C-1")
    first.cases.add_note("C-1", "ნინო ሰላም محمد नमस्ते")
    text = report(first)
    assert "ნინო" in text and "ሰላም" in text and "[U+" not in text


@settings(max_examples=25)
@given(st.text(st.characters(), max_size=30))
def test_any_text_can_be_typeset(text):
    content = {"notice": "n", "case": text, "head": "h", "blocks": [paragraph(text)]}
    assert typeset(content, {}).startswith(b"%PDF")


@settings(max_examples=10)
@given(st.floats(-3.1, 3.1), st.tuples(st.integers(20, 580), st.integers(20, 580)))
def test_the_eyes_are_level_and_a_mark_lies_on_its_feature(tmp_path_factory, angle, spot):
    upright = np.array([-30 - 20j, 30 - 20j, 10j, -20 + 40j, 20 + 40j])
    points = [(it.real, it.imag) for it in upright * np.exp(1j * angle) + 300 + 300j]
    drawn = Image.new("RGB", (600, 600))
    ImageDraw.Draw(drawn).circle(spot, 5, "red")
    pictures = Pictures(lambda _: np.asarray(drawn))
    photo = CasePhoto(
        sha256="0" * 64, original=None, face={"points": points, "confidence": 1, "manual": False}
    )
    block = pictures.face(photo, marks=list(enumerate([points[0], points[1], spot])))
    left, right, mark = block["marks"]
    assert left["y"] == pytest.approx(right["y"], abs=1e-4) and left["x"] < right["x"]
    pdf = tmp_path_factory.mktemp("marks") / "r.pdf"
    content = {"notice": "n", "case": "c", "head": "h", "blocks": [block]}
    pdf.write_bytes(typeset(content, pictures.files))
    pixels = np.asarray(PdfReader(pdf).pages[0].images[0].image).astype(int)
    rows, columns = np.nonzero(pixels[..., 0] - pixels[..., 1] > 128)
    found = np.array([columns.mean(), rows.mean()]) / len(pixels)
    np.testing.assert_allclose(found, (mark["x"], mark["y"]), atol=0.005)


def test_a_report_that_fails_leaves_no_file_and_no_entry(first, start_case, stored, tmp_path):
    start_case(first)
    before, folder = stored(first), tmp_path / "out"
    folder.mkdir()
    job = Job(lambda *_: job.cancel())
    with pytest.raises(CancelledError):
        first.exports.report("C-1", folder / "r.pdf", job)
    for out in (folder / "r.txt", folder / "missing/r.pdf"):
        with pytest.raises(FacetoolError, match=out.name):
            first.exports.report("C-1", out)
    assert stored(first) == before and not list(folder.iterdir())
    meddling = Job(lambda *_: first.cases.add_note("C-1", "late"))
    with pytest.raises(FacetoolError, match="changed during"):
        first.exports.report("C-1", folder / "r.pdf", meddling)


def test_it_opens_with_the_details_the_leads_and_the_settlements(
    first, second, as_examiner, start_case, tmp_path
):
    one, other = (it.key for it in start_case(first).probe.candidates[:2])
    first.cases.describe("C-1", requester="Burglary unit")
    for workspace, conclusion in ((first, 2), (second, -1)):
        for key in (one, other):
            workspace.cases.save_draft("C-1", key, Opinion(conclusion, note="Why"))
        workspace.cases.commit("C-1")
    as_examiner("Third").cases.settle("C-1", one, Opinion(1, note="The scar"))
    pages = pages_of(first.exports.report("C-1", tmp_path / "r.pdf"))
    summary = pages[0].split("Probe 1:")[0]
    for words in (
        "State open, disputed Requester Burglary unit",
        f"Lead: {one}: D-016",
        "settled it: some support for the same person",
        f"Disagreement on {other}",
    ):
        assert words in summary
    assert all(it in " ".join(pages).split("conclusion scale")[1] for it in CONCLUSIONS.values())


def test_no_page_break_parts_a_pair_from_its_conclusion(first, start_case, tmp_path):
    for number, it in enumerate(start_case(first).probe.candidates):
        marks = (Mark((100, 200), (110, 210), it.photos[0].sha256, "a mole"),) * (1 + 7 * number)
        first.cases.save_draft("C-1", it.key, Opinion(number - 2, marks=marks, note="x\n" * 9))
    first.cases.commit("C-1")
    text = "\f".join(pages_of(first.exports.report("C-1", tmp_path / "r.pdf")))
    for number, it in enumerate(first.cases.get("C-1").probes[0].candidates):
        pixels = math.dist(*it.photos[0].face.points[:2])
        beside = f"[^\f]{{0,90}}Marks of opinion 1, First examiner {CONCLUSIONS[number - 2]}"
        assert re.search(f"Candidate {it.key}: {pixels:.0f} pixels{beside}", text)


def test_an_examination_is_reported_as_no_search(first, report):
    first.cases.create("C-1")
    found = first.cases.examine("C-1", FACES / "probes/D-016.jpg", subject="D-016")
    first.cases.save_draft("C-1", found.probe.candidates[0].key, Opinion(2, note="The ear"))
    first.cases.commit("C-1")
    text = report(first)
    assert f"Score {found.result.score:.3f}" in text and found.result.meaning.rate.odds in text
    assert "no second review" in text and "Questioned: 80 pixels" in text
    assert not re.search(r"search|\brank|stands? out|whole gallery", text, re.IGNORECASE)


def test_an_untrained_matcher_has_the_benchmarks_rates_and_says_whose(first, report):
    first.cases.create("C-1")
    first.cases.examine("C-1", FACES / "probes/D-016.jpg", subject="D-016", matcher="lbp")
    text = report(first)
    assert "No error rate was measured for this matcher" in text and "1,396 people" in text
    assert f"lbp {BENCHMARKS['lbp'][0]} at 0.1% FAR" in text


@pytest.mark.parametrize("family", BENCHMARKS)
def test_the_quoted_benchmarks_are_the_manuals(family):
    manual = (Path(__file__).parents[2] / "docs/benchmarks.md").read_text("utf-8")
    everyone, women, men = map(re.escape, BENCHMARKS[family])
    row = rf"\| `{family}`( untrained)? \| "
    assert re.search(row + everyone, manual) and re.search(rf"{row}{women} [^|]*\| {men} ", manual)
