"""A located face, and the choice of one among several."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from facetool.errors import FileError
from facetool.imaging.align import transform_points
from facetool.imaging.decode import Photo

FaceChoice = Literal["central", "largest"] | int | None
"""A rule, or a face's number counted from 1 and from the left; None accepts only a lone face."""

MIRRORED_POINTS = [1, 0, 2, 4, 3]
"""The order of a face's points once left and right have changed places."""

_ADVICE = "Choose a face, or mark the eyes"


class NoFaceError(FileError):
    """The photo shows no face that could be found, or not the one that was asked for."""


class SeveralFacesError(FileError):
    """The photo shows several faces and none was chosen."""

    faces = 0


@dataclass(frozen=True, eq=False)
class Face:
    """Five points in the upright photo, whose pixel centres lie at whole numbers.

    `points` is (5, 2) float32: the left and right eye centres, the nose tip, and the left and right
    mouth corners. Left is the viewer's left when the face stands upright.
    """

    points: np.ndarray
    confidence: float
    manual: bool = False
    unrounded: np.ndarray | None = field(default=None, repr=False)
    """The points in float64, where they are to be moved back to the very ones that were scored."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", np.array(self.points, np.float32).reshape(5, 2))

    def to_dict(self) -> dict[str, Any]:
        """Return the arguments that make this face."""
        return {
            "points": self._finest.tolist(),
            "confidence": float(self.confidence),
            "manual": self.manual,
        }

    def moved(self, matrix: np.ndarray) -> Self:
        """Return the same face in another picture, to whose pixels the (2, 3) `matrix` leads."""
        return replace(self.moved_losslessly(matrix), unrounded=None)

    def moved_losslessly(self, matrix: np.ndarray) -> Self:
        """Move it so that the inverse gives back these points to the last bit, even from a record.

        A hundred-thousandth of a pixel can tip a template's rounding, and so change a score.
        """
        points = transform_points(matrix, self._finest)
        if np.linalg.det(matrix[:, :2]) < 0:
            points = points[MIRRORED_POINTS]
        return replace(self, points=points, unrounded=points)

    @property
    def _finest(self) -> np.ndarray:
        return self.points if self.unrounded is None else self.unrounded

    @property
    def eyes(self) -> np.ndarray:
        return self.points[:2]

    @property
    def eye_distance(self) -> float:
        return float(np.linalg.norm(self.points[1] - self.points[0]))

    @cached_property
    def centre(self) -> np.ndarray:
        return self.points.mean(axis=0)

    @cached_property
    def size(self) -> float:
        """The box's side in pixels, from the face's width or, for a turned head, its length."""
        eyes_to_mouth = np.linalg.norm(self.points[3:].mean(axis=0) - self.eyes.mean(axis=0))
        return 2.6 * max(self.eye_distance, float(eyes_to_mouth) / 1.1)

    @property
    def box(self) -> tuple[float, float, float, float]:
        """(x, y, width, height) of a square from brow to chin. It may overhang the photo."""
        x, y = self.centre - self.size / 2
        return float(x), float(y), self.size, self.size


def is_same_place(one: Face, other: Face) -> bool:
    """Tell whether two detections are of one face."""
    return bool(np.linalg.norm(one.centre - other.centre) < 0.35 * max(one.size, other.size))


def is_among(face: Face, others: Iterable[Face]) -> bool:
    """Tell whether one of `others` is a detection of the same face."""
    return any(is_same_place(face, other) for other in others)


def is_inside(points: np.ndarray, pixels: np.ndarray) -> bool:
    """Tell whether all of the (n, 2) points lie in the picture."""
    return bool(((points >= -0.5) & (points <= np.array(pixels.shape[1::-1]) - 0.5)).all())


def covers_middle(faces: Sequence[Face], pixels: np.ndarray) -> bool:
    """Tell whether any of the faces lies over the middle of the picture."""
    return any(_off_middle(face, pixels) < 0.5 * face.size for face in faces)


def _off_middle(face: Face, pixels: np.ndarray) -> float:
    return float(np.linalg.norm(face.centre - (np.array(pixels.shape[1::-1]) - 1) / 2))


def choose_face(faces: Sequence[Face], choice: FaceChoice, photo: Photo) -> Face:
    """Return the face of `photo` that `choice` names, from `faces` ordered left to right."""
    if not faces:
        reason = " ".join(["no face was found.", *photo.notes, "If there is one, mark its eyes"])
        raise NoFaceError(photo.name, reason)
    found = "1 face was found" if len(faces) == 1 else f"{len(faces)} faces were found"
    match choice:
        case None if len(faces) > 1:
            error = SeveralFacesError(photo.name, f"{found}. {_ADVICE}")
            error.faces = len(faces)
            raise error
        case None:
            return faces[0]
        case "largest":
            return max(faces, key=lambda face: face.size)
        case "central":
            return min(faces, key=lambda face: _off_middle(face, photo.pixels))
        case int() if 1 <= choice <= len(faces):
            return faces[choice - 1]
    raise NoFaceError(photo.name, f"there is no face {choice}: {found}. {_ADVICE}")
