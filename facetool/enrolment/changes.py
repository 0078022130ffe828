"""How a source's row differs from the record that it describes."""

from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from facetool.audit.events.gallery import Change, RecordChange
from facetool.gallery.records import GalleryPhoto
from facetool.intake.record import Eyes, Record
from facetool.tags import Tags, slug

_ROUNDING = 0.51
Described = TypeVar("Described", Record, GalleryPhoto)


@dataclass(frozen=True)
class Description:
    """What a record says of a photo and its subject."""

    name: str
    tags: Tags
    taken: str | None
    born: str | None
    eyes: str = ""
    """Those of an enrolled photo, as a person would read them."""

    @classmethod
    def of(cls, record: Record | GalleryPhoto) -> Self:
        """Take it from an enrolled photo or from a row."""
        points = record.face.eyes.ravel().tolist() if isinstance(record, GalleryPhoto) else []
        eyes = ",".join(f"{round(it, 2):g}" for it in points)
        return cls(record.name, record.tags, record.taken, record.born, eyes)

    def updated(self, row: Record, may_respell: bool) -> Self:
        """Put in whatever the row states. Another case or spacing of the name is the same name."""
        is_respelling = slug(row.name) == slug(self.name) and not may_respell
        name = row.name if row.name and not is_respelling else self.name
        tags = self.tags.overridden(**row.tags.to_dict())
        taken, born = row.taken or self.taken, row.born or self.born
        return replace(self, name=name, tags=tags, taken=taken, born=born)

    def put_in(self, record: Described) -> Described:
        """Return a row or an enrolled photo with this name, these tags and these dates."""
        return replace(record, name=self.name, tags=self.tags, taken=self.taken, born=self.born)

    def is_overwritten_by(self, new: Self) -> bool:
        """Whether `new` changes something that was stated, and does not only fill in blanks."""
        filled = replace(
            self,
            name=self.name or new.name,
            tags=new.tags.overridden(**self.tags.to_dict()),
            taken=self.taken or new.taken,
            born=self.born or new.born,
        )
        return filled != new

    def change_to(self, new: Self, subject: str) -> RecordChange | None:
        """Describe each difference with both its values, or return None if there is none."""
        values = {
            "name": (self.name, new.name),
            "tags": (self.tags, new.tags),
            "date": (self.taken or "", new.taken or ""),
            "birth date": (self.born or "", new.born or ""),
            "eyes": (self.eyes, new.eyes),
        }
        changes = [Change(what=k, old=str(a), new=str(b)) for k, (a, b) in values.items() if a != b]
        return RecordChange(subject=subject, changes=changes) if changes else None


def has_eyes(known: GalleryPhoto, eyes: Eyes | np.ndarray) -> bool:
    """Whether these (2, 2) positions are the photo's own, but for rounding to whole pixels."""
    return bool(np.abs(np.asarray(eyes) - known.face.eyes).max() <= _ROUNDING)
