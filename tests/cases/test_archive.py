import json
import zipfile
from dataclasses import replace

import pytest
from pypdf import PdfReader

from facetool import FacetoolError, Workspace
from tests.faces import FACES


def entries(workspace):
    return workspace.audit.of_case(workspace.cases.get("C-1").id)


@pytest.fixture
def away(tmp_path):
    with Workspace(tmp_path / "away", examiner="Second examiner") as opened:
        yield opened


@pytest.fixture
def send(tmp_path):
    def send(sender, receiver, **options):
        path = sender.exports.archive("C-1", tmp_path / "sent.ftcase", **options)
        assert receiver.exports.import_archive(path) == "C-1"
        return path

    return send


def test_another_workspace_gets_the_whole_case_once(
    first, away, start_case, decide_all, send, stored, photos, tmp_path
):
    first.search(photos["probe"], matcher="lbp")
    start_case(first)
    decide_all(first, note="the scar")
    path = send(first, away)
    *theirs, receipt = entries(away)
    assert theirs == [replace(it, route=(first.exports.fingerprint(),)) for it in entries(first)]
    assert (receipt.action, receipt.examiner) == ("import", "Second examiner")
    assert receipt.event.source_head == first.audit.head()
    assert away.verify_audit().problem is None
    before = stored(away)
    away.exports.import_archive(path)
    assert stored(away) == before

    probe = away.cases.get("C-1").probes[0]
    assert away.cases.open_probe(probe).photo.data == photos["probe"].read_bytes()
    shown = away.cases.view_candidate("C-1", probe.candidates[0].key)
    assert shown.photo.data == (FACES / "gallery/D-016.jpg").read_bytes()
    pages = PdfReader(away.exports.report("C-1", tmp_path / "r.pdf")).pages
    assert any("lbp Primary search" in page.extract_text() for page in pages)


@pytest.mark.parametrize("blind", [False, True])
def test_a_review_goes_out_without_opinions_and_brings_back_only_its_own(
    first, away, start_case, decide_all, send, stored, blind
):
    start_case(first, blind=blind)
    decide_all(first, conclusion=1)
    decide_all(first, conclusion=2, note="the scar")
    first.cases.add_note("C-1", "I think it is him")
    first.cases.set_hold("C-1", True)
    with zipfile.ZipFile(send(first, away, for_review=True)) as zipped:
        text = zipped.read("case.json").decode().replace("D-016.jpg", "")
        assert zipped.namelist() == sorted(zipped.namelist()) and len(zipped.namelist()) == 8
    assert not any(word in text for word in ("the scar", "is him", "Broad smile", "conclusion"))
    entries = json.loads(text)["entries"]
    decided = [list(it["facts"]) for it in entries if it["action"] == "decide"]
    assert decided == [["probe"]]  # One marker, so that it shows neither the ranks nor a favourite.
    for word in ("D-016", '"score"', '"rank"', "histogram", "stands_out"):
        assert (word in text) != blind

    before = stored(away)
    with pytest.raises(FacetoolError, match="holds a review copy"):
        send(first, away)
    assert stored(away) == before
    decide_all(away, conclusion=0)
    away.cases.set_hold("C-1", False)
    away.cases.note_features("C-1", away.cases.add_probe("C-1", other_probe(away)).id, "Beard")
    away.cases.set_closed("C-1", True)
    send(away, first)
    case = first.cases.get("C-1")
    assert case.is_on_hold and not (case.is_closed or case.is_review_copy)
    (probe,) = case.probes
    for candidate in probe.candidates:
        assert [
            (d.entry.examiner, d.opinion.conclusion, d.was_blind) for d in candidate.standing
        ] == [
            ("First examiner", 2, False),
            ("Second examiner", 0, blind),
        ]
    assert probe.candidates[0].subject == "D-016"
    before = stored(first)
    send(away, first)
    assert stored(first) == before


def other_probe(workspace):
    return workspace.open_probe(FACES / "probes/X-005.jpg")


@pytest.mark.parametrize("route", ["whole", "review", "blind review"])
def test_a_returning_archive_restores_nobody_who_was_expunged(
    first, away, start_case, decide_all, send, manifest_of, route
):
    first.enroll(
        manifest_of([{"path": "gallery/D-016.jpg", "subject": "D-016", "name": "Zebedee"}])
    )
    start_case(first, blind=route == "blind review")
    decide_all(first)
    gone = first.cases.get("C-1").probes[0].candidates[0]
    send(first, away, for_review=route != "whole")
    decide_all(away, conclusion=1, note="a crooked nose")
    if route != "blind review":
        away.cases.add_note("C-1", "Ask Zebedee")
    if route == "whole":
        away.enroll(manifest_of([{"path": "gallery/D-016.jpg", "subject": "D-016"}]))
        away.cases.search_again("C-1", 1)
    first.cases.set_closed("C-1", True)
    first.expunge("D-016")
    with pytest.raises(FacetoolError, match="is closed"):
        send(away, first)
    first.cases.set_closed("C-1", False)
    send(away, first)

    record = repr(entries(first))
    assert "Zebedee" not in record and gone.photos[0].sha256 not in record
    assert not (first.gallery.originals / gone.photos[0].original).exists()
    gap, kept = first.cases.get("C-1").probes[0].candidates[:2]
    assert gap.is_expunged and gap.decisions[1].opinion.conclusion == 1
    assert [it.decisions[1].opinion.note for it in (gap, kept)] == ["[expunged]", "a crooked nose"]


def test_a_case_with_gaps_travels(first, away, decide_all, send):
    first.cases.create("C-1")
    first.cases.search("C-1", first.open_probe(FACES / "gallery/D-016.jpg"), top=5)
    decide_all(first)
    first.cases.set_closed("C-1", True)
    first.expunge("D-016")
    send(first, away)
    (probe,) = away.cases.get("C-1").probes
    assert probe.photo is None and probe.candidates[0].is_expunged and probe.candidates[1].photos


def test_an_archive_shows_no_more_than_the_examiner_may_see(
    first, second, start_case, decide_all, tmp_path
):
    start_case(first, blind=True)
    decide_all(first)
    out = tmp_path / "c.ftcase"
    with pytest.raises(FacetoolError, match="withheld from you"):
        second.exports.archive("C-1", out)
    with pytest.raises(FacetoolError, match="own features"):
        second.exports.archive("C-1", out, for_review=True)
    assert not out.exists()
    second.cases.note_features("C-1", 1, "Smile")
    with zipfile.ZipFile(second.exports.archive("C-1", out, for_review=True)) as zipped:
        assert json.loads(zipped.read("case.json"))["entries"][0]["facts"]["review_copy"]


def test_imported_scores_unblind_a_case_with_the_same_probe(first, away, start_case, send, photos):
    away.cases.create("Blind", blind=True)
    away.cases.add_probe("Blind", away.open_probe(photos["probe"]))
    start_case(first)
    send(first, away)
    assert [it.event.cause for it in away.cases.get("Blind").probes[0].unblindings] == ["import"]
