"""What every form of a search's result must say, even a blind one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.imaging.face import Face, is_same_place
from facetool.intake.record import Failure

_MOST_NAMED = 10
_MOST_TWINS = 100  # Thousands of records may share a placeholder photo.


class Caution(NamedTuple):
    """A sentence that names nobody, and then the subjects concerned."""

    anonymous: str
    names: str

    def __str__(self) -> str:
        return f"{self.anonymous} {self.names}"


def unsearched(unread: Sequence[Failure]) -> dict[str, Failure]:
    """Return each subject who has a photo that could not be searched, with one such photo."""
    return {it.record.subject: it for it in unread if it.record}


def enrolled_as(gallery: Gallery, sha256: str, face: Face) -> list[GalleryPhoto]:
    """Return the gallery's photos that are this very face in this very file."""
    same_file = gallery.photos_with_content(sha256, _MOST_TWINS)
    return [it for it in same_file if is_same_place(it.face, face)]


def cautions(unread: Sequence[Failure], twins: Sequence[GalleryPhoto]) -> Iterator[Caution]:
    """Warn of the photos that were left out, and of those that are the probe itself."""
    if subjects := unsearched(unread):
        yield Caution(
            "Gallery photos that were not searched, because they could not be read: "
            f"{len(unread):,}. Subjects who may be missing from this list: {len(subjects):,}.",
            _listed(
                "Not searched:", [f"{s} ({it.path}: {it.reason})" for s, it in subjects.items()]
            ),
        )
    if twins:
        yield Caution(
            "The probe is the very same file as a photo in the gallery. A score between the two "
            "is of one photo against itself, and is no evidence of who it shows.",
            _listed("It is enrolled under", [it.subject for it in twins]),
        )


def _listed(opening: str, subjects: list[str]) -> str:
    named = [f"subject {it}" for it in subjects[:_MOST_NAMED]]
    if len(subjects) > _MOST_NAMED:
        named.append("and others")
    return f"{opening} {'; '.join(named)}."
