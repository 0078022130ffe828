"""Several views of a poor probe, whose templates are averaged. The gallery keeps its one view."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from facetool.imaging.align import similarity_transform, transform_points, warp
from facetool.imaging.chip import EYE_DISTANCE, ORIGIN, SHAPE, SIDE, Chip, smooth_warp
from facetool.imaging.face import Face

RoughFaces = Callable[[np.ndarray], list[Face]]
"""A detector's unrefined faces in a small RGB picture."""

# Raise this with any change to a profile's views, since searches cite it.
VIEWS_VERSION = 1
_DETECTION_SIDE = 128
# Eyes to mouth in the copy that is detected again (0 keeps the points), mirroring, and widening.
_PROFILE_VIEWS = ((0, False, 1.2), (20, True, 1.2), (28, False, 1.3), (36, True, 1.1))


@dataclass(frozen=True)
class View:
    """A framing of a chip. A wider one shows more of the head, whose outline survives blur."""

    zoom: float = 1
    lift: float = 0
    """How far up the face moves in the frame, in eye distances."""

    is_mirrored: bool = False
    is_denoised: bool = False

    def of(self, chip: Chip) -> Chip:
        """Return the chip with points that make any family's alignment give this framing."""
        centre = chip.points.mean(axis=0)
        points = centre + (chip.points - centre + (0, self.lift * EYE_DISTANCE)) / self.zoom
        pixels = cv2.bilateralFilter(chip.pixels, 11, 20, 4) if self.is_denoised else chip.pixels
        return Chip(pixels, points).mirrored() if self.is_mirrored else Chip(pixels, points)


# Each was chosen on LFW's training subjects.
SMALL_VIEWS = (
    View(),
    View(0.9, 0.06, True, True),
    View(0.86, 0.06, False, True),
    View(1, 0.06, True, True),
)
SHARP_VIEWS = (View(), View(is_mirrored=True))
TEXTURE_VIEWS = (View(), View(is_denoised=True))
"""For a family that compares fixed patches, and so needs its own framing."""


def profile_views(pixels: np.ndarray, face: Face, rough_faces: RoughFaces) -> list[Chip]:
    """Return a profile as it is and widened towards a frontal face's width, with their mirrors.

    A detector places a profile's points loosely, so most views take them afresh at another scale.
    """
    chips = [Chip.cut(pixels, face.points)]
    for length, is_mirrored, widening in _PROFILE_VIEWS:
        points = _found_again(pixels, face, length, is_mirrored, rough_faces) if length else None
        chips.append(_widened(pixels, face.points if points is None else points, widening))
    return [*chips, *(chip.mirrored() for chip in chips)]


def _widened(pixels: np.ndarray, points: np.ndarray, widening: float) -> Chip:
    eyes, frame = points[:2].mean(axis=0), SHAPE * EYE_DISTANCE + ORIGIN
    across, down = points[3:].mean(axis=0) - eyes
    facing = np.sign((points[2] - eyes) @ (down, -across))
    centre, shift = frame.mean(axis=0), np.array([-0.057 * facing, -0.028]) * EYE_DISTANCE
    matrix = similarity_transform(points, centre + (frame - centre) * 1.03 + shift)
    matrix[0] *= widening
    matrix[0, 2] += ORIGIN[0] * (1 - widening)
    return Chip(smooth_warp(pixels, matrix, (SIDE, SIDE)), frame)


def _found_again(
    pixels: np.ndarray, face: Face, length: int, is_mirrored: bool, rough_faces: RoughFaces
) -> np.ndarray | None:
    axis = np.array([face.eyes.mean(axis=0), face.points[3:].mean(axis=0)])
    upright = np.array([(0, -length), (0, length)]) / 2 + _DETECTION_SIDE / 2
    matrix = similarity_transform(axis, upright)
    copy = Chip(warp(pixels, matrix, (_DETECTION_SIDE, _DETECTION_SIDE)), face.points)
    copy = copy.mirrored() if is_mirrored else copy
    found = [replace(copy, points=it.points) for it in rough_faces(copy.pixels)]
    back = cv2.invertAffineTransform(matrix)
    points = [transform_points(back, (it.mirrored() if is_mirrored else it).points) for it in found]
    return min(points, key=lambda it: np.abs(it - face.points).sum(), default=None)
