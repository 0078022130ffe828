"""What the examiners' decisions come to, in the same words for both reports and a refusal."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from facetool.cases.case import CaseCandidate, CaseProbe, Decision
from facetool.wording import counted


class Outcome(StrEnum):
    """Where a pair stands. A probe stands where the first of these that it has does."""

    LEAD = "Lead"
    DISPUTED = "Disputed"
    NO_REASON = "Supported, but with no reasons"
    WITHHELD = "Withheld"
    INCONCLUSIVE = "Inconclusive"
    DIFFERENT = "Different people"
    UNDECIDED = "No decision"


_WHY_NO_LEAD = {
    Outcome.DISPUTED: "the examiners disagree, and no third examiner has settled it",
    Outcome.NO_REASON: "a conclusion supports the same person, but gives no reasons",
    Outcome.WITHHELD: "another examiner's opinions are withheld until you commit your own",
    Outcome.INCONCLUSIVE: "the comparison was inconclusive",
    Outcome.DIFFERENT: "every decision so far supports different people",
    Outcome.UNDECIDED: "no decision has been committed yet",
}


def outcome_of(probe: CaseProbe, candidate: CaseCandidate) -> Outcome:
    """Say where a pair stands, as far as the viewer can know."""
    # A lone opinion that was once revealed may since have been superseded, out of sight.
    is_whole = candidate.own_decision or len(candidate.standing) > 1
    if probe.is_masked or (probe.has_withheld_opinions and not is_whole):
        return Outcome.WITHHELD
    if candidate.is_lead:
        return Outcome.LEAD
    if candidate.is_disputed:
        return Outcome.DISPUTED
    if not candidate.finding or candidate.is_expunged:
        return Outcome.UNDECIDED
    if not (conclusion := candidate.finding[0].opinion.conclusion):
        return Outcome.INCONCLUSIVE
    return Outcome.NO_REASON if conclusion > 0 else Outcome.DIFFERENT


def leads_of(probe: CaseProbe) -> list[CaseCandidate]:
    """Return the leads on which nothing is withheld from the viewer."""
    return [it for it in probe.leads if outcome_of(probe, it) is Outcome.LEAD]


def why_no_lead(probe: CaseProbe) -> str:
    """Say why a probe has no lead. While it is blind, the words never vary."""
    if probe.is_masked:
        return "it is still blind, so its names, scores and other opinions are withheld from you"
    if probe.photo is None:
        return "it has been expunged"
    if not probe.searches:
        return "it has not been searched"
    found = {outcome_of(probe, it) for it in probe.candidates}
    first = next((it for it in _WHY_NO_LEAD if it in found), Outcome.UNDECIDED)
    return _WHY_NO_LEAD[first]


def review_text(candidate: CaseCandidate) -> str:
    """Say whether the decisions on a pair have had a second review, and how it ended."""
    if candidate.is_disputed:
        return "The examiners disagree."
    if settlement := candidate.settlement:
        conclusion = settlement.opinion.conclusion_text.lower()
        return f"The examiners disagreed, and a further examiner settled it: {conclusion}."
    if len(candidate.standing) > 1:
        return f"Second review: {len(candidate.standing)} examiners agree."
    return "There has been no second review."


def tally(decisions: Sequence[Decision]) -> list[str]:
    """Give each conclusion that was reached, with how many examiners reached it."""
    counts = Counter(it.opinion.conclusion_text for it in decisions)
    return [f"{text} ({counted(count, 'examiner')})" for text, count in counts.items()]
