"""Which of an archive's entries a workspace takes, and in what state."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from facetool.audit.log import Entry
from facetool.audit.redaction import Person, parts_of, redacted
from facetool.cases.archive.file import MISSHAPEN, Archive, damaged
from facetool.cases.blinding import visible_entries
from facetool.cases.case import GAP, Case, build_case
from facetool.errors import FileError
from facetool.groups.decisions import COLLECTION_ACTIONS

# A reviewer cannot close the case at home, lift its hold or change its probes.
_REVIEWERS_WORK = ("decide", "note", "note-features", "unblinding", "view")
_NEEDS_AN_OPEN_CASE = ("add-probe", "correct-probe", "decide", "note", "note-features", "search")


def review_entries(entries: Sequence[Entry]) -> list[Entry]:
    opened, *rest = visible_entries(entries, None)
    return [replace(opened, facts=opened.facts | {"review_copy": True}), *rest]


def entries_to_add(archive: Archive, held: Sequence[Entry]) -> list[Entry]:
    """`held` is the workspace's own record of the archive's case, if it has one."""
    theirs = _consistent_case(archive, archive.entries)
    new = archive.entries
    if held:
        ours, known = build_case(held, ""), {entry.uid: entry for entry in held}
        if theirs.opened.uid != ours.opened.uid or any(
            _signature(known.get(entry.uid, entry)) != _signature(entry) for entry in new
        ):
            raise damaged(archive.path, f"it contradicts case {ours.name} as it is recorded here")
        if ours.is_review_copy and not theirs.is_review_copy:
            raise FileError(
                archive.path,
                f"this workspace holds a review copy of case {ours.name}, which the whole case "
                "cannot replace. Import it into another workspace",
            )
        new = [entry for entry in _without_the_expunged(theirs, ours) if entry.uid not in known]
        if theirs.is_review_copy and not ours.is_review_copy:
            new = [entry for entry in new if _is_reviewers_work(entry, ours)]
        actions = {entry.action for entry in new}
        if (
            ours.is_closed
            and "reopen" not in actions
            and actions & {*_NEEDS_AN_OPEN_CASE, *COLLECTION_ACTIONS}
        ):
            raise FileError(archive.path, f"case {ours.name} is closed. Reopen it to add to it")
        _consistent_case(archive, [*held, *new])
    return [replace(entry, facts=entry.facts | {"imported": True}) for entry in new]


def _consistent_case(archive: Archive, entries: Sequence[Entry]) -> Case:
    openings = [n for n, entry in enumerate(entries) if entry.action == "open-case"]
    if openings != [0] or len({entry.case_id for entry in entries}) > 1:
        raise damaged(archive.path, "its entries are not those of one case")
    if len({entry.uid for entry in entries}) < len(entries):
        raise damaged(archive.path, "an entry appears twice")
    try:
        case = build_case(entries, "")
        build_case(visible_entries(entries, None), "")
    except MISSHAPEN:
        raise damaged(archive.path, "an entry is about a probe or candidate it lacks") from None
    keys = [candidate.key for probe in case.probes for candidate in probe.candidates]
    if len(set(keys)) < len(keys):
        raise damaged(archive.path, "two candidates have the same key")
    if case.has_withheld_parts and not case.is_review_copy:
        raise damaged(archive.path, "parts are withheld, yet it is not a review copy")
    return case


def _signature(entry: Entry) -> tuple[str, ...]:
    return entry.action, entry.at, entry.examiner, entry.account


def _is_reviewers_work(entry: Entry, ours: Case) -> bool:
    """A withheld decision is only a marker: taking it would shut out the decision itself."""
    return (
        entry.action in _REVIEWERS_WORK
        and not entry.details.get("withheld")
        and entry.facts.get("probe") in (None, *(probe.id for probe in ours.probes))
    )


def _without_the_expunged(theirs: Case, ours: Case) -> list[Entry]:
    """Nothing here says who was expunged, but the archive's copy of the same entries does."""
    entries, known = list(theirs.entries), {entry.uid for entry in ours.entries}
    gaps = {c.key for probe in ours.probes for c in probe.candidates if c.is_expunged}
    lost = _hashes(entry for entry in entries if entry.uid in known) - _hashes(ours.entries)
    people = [Person(GAP, (), lost, is_enrolled=False)] if lost else []
    for part in (it for entry in entries for it in parts_of(entry.details)):
        if part.get("key") in gaps and not part.get("expunged"):
            photos = {photo["sha256"] for photo in parts_of(part) if "sha256" in photo}
            names = [part.get("name", "")]
            people.append(Person(part.get("subject") or GAP, names, photos, is_enrolled=False))
    for person in people:
        changed = redacted(entries, person)
        entries = [replace(e, details=changed.get(e.uid, e.details)) for e in entries]
    return [
        # A blind copy does not say whom an opinion describes, so the key has to.
        replace(e, details={"opinion": {"conclusion": opinion["conclusion"], "note": GAP}})
        if e.action == "decide"
        and e.facts["candidate"] in gaps
        and (opinion := e.details.get("opinion"))
        else e
        for e in entries
    ]


def _hashes(entries: Iterable[Entry]) -> set[str]:
    return {it["sha256"] for entry in entries for it in parts_of(entry.details) if "sha256" in it}
