"""Who a subject is: their ID and name, and the other names and IDs that they go by."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from facetool.audit.events.gallery import ALIAS, OTHER_ID, Change
from facetool.intake.spelling import spellings
from facetool.store.database import Database
from facetool.tags import slug

_KNOWN_AS = f"""SELECT id, label, name FROM subjects WHERE label = ?1 OR id IN (
    SELECT subject FROM known_as WHERE kind = '{OTHER_ID}' AND text = ?1)"""


@dataclass(frozen=True)
class Particulars:
    """A subject's names and IDs. No ID belongs to two subjects."""

    subject: str
    name: str = ""
    aliases: frozenset[str] = frozenset()
    identifiers: frozenset[str] = frozenset()
    """Their other IDs: an FBI number, another state's ID, or that of a merged record."""

    @property
    def ids(self) -> frozenset[str]:
        return self.identifiers | {self.subject}

    @property
    def names(self) -> frozenset[str]:
        return (self.aliases | {self.name}) - {""}

    def has_alias(self, name: str) -> bool:
        """Whether this is one of their aliases, in any letter case or spacing."""
        return slug(name) in map(slug, self.aliases)

    def has_name(self, name: str) -> bool:
        """Whether this is their name or an alias, in any letter case or spacing."""
        return slug(name) in map(slug, self.names)

    def adding(self, names: Iterable[str] = (), ids: Iterable[str] = ()) -> Self:
        """Add those of the names and IDs that are new. Someone with no name takes the first."""
        new = replace(self, identifiers=self.identifiers.union(ids) - {self.subject})
        for name in filter(None, names):
            if not new.name:
                new = replace(new, name=name)
            elif not new.has_name(name):
                new = replace(new, aliases=new.aliases | {name})
        return new

    def changes_to(self, new: Self) -> list[Change]:
        """List each difference, with both its values."""
        changes = (
            [Change(what="name", old=self.name, new=new.name)] if new.name != self.name else []
        )
        for what, before, after in (
            (ALIAS, self.aliases, new.aliases),
            (OTHER_ID, self.identifiers, new.identifiers),
        ):
            changes += (Change(what=what, old=it, new="") for it in sorted(before - after))
            changes += (Change(what=what, old="", new=it) for it in sorted(after - before))
        return changes


def read_particulars(database: Database, ids: Iterable[str]) -> Particulars | None:
    """Return the particulars of the first of these IDs that is on record, in any Unicode form."""
    for stated in (it.encode(errors="replace").decode() for it in ids):
        for spelled in (stated,) if stated.isascii() else spellings(stated):
            for row, label, name in database.rows(_KNOWN_AS, spelled):
                rows = database.rows("SELECT kind, text FROM known_as WHERE subject = ?", row)
                others = (frozenset(t for k, t in rows if k == it) for it in (ALIAS, OTHER_ID))
                return Particulars(label, name, *others)
    return None


def write_particulars(database: Database, new: Particulars) -> None:
    """Store an enrolled subject's names and other IDs. All their photos must then be sealed."""
    query = "UPDATE subjects SET name = ? WHERE label = ? RETURNING id"
    row = database.value(query, new.name, new.subject)
    database.rows("DELETE FROM known_as WHERE subject = ?", row)
    for kind, texts in ((ALIAS, new.aliases), (OTHER_ID, new.identifiers)):
        for text in texts:
            database.rows("INSERT INTO known_as VALUES (?, ?, ?)", row, kind, text)
