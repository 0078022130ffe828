"""Taking one person out of events, as each of their fields declares, and leaving gaps."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from facetool.audit.entry import Entry, entries_of
from facetool.audit.events.base import Handling, handling_of, is_record, records_in
from facetool.audit.events.cases import MaskedListing, ProbeAdded
from facetool.audit.events.opinion import Opinion
from facetool.audit.events.photos import GAP, Gap, Likeness
from facetool.audit.mentions import Span
from facetool.tags import Tags

_DROPPED = object()
SpansIn = Callable[[str], Iterable[Span]]
"""It gives the stretches of a text to redact, none overlapping."""


@dataclass(frozen=True)
class Person:
    """Someone to expunge, by all that the log may know them by."""

    subject: str
    names: Collection[str]
    photos: Collection[str]
    """SHA-256 hashes of the photos that are theirs alone."""

    is_enrolled: bool
    other_ids: Collection[str] = ()

    @property
    def ids(self) -> set[str]:
        return {self.subject, *self.other_ids}

    def identities(self, entry: Entry) -> set[str]:
        """In an entry from another workspace, the same ID may be someone else's."""
        is_ours = not (self.is_enrolled and entry.is_imported)
        return {*self.photos, *self.ids} if is_ours else set(self.photos)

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


def erased(entries: Sequence[Entry], person: Person, keys: Collection[str] = ()) -> list[Entry]:
    """Return one case's entries without what is structured of the person. Free text stays.

    `keys` are those of candidates who are known to be them, though no entry here says so.
    """
    # First their photos and listings go. Then so does what was said of the probes and candidates
    # that have become gaps, such as tags and opinions.
    entries = [_with(it, _erased(it.event, person.identities(it))) for it in entries]
    gaps = {it.key for e in entries for it in records_in(e.event, MaskedListing) if it.expunged}
    probes = (it.event for it in entries_of(entries, ProbeAdded))
    gaps |= {*keys, *(it.probe_id for it in probes if isinstance(it.probe, Gap))}
    return [_with(it, _erased(it.event, gaps)) for it in entries]


def free_text(record: Any) -> list[str]:
    """Return each text in an event or an opinion that could mention anyone."""
    texts: list[str] = []

    def collect(text: str) -> str:
        texts.append(text)
        return text

    _with_text(record, collect)
    return texts


def blanked_entries(entries: Iterable[Entry], spans_in: SpansIn) -> list[Entry]:
    """Return the entries with a gap in place of each span of their free text."""
    return [_with(it, _with_text(it.event, lambda text: _cut(text, spans_in))) for it in entries]


def blanked_opinion(opinion: Opinion, spans_in: SpansIn) -> Opinion:
    """Return a draft with a gap in place of each span of its notes."""
    return Opinion.from_dict(_with_text(opinion, lambda text: _cut(text, spans_in)))


def _cut(text: str, spans_in: SpansIn) -> str:
    for start, end in sorted(spans_in(text), reverse=True):
        text = text[:start] + GAP + text[end:]
    return text


def _with(entry: Entry, fields: dict[str, Any]) -> Entry:
    """A field that was dropped and has no default fails here, and so stops the expunge."""
    return replace(entry, event=entry.event.model_validate(fields))


def _with_text(value: Any, change: Callable[[str], str]) -> Any:
    """Copy a value, with `change` made to each of its free texts."""
    if is_record(value):
        not_text = Handling.IMPERSONAL | Handling.PERSONAL
        texts = (name for name, it in handling_of(value.__class__).items() if not it & not_text)
        return vars(value) | {name: _with_text(getattr(value, name), change) for name in texts}
    if isinstance(value, Tags):  # A further tag can hold any words, such as an alias.
        return value.overridden(other=_with_text(dict(value.other), change))
    if isinstance(value, Mapping):
        return {key: _with_text(it, change) for key, it in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_with_text(it, change) for it in value)
    return change(value) if isinstance(value, str) else value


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
