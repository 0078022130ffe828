"""Leads, settlements, a case's details, and the states that the list shows."""

from datetime import date, timedelta

import pytest

from facetool import FacetoolError, Opinion


def decide(workspace, conclusion, note="The ears agree."):
    key = top(workspace).key
    workspace.cases.save_draft("C-1", key, Opinion(conclusion, note=note))
    workspace.cases.commit("C-1")


def top(workspace):
    return workspace.cases.get("C-1").probes[0].candidates[0]


def states(workspace):
    return list(workspace.cases.summary("C-1").states)


@pytest.mark.parametrize(
    ("conclusion", "note", "is_lead"),
    [(2, "Why", True), (1, "Why", True), (2, " \n", False), (0, "Why", False), (-1, "Why", False)],
)
def test_a_lead_takes_support_and_a_reason(first, start_case, conclusion, note, is_lead):
    start_case(first)
    decide(first, conclusion, note)
    assert top(first).is_lead == is_lead


def test_a_third_examiner_settles_a_disagreement(first, second, as_examiner, start_case):
    start_case(first)
    third, key = as_examiner("Third examiner"), top(first).key
    assert states(third) == ["open"]
    decide(first, 2)
    assert states(third) == ["open", "awaiting second review"]
    with pytest.raises(FacetoolError, match="no disagreement"):
        third.cases.settle("C-1", key, Opinion(1, note="Why"))
    decide(second, -1)
    assert states(third) == ["open", "disputed"] and not top(first).is_lead
    with pytest.raises(FacetoolError, match="party"):
        first.cases.settle("C-1", key)
    with pytest.raises(FacetoolError, match="reasons"):
        third.cases.settle("C-1", key, Opinion(1))
    third.cases.settle("C-1", key, Opinion(1, note="The scar is in both."))
    assert states(first) == ["open"] and top(first).is_lead and len(top(first).standing) == 3
    assert [it.entry.examiner for it in top(first).finding] == ["Third examiner"]
    decide(first, -2)
    assert states(first) == ["open", "disputed"] and not top(first).is_lead


@pytest.mark.parametrize("conclusion", [-2, 2])
def test_a_state_tells_a_blind_reviewer_nothing(first, second, start_case, decide_all, conclusion):
    start_case(first, blind=True)
    decide_all(first, conclusion=conclusion, note="Why")
    second.cases.note_features("C-1", 1, "A smile")
    decide(second, 2)
    assert states(second) == ["open", "awaiting second review"]
    decide_all(second, conclusion=2, note="Why")
    assert states(second) == (["open"] if conclusion == 2 else ["open", "disputed"])


def test_the_list_filters_by_state(first):
    cases, today = first.cases, date.today()
    cases.create("Late", review_by=today - timedelta(1), assignee="Night shift")
    cases.create("Due", review_by=today)
    cases.create("Done", review_by="3 May 2020")
    cases.summaries()
    cases.set_closed("Done", True)
    cases.set_hold("Due", True)
    found = {
        state: [it.name for it in cases.summaries(state)]
        for state in ("open", "Past-its-date", "on hold", "closed", "disputed")
    }
    assert list(found.values()) == [["Due", "Late"], ["Late"], ["Due"], ["Done"], []]
    assert cases.summary("late").to_dict()["assignee"] == "Night shift"


def test_details_change_one_at_a_time_and_a_bad_one_opens_no_case(first):
    cases = first.cases
    cases.create("C-1", reference="27/118", authority="Warrant 5", review_by="25/03/27")
    details = cases.describe("C-1", requester="Burglary unit", authority="").details
    assert (details.reference, details.requester, details.authority, details.review_by) == (
        "27/118", "Burglary unit", "", "2027-03-25",
    )  # fmt: skip
    for day in ("03/04/2027", "2027-03", "soon"):
        with pytest.raises(FacetoolError, match=day):
            cases.create("C-2", review_by=day)
    assert cases.names() == ["C-1"]
