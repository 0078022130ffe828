"""Tying each photo's record to the audit chain: its subject's names and IDs, tags, hash and face.

The chain holds a salted hash of each record. The salt lies in the record, and is expunged with it.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from facetool.audit.chain import AlteredRecordError, chain_hash, sound_facts
from facetool.audit.events.gallery import (
    Enrolled,
    Expunged,
    PhotoUpdated,
    RecordsCorrected,
    RecordsSealed,
)
from facetool.audit.log import AuditLog
from facetool.store.database import Database
from facetool.store.originals import is_address_of

PHOTOS_AN_ENTRY = 256
"""A search reads the entry of each of its candidates, so an entry is kept short."""

_SEALING = (RecordsSealed.action, Enrolled.action, PhotoUpdated.action, RecordsCorrected.action)
_LISTED = "(SELECT value FROM json_each(?))"


def seal(audit: AuditLog, photos: Iterable[int], event: Callable[..., RecordsSealed]) -> None:
    """Record `event(seals=...)`, which seals the records of these photos as they are now.

    Call it inside `Database.writing`, and only on records that are new or were just found sound.
    """
    database, listed = audit.database, list(photos)
    query = f"UPDATE photos SET sealed_by = ?, salt = randomblob(16) WHERE id IN {_LISTED}"
    database.rows(query, audit.count() + 1, json.dumps(listed))
    audit.record(event(seals={str(it[0]): _seal_of(it) for it in _records(database, listed)}))


def require_sealed(database: Database, photos: Iterable[int]) -> None:
    """Refuse unless each of these photos' records is as the log sealed it."""
    seals: dict[object, dict[str, str]] = {}
    with database.reading():
        for record in _records(database, photos):
            photo, number = record[:2]
            if number not in seals:
                seals[number] = (sound_facts(database, number, *_SEALING) or {}).get("seals", {})
            if not _fits(record, seals[number].get(str(photo))):
                problem = f"the record of gallery photo {photo} is not the one in the audit log"
                raise AlteredRecordError.of(database, problem)


def altered_records(database: Database) -> Iterator[str]:
    """Name each record that was changed, put back, added or deleted without the log.

    Verify the chain first, and call this within the same `Database.reading`.
    """
    removals = _facts(database, Expunged.action, RecordsCorrected.action)
    removed = {it for _, facts in removals for it in facts.get("removed", ())}
    sound = 0
    for number, facts in _facts(database, *_SEALING):
        seals = {int(photo): it for photo, it in facts.get("seals", {}).items()}
        records = {it[0]: it for it in _records(database, seals)}
        for photo in sorted(seals.keys() - records.keys() - removed):
            yield f"Gallery photo {photo}, of entry {number}, was deleted without an expunge."
        for photo, record in records.items():
            if record[1] == number and _fits(record, seals[photo]) and photo not in removed:
                sound += 1
            elif not (isinstance(record[1], int) and record[1] > number):
                yield f"The record of gallery photo {photo} is not the one in entry {number}."
    if unsealed := database.value("SELECT count(*) FROM photos") - sound:
        yield f"Gallery photos whose records are in no entry: {unsealed:,}."


def _facts(database: Database, *actions: str) -> Iterator[tuple[int, dict[str, Any]]]:
    query = f"SELECT number FROM audit WHERE case_id IS NULL AND action IN {_LISTED} ORDER BY 1"
    for number in database.column(query, json.dumps(actions)):
        yield number, json.loads(database.value("SELECT facts FROM audit WHERE number = ?", number))


def _records(database: Database, photos: Iterable[int]) -> list[tuple[Any, ...]]:
    return database.rows(
        f"""SELECT photos.id, sealed_by, hex(salt), label, name, sha256, tags, face, taken, born,
                   (SELECT json_group_array(kind || ' ' || text) FROM (
                        SELECT * FROM known_as WHERE subject = subjects.id ORDER BY kind, text)),
                   original
            FROM photos JOIN subjects ON subjects.id = subject WHERE photos.id IN {_LISTED}""",
        json.dumps([int(photo) for photo in photos]),
    )


def _seal_of(record: tuple[Any, ...]) -> str:
    return chain_hash(*record[:-1])[:32]


def _fits(record: tuple[Any, ...], seal: str | None) -> bool:
    """The address of the photo's copy needs no seal, since it follows from the sealed hash."""
    sha256, original = record[5], record[-1]
    return _seal_of(record) == seal and (original is None or is_address_of(str(original), sha256))
