"""Committing drafts, settling a disagreement, and letting a supervisor see a blind case."""

from facetool.audit.entry import entries_of
from facetool.audit.events.cases import Decided, Revealed
from facetool.audit.events.opinion import Opinion
from facetool.cases.candidate import differ
from facetool.cases.case import Case, CaseCandidate, CaseProbe
from facetool.cases.exposure import exposures
from facetool.cases.folding import build_case
from facetool.cases.store import CaseStore
from facetool.cases.unblinding import record_deferred_unblindings, record_unblindings
from facetool.errors import FacetoolError


def commit_drafts(store: CaseStore, case: Case, probe: CaseProbe) -> int:
    """Make a decision of each of a probe's drafts that has a conclusion, and count them."""
    audit = store.audit
    ready = [it for it in probe.candidates if it.draft and it.draft.conclusion is not None]
    if not ready:
        return 0
    is_unblinded = record_deferred_unblindings(audit, case, probe) or probe.unblindings
    has_revealed = any(map(case.is_own, entries_of(case.entries, Revealed)))
    is_blind, seen = probe.is_masked and not (is_unblinded or has_revealed), {}
    if is_blind:
        whole = build_case(store.entries(case.name))
        seen = exposures(audit, whole, whole.probe(probe.id))
    # In rank order, the log would show the ranks to an examiner who is still blind.
    for it in sorted(ready, key=lambda candidate: candidate.key):
        assert it.draft
        # Between two decisions on one candidate, the examiner may have seen everything.
        blind = is_blind and not it.own_decision and it.key not in seen
        decided = Decided(
            probe_id=probe.id,
            candidate=it.key,
            blind=blind,
            exposure=seen.get(it.key),
            opinion=it.draft,
        )
        audit.record(decided, case.id)
        store.put_draft(case, it.key, None)
    if probe.is_masked and not (now := store.get(case.name).probe(probe.id)).is_masked:
        # Its scores show from now on: those of the face, and of each group searched with it.
        by_faces = {it.query.pool and it.query.pool.members: it for it in now.searches}
        for search in by_faces.values():
            record_unblindings(audit, search.entry)
    return len(ready)


def why_not_settle(case: Case, candidate: CaseCandidate) -> str | None:
    """Say why the case's viewer cannot settle a disagreement on a candidate, if they cannot."""
    parties = list(dict.fromkeys(it.entry.author for it in candidate.decisions))[:2]
    if not candidate.is_disputed:
        return f"You can see no disagreement on {candidate.title} to settle."
    if case.viewer in parties:
        return "You are a party to this disagreement. A third examiner settles it."
    if not differ([it for it in candidate.standing if not it.is_own]):
        return "The other examiners agree, so you are a party to this disagreement."
    return None


def settle(store: CaseStore, case: Case, key: str, opinion: Opinion | None) -> None:
    """Commit an opinion, by default the examiner's draft or decision, to end a disagreement."""
    probe, candidate = case.candidate(key)
    if reason := why_not_settle(case, candidate):
        raise FacetoolError(reason)
    own = candidate.own_decision
    opinion = opinion or candidate.draft or (own.opinion if own else None)
    if opinion is None or opinion.conclusion is None or not opinion.note.strip():
        raise FacetoolError("To settle a disagreement, give your own conclusion and your reasons.")
    settled = Decided(
        probe_id=probe.id, candidate=candidate.key, blind=False, settles=True, opinion=opinion
    )
    store.audit.record(settled, case.id)
    store.put_draft(case, candidate.key, None)


def reveal(store: CaseStore, name: str) -> None:
    """Record that the examiner sees the whole case, once someone has finished each blind probe."""
    case = build_case(store.entries(name))
    if case.is_blind and not all(probe.is_finished_by_anyone for probe in case.probes):
        raise FacetoolError(
            f"Case {case.name} stays blind until someone has decided on every candidate."
        )
    store.audit.record(Revealed(), case.id)
