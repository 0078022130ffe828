"""Verifying the whole audit chain."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from facetool.audit.chain import (
    FIRST_HASH,
    AlteredRecordError,
    Row,
    extended,
    problem_with_deletion,
    problem_with_details,
    rows_where,
)
from facetool.audit.events.gallery import Expunged
from facetool.errors import FacetoolError
from facetool.store.database import Database

_ROWS_A_READ = 1000


@dataclass(frozen=True)
class AuditCheck:
    """Whether the audit log is whole, and if not, the first entry that is not."""

    entries: int
    """How many are sound, from the first on."""

    head: str
    problem: str | None = None

    @property
    def summary(self) -> str:
        if self.problem:
            return f"The audit log is broken. {self.problem}"
        return f"All {self.entries:,} entries of the audit log are sound. Its head is {self.head}"

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.problem is None, **vars(self)}


def verify_chain(database: Database, head: str | None = None) -> AuditCheck:
    """Find the first altered, missing or reordered entry. `head` is one that a report printed."""
    known = re.fullmatch(r"(\d+):([0-9a-f]{16,64})", "".join((head or "").lower().split()))
    if head is not None and not known:
        raise FacetoolError(f"'{head}' is not a chain head, which reads NUMBER:HASH.")
    with database.reading():  # A removal must not come between the readings.
        redactions = _redactions(database)
        count, last = 0, FIRST_HASH
        for row in _rows(database):
            problem = _problem(database, row, count, last, redactions.get(row.uid, (None, None)))
            if known and row.number == int(known[1]) and not row.hash.startswith(known[2]):
                rewritten = "does not match the head given: the log has been rewritten up to there"
                problem = problem or rewritten
            if problem:
                return AuditCheck(count, f"{count}:{last}", f"Entry {count + 1} {problem}.")
            count, last = row.number, row.hash
        if known and count < int(known[1]):
            problem = f"Entry {count + 1} is missing: the log ends before the head given."
        else:
            problem = _broken_seal(database)
    return AuditCheck(count, f"{count}:{last}", problem)


def require_none_missing(database: Database) -> None:
    """Refuse if any entry has been deleted, since it may have been a hold. It reads no details."""
    with database.reading():
        has_gap = database.value("SELECT count(*) != max(number) FROM audit")
        if has_gap or _broken_seal(database):
            raise AlteredRecordError.of(database, "the audit log has lost an entry")


def _problem(
    database: Database, row: Row, count: int, last: str, redaction: tuple[int | None, str | None]
) -> str | None:
    if not row.is_unaltered:
        return "has been altered"
    if row.previous != last:
        query = "SELECT 1 FROM audit WHERE previous = ? OR hash = ?"
        return "is out of order" if database.value(query, last, row.previous) else "is missing"
    if row.number != count + 1:
        return "has been renumbered"
    if row.deletion is not None:
        return problem_with_deletion(database, row)
    removal, digest = redaction
    is_misplaced = row.removal != removal
    return problem_with_details(row, digest) or (
        "names the wrong removal" if is_misplaced else None
    )


def _broken_seal(database: Database) -> str | None:
    seals: dict[str, str] = {}
    query = "SELECT case_id, hash FROM audit WHERE case_id NOT NULL ORDER BY number"
    for case_id, own_hash in database.rows(query):
        seals[case_id] = extended(seals.get(case_id), own_hash)
    for case_id, _ in sorted(
        seals.items() ^ set(database.rows("SELECT case_id, seal FROM case_seals")), key=str
    ):
        name = database.value("SELECT name FROM cases WHERE id = ?", case_id) or case_id
        return f"An entry of case {name} is missing, or has been rewritten."
    return None


def _redactions(database: Database) -> dict[str, tuple[int | None, str | None]]:
    """Return each redacted entry's last removal and digest. An altered removal vouches for none."""
    return {
        uid: (row.number, digest)
        for row in rows_where(database, "case_id IS NULL AND action = 'expunge' ORDER BY number")
        if row.is_unaltered
        for uid, digest in Expunged.from_stored(json.loads(row.facts), {}).redacted.items()
    }


def _rows(database: Database) -> Iterator[Row]:
    last = -math.inf
    while rows := rows_where(database, "number > ? ORDER BY number LIMIT ?", last, _ROWS_A_READ):
        yield from rows
        last = rows[-1].number
