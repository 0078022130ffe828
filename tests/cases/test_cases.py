import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetool import FacetoolError, Tags, Workspace
from facetool.audit.events.opinion import Mark, Observation, Opinion
from facetool.audit.log import os_account
from facetool.cases.summary import search_rows
from facetool.imaging.align import transform_points
from facetool.imaging.decode import Photo
from facetool.imaging.edit import Edit
from tests.faces import FACES


def test_a_case_reopens_exactly_with_drafts_and_edits(first, as_examiner, photos):
    cases, data = first.cases, photos["probe"].read_bytes()
    cases.create("C-1")
    cases.add_probe("C-1", first.open_probe(photos["probe"]))
    probe = first.open_probe(photos["probe"], edit=Edit((20, 30, 300, 390), turns=1))
    found = cases.search("C-1", probe, Tags("male", age=27), top=5)
    key, photo = found.probe.candidates[0].key, found.probe.candidates[0].photos[0].sha256
    draft = Opinion(
        1, {"ears": Observation("not visible", "hair")}, (Mark((1, 2), (3, 4), photo, "mole"),)
    )
    cases.save_draft("c-1", key, draft)
    cases.add_note("C-1", "From the shop's camera")

    again = as_examiner("First examiner").cases
    assert again.get("C-1") == cases.get("C-1")
    (stored,) = again.get("C-1").probes
    assert [state.action for state in stored.states] == ["add-probe", "correct-probe"]
    assert (stored.candidates[0].subject, stored.candidates[0].draft) == ("D-016", draft)
    reopened = again.open_probe(stored)
    assert reopened.photo.data == data == photos["probe"].read_bytes()
    np.testing.assert_array_equal(reopened.photo.pixels, probe.photo.pixels)
    np.testing.assert_allclose(reopened.face.points, probe.face.points, atol=1e-3)


@given(st.integers(0, 3), st.tuples(*[st.integers(0, 10)] * 4))
def test_an_edits_matrix_leads_each_pixel_back_to_its_source(turns, margins):
    pixels = np.dstack([*np.meshgrid(np.arange(50), np.arange(40)), np.zeros((40, 50))]).astype(
        "u1"
    )
    photo = Photo("x", b"", "", pixels, ".png")
    edit = Edit((margins[0], margins[1], 50 - margins[2], 40 - margins[3]), turns)
    edited = edit.apply(photo).pixels
    places = np.dstack(np.meshgrid(*map(np.arange, edited.shape[1::-1])))
    np.testing.assert_array_equal(
        transform_points(edit.to_original(photo), places), edited[..., :2]
    )


def test_searching_again_shows_what_is_new_and_keeps_the_old_list(
    first, start_case, tmp_path, photos
):
    before = start_case(first).probe.searches[0].entry
    first.enroll(shutil.copy(FACES / "gallery/D-016.jpg", tmp_path / "newcomer.jpg"), link=True)
    probe = first.cases.search_again("C-1", 1).probe
    (tmp_path / "newcomer.jpg").unlink()
    (new,) = (it for it in probe.candidates if it.key in probe.searches[1].new_keys)
    assert new.subject == "newcomer"
    assert probe.searches[0].entry == before
    assert [search.query.gallery.subjects for search in probe.searches] == [160, 161]
    assert first.cases.view_candidate("C-1", new.key).face  # The case kept its own copy.


def test_a_blind_case_shows_nothing_until_every_candidate_is_decided(first, start_case):
    found, cases = start_case(first, blind=True), first.cases
    assert found.result is None and found.probe.needs_features and found.probe.candidates == []
    cases.note_features("C-1", 1, "Broad smile")
    *most, last = keys = [it.key for it in cases.get("C-1").probes[0].candidates]
    assert keys == sorted(keys) and len(keys) == 5
    for key in most:
        cases.save_draft("C-1", key, Opinion(0))
    cases.commit("C-1")
    shown = repr(cases.get("C-1")).replace("D-016.jpg", "")
    assert not any(
        word in shown for word in ("D-0", "D-1", "score", "rank'", "histogram", "stands_out")
    )
    with pytest.raises(FacetoolError, match="stays blind"):
        cases.reveal("C-1")
    assert (
        cases.search("C-1", cases.open_probe(found.probe), top=1).probe.searches[1].query.top == 5
    )

    for candidate in cases.get("C-1").probes[0].candidates:
        cases.save_draft("C-1", candidate.key, Opinion(0))
    cases.commit("C-1")
    probe = cases.get("C-1").probes[0]
    assert probe.candidates[0].subject == "D-016" and not probe.is_masked
    assert cases.get("C-1").candidate(last)[1].decisions[0].was_blind


def test_a_blind_list_is_in_no_fixed_order(first, start_case):
    places = set()
    for number in range(8):
        start_case(first, f"C-{number}", blind=True)
        first.cases.note_features(f"C-{number}", 1, "x")
        hashes = [it.photos[0].sha256 for it in first.cases.get(f"C-{number}").probes[0].candidates]
        places.add(hashes.index(first.gallery.photos_of("D-016")[0].sha256))
    assert len(places) > 1  # Keys are unseeded by design; this fails once in 78,000 runs.


@pytest.mark.parametrize("peek", ["before", "search", "verify", "matrix", "another case"])
def test_scoring_the_probe_outside_a_blind_case_is_recorded_in_it(
    first, start_case, decide_all, photos, manifest_of, peek
):
    if peek == "before":
        first.search(photos["probe"])
    start_case(first, blind=True)
    {
        "before": lambda: None,
        "search": lambda: first.search(photos["probe"]),
        "verify": lambda: first.verify(FACES / "gallery/D-001.jpg", photos["probe"]),
        "matrix": lambda: first.matrix(manifest_of([{"path": photos["probe"], "subject": "p"}])),
        "another case": lambda: start_case(first, "C-2"),
    }[peek]()
    decide_all(first)
    probe = first.cases.get("C-1").probes[0]
    assert [it.event.cause_by for it in probe.unblindings] == ["First examiner"]
    assert not probe.candidates[0].decisions[0].was_blind


@pytest.mark.parametrize("blind", [False, True])
def test_a_second_examiner_sees_the_first_opinion_only_after_their_own(
    first, second, start_case, decide_all, blind
):
    start_case(first, blind=blind)
    decide_all(first, conclusion=2, note="the scar")
    first.cases.add_note("C-1", "I think it is him")
    before = second.cases.get("C-1")
    assert not any(
        word in repr(before) for word in ("the scar", "it is him", "Broad smile", "conclusion")
    )
    assert (before.probes[0].is_masked, before.has_withheld_parts) == (blind, True)
    decide_all(second, conclusion=0)
    for workspace in (first, second):
        candidate = workspace.cases.get("C-1").probes[0].candidates[0]
        assert candidate.is_disputed
        signed = [(d.entry.examiner, d.entry.account) for d in candidate.standing]
        assert signed == [("First examiner", os_account()), ("Second examiner", os_account())]


def test_a_supervisor_reveals_on_the_record(first, second, start_case, decide_all):
    start_case(first, blind=True)
    decide_all(first)
    second.cases.reveal("C-1")
    case = second.cases.get("C-1")
    assert not case.has_withheld_parts and [it.action for it in case.entries[-2:]] == [
        "reveal",
        "see-scores",
    ]


def test_a_decision_is_superseded_and_never_edited(first, start_case):
    key = start_case(first).probe.candidates[0].key
    for conclusion in (2, 0):
        first.cases.save_draft("C-1", key, Opinion(conclusion))
        assert first.cases.commit("C-1") == 1
    decisions = first.cases.get("C-1").candidate(key)[1].decisions
    assert [(d.opinion.conclusion, d.is_superseded) for d in decisions] == [(2, True), (0, False)]
    first.cases.set_closed("C-1", True)
    with pytest.raises(FacetoolError, match="is closed"):
        first.cases.save_draft("C-1", key, Opinion(1))


def test_bad_names_and_opinions_are_refused(first):
    first.cases.create("Ünal 7")
    for name in ("ÜNAL  7", "", "x" * 101):
        with pytest.raises(FacetoolError):
            first.cases.create(name)
    for fields in (
        {"conclusion": 3},
        {"checklist": {"aura": Observation()}},
        {"note": "x" * 20_001},
    ):
        with pytest.raises(FacetoolError):
            Opinion(**fields)


def test_a_commit_on_one_probe_leaves_the_drafts_on_another(first, start_case):
    keys = [start_case(first).probe.candidates[0].key]
    keys.append(
        first.cases.search("C-1", first.open_probe(FACES / "probes/D-043.jpg"))
        .probe.candidates[0]
        .key
    )
    for key in keys:
        first.cases.save_draft("C-1", key, Opinion(2))
    assert first.cases.commit("C-1", 2) == 1
    assert first.cases.get("C-1").candidate(keys[0])[1].decisions == []


def test_nothing_hints_at_the_first_opinion_until_a_blind_review_is_finished(
    first, second, start_case, decide_all
):
    start_case(first, blind=True)
    decide_all(first)
    pick = first.cases.get("C-1").probes[0].candidates[0].key
    first.cases.save_draft("C-1", pick, Opinion(2, note="This is rank 1"))
    first.cases.commit("C-1")
    assert [d.was_blind for d in first.cases.get("C-1").candidate(pick)[1].decisions] == [
        True,
        False,
    ]
    second.cases.note_features("C-1", 1, "x")
    second.cases.save_draft("C-1", pick, Opinion(0))
    second.cases.commit("C-1")
    case = second.cases.get("C-1")
    assert "rank 1" not in repr(case)
    assert [e.examiner for e in case.entries if e.action == "decide"] == [
        "First examiner",
        "Second examiner",
    ]


def test_only_scores_that_someone_saw_unblind_a_case(first, start_case, decide_all, photos):
    first.cases.create("Pair", blind=True)
    for number in (1, 2):
        assert not first.cases.search(
            "Pair", first.open_probe(photos["pair"], number)
        ).probe.unblindings
    start_case(first, blind=True)
    assert not start_case(first, "C-2", blind=True).probe.unblindings
    decide_all(first)
    assert [len(first.cases.get(name).probes[0].unblindings) for name in ("C-1", "C-2")] == [0, 1]
    first.plan_expunge("D-002")
    assert first.cases.get("Pair").probes[0].unblindings[0].event.cause == "removal preview"


def test_an_earlier_verification_counts_whichever_side_the_probe_was_on(first, start_case, photos):
    first.verify(FACES / "gallery/D-001.jpg", photos["probe"])
    assert start_case(first, blind=True).probe.unblindings


def test_an_imported_release_cannot_lift_a_hold_placed_here(first, start_case, tmp_path):
    start_case(first)
    with Workspace(tmp_path / "lab") as lab:
        lab.exports.import_archive(first.exports.archive("C-1", tmp_path / "out.ftcase"))
        for is_on_hold in (True, False):
            lab.cases.set_hold("C-1", is_on_hold)
        first.cases.set_hold("C-1", True)
        first.exports.import_archive(lab.exports.archive("C-1", tmp_path / "back.ftcase"))
    assert first.cases.get("C-1").is_on_hold


def test_a_cases_first_search_is_not_primary_after_one_elsewhere(first, start_case):
    labels = [search_rows(start_case(first, name).probe)[0][0] for name in ("C-1", "C-2")]
    assert labels == ["1 (primary)", "2 (after 1 elsewhere)"]
