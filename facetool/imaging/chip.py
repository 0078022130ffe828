"""A face's upright surroundings at one scale, from which variants and views are made."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from facetool.imaging.align import similarity_transform, transform_points, warp
from facetool.imaging.face import MIRRORED_POINTS, Face

SIDE, EYE_DISTANCE = 208, 48
SHAPE = np.array([(-0.5, 0), (0.5, 0), (0, 0.57), (-0.41, 1.15), (0.41, 1.15)])
"""A typical face's five points, in eye distances from between the eyes."""

ORIGIN = np.array([(SIDE - 1) / 2, 92])


@dataclass(frozen=True, eq=False)
class Chip:
    """RGB pixels, and the (5, 2) points of the face in them."""

    pixels: np.ndarray
    points: np.ndarray

    @classmethod
    def cut(cls, pixels: np.ndarray, points: np.ndarray) -> Self:
        """Cut a square of `SIDE` pixels about a face, with `EYE_DISTANCE` between its eyes."""
        matrix = similarity_transform(points, SHAPE * EYE_DISTANCE + ORIGIN)
        return cls(smooth_warp(pixels, matrix, (SIDE, SIDE)), transform_points(matrix, points))

    @property
    def face(self) -> Face:
        return Face(self.points, 1)

    def showing(self, pixels: np.ndarray) -> Self:
        """Return the same face in other pixels, which may be the same square at another size."""
        points = (self.points + 0.5) * len(pixels) / len(self.pixels) - 0.5
        return replace(self, pixels=pixels, points=points)

    def mirrored(self) -> Self:
        """Return its mirror image."""
        points = self.points[MIRRORED_POINTS] * (-1, 1) + (self.pixels.shape[1] - 1, 0)
        return replace(self, pixels=cv2.flip(self.pixels, 1), points=points)


def smooth_warp(pixels: np.ndarray, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resample as `warp` does, but enlarge by cubic sampling, which keeps a small face's detail."""
    if np.hypot(*matrix[1, :2]) < 1:
        return warp(pixels, matrix, size)
    # OpenCV takes no picture over 32,767 pixels a side, so only the part that shows is passed on.
    to_source: np.ndarray = cv2.invertAffineTransform(matrix)
    corners = transform_points(to_source, np.array([(0, 0), (size[0], 0), (0, size[1]), size]))
    last = np.array(pixels.shape[1::-1]) - 1
    low = np.clip(corners.min(axis=0) - 3, 0, last).astype(int)
    high = np.clip(corners.max(axis=0) + 3, 0, last).astype(int) + 1
    to_source[:, 2] -= low
    part, flags = pixels[low[1] : high[1], low[0] : high[0]], cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(part, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
