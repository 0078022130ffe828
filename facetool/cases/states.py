"""Where a case stands, for the list of cases. A state shows no name, score or conclusion."""

from dataclasses import replace
from enum import StrEnum

from facetool.audit.entry import entries_of
from facetool.audit.events.cases import LEAD_REPORT, Exported
from facetool.cases.case import Case, CaseCandidate, CaseProbe


class State(StrEnum):
    """A case may be in several at once."""

    OPEN = "open"
    AWAITING_REVIEW = "awaiting second review"
    DISPUTED = "disputed"
    LEAD_ISSUED = "lead issued"
    ON_HOLD = "on hold"
    CLOSED = "closed"
    OVERDUE = "past its date"
    DAMAGED = "damaged"


def states_of(whole: Case) -> list[State]:
    """Return the states that follow from a case's entries alone. `whole` hides nothing."""
    at_work = [] if whole.is_closed else [it for it in whole.probes if it.decisions]
    candidates = (it for probe in at_work for it in _openly_decided(whole, probe))
    applies = {
        State.CLOSED if whole.is_closed else State.OPEN: True,
        State.AWAITING_REVIEW: any(_awaits_review(whole, probe) for probe in at_work),
        State.DISPUTED: any(it.is_disputed for it in candidates),
        State.LEAD_ISSUED: any(
            it.event.kind == LEAD_REPORT for it in entries_of(whole.entries, Exported)
        ),
        State.ON_HOLD: whole.is_on_hold,
    }
    return [state for state, is_so in applies.items() if is_so]


def _awaits_review(case: Case, probe: CaseProbe) -> bool:
    """Whatever the first examiner concluded, or the state would tell the second."""
    if case.is_blind:
        return len(probe.finishers) == 1
    examiners = {it.entry.author for each in probe.candidates for it in each.decisions}
    return len(examiners) == 1 or any(
        len(it.standing) == 1 and (it.standing[0].opinion.conclusion or 0) > 0
        for it in probe.candidates
    )


def _openly_decided(case: Case, probe: CaseProbe) -> list[CaseCandidate]:
    """A dispute must not tell an examiner who is still blind that they differ from another."""
    if not case.is_blind:
        return probe.candidates
    finishers = probe.finishers
    return [
        replace(it, decisions=[own for own in it.decisions if own.entry.author in finishers])
        for it in probe.candidates
    ]
