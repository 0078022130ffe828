"""Assessing faces that were stored before their flaws were kept."""

from collections.abc import Callable

from facetool.errors import FileError
from facetool.extraction.pipeline import Pipeline, to_thumbnail
from facetool.extraction.request import Request
from facetool.imaging.decode import decode_photo
from facetool.imaging.face import Face
from facetool.imaging.quality import Quality, assess


def assess_known_face(_: Pipeline, request: Request) -> Quality:
    """Assess the quality of a request's known face. Pass this to `Pipeline.map`."""
    assert request.known_face
    return assess(request.photo().pixels, request.known_face)


def or_from_thumbnail(
    found: Quality | FileError, face: Face, read_thumbnail: Callable[[], bytes | None]
) -> Quality | None:
    """Return the quality found, or if the original was unreadable, that of its thumbnail.

    Returns None if the thumbnail is damaged too.
    """
    if isinstance(found, Quality):
        return found
    try:
        portrait = decode_photo(read_thumbnail() or b"", "thumbnail")
    except FileError:
        return None
    return assess(portrait.pixels, face.moved(to_thumbnail(face)))
