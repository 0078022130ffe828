"""What an examiner may not see yet. Every screen, command and export reads a case through this."""

from collections.abc import Sequence
from dataclasses import replace

from facetool.audit.entry import Entry, Examiner, entries_of
from facetool.audit.events.cases import CaseSearched, Decided, OpinionsWithheld, Revealed
from facetool.cases.case import Case
from facetool.cases.folding import build_case


def case_for(entries: Sequence[Entry], examiner: Examiner) -> Case:
    """Fold a case's entries into all that this examiner may see of it."""
    case = build_case(entries, examiner)
    if (visible := _visible(case)) is not entries:
        case = build_case(visible, examiner)
    for probe in case.probes if case.is_blind else ():
        is_at_work = probe.is_masked or not probe.searches
        if is_at_work and not any(map(case.is_own, probe.features)):
            probe.needs_features, probe.candidates = True, []
    return case


def visible_entries(entries: Sequence[Entry], examiner: Examiner | None) -> list[Entry]:
    """Leave out or mask what the examiner may not see. None is a reviewer who has not begun.

    A blind probe shows figures, names and others' opinions once the examiner has decided on every
    candidate. In any case, a lone opinion shows once they have committed their own on that pair.
    """
    return list(_visible(build_case(entries, examiner)))


def _visible(whole: Case) -> Sequence[Entry]:
    entries, examiner, is_own = whole.entries, whole.viewer, whole.is_own
    reveals = [entries.index(it) for it in entries_of(entries, Revealed) if is_own(it)]
    revealed = {entry.uid for entry in entries[: max(reveals, default=0)]}
    masked = {
        probe.id
        for probe in whole.probes
        if whole.is_blind
        and not (examiner and probe.is_finished_by_viewer)
        and any(search.entry.uid not in revealed for search in probe.searches)
    }
    withheld = {
        decision.entry.uid
        for probe in whole.probes
        if not all(it.is_own for it in probe.decisions)
        for candidate in probe.candidates
        for decision in candidate.decisions
        if not is_own(decision.entry)
        and (
            examiner is None
            or probe.id in masked
            or not (candidate.own_decision or len(candidate.standing) > 1)
        )
    } - revealed
    if examiner and not (masked or withheld):
        return entries

    visible, marked = [], set()
    for entry in entries:
        event = entry.event
        if entry.uid in withheld:
            # One marker a probe: which candidates were decided on, and how often, is a hint.
            if event.probe_id not in marked:
                marked.add(event.probe_id)
                marker = OpinionsWithheld(probe_id=event.probe_id, withheld=True)
                visible.append(replace(entry, event=marker))
        elif (
            (event.is_own_work and is_own(entry))
            or isinstance(event, Decided)
            or (isinstance(event, CaseSearched) and event.probe_id not in masked)
        ):
            visible.append(entry)
        elif entry.masked:
            visible.append(entry.masked)
    return visible
