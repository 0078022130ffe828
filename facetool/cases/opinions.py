"""Committing an examiner's drafts, and letting a supervisor see a blind case."""

from facetool.audit.events.cases import Decided, Revealed
from facetool.audit.log import entries_of
from facetool.cases.blinding import is_finished
from facetool.cases.case import Case, CaseProbe, is_by
from facetool.cases.folding import build_case
from facetool.cases.store import CaseStore
from facetool.cases.unblinding import record_unblindings
from facetool.errors import FacetoolError


def commit_drafts(store: CaseStore, case: Case, probe: CaseProbe) -> int:
    """Make a decision of each of a probe's drafts that has a conclusion, and count them."""
    audit = store.audit
    has_revealed = any(is_by(it, audit.examiner) for it in entries_of(case.entries, Revealed))
    is_blind = probe.is_masked and not (probe.unblindings or has_revealed)
    count = 0
    # In rank order, the log would show the ranks to an examiner who is still blind.
    for it in sorted(probe.candidates, key=lambda candidate: candidate.key):
        if it.draft and it.draft.conclusion is not None:
            # Between two decisions on one candidate, the examiner may have seen everything.
            blind = is_blind and not it.decision_of(audit.examiner)
            event = Decided(probe_id=probe.id, candidate=it.key, blind=blind, opinion=it.draft)
            audit.record(event, case.id)
            store.put_draft(case, it.key, None)
            count += 1
    if probe.is_masked and not (now := store.get(case.name).probe(probe.id)).is_masked:
        # Its scores show from now on: those of the face, and of each group searched with it.
        by_faces = {it.query.pool and it.query.pool.members: it for it in now.searches}
        for search in by_faces.values():
            record_unblindings(audit, search.entry)
    return count


def reveal(store: CaseStore, name: str) -> None:
    """Record that the examiner sees the whole case, once someone has finished each blind probe."""
    case = build_case(store.entries(name))
    for probe in case.probes if case.is_blind else ():
        examiners = {d.entry.examiner for it in probe.candidates for d in it.decisions}
        if probe.candidates and not any(is_finished(probe, it) for it in examiners):
            raise FacetoolError(
                f"Case {case.name} stays blind until someone has decided on every candidate."
            )
    store.audit.record(Revealed(), case.id)
