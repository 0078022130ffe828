"""The rows of the hash chain, and the tests that show one to be as it was written."""

import functools
import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from facetool.audit.entry import MISSHAPEN, StoredEntry
from facetool.audit.events.base import JsonObject
from facetool.audit.figures import SEAL, Openings, figures_seal
from facetool.errors import FileError
from facetool.store.database import Database

FIRST_HASH = "0" * 64
CHAINED_COLUMNS = "previous, uid, at, examiner, account, action, case_id, facts, digest"
_ROWS = f"""SELECT number, {CHAINED_COLUMNS}, hash, salt, probe, details, removal, openings,
                   (SELECT previous FROM audit AS later WHERE later.number = audit.number + 1),
                   (SELECT deletion FROM case_seals WHERE case_seals.case_id = audit.case_id)
            FROM audit LEFT JOIN audit_details USING (number)"""


class AlteredRecordError(FileError):
    """The work would rest on a record that is not as facetool wrote it."""

    @classmethod
    def of(cls, database: Database, problem: str) -> "AlteredRecordError":
        """Make the refusal, from words such as `entry 4 has been altered`."""
        advice = "`facetool audit verify` checks the whole log. Restore a backup to go on"
        return cls(database.path, f"{problem}, so it cannot be relied on. {advice}")


@contextmanager
def parsing(database: Database, what: str) -> Iterator[None]:
    """Refuse a stored record, such as `a draft`, that the block fails to make sense of."""
    try:
        yield
    except MISSHAPEN:
        raise AlteredRecordError.of(database, f"{what} is damaged") from None


class Row(NamedTuple):
    """An entry as the database holds it, with the details that lie beside it."""

    number: int
    previous: str
    uid: str
    at: str
    examiner: str
    account: str
    action: str
    case_id: str | None
    facts: str
    digest: str | None
    hash: str
    salt: str | None
    probe: str | None
    details: str | None
    removal: int | None
    """The number of the expunge that last redacted the details, and that holds their digest."""

    openings: str | None
    link_from_next: str | None
    """The hash that the next entry says this one has."""

    deletion: int | None
    """The number of the entry that deleted its case, and its details with it."""

    @property
    def is_unaltered(self) -> bool:
        """Whether the chained columns fit the row's own hash."""
        return chain_hash(*self[1:10]) == self.hash

    def stored(self) -> StoredEntry:
        """Return the entry with its JSON read."""
        who = (self.examiner, self.account, self.case_id, self.uid, self.at)
        contents = json.loads(self.facts), json.loads(self.details or "{}")
        return StoredEntry(self.action, *who, *contents)


def chain_hash(*columns: object) -> str:
    """Return the SHA-256 of values, as the chain and its digests take it."""
    return hashlib.sha256(json.dumps(columns, default=repr).encode()).hexdigest()


def extended(seal: str | None, entry_hash: str) -> str:
    """Return a case's seal after one more entry. It shows a deleted entry, even the log's last."""
    return chain_hash(seal, entry_hash)


def rows_where(database: Database, condition: str, *parameters: object) -> list[Row]:
    """Return the rows that meet an SQL condition, which may end in an order and a limit."""
    return list(map(Row._make, database.rows(f"{_ROWS} WHERE {condition}", *parameters)))


def problem_with(database: Database, row: Row) -> str | None:
    """Say what is wrong with one entry, reading no more than its link and its last removal."""
    if not row.is_unaltered:
        return "has been altered"
    if row.link_from_next not in (None, row.hash):
        return "does not fit the entry after it"
    if row.deletion is not None:
        return problem_with_deletion(database, row)
    if row.removal is None:
        return problem_with_details(row, None)
    removal = sound_facts(database, row.removal, "expunge") or {}
    return problem_with_details(row, removal.get("redacted", {}).get(row.uid, ""))


def require_sound(database: Database, row: Row) -> None:
    """Refuse an entry that is not as it was written."""
    if problem := problem_with(database, row):
        raise AlteredRecordError.of(database, f"entry {row.number} of the audit log {problem}")


def problem_with_details(row: Row, redacted_digest: str | None) -> str | None:
    """Check the details against the entry's digest, or else the one that an expunge gave them."""
    found = row.details and chain_hash(row.salt, row.probe, row.details)
    if found != (row.digest if redacted_digest is None else redacted_digest):
        return "has had its details altered" if found else "has lost its details"
    if redacted_digest is not None and not _keeps_its_figures(row):
        return "has had more changed by a removal than a removal may"
    return None


def problem_with_deletion(database: Database, row: Row) -> str | None:
    """Check that the log itself records the deletion of this entry's case."""
    deletion = sound_facts(database, row.deletion, "delete-case") or {}
    is_logged = deletion.get("case") == row.case_id and row.details is None
    return None if is_logged else "is marked as deleted, though the log does not say so"


def sound_facts(database: Database, number: object, *actions: str) -> JsonObject | None:
    """Return an entry's facts. None if it is missing, altered, or not one of these actions."""
    rows = rows_where(database, "number = ?", number)
    return _facts_if_sound(rows[0]) if rows and rows[0].action in actions else None


@functools.lru_cache(maxsize=256)  # One enrolment or removal vouches for hundreds of records.
def _facts_if_sound(row: Row) -> JsonObject | None:
    is_sound = row.is_unaltered and row.link_from_next in (None, row.hash)
    return json.loads(row.facts) if is_sound else None


def _keeps_its_figures(row: Row) -> bool:
    try:
        stored = row.stored()
        if SEAL not in stored.facts:  # Release 0.1.0 sealed none.
            return True
        openings = Openings.from_json(row.openings or "")
        return figures_seal(stored.parsed().event, openings) == stored.facts[SEAL]
    except MISSHAPEN:
        return False
