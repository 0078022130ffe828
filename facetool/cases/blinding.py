"""What an examiner may not see yet. Every screen, command and export reads a case through this."""

from collections.abc import Sequence
from dataclasses import replace

from facetool.audit.log import Details, Entry
from facetool.cases.case import Case, CaseProbe, build_case, is_same_examiner

# Listing what may be shown means that a key added to a search later is hidden until it is listed.
_SHOWN_OF_A_SEARCH = (
    "probe",
    "tags",
    "matcher",
    "requested_matcher",
    "matcher_version",
    "reason",
    "gallery",
    "top",
    "pool",
)
_SHOWN_OF_A_CANDIDATE = ("key", "photos", "expunged")
_OWN_WORK = ("note", "note-features", "view")


def case_for(entries: Sequence[Entry], examiner: str) -> Case:
    case = build_case(visible_entries(entries, examiner), examiner)
    for probe in case.probes:
        has_noted = any(is_same_examiner(entry.examiner, examiner) for entry in probe.features)
        probe.needs_features = (
            case.is_blind and not has_noted and (probe.is_masked or not probe.searches)
        )
        if probe.needs_features:
            probe.candidates = []
    return case


def visible_entries(entries: Sequence[Entry], examiner: str | None) -> list[Entry]:
    """With no `examiner`, what a second examiner who has not begun may see.

    A blind probe shows figures, names and others' opinions once the examiner has decided on every
    candidate. In any case, a lone opinion shows once they have committed their own on that pair.
    """

    def is_own(entry: Entry) -> bool:
        return examiner is not None and is_same_examiner(entry.examiner, examiner)

    whole = build_case(entries, examiner or "")
    reveals = [n for n, entry in enumerate(entries) if entry.action == "reveal" and is_own(entry)]
    revealed = {entry.uid for entry in entries[: max(reveals, default=0)]}
    masked = {
        probe.id
        for probe in whole.probes
        if whole.is_blind
        and not (examiner and is_finished(probe, examiner))
        and any(search.entry.uid not in revealed for search in probe.searches)
    }
    withheld = {
        decision.entry.uid
        for probe in whole.probes
        for candidate in probe.candidates
        for decision in candidate.decisions
        if not is_own(decision.entry)
        and (
            examiner is None
            or probe.id in masked
            or not (candidate.decision_of(examiner) or len(candidate.standing) > 1)
        )
    } - revealed

    visible = []
    # One marker a probe, and on no telling candidate: which were decided, and how often, is a hint.
    unmarked = {p.id: min(it.key for it in p.candidates) for p in whole.probes if p.candidates}
    for entry in entries:
        if entry.action == "search" and entry.facts["probe"] in masked:
            visible.append(replace(entry, details=_masked(entry.details)))
        elif entry.uid in withheld:
            if key := unmarked.pop(entry.facts["probe"], None):
                facts = entry.facts | {"candidate": key, "blind": False}
                visible.append(replace(entry, facts=facts, details={"withheld": True}))
        elif (
            entry.action not in _OWN_WORK
            or is_own(entry)
            or (examiner and not (masked or withheld))
        ):
            visible.append(entry)
    return visible


def is_finished(probe: CaseProbe, examiner: str) -> bool:
    return all(
        it.is_expunged or not it.photos or it.decision_of(examiner) for it in probe.candidates
    )


def _masked(search: Details) -> Details:
    candidates = [
        {key: it[key] for key in _SHOWN_OF_A_CANDIDATE if key in it} for it in search["candidates"]
    ]
    shown = {key: search[key] for key in _SHOWN_OF_A_SEARCH if key in search}
    return shown | {"masked": True, "candidates": sorted(candidates, key=lambda it: it["key"])}
