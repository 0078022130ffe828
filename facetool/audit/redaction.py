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
    # that have become gaps, such as tags and opinions. Last, their name goes from free text.
    entries = [_with(it, _erased(it.event, person.identities(it))) for it in entries]
    gaps = {it.key for e in entries for it in records_in(e.event, MaskedListing) if it.expunged}
    probes = (it.event for it in entries_of(entries, ProbeAdded))
    gaps |= {*keys, *(it.probe_id for it in probes if isinstance(it.probe, Gap))}
    entries = [_with(it, _erased(it.event, gaps)) for it in entries]
    return [_with(it, _blanked(it.event, person)) for it in entries]


def without_mentions(opinion: Opinion, person: Person) -> Opinion:
    """Return a draft with the person's name and ID blanked in its notes."""
    return Opinion.from_dict(_blanked(opinion, person))


def _with(entry: Entry, fields: dict[str, Any]) -> Entry:
    """A field that was dropped and has no default fails here, and so stops the expunge."""
    return replace(entry, event=entry.event.model_validate(fields))


def _blanked(value: Any, person: Person) -> Any:
    """Copy a value with the person's name and ID blanked in its free text."""
    if is_record(value):
        not_text = Handling.IMPERSONAL | Handling.PERSONAL
        texts = (name for name, it in handling_of(value.__class__).items() if not it & not_text)
        return vars(value) | {name: _blanked(getattr(value, name), person) for name in texts}
    if isinstance(value, Mapping):
        return {key: _blanked(it, person) for key, it in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_blanked(it, person) for it in value)
    return person.mention.sub(GAP, value) if isinstance(value, str) else value


def _erased(value: Any, identities: set[str], is_theirs: bool = False) -> Any:
    """Copy a value without what it holds of these identities. `is_theirs` if it describes them."""
    if is_record(value) and not isinstance(value, Gap):
        return _erased_record(value, identities, is_theirs)
    if isinstance(value, list | tuple):
        kept = (it for it in value if not is_theirs or isinstance(it, Likeness | Gap))
        return type(value)(_erased(it, identities) for it in kept)
    if is_theirs and not isinstance(value, Gap):
        return GAP if isinstance(value, str) else _DROPPED
    return value


def _erased_record(record: Any, identities: set[str], is_theirs: bool) -> dict[str, Any]:
    fields, declared = vars(record), handling_of(record.__class__)
    stays = {name for name in fields if Handling.IMPERSONAL in declared[name]}
    is_named = bool(identities & identities_of(record))
    if isinstance(record, Likeness):
        if is_named:
            return {name: fields[name] for name in stays} | {"expunged": True}
        is_theirs = False  # It shows someone else.
    else:  # A record whose own photo has become a gap was about them.
        is_theirs = is_theirs or is_named or any(isinstance(it, Gap) for it in fields.values())
    erased = {n: _erased(it, identities, is_theirs and n not in stays) for n, it in fields.items()}
    return {name: it for name, it in erased.items() if it is not _DROPPED}
