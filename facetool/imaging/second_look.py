"""Look again at a photo in which a detector found nothing, allowing for a poor camera or crop."""

from collections.abc import Sequence

import cv2
import numpy as np

from facetool.imaging.align import similarity_transform, transform_points, warp
from facetool.imaging.face import Face, is_among
from facetool.imaging.landmarks import LandmarkModel
from facetool.imaging.views import MEAN_SHAPE, cut_chip

_MOST_REJECTS = 4
# Eye distances, as shares of the short side: from a head and shoulders to the tightest crop.
_FRAMINGS = (0.17, 0.25, 0.36, 0.5)
_SHARPENING = 3
# In pixels of the chip.
_SHARPENING_RADIUS = 2.5
_WORTH_CHECKING = 0.1
# Stricter than a first look, since most pictures that get this far show no face.
_MIN_CONFIDENCE = 0.95
# Grey levels across a face. A chip is stretched to full contrast, which makes shapes of grain.
_LEAST_RANGE = 25
_MIRRORED_ORDER = [1, 0, 2, 4, 3]


def second_look(model: LandmarkModel, grey: np.ndarray, rejects: Sequence[Face]) -> list[Face]:
    """Return the faces at the likeliest places, the surest first. A face may be repeated.

    The places are the best of a detector's `rejects`, and those of a face that the photo was cut
    around, which may leave a detector too little of the head.
    """
    places = _likeliest(rejects) + _centred(grey)
    looks = [_look(model, it, place) for it in (grey, _one_field(grey)) for place in places]
    sure = [face for face in looks if face and face.confidence >= _MIN_CONFIDENCE]
    faces = [face for face in sure if _grey_range(grey, face) >= _LEAST_RANGE]
    return sorted(faces, key=lambda face: -face.confidence)


def _likeliest(rejects: Sequence[Face]) -> list[np.ndarray]:
    chosen: list[Face] = []
    for face in sorted(rejects, key=lambda face: -face.confidence):
        if len(chosen) < _MOST_REJECTS and not is_among(face, chosen):
            chosen.append(face)
    return [face.points for face in chosen]


def _centred(grey: np.ndarray) -> list[np.ndarray]:
    middle = (np.array(grey.shape[::-1]) - 1) / 2
    # The middle of a head lies a little above that of its five points.
    shape = (MEAN_SHAPE + np.array([0, 0.15])) * min(grey.shape)
    return [shape * share + middle for share in _FRAMINGS]


def _one_field(grey: np.ndarray) -> np.ndarray:
    """Fill the odd rows from the even ones, since interlacing combs whatever moves."""
    field = grey.copy()
    field[1:-1:2] = (grey[:-2:2].astype(np.uint16) + grey[2::2]) // 2
    return field


def _look(model: LandmarkModel, grey: np.ndarray, rough_points: np.ndarray) -> Face | None:
    """Refine on a sharpened chip, because the verifier doubts a soft face.

    Each extra look is a chance of a false face, so the mirror image has an equal say.
    """
    chip, to_chip = cut_chip(grey, rough_points)
    blurred = cv2.GaussianBlur(chip, (0, 0), _SHARPENING_RADIUS)
    chip = cv2.addWeighted(chip, 1 + _SHARPENING, blurred, -_SHARPENING, 0)

    def mirrored(points: np.ndarray) -> np.ndarray:
        return (points * (-1, 1) + (len(chip) - 1, 0))[_MIRRORED_ORDER]

    points, confidence = model.refine(chip, transform_points(to_chip, rough_points))
    if confidence < _WORTH_CHECKING:
        return None
    other_points, other = model.refine(cv2.flip(chip, 1), mirrored(points))
    face = Face((points + mirrored(other_points)) / 2, _at_mean_log_odds(confidence, other))
    return face.moved(cv2.invertAffineTransform(to_chip))


def _grey_range(grey: np.ndarray, face: Face) -> int:
    to_patch = similarity_transform(face.points, MEAN_SHAPE * 12 + 11.5)
    return int(np.ptp(warp(grey, to_patch, (24, 24))))


def _at_mean_log_odds(one: float, other: float) -> float:
    in_favour, against = (one * other) ** 0.5, ((1 - one) * (1 - other)) ** 0.5
    return in_favour / (in_favour + against) if in_favour else 0.0
