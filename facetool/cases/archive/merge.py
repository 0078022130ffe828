"""Which of an archive's entries a workspace takes, and in what state."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from facetool.audit.entry import MISSHAPEN, Entry, entries_of
from facetool.audit.events.base import records_in
from facetool.audit.events.cases import (
    CaseListing,
    CaseOpened,
    GapLeft,
    MaskedListing,
    ProbeEvent,
    Reopened,
)
from facetool.audit.events.photos import GAP, FileRecord, LocatedFace
from facetool.audit.mentions import NameFinder
from facetool.audit.redaction import Person, blanked_entries, erased
from facetool.cases.archive.agreement import agrees
from facetool.cases.archive.file import Archive, damaged
from facetool.cases.blinding import visible_entries
from facetool.cases.case import Case
from facetool.cases.folding import build_case
from facetool.errors import FileError


def review_entries(entries: Sequence[Entry]) -> list[Entry]:
    """Return the entries of a review copy: what a second examiner may see before they begin."""
    opened, *rest = visible_entries(entries, None)
    return [replace(opened, event=opened.event.model_copy(update={"review_copy": True})), *rest]


def entries_to_add(archive: Archive, held: Sequence[Entry]) -> list[Entry]:
    """Return the archive's new entries. `held` is this workspace's record of the case, if any."""
    theirs = _consistent_case(archive, archive.entries)
    new = archive.entries
    if held:
        ours, known = build_case(held), {entry.uid: entry for entry in held}
        has_gaps = bool(entries_of([*held, *new], GapLeft))
        if new[0].uid != held[0].uid or not all(
            agrees(known[entry.uid], entry, has_gaps) for entry in new if entry.uid in known
        ):
            raise damaged(archive.path, f"it contradicts case {ours.name} as it is recorded here")
        if ours.is_review_copy and not theirs.is_review_copy:
            raise FileError(
                archive.path,
                f"this workspace holds a review copy of case {ours.name}, which the whole case "
                "cannot replace. Import it into another workspace",
            )
        new = [entry for entry in _without_the_expunged(new, ours) if entry.uid not in known]
        if theirs.is_review_copy and not ours.is_review_copy:
            new = [entry for entry in new if _is_review_work(entry, ours)]
        stays_closed = ours.is_closed and not entries_of(new, Reopened)
        if stays_closed and any(entry.event.needs_open_case for entry in new):
            raise FileError(archive.path, f"case {ours.name} is closed. Reopen it to add to it")
        _consistent_case(archive, [*held, *new])
    return new


def _consistent_case(archive: Archive, entries: Sequence[Entry]) -> Case:
    if entries_of(entries, CaseOpened) != entries[:1] or len({it.case_id for it in entries}) > 1:
        raise damaged(archive.path, "its entries are not those of one case")
    if len({entry.uid for entry in entries}) < len(entries):
        raise damaged(archive.path, "an entry appears twice")
    try:
        case = build_case(entries)
        build_case(visible_entries(entries, None))
        keys = [candidate.key for probe in case.probes for candidate in probe.candidates]
    except MISSHAPEN:
        raise damaged(archive.path, "an entry is about a probe or candidate it lacks") from None
    if len(set(keys)) < len(keys):
        raise damaged(archive.path, "two candidates have the same key")
    if case.has_withheld_parts and not case.is_review_copy:
        raise damaged(archive.path, "parts are withheld, yet it is not a review copy")
    return case


def _is_review_work(entry: Entry, ours: Case) -> bool:
    """A reviewer cannot close the case at home, lift its hold or change its probes."""
    event, probes = entry.event, {probe.id for probe in ours.probes}
    return event.is_review_work and (not isinstance(event, ProbeEvent) or event.probe_id in probes)


def _without_the_expunged(entries: list[Entry], ours: Case) -> list[Entry]:
    """Nothing here says who was expunged, but the archive's copy of the same entries does."""
    known = {entry.uid for entry in ours.entries}
    gaps = {it.key for probe in ours.probes for it in probe.candidates if it.is_expunged}
    lost = _hashes(it.event for it in entries if it.uid in known)
    lost -= _hashes(it.event for it in ours.entries)
    people = [Person(GAP, (), lost, is_enrolled=False)] if lost or gaps else []
    for it in (it for entry in entries for it in records_in(entry.event, MaskedListing)):
        if it.key in gaps and not it.expunged:
            subject, name = (it.subject, it.name) if isinstance(it, CaseListing) else (None, "")
            people.append(Person(subject or GAP, [name], _hashes([it]), is_enrolled=False))
    for person in people:
        # A blind copy does not say whom an opinion describes, so the key has to.
        entries = erased(entries, person, gaps)
        entries = blanked_entries(entries, NameFinder(person.subject, person.names).sure_spans)
    return entries


def _hashes(records: Iterable[object]) -> set[str]:
    held = list(records)
    named = {it.sha256 for it in records_in(held, FileRecord) if it.sha256}
    return named | {it.sha256 for it in records_in(held, LocatedFace)}
