"""The audit log: an append-only hash chain, of which cases and search histories are views.

The chain holds nothing about a subject. An event's details lie beside it, bound to it by a salted
digest, so that they can be redacted while the chain stays whole. Every entry is verified as it is
read.
"""

import functools
import json
import os
import secrets
import sys
from collections.abc import Callable, Iterable
from typing import NamedTuple

from facetool.audit.chain import (
    CHAINED_COLUMNS,
    FIRST_HASH,
    AlteredRecordError,
    Row,
    chain_hash,
    extended,
    require_sound,
    rows_where,
)
from facetool.audit.entry import MISSHAPEN, E, Entry, Examiner, StoredEntry, fault_of
from facetool.audit.events.base import Event, JsonObject
from facetool.audit.events.cases import CaseDeleted
from facetool.audit.figures import SEAL, Openings, figures_seal
from facetool.errors import FacetoolError
from facetool.store.database import Database

_ROWS_A_READ = 1000
_CASES_KEPT = 4  # Work on one case looks into any other that holds the same photo.
_OF_CASE = "SELECT number FROM audit WHERE case_id = ?"
NAMING = """number IN (SELECT number FROM audit_photos
    WHERE start IN (SELECT substr(value, 1, 12) FROM json_each({})))"""
"""A quick condition that holds for each entry that names a photo in a JSON list of hashes."""


def os_account() -> str:
    """Name the account by its user ID, since anyone can set the variables that getpass reads."""
    if sys.platform == "win32":
        from facetool import windows

        return windows.account()
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"uid {os.getuid()}"


class _Reading(NamedTuple):
    """A case's verified entries up to the one with this number, and their seal."""

    case_id: str
    stamp: int | None
    entries: tuple[Entry, ...] = ()
    number: int = 0
    seal: str | None = None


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
        self._last_cases: list[_Reading] = []
        self.set_examiner(examiner)

    @property
    def author(self) -> Examiner:
        """Who is at work now."""
        return Examiner(self.examiner, self.account)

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
        it, salt, digest = StoredEntry.of(entry), secrets.token_hex(16), None
        if it.details:
            it.facts[SEAL] = figures_seal(entry.event, Openings.derived(entry.event, salt))
        with self.database.writing():
            number, previous = self._last()
            if it.details:
                digest = self._store_details(number + 1, salt, it.details)
            what = (it.action, it.case_id, json.dumps(it.facts), digest)
            columns = (previous, it.uid, it.at, it.examiner, it.account, *what)
            own_hash = chain_hash(*columns)
            self.database.rows(
                f"INSERT INTO audit (number, {CHAINED_COLUMNS}, hash) VALUES ({'?, ' * 10}?)",
                *(number + 1, *columns, own_hash),
            )
            if it.case_id:
                self._extend_seal(it.case_id, own_hash)

    def redact(self, changed: Iterable[Entry], removal: Callable[[dict[str, str]], Event]) -> None:
        """Replace these entries' details, and record the `removal` of their new digests, by `uid`.

        It refuses an entry that is not sound, and any change to what an entry's seal covers.
        """
        with self.database.writing():
            number = self.count() + 1
            self.record(removal({it.uid: self._redact(it, number) for it in changed}))

    def seal_cases(self) -> None:
        """Give each case of an upgraded workspace its seal."""
        query = "SELECT case_id, hash FROM audit WHERE case_id NOT NULL ORDER BY number"
        for case_id, own_hash in self.database.rows(query):
            self._extend_seal(case_id, own_hash)

    def head(self) -> str:
        """Return the last entry's number and hash. Kept elsewhere, it exposes a rewritten log."""
        return "{}:{}".format(*self._last())

    def count(self) -> int:
        """Return the number of entries."""
        return self._last()[0]

    def of_case(self, case_id: str) -> list[Entry]:
        """Return all of a case's entries in order, with nothing hidden. Refuse if one is gone."""
        with self.database.reading():
            # Work on a case reads it again at every step, so only what is new is verified.
            stamp = self.database.value("SELECT stamp FROM audit_stamp")
            kept = {it.case_id: it for it in self._last_cases if it.stamp == stamp}
            known = kept.pop(case_id, None)
            if known is None or (rows := self._rows_after(known)) is None:
                known = _Reading(case_id, stamp)
                rows = self._sealed_rows(case_id)
            entries = (*known.entries, *map(self._verified, self._undeleted(rows)))
            number = rows[-1].number if rows else known.number
            reading = _Reading(case_id, stamp, entries, number, self._seal_of(case_id))
            self._last_cases = [*kept.values(), reading][-_CASES_KEPT:]
        return list(entries)

    def require_case_sound(self, case_id: str) -> None:
        """Refuse a case that `of_case` would find altered. It is quicker, since it parses none."""
        with self.database.reading():
            for row in self._sealed_rows(case_id):
                require_sound(self.database, row)

    def delete_case(self, deletion: CaseDeleted) -> None:
        """Record a case's deletion, and drop the details of all its entries."""
        with self.database.writing():
            self.record(deletion)
            for number in self.database.column(_OF_CASE, deletion.case):
                self._drop_details(number)
            query = "UPDATE case_seals SET deletion = ?, progress = NULL WHERE case_id = ?"
            self.database.rows(query, self.count(), deletion.case)

    def where(self, condition: str, *parameters: object) -> list[Entry]:
        """Return the entries that meet an SQL condition, in order, but for deleted cases'."""
        with self.database.reading():
            rows = rows_where(self.database, f"{condition} ORDER BY number", *parameters)
            return [self._verified(row) for row in self._undeleted(rows)]

    def mentioning(self, *texts: str) -> list[Entry]:
        """Return the entries whose details hold any of `texts` as a whole value."""
        condition = "EXISTS (SELECT 1 FROM json_each(?) WHERE instr(details, value))"
        return self.where(condition, json.dumps([json.dumps(text) for text in texts]))

    def naming(self, *hashes: str) -> list[Entry]:
        """Return the entries that name any of these photos or videos, through an index."""
        return self.where(NAMING.format("?"), json.dumps(hashes))

    def with_details(self, is_wanted: Callable[[str], bool]) -> list[Entry]:
        """Return the entries whose details, as JSON text, pass a test. It reads the whole log."""
        query = """SELECT number, CAST(details AS TEXT) FROM audit_details
                   WHERE number > ? ORDER BY number LIMIT ?"""
        numbers, last = list[int](), 0
        while rows := self.database.rows(query, last, _ROWS_A_READ):
            numbers += (number for number, details in rows if is_wanted(details))
            last = rows[-1][0]
        return self.where("number IN (SELECT value FROM json_each(?))", json.dumps(numbers))

    def has_since(self, count: int, *kinds: type[Event]) -> bool:
        """Whether such an event has been recorded since the log held `count` entries."""
        query = """SELECT 1 FROM audit
                   WHERE number > ? AND action IN (SELECT value FROM json_each(?)) LIMIT 1"""
        return bool(self.database.rows(query, count, json.dumps([it.action for it in kinds])))

    def _last(self) -> tuple[int, str]:
        rows = self.database.rows("SELECT number, hash FROM audit ORDER BY number DESC LIMIT 1")
        return rows[0] if rows else (0, FIRST_HASH)

    def _sealed_rows(self, case_id: str) -> list[Row]:
        if (rows := self._rows_after(_Reading(case_id, None))) is None:
            problem = "this case's record has lost an entry, or gained a false one"
            raise AlteredRecordError.of(self.database, problem)
        return rows

    def _rows_after(self, known: _Reading) -> list[Row] | None:
        """Return a case's further rows, or None unless they lead to the seal that it has now."""
        condition = f"number IN ({_OF_CASE} AND number > ?) ORDER BY number"
        rows = rows_where(self.database, condition, known.case_id, known.number)
        seal = functools.reduce(extended, (it.hash for it in rows), known.seal)
        return rows if seal == self._seal_of(known.case_id) else None

    def _undeleted(self, rows: list[Row]) -> list[Row]:
        for row in rows:
            if row.deletion is not None:
                require_sound(self.database, row)
        return [row for row in rows if row.deletion is None]

    def _seal_of(self, case_id: str) -> str | None:
        return self.database.value("SELECT seal FROM case_seals WHERE case_id = ?", case_id)

    def _extend_seal(self, case_id: str, own_hash: str) -> None:
        seal = extended(self._seal_of(case_id), own_hash)
        query = "INSERT OR REPLACE INTO case_seals (case_id, seal) VALUES (?, ?)"
        self.database.rows(query, case_id, seal)

    def _store_details(
        self,
        number: int,
        salt: str,
        details: JsonObject,
        removal: int | None = None,
        openings: str | None = None,
    ) -> str:
        text, probe = json.dumps(details), details.get("probe", {}).get("sha256")
        self.database.rows(
            "INSERT OR REPLACE INTO audit_details VALUES (?, ?, ?, ?, ?, ?)",
            *(number, salt, probe, text, removal, openings),
        )
        query = (
            "INSERT OR IGNORE INTO audit_photos SELECT * FROM photos_in_details WHERE number = ?"
        )
        self.database.rows(query, number)
        return chain_hash(salt, probe, text)

    def _drop_details(self, number: int) -> None:
        query = """DELETE FROM audit_photos WHERE number = ?1
                   AND start IN (SELECT start FROM photos_in_details WHERE number = ?1)"""
        self.database.rows(query, number)
        self.database.rows("DELETE FROM audit_details WHERE number = ?", number)

    def _redact(self, entry: Entry, removal: int) -> str:
        (row,) = rows_where(self.database, "uid = ?", entry.uid)
        before = self._verified(row).event
        if row.openings:
            openings = Openings.from_json(row.openings)
        else:
            openings = Openings.derived(before, row.salt or "")
        left = openings.after(before, entry.event)
        if figures_seal(entry.event, left) != figures_seal(before, openings):
            raise FacetoolError(f"The removal would change the figures of entry {row.number}.")
        # A new salt, since the old one would let anyone test a guess at what was erased.
        details, salt = StoredEntry.of(entry).details, secrets.token_hex(16)
        self._drop_details(row.number)
        return self._store_details(row.number, salt, details, removal, left.to_json())

    def _verified(self, row: Row) -> Entry:
        require_sound(self.database, row)
        try:
            return row.stored().parsed()
        except MISSHAPEN as error:
            problem = f"entry {row.number} of the audit log is damaged ({fault_of(error)})"
            raise AlteredRecordError.of(self.database, problem) from None
