"""An entry of the audit log: an event, with who did it and when."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Generic, TypeVar

from pydantic import ValidationError

from facetool.audit.events.base import Event, JsonObject, event_type
from facetool.errors import FacetoolError

MISSHAPEN = (FacetoolError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
"""What making an event, or a case, from altered data can raise."""

UNSIGNED = "unsigned"
"""It stands for a workspace's fingerprint where an archive had no signature."""

E = TypeVar("E", bound=Event, covariant=True)
Route = tuple[str, ...]
"""The fingerprints of the workspaces that an entry came through, from the one that made it."""


def now() -> str:
    """Return the time in UTC, to the second, as entries record it."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True)
class Examiner:
    """A name in any letter case, an OS account and a workspace. An empty route is this one."""

    name: str = field(compare=False)
    account: str
    route: Route = ()
    folded_name: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "folded_name", self.name.casefold())

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Entry(Generic[E]):
    """An event, with who did it and when. Order comes from the chain, since clocks can be wrong."""

    event: E
    examiner: str
    account: str
    case_id: str | None = None
    uid: str = field(default_factory=lambda: secrets.token_hex(12))
    """Names the entry in every workspace that its case travels to."""

    at: str = field(default_factory=now)
    route: Route = ()

    @property
    def action(self) -> str:
        return self.event.action

    @property
    def author(self) -> Examiner:
        return Examiner(self.examiner, self.account, self.route)

    @property
    def is_imported(self) -> bool:
        return bool(self.route)

    def signature(self) -> JsonObject:
        """Say who did it, when, and in which other workspace if any, as JSON output does."""
        who = {"examiner": self.examiner, "account": self.account}
        return {"at": self.at, **who, "workspace": next(iter(self.route), None)}

    @cached_property
    def masked(self) -> "Entry | None":
        """What a blind examiner may see of it. Each view of its case needs this again."""
        shown = self.event.for_blind_examiner()
        return None if shown is None else replace(self, event=shown)  # type: ignore[arg-type]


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
        if entry.route:
            facts["imported"] = list(entry.route)
        who = (entry.examiner, entry.account, entry.case_id, entry.uid, entry.at)
        return cls(entry.action, *who, facts, details)

    def parsed(self) -> Entry:
        """Return the typed entry. Raises one of `MISSHAPEN` unless it is what facetool writes."""
        kind = event_type(self.action, bool(self.case_id), self.details)
        who = (self.examiner, self.account, self.case_id, self.uid, self.at)
        imported = self.facts.get("imported", ())  # Release 0.1.0 stored just True.
        route = (UNSIGNED,) if imported is True else tuple(imported)
        return Entry(kind.from_stored(self.facts, self.details), *who, route)


def entries_of(entries: Iterable[Entry], kind: type[E]) -> list[Entry[E]]:
    """Return those entries whose event is of this class."""
    return [entry for entry in entries if isinstance(entry.event, kind)]


def fault_of(error: Exception) -> str:
    """Say in a few words why a stored entry could not be parsed."""
    if not isinstance(error, ValidationError):
        return "it is incomplete, or of an unknown kind"
    fault = error.errors()[-1]  # Those before it are of the alternatives tried, such as a gap.
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"[:200]
