"""Verifying the audit chain."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from facetool.audit.events.gallery import Expunged
from facetool.audit.log import CHAINED_COLUMNS, FIRST_HASH, chain_hash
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
    with database.reading():  # A removal must not come between the two readings.
        redacted = _redactions(database)
        count, last = 0, FIRST_HASH
        for number, *columns, own_hash, salt, probe, details in _rows(database):
            previous, uid, *_, digest = columns
            found = details and chain_hash(salt, probe, details)
            problem = None
            if chain_hash(*columns) != own_hash:
                problem = "has been altered"
            elif previous != last:
                is_elsewhere = database.value("SELECT 1 FROM audit WHERE previous = ?", last)
                is_moved = is_elsewhere or database.value(
                    "SELECT 1 FROM audit WHERE hash = ?", previous
                )
                problem = "is out of order" if is_moved else "is missing"
            elif number != count + 1:
                problem = "has been renumbered"
            elif found != redacted.get(uid, digest):
                problem = "has had its details altered" if found else "has lost its details"
            elif known and number == int(known[1]) and not own_hash.startswith(known[2]):
                problem = "does not match the head given: the log has been rewritten up to there"
            if problem:
                return AuditCheck(count, f"{count}:{last}", f"Entry {count + 1} {problem}.")
            count, last = number, own_hash
    if known and count < int(known[1]):
        problem = f"Entry {count + 1} is missing: the log ends before the head given."
        return AuditCheck(count, f"{count}:{last}", problem)
    return AuditCheck(count, f"{count}:{last}")


def _redactions(database: Database) -> dict[str, str]:
    """The digests that removals have replaced. An altered removal vouches for nothing."""
    redacted: dict[str, str] = {}
    query = f"SELECT {CHAINED_COLUMNS}, hash FROM audit WHERE action = 'expunge' ORDER BY number"
    for *columns, own_hash in database.rows(query):
        if chain_hash(*columns) == own_hash:
            redacted |= Expunged.from_stored(json.loads(columns[-2]), {}).redacted
    return redacted


def _rows(database: Database) -> Iterator[Any]:
    query = f"""SELECT number, {CHAINED_COLUMNS}, hash, salt, probe, details
                FROM audit LEFT JOIN audit_details USING (number)
                WHERE number > ? ORDER BY number LIMIT ?"""
    last = -math.inf
    while rows := database.rows(query, last, _ROWS_A_READ):
        yield from rows
        last = rows[-1][0]
