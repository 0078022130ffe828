"""The audit log: an append-only hash chain, of which cases and search histories are views.

The chain holds nothing about a subject. An entry's `details` lie beside it, bound to it by a salted
digest, so that they can be redacted while the chain stays whole.
"""

import getpass
import hashlib
import json
import os
import secrets
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from facetool.store.database import Database

FIRST_HASH = "0" * 64
CHAINED_COLUMNS = "previous, uid, at, examiner, account, action, case_id, facts, digest"
Details = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    action: str
    examiner: str
    account: str
    case_id: str | None = None
    facts: Details = field(default_factory=dict)
    """In the chain, and so for ever: counts, versions and random IDs only."""

    details: Details = field(default_factory=dict)
    uid: str = field(default_factory=lambda: secrets.token_hex(12))
    """Names the entry in every workspace that its case travels to."""

    at: str = field(default_factory=lambda: datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))


def os_account() -> str:
    """From the user ID where there is one: anyone can set the variables that getpass reads."""
    if sys.platform == "win32":
        return getpass.getuser()
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"uid {os.getuid()}"


def chain_hash(*columns: object) -> str:
    return hashlib.sha256(json.dumps(columns).encode()).hexdigest()


class AuditLog:
    def __init__(self, database: Database, examiner: str | None = None) -> None:
        self.database, self.account = database, os_account()
        self.set_examiner(examiner)

    def set_examiner(self, name: str | None) -> None:
        self.examiner = (
            " ".join((name or "").encode(errors="replace").decode().split()) or self.account
        )

    def record(
        self,
        action: str,
        facts: Details | None = None,
        details: Details | None = None,
        case_id: str | None = None,
    ) -> Entry:
        """Inside `Database.writing`, the entry and the change that it records commit together."""
        entry = Entry(action, self.examiner, self.account, case_id, facts or {}, details or {})
        self.append(entry)
        return entry

    def append(self, entry: Entry) -> None:
        with self.database.writing():
            number, previous = self._last()
            digest = self._store_details(number + 1, entry.details) if entry.details else None
            who = (entry.uid, entry.at, entry.examiner, entry.account)
            columns = (previous, *who, entry.action, entry.case_id, json.dumps(entry.facts), digest)
            self.database.rows(
                f"INSERT INTO audit (number, {CHAINED_COLUMNS}, hash) VALUES ({'?, ' * 10}?)",
                *(number + 1, *columns, chain_hash(*columns)),
            )

    def redact(self, changed: dict[str, Details]) -> dict[str, str]:
        """Replace entries' details, by `uid`. An expunge must record the result as `redacted`."""
        number_of = "SELECT number FROM audit WHERE uid = ?"
        return {
            uid: self._store_details(self.database.value(number_of, uid), details)
            for uid, details in changed.items()
        }

    def head(self) -> str:
        """The last entry's number and hash. Kept elsewhere, it exposes a rewritten log."""
        return "{}:{}".format(*self._last())

    def of_case(self, case_id: str) -> list[Entry]:
        return list(self._select("case_id = ?", case_id))

    def mentioning(self, *texts: str) -> list[Entry]:
        """Entries whose details hold any of `texts` as a whole value."""
        condition = "EXISTS (SELECT 1 FROM json_each(?) WHERE instr(details, value))"
        return list(self._select(condition, json.dumps([json.dumps(text) for text in texts])))

    def count(self) -> int:
        return self._last()[0]

    def has_since(self, count: int, *actions: str) -> bool:
        """Whether one of `actions` has been recorded since the log held `count` entries."""
        query = """SELECT 1 FROM audit
                   WHERE number > ? AND action IN (SELECT value FROM json_each(?)) LIMIT 1"""
        return bool(self.database.rows(query, count, json.dumps(actions)))

    def latest(self, count: int) -> list[tuple[int, Entry]]:
        """Numbered, oldest first, without the details or candidates that could unblind a case."""
        rows = self.database.rows(
            """SELECT number, action, examiner, account, case_id, json_remove(facts, '$.candidate'),
                      uid, at, NULL FROM audit
               ORDER BY number DESC LIMIT ?""",
            count,
        )
        return [(row[0], _entry(*row[1:])) for row in reversed(rows)]

    def _last(self) -> tuple[int, str]:
        rows = self.database.rows("SELECT number, hash FROM audit ORDER BY number DESC LIMIT 1")
        return rows[0] if rows else (0, FIRST_HASH)

    def _store_details(self, number: int, details: Details) -> str:
        salt, text = secrets.token_hex(16), json.dumps(details)
        probe = details.get("probe", {}).get("sha256")
        self.database.rows(
            "INSERT OR REPLACE INTO audit_details VALUES (?, ?, ?, ?)", number, salt, probe, text
        )
        return chain_hash(salt, probe, text)

    def _select(self, condition: str, value: str) -> Iterator[Entry]:
        rows = self.database.rows(
            f"""SELECT action, examiner, account, case_id, facts, uid, at, details
                FROM audit LEFT JOIN audit_details USING (number)
                WHERE {condition} ORDER BY number""",
            value,
        )
        return (_entry(*row) for row in rows)


def _entry(
    action: str,
    examiner: str,
    account: str,
    case_id: str | None,
    facts: str,
    uid: str,
    at: str,
    details: str | None,
) -> Entry:
    contents = json.loads(facts), json.loads(details or "{}")
    return Entry(action, examiner, account, case_id, *contents, uid, at)
