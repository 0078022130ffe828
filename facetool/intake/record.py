"""One photo to be read, with what its source says about it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from facetool.errors import FileError
from facetool.tags import NO_TAGS, Tags

Eyes = tuple[tuple[float, float], tuple[float, float]]
"""The (x, y) centres of the two eyes, in pixels."""


@dataclass(frozen=True)
class Record:
    """A photo's file, with its subject, tags and any marked eyes."""

    path: Path
    subject: str
    name: str = ""
    tags: Tags = NO_TAGS
    eyes: Eyes | None = None
    taken: str | None = None
    """The photo's date, as the source wrote it."""

    is_named_by_file: bool = False
    problem: str | None = None
    """Why its source's row cannot be used. The record stays, to keep its place in the order."""

    data: bytes | None = field(default=None, repr=False)
    """The image, where `path` is a file that holds it among other things."""

    notes: tuple[str, ...] = ()
    """What its source says that was kept but needs a look, such as a race that fits no cohort."""

    born: str | None = None
    """The birth date: as YYYY-MM-DD where that is certain, and otherwise as it was written."""

    aliases: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    """A transaction's state IDs and FBI numbers. Unlike a name, they rest on fingerprints."""

    @property
    def ids(self) -> tuple[str, ...]:
        return self.subject, *self.identifiers

    def to_dict(self) -> dict[str, Any]:
        """Return everything but `data`, fit for JSON."""
        eyes = None if self.eyes is None else [[float(x), float(y)] for x, y in self.eyes]
        fields = vars(self) | {"path": str(self.path), "tags": self.tags.to_dict(), "eyes": eyes}
        del fields["data"]
        return fields

    @classmethod
    def from_dict(cls, fields: dict[str, Any], data: bytes | None = None) -> "Record":
        """Rebuild a record from `to_dict` and its `data`."""
        eyes = fields["eyes"]
        typed: dict[str, Any] = {
            "path": Path(fields["path"]),
            "tags": Tags(**fields["tags"]),
            "eyes": eyes and (tuple(eyes[0]), tuple(eyes[1])),
            **{name: tuple(fields.get(name, ())) for name in ("notes", "aliases", "identifiers")},
        }
        return cls(**fields | typed, data=data)

    def requiring_subject(self) -> "Record":
        """Give a record with no subject a problem, as enrolling and training must."""
        is_anonymous = not (self.subject or self.problem)
        return replace(self, problem="its subject is empty") if is_anonymous else self


@dataclass(frozen=True)
class Failure:
    """A file that was refused or passed over, and why."""

    path: str
    reason: str
    record: Record | None = field(default=None, compare=False)

    @classmethod
    def of(cls, error: FileError, record: Record | None = None) -> "Failure":
        """Return the failure that a refusal stands for."""
        return cls(error.path, error.reason, record)

    def to_dict(self) -> dict[str, str]:
        return {"path": self.path, "reason": self.reason}
