"""A seal, in the chain, over what no removal may change: scores, ranks and conclusions.

An expunge gives redacted details a new digest, so the digest alone would let a removal rewrite
anything. The seal covers each impersonal field, and a salted commitment to whom each likeness
shows. An expunge drops the salt of the likeness that it erases, and keeps the commitment.
"""

import functools
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from facetool.audit.events.base import Event, Handling, Record, handling_of, is_record
from facetool.audit.events.photos import Likeness

SEAL = "seal"
"""The key of the seal among an entry's stored facts."""


@dataclass(frozen=True)
class Openings:
    """The salt of each likeness in an event, by its place, and the commitments of erased ones."""

    salts: dict[str, str]
    erased: list[str]

    @classmethod
    def derived(cls, event: Event, salt: str) -> Self:
        """Return those of an entry that was never redacted, which follow from its own salt."""
        return cls({place: _hash(salt + place)[:32] for place in _likenesses(event)}, [])

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read what `to_json` gave."""
        return cls(**json.loads(text))

    def to_json(self) -> str:
        """Return them as they are stored beside redacted details."""
        return json.dumps(vars(self))

    def after(self, before: Event, redacted: Event) -> Self:
        """Return the openings of an event once it has been redacted."""
        was, left = _likenesses(before), _likenesses(redacted)
        erased = [_hash(self.salts[place] + was[place]) for place in was.keys() - left.keys()]
        return type(self)({it: self.salts[it] for it in left}, sorted([*self.erased, *erased]))


def figures_seal(event: Event, openings: Openings) -> str:
    """Return the seal. Raises KeyError for a likeness that has no opening."""
    commitments = [_hash(openings.salts[place] + who) for place, who in _likenesses(event).items()]
    return _hash(json.dumps([_figures(event), sorted(commitments + openings.erased)]))


def have_same_figures(one: Event, other: Event) -> bool:
    """Whether two copies of an event differ by no more than removals could have taken from each."""
    shown, also_shown = _likenesses(one), _likenesses(other)
    is_same_people = all(shown[it] == also_shown[it] for it in shown.keys() & also_shown.keys())
    return is_same_people and _figures(one) == _figures(other)


def _figures(event: Event) -> str:
    figures = {place: own for place, it in _records(event, "") if (own := _impersonal(it))}
    return json.dumps(figures, sort_keys=True, default=_dumped)


def _records(record: Any, place: str) -> Iterator[tuple[str, Any]]:
    """Yield a record and each one within it that an expunge may change, with its place."""
    yield place, record
    for name in _fields(record.__class__, Handling(0)):
        value = getattr(record, name)
        if isinstance(value, list | tuple):
            for number, item in enumerate(value if value and is_record(value[0]) else ()):
                yield from _records(item, f"{place}/{name}/{number}")
        elif is_record(value):
            yield from _records(value, f"{place}/{name}")


def _likenesses(event: Event) -> dict[str, str]:
    """Return whom each likeness shows, as text, by its place."""
    found = {}
    for place, record in _records(event, ""):
        if isinstance(record, Likeness):
            values = ((it, getattr(record, it)) for it in _fields(type(record), Handling.PERSONAL))
            if who := [(name, value) for name, value in values if value and type(value) is str]:
                found[place] = json.dumps([place, who])
    return found


def _impersonal(record: Any) -> dict[str, Any]:
    """Defaults are left out, as in the stored details, so that a later field changes no seal."""
    defaults = _fields(record.__class__, Handling.IMPERSONAL)
    values = ((name, getattr(record, name)) for name in defaults)
    return {
        name: float(value) if isinstance(value, int) else value
        for name, value in values
        if value != defaults[name]
    }


@functools.cache
def _fields(kind: type, wanted: Handling) -> dict[str, Any]:
    """Return the default of each detail that is impersonal, personal, or with no flag neither."""
    found = {}
    for name, handling in sorted(handling_of(kind).items()):
        own = handling & Handling.IMPERSONAL or handling & Handling.PERSONAL
        if own == wanted and Handling.CHAINED not in handling and name != "expunged":
            is_model = issubclass(kind, Record)
            field = kind.model_fields[name] if is_model else kind.__dataclass_fields__[name]  # type: ignore[attr-defined]
            found[name] = field.default
    return found


def _dumped(record: Record) -> dict[str, Any]:
    return record.model_dump(exclude_defaults=True)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
