"""The audit log: an append-only hash chain, of which cases and search histories are views.

The chain holds nothing about a subject. An event's details lie beside it, bound to it by a salted
digest, so that they can be redacted while the chain stays whole.
"""

import getpass
import hashlib
import json
import os
import secrets
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from facetool.audit.events.base import Event, JsonObject, event_type
from facetool.errors import FacetoolError, FileError
from facetool.store.database import Database

FIRST_HASH = "0" * 64
CHAINED_COLUMNS = "previous, uid, at, examiner, account, action, case_id, facts, digest"
MISSHAPEN = (FacetoolError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
"""What making an event, or a case, from altered data can raise."""

E = TypeVar("E", bound=Event, covariant=True)


def now() -> str:
    """Return the time in UTC, to the second, as entries record it."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True)
class Entry(Generic[E]):
    """An event, with who did it and when."""

    event: E
    examiner: str
    account: str
    case_id: str | None = None
    uid: str = field(default_factory=lambda: secrets.token_hex(12))
    """Names the entry in every workspace that its case travels to."""

    at: str = field(default_factory=now)
    is_imported: bool = False

    @property
    def action(self) -> str:
        return self.event.action


@dataclass(frozen=True)
class StoredEntry:
    """An entry as the database and an archive hold it."""

    action: str
    examiner: str
    account: str
    case_id: str | None
    uid: str
    at: str
    facts: JsonObject
    details: JsonObject

    @classmethod
    def of(cls, entry: Entry) -> "StoredEntry":
        """Split an entry's event into its facts and its details."""
        facts, details = entry.event.to_stored()
        if entry.is_imported:
            facts["imported"] = True
        who = (entry.examiner, entry.account, entry.case_id, entry.uid, entry.at)
        return cls(entry.action, *who, facts, details)

    def parsed(self) -> Entry:
        """Return the typed entry. Raises one of `MISSHAPEN` unless it is what facetool writes."""
        kind = event_type(self.action, bool(self.case_id), self.details)
        who = (self.examiner, self.account, self.case_id, self.uid, self.at)
        return Entry(kind.from_stored(self.facts, self.details), *who, "imported" in self.facts)


def entries_of(entries: Iterable[Entry], kind: type[E]) -> list[Entry[E]]:
    """Return those entries whose event is of this class."""
    return [entry for entry in entries if isinstance(entry.event, kind)]


def fault_of(error: Exception) -> str:
    """Say in a few words why a stored entry could not be parsed."""
    if not isinstance(error, ValidationError):
        return "it is incomplete, or of an unknown kind"
    fault = error.errors()[-1]  # Those before it are of the alternatives tried, such as a gap.
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"[:200]


def os_account() -> str:
    """Name the account by its user ID, since anyone can set the variables that getpass reads."""
    if sys.platform == "win32":
        return getpass.getuser()
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"uid {os.getuid()}"


def chain_hash(*columns: object) -> str:
    """Return the SHA-256 of values, as the chain and its digests take it."""
    return hashlib.sha256(json.dumps(columns).encode()).hexdigest()


class AuditLog:
    """Append events to the chain, and read them back.

    `on_record` is given each new entry, within the transaction that writes it.
    """

    def __init__(
        self,
        database: Database,
        examiner: str | None = None,
        on_record: Callable[["AuditLog", Entry], None] = lambda *_: None,
    ) -> None:
        self.database, self.account, self._on_record = database, os_account(), on_record
        self._last_read: dict[tuple, Entry] = {}
        self.set_examiner(examiner)

    def set_examiner(self, name: str | None) -> None:
        """Sign later entries with this name, or with the OS account if it is empty."""
        words = (name or "").encode(errors="replace").decode().split()
        self.examiner = " ".join(words) or self.account

    def record(self, event: E, case_id: str | None = None) -> Entry[E]:  # type: ignore[misc]
        """Log an event. Inside `Database.writing`, it commits with the change that it records."""
        entry = Entry(event, self.examiner, self.account, case_id)
        with self.database.writing():
            self.append(entry)
            self._on_record(self, entry)
        return entry

    def append(self, entry: Entry) -> None:
        """Add an entry as it is, such as one from an archive."""
        it = StoredEntry.of(entry)
        with self.database.writing():
            number, previous = self._last()
            digest = self._store_details(number + 1, it.details) if it.details else None
            what = (it.action, it.case_id, json.dumps(it.facts), digest)
            columns = (previous, it.uid, it.at, it.examiner, it.account, *what)
            self.database.rows(
                f"INSERT INTO audit (number, {CHAINED_COLUMNS}, hash) VALUES ({'?, ' * 10}?)",
                *(number + 1, *columns, chain_hash(*columns)),
            )

    def redact(self, changed: Iterable[Entry]) -> dict[str, str]:
        """Replace these entries' details. An `Expunged` event must record the digests returned."""
        self._last_read = {}
        number_of = "SELECT number FROM audit WHERE uid = ?"
        return {
            it.uid: self._store_details(self.database.value(number_of, it.uid), it.details)
            for it in map(StoredEntry.of, changed)
        }

    def head(self) -> str:
        """Return the last entry's number and hash. Kept elsewhere, it exposes a rewritten log."""
        return "{}:{}".format(*self._last())

    def count(self) -> int:
        """Return the number of entries."""
        return self._last()[0]

    def of_case(self, case_id: str) -> list[Entry]:
        """Return all of a case's entries in order, with nothing hidden."""
        return self._entries("case_id = ?", case_id)

    def mentioning(self, *texts: str) -> list[Entry]:
        """Return the entries whose details hold any of `texts` as a whole value."""
        condition = "EXISTS (SELECT 1 FROM json_each(?) WHERE instr(details, value))"
        return self._entries(condition, json.dumps([json.dumps(text) for text in texts]))

    def has_since(self, count: int, *kinds: type[Event]) -> bool:
        """Whether such an event has been recorded since the log held `count` entries."""
        query = """SELECT 1 FROM audit
                   WHERE number > ? AND action IN (SELECT value FROM json_each(?)) LIMIT 1"""
        return bool(self.database.rows(query, count, json.dumps([it.action for it in kinds])))

    def latest(self, count: int) -> list[tuple[int, StoredEntry]]:
        """Return numbered entries, oldest first, with only the facts that anyone may see."""
        query = """SELECT number, action, examiner, account, case_id, uid, at, facts
                   FROM audit ORDER BY number DESC LIMIT ?"""
        return [self._listed(*row) for row in reversed(self.database.rows(query, count))]

    def _listed(self, number: int, *columns: Any) -> tuple[int, StoredEntry]:
        action, examiner, account, case_id, uid, at, text = columns
        try:
            facts = json.loads(text)
            shown = event_type(action, bool(case_id), {}).shown_facts(facts)
        except MISSHAPEN as error:
            raise self._damaged(number, error) from None
        shown |= {"imported": True} if "imported" in facts else {}
        return number, StoredEntry(action, examiner, account, case_id, uid, at, shown, {})

    def _last(self) -> tuple[int, str]:
        rows = self.database.rows("SELECT number, hash FROM audit ORDER BY number DESC LIMIT 1")
        return rows[0] if rows else (0, FIRST_HASH)

    def _store_details(self, number: int, details: JsonObject) -> str:
        salt, text = secrets.token_hex(16), json.dumps(details)
        probe = details.get("probe", {}).get("sha256")
        self.database.rows(
            "INSERT OR REPLACE INTO audit_details VALUES (?, ?, ?, ?)", number, salt, probe, text
        )
        return chain_hash(salt, probe, text)

    def _entries(self, condition: str, value: str) -> list[Entry]:
        query = f"""SELECT number, action, examiner, account, case_id, uid, at, facts, details
                    FROM audit LEFT JOIN audit_details USING (number)
                    WHERE {condition} ORDER BY number"""
        # Work on a case reads it again at every step, so the last reading is kept by its rows.
        known, rows = self._last_read, self.database.rows(query, value)
        self._last_read = read = {row: known.get(row) or self._parsed(*row) for row in rows}
        return list(read.values())

    def _parsed(self, number: int, *columns: Any) -> Entry:
        try:
            contents = json.loads(columns[-2]), json.loads(columns[-1] or "{}")
            return StoredEntry(*columns[:-2] + contents).parsed()
        except MISSHAPEN as error:
            raise self._damaged(number, error) from None

    def _damaged(self, number: int, error: Exception) -> FileError:
        reason = f"entry {number} of the audit log is damaged ({fault_of(error)})"
        advice = "`facetool audit verify` tells whether it was altered"
        return FileError(self.database.path, f"{reason}. {advice}")
