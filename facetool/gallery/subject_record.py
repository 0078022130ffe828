"""All that the gallery holds of one subject today."""

from dataclasses import dataclass
from typing import Any

from facetool.errors import FacetoolError
from facetool.gallery.particulars import Particulars
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.gallery.seals import require_sealed
from facetool.tags import NO_TAGS, Tags


@dataclass(frozen=True)
class SubjectRecord:
    """A subject's particulars, and their photos in the order of enrolment."""

    particulars: Particulars
    photos: list[GalleryPhoto]

    @property
    def subject(self) -> str:
        return self.particulars.subject

    @property
    def name(self) -> str:
        return self.particulars.name

    @property
    def aliases(self) -> list[str]:
        return sorted(self.particulars.aliases)

    @property
    def identifiers(self) -> list[str]:
        return sorted(self.particulars.identifiers)

    @property
    def birth_date(self) -> str | None:
        """As YYYY-MM-DD where that is certain. If their photos' records differ, it has each."""
        dates = (date for it in self.photos if it.born for date in it.born.split(" or "))
        return " or ".join(dict.fromkeys(dates)) or None

    @property
    def tags(self) -> Tags:
        """Each tag as the last photo that states it has it. The age is that in the photo."""
        tags = NO_TAGS
        for photo in self.photos:
            tags = tags.overridden(**photo.tags.to_dict())
        return tags

    @property
    def fields(self) -> dict[str, str]:
        """The further tags, such as a booking's offence."""
        return dict(self.tags.other)

    def lines(self) -> list[tuple[str, str]]:
        """Return a caption and a text for each particular that is known, beyond the ID and name."""
        lines = {
            "Also known as": "; ".join(self.aliases),
            "Other IDs": ", ".join(self.identifiers),
            "Date of birth": self.birth_date,
        }
        return [(caption, text) for caption, text in lines.items() if text]

    def to_dict(self) -> dict[str, Any]:
        names = ("subject", "name", "aliases", "identifiers", "birth_date")
        photos = [{"number": n, **it.to_dict()} for n, it in enumerate(self.photos, 1)]
        described = {name: getattr(self, name) for name in names}
        return described | {"tags": self.tags.to_dict(), "photos": photos}


def subject_record(gallery: Gallery, subject: str) -> SubjectRecord | None:
    """Return the verified record of whoever has this ID today, following merges, or None."""
    with gallery.database.reading():
        if not (particulars := gallery.particulars(subject)):
            return None
        photos = gallery.photos_of(particulars.subject)
        require_sealed(gallery.database, [it.id for it in photos])
    return SubjectRecord(particulars, photos)


def required_record(gallery: Gallery, subject: str) -> SubjectRecord:
    """Return the same, or refuse an ID that nobody has."""
    if record := subject_record(gallery, subject):
        return record
    raise FacetoolError(f"There is no subject '{subject}' in the gallery.")
