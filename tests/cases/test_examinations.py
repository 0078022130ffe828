"""A 1:1 examination has all that a candidate has."""

import hashlib

import pytest

from facetool import FacetoolError, Opinion, Tags, Workspace
from tests.faces import FACES

QUESTIONED, REFERENCE = FACES / "probes/D-016.jpg", FACES / "train/T-001_1.jpg"
SAME = Opinion(2, note="The same mole.\nThe same ear.")


def test_an_examination_keeps_both_photos_and_the_score_that_verify_gives(first):
    first.cases.create("C-1")
    found = first.cases.examine("C-1", QUESTIONED, REFERENCE, Tags("male"))
    (probe,) = first.cases.get("C-1").probes
    (reference,) = probe.candidates
    assert probe.is_examination and reference.title == REFERENCE.name
    plain = first.verify(QUESTIONED, REFERENCE, Tags("male"))
    assert probe.latest_listing(reference.key).score == found.result.score == plain.score
    shown = first.cases.view_candidate("C-1", reference.key)
    assert shown.photo.sha256 == hashlib.sha256(REFERENCE.read_bytes()).hexdigest()
    assert first.search_history(QUESTIONED) == []
    with pytest.raises(FacetoolError, match="no search"):
        first.cases.search_again("C-1", 1)


def test_each_pair_is_one_probe_and_a_search_of_the_same_face_is_another(first):
    first.cases.create("C-1")
    first.cases.examine("C-1", QUESTIONED, REFERENCE)
    first.cases.examine("C-1", QUESTIONED, subject="D-016")
    first.cases.search("C-1", QUESTIONED, top=3)
    first.cases.examine("C-1", QUESTIONED, REFERENCE, matcher="lbp")
    file, subject, searched = first.cases.get("C-1").probes
    assert [it.number for it in file.searches] == [1, 2] and len(file.candidates) == 1
    assert [it.subject for it in subject.candidates] == ["D-016"]
    assert not searched.is_examination and len(searched.candidates) == 3
    assert searched.searches[0].number == 1


@pytest.mark.parametrize("known", [{}, {"subject": "nobody"}])
def test_an_examination_without_a_reference_leaves_the_case_empty(first, known):
    first.cases.create("C-1")
    with pytest.raises(FacetoolError, match="subject"):
        first.cases.examine("C-1", QUESTIONED, **known)
    assert first.cases.get("C-1").probes == []


def test_a_blind_examination_is_reviewed_elsewhere_and_becomes_a_lead(first, tmp_path):
    first.cases.create("C-1", blind=True)
    found = first.cases.examine("C-1", QUESTIONED, subject="D-016")
    assert found.result is None and found.probe.candidates == []
    first.cases.note_features("C-1", 1, "A mole")
    (hidden,) = first.cases.get("C-1").probes[0].candidates
    assert hidden.subject is None and "score" not in str(first.cases.get("C-1").to_dict())
    first.cases.save_draft("C-1", hidden.key, SAME)
    first.cases.commit("C-1")
    sent = first.exports.archive("C-1", tmp_path / "out.ftcase", for_review=True)

    with Workspace(tmp_path / "other", "Second examiner") as other:
        other.exports.receive(sent)
        other.cases.note_features("C-1", 1, "A mole")
        probe = other.cases.get("C-1").probes[0]
        assert probe.is_examination and probe.candidates[0].subject is None
        other.cases.save_draft("C-1", hidden.key, SAME)
        other.cases.commit("C-1")
        first.exports.receive(other.exports.archive("C-1", tmp_path / "back.ftcase"))
    lead = first.cases.get("C-1").probes[0].lead
    assert lead.subject == "D-016" and [it.was_blind for it in lead.finding] == [True, True]
    assert first.cases.search("C-1", FACES / "probes/D-016.jpg", top=7).probe.unblindings
    assert first.cases.get("C-1").probes[1].searches[0].query.top == 7


def test_an_expunge_takes_the_reference_out_of_an_examination(first):
    first.cases.create("C-1")
    key = first.cases.examine("C-1", QUESTIONED, subject="D-016").probe.candidates[0].key
    first.cases.save_draft("C-1", key, SAME)
    first.cases.commit("C-1")
    first.cases.set_closed("C-1", True)
    first.expunge("D-016")
    probe = first.cases.get("C-1").probes[0]
    assert probe.candidates[0].is_expunged and probe.lead is None
    assert first.verify_audit().problem is None
