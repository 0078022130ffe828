"""Tell a document's ghost portrait, a smaller print of its main one, from a second person."""

from collections.abc import Sequence

import cv2
import numpy as np

from facetool.imaging.align import align
from facetool.imaging.face import Face
from facetool.imaging.views import MEAN_SHAPE, to_grey

_MOST_FACES = 8
_LARGEST_SHARE = 0.85
_SIDE, _EYE_DISTANCE = 96, 24
# Between these blurs, in pixels of the chip, lies what a faint print keeps and people differ in.
_FINE, _COARSE = 0.7, 2.0
_LEAST_CORRELATION = 0.88
_MARGIN = 8
_FITTING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-3)


def without_ghosts(pixels: np.ndarray, faces: Sequence[Face]) -> list[Face]:
    """Leave out each face that is the very picture of a larger one. A crowd has none.

    Pixels are compared and not identities, so a card whose main portrait was replaced keeps both.
    """
    if not 1 < len(faces) <= _MOST_FACES:
        return list(faces)
    grey = to_grey(pixels)

    def is_ghost(face: Face) -> bool:
        larger = (it for it in faces if face.size <= _LARGEST_SHARE * it.size)
        return any(_correlation(grey, it, face) >= _LEAST_CORRELATION for it in larger)

    return [face for face in faces if not is_ghost(face)]


def _correlation(grey: np.ndarray, one: Face, other: Face) -> float:
    """Correlate two heads where they fit best, since a faint face's points are rough."""
    inner = _detail(grey, one)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    start = np.array([[1, 0, _MARGIN], [0, 1, _MARGIN]], np.float32)
    try:
        fit = cv2.findTransformECC(inner, _detail(grey, other), start, cv2.MOTION_AFFINE, _FITTING)
    except cv2.error:  # How OpenCV says that nothing fits.
        return 0
    return float(fit[0])


def _detail(grey: np.ndarray, face: Face) -> np.ndarray:
    points = MEAN_SHAPE * _EYE_DISTANCE + (_SIDE - 1) / 2
    chip = align(grey, face.points, points, (_SIDE, _SIDE)).astype(np.float32)
    return cv2.GaussianBlur(chip, (0, 0), _FINE) - cv2.GaussianBlur(chip, (0, 0), _COARSE)
