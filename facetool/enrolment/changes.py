"""How a source's row differs from the record that it describes."""

from dataclasses import dataclass, replace
from typing import Self

from facetool.audit.events.gallery import Change, RecordChange
from facetool.gallery.records import GalleryPhoto
from facetool.intake.record import Record
from facetool.tags import Tags, slug


@dataclass(frozen=True)
class Description:
    """What a record says of a photo and its subject."""

    name: str
    tags: Tags
    taken: str | None

    @classmethod
    def of(cls, record: Record | GalleryPhoto) -> Self:
        """Take it from an enrolled photo or from a row."""
        return cls(record.name, record.tags, record.taken)

    def updated(self, row: Record, may_respell: bool) -> Self:
        """Put in whatever the row states. Another case or spacing of the name is the same name."""
        is_respelling = slug(row.name) == slug(self.name) and not may_respell
        name = row.name if row.name and not is_respelling else self.name
        tags = self.tags.overridden(**row.tags.to_dict())
        return replace(self, name=name, tags=tags, taken=row.taken or self.taken)

    def is_overwritten_by(self, new: Self) -> bool:
        """Whether `new` changes something that was stated, and does not only fill in blanks."""
        filled = replace(
            self,
            name=self.name or new.name,
            tags=new.tags.overridden(**self.tags.to_dict()),
            taken=self.taken or new.taken,
        )
        return filled != new

    def change_to(self, new: Self, subject: str) -> RecordChange | None:
        """Describe each difference with both its values, or return None if there is none."""
        values = {
            "name": (self.name, new.name),
            "tags": (self.tags, new.tags),
            "date": (self.taken or "", new.taken or ""),
        }
        changes = [Change(what=k, old=str(a), new=str(b)) for k, (a, b) in values.items() if a != b]
        return RecordChange(subject=subject, changes=changes) if changes else None
