"""What an event is, and how each of its fields declares who may see it and what becomes of it.

A field that declares nothing gets the safest handling. It lies beside the hash chain, a blind
examiner does not see it, it is erased with the person whom its record is about, and as text it is
cleaned of anyone else who is expunged. Each of the aliases below relaxes some of that, and
docs/architecture.md sets them side by side.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from enum import Flag, auto
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator

from facetool.tags import Tags


class Handling(Flag):
    """How a field departs from the safest handling. Fields declare it through the aliases."""

    CHAINED = auto()
    SHOWN = auto()
    IMPERSONAL = auto()
    PERSONAL = auto()
    IDENTITY = auto()


T = TypeVar("T")
Shown = Annotated[T, Handling.SHOWN]
"""A blind examiner may see it, and all that it holds."""

Impersonal = Annotated[T, Handling.IMPERSONAL]
"""It says nothing of the person whom its record is about, so an expunge leaves it."""

Personal = Annotated[T, Handling.PERSONAL]
"""It is erased with that person, and cannot mention anyone else."""

Identity = Annotated[T, Handling.PERSONAL | Handling.IDENTITY]
"""It says whom its record is about: a subject, a photo's hash, a probe or a candidate."""

Public = Shown[Impersonal[T]]
"""A blind examiner may see it, and an expunge leaves it."""

HiddenFact = Annotated[T, Handling.CHAINED | Handling.IMPERSONAL]
"""It is in the hash chain, and so there for ever: only counts, versions and random IDs."""

Fact = Shown[HiddenFact[T]]
"""It is in the hash chain, and a blind examiner may see it."""

Id = Annotated[str, Field(pattern="^[0-9a-f]{12,32}$")]
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Time = Annotated[str, Field(pattern="^[0-9]{4}(-[0-9]{2}){2}T([0-9]{2}:){2}[0-9]{2}Z$")]
Number = Annotated[float, Field(gt=-1e12, lt=1e12)]
StoredTags = Annotated[
    Tags,
    PlainValidator(lambda it: it if isinstance(it, Tags) else Tags(**it)),
    PlainSerializer(Tags.to_dict),
]
JsonObject = dict[str, Any]

# These facts are stored under a name that one of the event's details has too.
_STORED_AS = {"probe_id": "probe", "photo_count": "photos", "source_count": "sources"}
_TYPES: dict[str, list[type["Event"]]] = defaultdict(list)


class Record(BaseModel):
    """A part of an event. A field is stored only if it differs from its default."""

    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
    )


class Event(Record):
    """Something that was done. A subclass is stored under the `action` in its class statement.

    Two subclasses may share an action if just one is a `CaseEvent`, or if one has a `marker`: a
    field that only it has.
    """

    action: ClassVar[str]
    marker: ClassVar[str | None]

    def __init_subclass__(cls, action: str = "", marker: str | None = None) -> None:
        super().__init_subclass__()
        cls.action, cls.marker = action, marker
        if action:
            _TYPES[action].append(cls)

    @classmethod
    def from_stored(cls, facts: JsonObject, details: JsonObject) -> Self:
        """Validate an event from its stored facts and details."""
        chained = {name: facts[key] for name, key in _facts(cls).items() if key in facts}
        return cls.model_validate(details | chained)

    def to_stored(self) -> tuple[JsonObject, JsonObject]:
        """Return the facts, which go in the chain, and the details, which go beside it."""
        details, keys = self.model_dump(exclude_defaults=True), _facts(type(self))
        return {key: details.pop(name) for name, key in keys.items() if name in details}, details

    @classmethod
    def shown_facts(cls, facts: JsonObject) -> JsonObject:
        """Return those of the stored facts that cannot unblind anyone."""
        shown = {
            key for name, key in _facts(cls).items() if Handling.SHOWN in handling_of(cls)[name]
        }
        return {key: value for key, value in facts.items() if key in shown}

    def for_blind_examiner(self) -> "Event | None":
        """Return what a blind examiner may see of it: by default, all of it or nothing."""
        return (
            self if all(Handling.SHOWN in it for it in handling_of(type(self)).values()) else None
        )

    def scored_photos(self) -> set[str]:
        """Return the hashes of the photos whose scores it showed, which can unblind a case."""
        return set()


class CaseEvent(Event):
    """An event in a case's record. It travels in the case's archive."""

    is_own_work: ClassVar[bool] = False
    """Its author may see it while blind."""

    is_review_work: ClassVar[bool] = False
    """A reviewer's returned archive may add it to the case."""

    needs_open_case: ClassVar[bool] = True
    """An archive cannot add it to a closed case."""


def event_type(action: str, is_in_case: bool, details: JsonObject) -> type[Event]:
    """Return the class of a stored event. Raises ValueError for an unknown action."""
    fitting = (it for it in _TYPES.get(action, ()) if it.marker is None or details.get(it.marker))
    return max(fitting, key=lambda it: (issubclass(it, CaseEvent) == is_in_case, bool(it.marker)))


def is_record(value: object) -> bool:
    """Whether a value has fields that declare their handling. Tags are one value."""
    return isinstance(value, Record) or (is_dataclass(value) and not isinstance(value, Tags))


@functools.cache
def handling_of(record_type: type) -> dict[str, Handling]:
    """Return the handling of each field of a record or a dataclass."""
    if issubclass(record_type, Record):
        notes = {name: field.metadata for name, field in record_type.model_fields.items()}
    else:
        hints = get_type_hints(record_type, include_extras=True)
        notes = {name: getattr(hint, "__metadata__", []) for name, hint in hints.items()}
    return {
        name: functools.reduce(
            Handling.__or__, (it for it in own if isinstance(it, Handling)), Handling(0)
        )
        for name, own in notes.items()
    }


def records_in(value: object, kind: type[T]) -> Iterator[T]:
    """Yield every record of this kind within an event, at any depth."""
    if isinstance(value, kind):
        yield value
    if isinstance(value, Record):
        value = list(vars(value).values())
    if isinstance(value, list | tuple):
        for item in value:
            if isinstance(item, Record | list | tuple):
                yield from records_in(item, kind)


@functools.cache
def _facts(event: type[Event]) -> Mapping[str, str]:
    chained = (name for name, it in handling_of(event).items() if Handling.CHAINED in it)
    return {name: _STORED_AS.get(name, name) for name in chained}
