"""What the landmark networks see of a face: gradient histograms in the face's own frame."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from facetool.imaging.align import similarity_transform, transform_points, warp

# A typical face, in eye distances from the middle of its five points.
MEAN_SHAPE = np.array([[-0.5, -0.56], [0.5, -0.56], [0, 0.06], [-0.43, 0.53], [0.43, 0.53]])

_CHIP_SIDE = 160
_CHIP_SHAPE = MEAN_SHAPE * 42 + (_CHIP_SIDE - 1) / 2


def to_grey(pixels: np.ndarray) -> np.ndarray:
    """Return a grey or RGB picture as (height, width) grey."""
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def cut_chip(pixels: np.ndarray, rough_points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut the face as a grey (160, 160) chip of full contrast, with the matrix into it."""
    to_chip = similarity_transform(rough_points, _CHIP_SHAPE)
    chip = to_grey(warp(pixels, to_chip, (_CHIP_SIDE, _CHIP_SIDE)))
    return cv2.normalize(chip, chip, 0, 255, cv2.NORM_MINMAX), to_chip


@dataclass(frozen=True)
class Sight:
    """One look at a face. Offsets from `anchors` are in eye distances, along the face's axes."""

    features: np.ndarray
    anchors: np.ndarray
    to_chip: np.ndarray
    eye_distance: int

    def points_at(self, offsets: np.ndarray) -> np.ndarray:
        """Return the (5, 2) chip points that a network's (10,) offsets lead to."""
        moved = self.anchors + offsets.reshape(5, 2) * self.eye_distance
        return transform_points(self.to_chip, moved)

    def offsets_to(self, points: np.ndarray) -> np.ndarray:
        """Return the (10,) offsets that lead to (5, 2) chip points: the training target."""
        in_frame = transform_points(cv2.invertAffineTransform(self.to_chip), points)
        return (in_frame - self.anchors).ravel() / self.eye_distance


@dataclass(frozen=True)
class View:
    """Windows of `cells` x `cells` histograms: one on the whole face, or one on each point."""

    eye_distance: int
    cell_side: int
    cells: int
    per_point: bool

    def look(self, chip: np.ndarray, points: np.ndarray) -> Sight:
        """Compute the features of the face at these (5, 2) points in a chip."""
        window = self.cell_side * self.cells
        side = window + (2 * self.eye_distance if self.per_point else 0)
        shape = MEAN_SHAPE * self.eye_distance + (side - 1) / 2
        to_frame = similarity_transform(points, shape)
        frame = cv2.warpAffine(chip, to_frame, (side, side), borderMode=cv2.BORDER_REPLICATE)
        if self.per_point:
            # Windows lie on whole pixels, so offsets count from their centres, not from the points.
            half = (window - 1) / 2
            corners = np.rint(transform_points(to_frame, points) - half).clip(0, side - window)
            anchors = corners + half
            histograms = self._hog.compute(frame, (1, 1), (0, 0), corners.astype(int).tolist())
            layout = (anchors - shape).ravel() * (4 / self.eye_distance)
            features = np.concatenate([histograms, layout], dtype=np.float32)
        else:
            anchors, features = shape, np.asarray(self._hog.compute(frame))
        return Sight(features, anchors, cv2.invertAffineTransform(to_frame), self.eye_distance)

    @cached_property
    def _hog(self) -> cv2.HOGDescriptor:
        cell, block, window = ((self.cell_side * count,) * 2 for count in (1, 2, self.cells))
        # Signed gradients tell a dark iris from a bright glint.
        return cv2.HOGDescriptor(
            window, block, cell, cell, 12, _gammaCorrection=True, _signedGradient=True
        )
