"""What the audit log says has been corrected in the gallery's records."""

import json

from facetool.audit.entry import Entry, entries_of
from facetool.audit.events.base import records_in
from facetool.audit.events.gallery import (
    MERGED,
    MOVED_OUT,
    REMOVED,
    UNMERGED,
    FormerRecord,
    PhotoUpdated,
    RecordChange,
    RecordsCorrected,
)
from facetool.audit.log import AuditLog

_CORRECTIONS = f"""case_id IS NULL
    AND action IN ('{RecordsCorrected.action}', '{PhotoUpdated.action}') AND number > ?"""
_BY_EXAMINERS = f"case_id IS NULL AND action = '{RecordsCorrected.action}'"
_ABOUT = "instr(details, ?)"


def corrections_since(audit: AuditLog, subject: str, search: Entry | int = 0) -> list[str]:
    """Say, a sentence each, how a record has been corrected since a search listed it.

    `subject` is the ID as it was listed, and `search` the search's entry or its number. A merge is
    followed into the record that was kept. An imported search was of another gallery, and has none.
    """
    if isinstance(search, Entry):
        query = "SELECT number FROM audit WHERE uid = ?"
        if search.is_imported or not (search := audit.database.value(query, search.uid)):
            return []
    sentences, trail = [], [subject]
    entries = _about(audit, subject, search)
    while entries:
        entry, *entries = entries
        changes = [it for it in records_in(entry.event, RecordChange) if it.subject == trail[-1]]
        phrases = dict.fromkeys(phrase for it in changes for phrase in it.phrases())
        if phrases:
            done = f"On {entry.at[:10]}, {entry.examiner} corrected record {trail[-1]}"
            sentences.append(f"{done}: {'; '.join(phrases)}.")
        before = trail[-1]
        for change in (change for it in changes for change in it.changes):
            if change.what == MERGED and change.old == before:
                trail.append(change.new)
            elif change.what == UNMERGED and trail[-2:] == [change.new, change.old]:
                trail.pop()
        if trail[-1] != before:
            number = audit.database.value("SELECT number FROM audit WHERE uid = ?", entry.uid)
            entries = _about(audit, trail[-1], number)
    return sentences


def merges(audit: AuditLog, subject: str, standing: bool = True) -> dict[str, FormerRecord]:
    """Return the standing, or else the undone, merges from or into an ID, in order, by `uid`."""
    found = audit.where(f"{_BY_EXAMINERS} AND {_ABOUT}", json.dumps(subject))
    entries = entries_of(found, RecordsCorrected)
    undone = {it.event.undoes for it in entries}
    return {
        entry.uid: former
        for entry in entries
        for former in records_in(entry.event, FormerRecord)
        if subject in (former.subject, former.into) and (entry.uid not in undone) == standing
    }


def withdrawn_photos(audit: AuditLog) -> set[tuple[str, str]]:
    """Return the ID and the hash of each photo that was ever moved or removed from a record."""
    entries = audit.where(f"{_BY_EXAMINERS} AND ({_ABOUT} OR {_ABOUT})", MOVED_OUT, REMOVED)
    return {
        (it.subject, it.photo)
        for it in records_in([entry.event for entry in entries], RecordChange)
        if it.photo and it.changes[0].what in (MOVED_OUT, REMOVED)
    }


def _about(audit: AuditLog, subject: str, after: int) -> list[Entry]:
    return audit.where(f"{_CORRECTIONS} AND {_ABOUT}", after, json.dumps(subject))
