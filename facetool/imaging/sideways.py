"""Photos stored sideways or upside down, with no EXIF orientation to say so."""

from collections.abc import Callable

from facetool.imaging.face import Face, is_among

_SURE = 0.999


def with_turned_faces(faces: list[Face], search_turned: Callable[[], list[Face]]) -> list[Face]:
    """Return the upright scan's faces, or those of a turned scan if that is surer.

    An upright scan of a turned photo may put doubtful points on its face, or on anything else. So
    `search_turned` runs unless that scan is sure of an upright face.
    """
    if any(_is_sure(face) and not _is_turned(face) for face in faces):
        return faces
    found = search_turned()
    turned = [face for face in found if _is_sure(face) and _is_turned(face)]
    if not faces or not turned:
        return faces or found
    return turned + [face for face in faces if _is_turned(face) and not is_among(face, turned)]


def _is_sure(face: Face) -> bool:
    return face.confidence >= _SURE


def _is_turned(face: Face) -> bool:
    """Tell whether a face is rolled by more than 60 degrees."""
    return bool(face.eyes[1, 0] - face.eyes[0, 0] < face.eye_distance / 2)
