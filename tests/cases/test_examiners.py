"""Who an examiner is, and when a decision of theirs is blind."""

import csv

import pytest
from PIL import Image

from facetool import FacetoolError, Opinion, Workspace
from facetool.cases.summary import opinions_text, probe_lines
from tests.faces import FACES


@pytest.fixture
def on_account(enrolled, monkeypatch):
    """The workspace, opened under a name from an OS account."""
    opened = []

    def open_as(name, account):
        with monkeypatch.context() as patch:
            patch.setattr("facetool.audit.log.os_account", lambda: account)
            opened.append(Workspace(enrolled.folder, name))
        return opened[-1]

    yield open_as
    for workspace in opened:
        workspace.close()


def own_decisions(workspace):
    return {it.subject: it.own_decision for it in workspace.cases.get("C-1").probes[0].candidates}


def blindness(workspace):
    return {subject: it.was_blind for subject, it in own_decisions(workspace).items()}


@pytest.mark.parametrize("blind", [False, True])
def test_a_review_under_the_same_name_and_account_stands_beside_the_first_opinion(
    enrolled, as_examiner, start_case, decide_all, tmp_path, blind
):
    start_case(as_examiner("Technician"), blind=blind)
    decide_all(enrolled, conclusion=-2)
    sent = enrolled.exports.archive("C-1", tmp_path / "out.ftcase", for_review=True)
    with Workspace(tmp_path / "lab") as lab:
        lab.exports.import_archive(sent)
        for conclusion in (1, 2):
            decide_all(lab, conclusion=conclusion)
        receipt = enrolled.exports.receive(lab.exports.archive("C-1", tmp_path / "back.ftcase"))
        assert receipt.signer == lab.exports.fingerprint() != enrolled.exports.fingerprint()
    for candidate in enrolled.cases.get("C-1").probes[0].candidates:
        assert [it.opinion.conclusion for it in candidate.standing] == [-2, 2]
        assert candidate.is_disputed and candidate.own_decision.opinion.conclusion == -2
        assert f"in workspace {receipt.signer[:4]}" in opinions_text(candidate)
    with enrolled.exports.candidate_lists("C-1", tmp_path / "l.csv").open(
        encoding="utf-8-sig"
    ) as file:
        assert all(
            "different" in it["decisions"] and "same" in it["decisions"]
            for it in csv.DictReader(file)
        )


def test_a_returned_review_shows_nothing_to_a_namesake_who_has_not_decided(
    enrolled, start_case, decide_all, tmp_path
):
    start_case(enrolled, blind=True)
    enrolled.cases.note_features("C-1", 1, "Smile")
    sent = enrolled.exports.archive("C-1", tmp_path / "out.ftcase", for_review=True)
    with Workspace(tmp_path / "lab") as lab:
        decide_all(lab, lab.exports.import_archive(sent))
        enrolled.exports.import_archive(lab.exports.archive("C-1", tmp_path / "back.ftcase"))
    (probe,) = enrolled.cases.get("C-1").probes
    assert probe.is_masked and not any(it.decisions for it in probe.candidates)


def test_one_name_on_two_accounts_is_two_examiners(on_account, start_case, decide_all):
    one, other = on_account("J Smith", "jane"), on_account("j smith", "john")
    start_case(one, blind=True)
    decide_all(one, conclusion=-2)
    assert other.cases.get("C-1").probes[0].is_masked
    key = one.cases.get("C-1").probes[0].candidates[0].key
    one.cases.save_draft("C-1", key, Opinion(0, note="Second thoughts"))
    assert decide_all(other, conclusion=2) == 5
    _, candidate = one.cases.get("C-1").candidate(key)
    assert [(it.opinion.conclusion, it.was_blind) for it in candidate.standing] == [
        (-2, True),
        (2, True),
    ]
    assert candidate.draft.note == "Second thoughts"


@pytest.mark.parametrize("look", ["get", "report", "lists", "nothing"])
def test_scores_that_an_account_saw_under_another_name_are_logged_and_end_its_blindness(
    first, second, start_case, decide_all, tmp_path, look
):
    start_case(first, blind=True)
    decide_all(first)
    first.cases.summary("C-1")
    for _ in range(2):
        {
            "get": lambda: first.cases.get("C-1"),
            "report": lambda: first.exports.report("C-1", tmp_path / "r.pdf"),
            "lists": lambda: first.exports.candidate_lists("C-1", tmp_path / "l.csv"),
            "nothing": lambda: None,
        }[look]()
    assert sum(it.action == "see-scores" for it in first.read_log(99)) == (look != "nothing")
    decide_all(second)
    expected = (True, None) if look == "nothing" else (False, "scores shown on this account")
    assert {(it.was_blind, it.entry.event.exposure) for it in own_decisions(second).values()} == {
        expected
    }
    assert all(blindness(first).values())


def test_what_another_account_saw_leaves_an_examiner_blind(
    on_account, start_case, decide_all, photos
):
    alice, bob = on_account("Alice", "alice"), on_account("Bob", "bob")
    start_case(alice, blind=True)
    decide_all(alice)
    alice.cases.get("C-1")
    bob.cases.note_features("C-1", 1, "Smile")
    alice.search(photos["probe"])
    decide_all(bob)
    assert all(blindness(bob).values())


@pytest.mark.parametrize("when", ["before", "during"])
def test_a_score_seen_with_a_copy_of_the_probe_ends_blindness_on_that_candidate(
    first, start_case, decide_all, photos, tmp_path, when
):
    Image.open(photos["probe"]).resize((280, 350)).save(copy := tmp_path / "copy.png")
    if when == "during":
        start_case(first, blind=True)
    seen = {it.subject for it in first.search(copy, top=2).candidates}
    if when == "before":
        start_case(first, blind=True)
    decide_all(first)
    found = blindness(first)
    assert "D-016" in seen and found == {subject: subject not in seen for subject in found}
    assert own_decisions(first)["D-016"].entry.event.exposure == "score seen outside the case"


@pytest.mark.parametrize("searched", ["the file", "a copy", "nothing"])
def test_a_reviewer_who_had_searched_the_probe_at_home_is_not_blind(
    first, start_case, decide_all, photos, tmp_path, searched
):
    home = first.backup(tmp_path / "lab").folder
    start_case(first, blind=True)
    first.cases.note_features("C-1", 1, "Smile")
    sent = first.exports.archive("C-1", tmp_path / "out.ftcase", for_review=True)
    Image.open(photos["probe"]).resize((280, 350)).save(copy := tmp_path / "copy.png")
    with Workspace(home, "Reviewer") as lab:
        if searched != "nothing":
            found = lab.search(photos["probe"] if searched == "the file" else copy, top=2)
        for _ in range(2):
            lab.exports.receive(sent)
        decide_all(lab)
        (probe,) = lab.cases.get("C-1").probes
    assert len(probe.unblindings) == (searched == "the file")
    knowing = {it.photos[0].sha256 for it in probe.candidates if not it.own_decision.was_blind}
    listed = {it.photos[0].sha256 for it in probe.candidates}
    if searched == "a copy":
        assert knowing == listed & {it.photo.sha256 for it in found.candidates} != set()
    else:
        assert knowing == (listed if searched == "the file" else set())


@pytest.mark.parametrize("how", ["matrix", "cluster", "groups of a case", "verify beforehand"])
def test_any_scoring_of_a_copy_with_a_candidates_photo_ends_blindness_on_them(
    first, start_case, decide_all, photos, manifest_of, tmp_path, how
):
    Image.open(photos["probe"]).save(copy := tmp_path / "copy.png")
    pair = copy, FACES / "gallery/D-016.jpg"
    if how == "verify beforehand":
        first.verify(*pair)
    start_case(first, blind=True)
    if how == "matrix":
        first.matrix(manifest_of([{"path": it, "subject": it.stem} for it in pair]))
    elif how == "cluster":
        first.groups.cluster(*pair)
    elif how == "groups of a case":
        first.groups.add("C-1", *pair)
    decide_all(first)
    assert [subject for subject, is_blind in blindness(first).items() if not is_blind] == ["D-016"]


def test_a_pair_scored_with_a_candidates_photo_ends_blindness_on_them_alone(
    first, start_case, decide_all
):
    first.verify(FACES / "gallery/D-016.jpg", FACES / "probes/X-001.jpg")  # Earlier, and unrelated.
    start_case(first, blind=True)
    start_case(first, "C-2", blind=True)  # Its scores are hidden too.
    runner_up = first.audit.of_case(first.cases.get("C-1").id)[2].event.candidates[1].subject
    first.verify(FACES / "probes/X-001.jpg", FACES / f"gallery/{runner_up}.jpg")
    decide_all(first)
    assert [subject for subject, is_blind in blindness(first).items() if not is_blind] == [
        runner_up
    ]


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_finished_case_hears_of_an_unblinding_only_if_that_person_then_takes_part(
    on_account, start_case, decide_all, is_closed
):
    alice, clerk, bob = (on_account(name, name) for name in ("alice", "clerk", "bob"))
    start_case(alice, blind=True)
    decide_all(alice)
    alice.cases.set_hold("C-1", True)
    alice.cases.set_closed("C-1", is_closed)
    before = alice.cases.get("C-1").entries
    with pytest.raises(FacetoolError, match="blocks the removal"):
        clerk.expunge("D-016")
    assert alice.cases.get("C-1").entries == before

    alice.cases.set_closed("C-1", False)
    decide_all(bob)
    decide_all(clerk)
    assert all(blindness(bob).values()) and not any(blindness(clerk).values())
    assert "clerk previewed the removal" in " ".join(probe_lines(alice.cases.get("C-1").probes[0]))
