import hashlib
import shutil

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from facetool import FacetoolError, Workspace
from tests.faces import FACES
from tests.groups.media import PEOPLE, portrait, write_photos

MATCHER = "4sf/male"


@pytest.fixture
def stills(tmp_path):
    """Three of one person. The last is small."""
    folder = write_photos(tmp_path / "stills", "a1", "a2")
    large = Image.fromarray(portrait("a", 3))
    large.resize((80, 80 * large.height // large.width), Image.LANCZOS).save(folder / "a3.png")
    return sorted(folder.iterdir())


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def scores(result):
    return {it.subject: it.score for it in result.candidates}


def report_text(workspace, path):
    pages = PdfReader(workspace.exports.report("C-1", path)).pages
    return " ".join(" ".join(it.extract_text() for it in pages).split())


def test_a_score_is_the_mean_of_the_stills_by_their_shares(first, stills):
    result = first.search(tuple(stills), matcher=MATCHER, top=5)
    shares = [it.share for it in result.photos]
    assert sum(shares) == pytest.approx(1) and shares[2] < 0.8 * shares[0]
    alone = [scores(first.search(it, matcher=MATCHER, top=160)) for it in stills]
    for subject, score in scores(result).items():
        assert score == pytest.approx(np.dot(shares, [it[subject] for it in alone]), abs=0.02)
    assert "may be any of them" in result.notes[0]


def test_the_log_names_every_still_and_keeps_none(first, stills):
    first.search(stills)
    for path in stills:
        assert [it.action for it in first.audit.mentioning(sha256(path))] == ["search"]
        assert not list(first.folder.rglob(f"{sha256(path)}*"))
    assert first.verify_audit().problem is None


def test_the_same_file_counts_once(first, stills, tmp_path):
    copy = shutil.copy(stills[0], tmp_path / "copy.jpg")
    result = first.search([stills[0], copy, first.open_probe(stills[0])])
    assert [it.share for it in result.photos] == [1] and result.to_event().pool is None
    assert len(first.search([stills[0], stills[1], stills[1]]).photos) == 2


def test_bad_stills_are_refused_by_name_and_nothing_is_recorded(first, stills, photos, monkeypatch):
    first.cases.create("C-1")
    monkeypatch.setattr("facetool.search.pool.MOST_POOLED", 2)
    count = first.audit.count()
    for given, why in (
        ([stills[0], photos["blank"]], "blank.png: no face"),
        ([stills[0], photos["pair"]], "pair.png: 2 faces"),
        ([stills[0], photos["missing"]], "missing.jpg"),
        ([], "at least one"),
        (stills, "at most"),
    ):
        with pytest.raises(FacetoolError, match=why):
            first.cases.search("C-1", given)
    assert first.audit.count() == count


def test_a_face_number_is_the_first_stills_and_two_faces_of_one_photo_are_doubted(first, photos):
    assert len(first.search([photos["pair"], photos["probe"]], face=2).photos) == 2
    both = [first.open_probe(photos["pair"], face) for face in (1, 2)]
    assert "in sight at once" in first.search(both).notes[0]


def test_a_further_still_that_is_enrolled_is_no_evidence_and_goes_with_its_subject(first, stills):
    enrolled = FACES / f"gallery/{PEOPLE['a']}.jpg"
    assert first.search([stills[0], enrolled]).candidates[0].is_probe_file
    first.expunge(PEOPLE["a"])
    assert not first.audit.mentioning(sha256(enrolled))
    assert first.verify_audit().problem is None


def test_a_case_keeps_repeats_reports_and_archives_them_all(first, stills, tmp_path):
    first.cases.create("C-1")
    found, hashes = first.cases.search("C-1", stills, top=5), [sha256(it) for it in stills]
    shutil.rmtree(stills[0].parent)
    again = first.cases.search_again("C-1", 1)
    assert scores(again.result) == pytest.approx(scores(found.result), abs=0.01)
    archive = first.exports.archive("C-1", tmp_path / "case.ftcase")
    with Workspace(tmp_path / "elsewhere") as other:
        other.exports.import_archive(archive)
        (probe,) = other.cases.get("C-1").probes
        assert [it.sha256 for it in probe.searches[1].shares] == hashes
        assert [it.photo.sha256 for it in other.cases.open_stills(probe)] == hashes[1:]
        text = report_text(other, tmp_path / "r.pdf")
    assert "Searched with 3 photos" in text and f"{found.result.photos[2].share:.0%}" in text
    assert all(it in text for it in hashes)


@pytest.mark.parametrize("is_before", [True, False])
@pytest.mark.parametrize("is_pooled_outside", [True, False])
def test_a_pooled_still_counts_as_scored(first, stills, is_before, is_pooled_outside):
    first.cases.create("C-1", blind=True)
    both, second = stills[:2], stills[1]
    outside, inside = (both, second) if is_pooled_outside else (second, both)
    steps = [lambda: first.search(outside), lambda: first.cases.search("C-1", inside)]
    for step in steps if is_before else reversed(steps):
        step()
    (probe,) = first.cases.get("C-1").probes
    assert [it.event.cause for it in probe.unblindings] == ["search"]


def test_other_stills_and_its_own_repeat_leave_a_case_blind(first, stills):
    first.cases.create("C-1", blind=True)
    first.cases.search("C-1", stills[:2])
    first.search(stills[2])
    found = first.cases.search_again("C-1", 1)
    assert found.result is None and found.probe.unblindings == []
