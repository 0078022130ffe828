"""Taking one person out of events, as each of their fields declares, and leaving gaps."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from facetool.audit.events.base import Handling, handling_of, is_record, records_in
from facetool.audit.events.cases import MaskedListing, ProbeAdded
from facetool.audit.events.opinion import Opinion
from facetool.audit.events.photos import GAP, Gap, Likeness
from facetool.audit.log import Entry, entries_of

_DROPPED = object()


@dataclass(frozen=True)
class Person:
    """Someone to expunge, by all that the log may know them by."""

    subject: str
    names: Collection[str]
    photos: Collection[str]
    """SHA-256 hashes of the photos that are theirs alone."""

    is_enrolled: bool

    @cached_property
    def mention(self) -> re.Pattern[str]:
        """A whole name in any case; a part of it, or the ID, only as written and if not too short.

        Blanking every "3" or "mark" would spoil what examiners wrote about other people.
        """
        whole = [f"(?i:{re.escape(name)})" for name in self.names if " " in name]
        words = {self.subject, *(w for name in self.names for w in name.replace(",", " ").split())}
        parts = [re.escape(word) for word in sorted(words, key=len, reverse=True) if len(word) > 2]
        return re.compile(rf"(?<!\w)({'|'.join([*whole, *parts, '(?!)'])})(?!\w)")

    def identities(self, entry: Entry) -> set[str]:
        """In an entry from another workspace, the same ID may be someone else's."""
        is_ours = not (self.is_enrolled and entry.is_imported)
        return {*self.photos, self.subject} if is_ours else set(self.photos)

    def likenesses_in(self, entry: Entry) -> Iterator[Likeness]:
        """Yield each photo or candidate in the entry that shows this person."""
        known = self.identities(entry)
        return (it for it in records_in(entry.event, Likeness) if known & identities_of(it))


def identities_of(record: Any) -> set[str]:
    """Return the values that say whom a record is about."""
    names = (
        name
        for name, handling in handling_of(record.__class__).items()
        if Handling.IDENTITY in handling
    )
    return {value for name in names if (value := getattr(record, name))}


def redacted(entries: Sequence[Entry], person: Person, keys: Collection[str] = ()) -> list[Entry]:
    """Return the entries without the person. Give all of a case's entries together.

    `keys` are those of candidates who are known to be them, though no entry here says so.
    """
    # First their photos and listings go. Then so does what was said of the probes and candidates
    # that have become gaps, such as tags and opinions.
    entries = [_cleaned_entry(it, person, person.identities(it)) for it in entries]
    gaps = {it.key for e in entries for it in records_in(e.event, MaskedListing) if it.expunged}
    probes = (it.event for it in entries_of(entries, ProbeAdded))
    gaps |= {*keys, *(it.probe_id for it in probes if isinstance(it.probe, Gap))}
    return [_cleaned_entry(it, None, gaps) for it in entries]


def without_mentions(opinion: Opinion, person: Person) -> Opinion:
    """Return a draft with the person's name and ID blanked in its notes."""
    return Opinion.from_dict(_cleaned(opinion, person, set()))


def _cleaned_entry(entry: Entry, person: Person | None, identities: set[str]) -> Entry:
    fields = _cleaned(entry.event, person, identities)
    return replace(entry, event=entry.event.model_validate(fields))


def _cleaned(value: Any, person: Person | None, identities: set[str], erase: bool = False) -> Any:
    """Return `value` as plain fields, without mentions of `person` or records of `identities`.

    `erase` is for a value that describes them. A field that has to go and has no default makes
    its event invalid, so an expunge stops rather than leave it.
    """
    if is_record(value):
        return _cleaned_record(value, person, identities, erase)
    if isinstance(value, list | tuple):
        kept = (it for it in value if not erase or isinstance(it, Likeness | Gap))
        return type(value)(_cleaned(it, person, identities) for it in kept)
    if erase:
        return GAP if isinstance(value, str) else _DROPPED
    if isinstance(value, Mapping):
        return {key: _cleaned(it, person, identities) for key, it in value.items()}
    return person.mention.sub(GAP, value) if person and isinstance(value, str) else value


def _cleaned_record(record: Any, person: Person | None, identities: set[str], erase: bool) -> Any:
    declared, fields = handling_of(record.__class__), vars(record)
    is_theirs = bool(identities & identities_of(record))
    if isinstance(record, Gap):
        return record
    if isinstance(record, Likeness):
        if is_theirs:
            kept = {
                name: it for name, it in fields.items() if Handling.IMPERSONAL in declared[name]
            }
            return kept | {"expunged": True}
        erase = False  # It shows someone else.
    else:
        erase = erase or is_theirs or any(isinstance(it, Gap) for it in fields.values())
    cleaned = {}
    for name, handling in declared.items():
        is_text = not handling & (Handling.IMPERSONAL | Handling.STRUCTURED)
        goes = erase and Handling.IMPERSONAL not in handling
        cleaned[name] = _cleaned(fields[name], person if is_text else None, identities, goes)
    return {name: it for name, it in cleaned.items() if it is not _DROPPED}
