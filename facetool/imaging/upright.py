"""Show a face to an examiner: upright, in its true shape, and at one scale whatever its pose."""

import cv2
import numpy as np

from facetool.imaging.align import transform_points, warp
from facetool.imaging.edit import Edit
from facetool.imaging.face import Face

HEAD = 4.7
"""The side of a square that holds a head, in the units of `to_upright`."""

_MIDDLE = np.array([0, 0.5])
_BACKDROP = 225
# The eyes' distance over the face's length: where their line begins to mislead, and is no use.
_TURNED, _IN_PROFILE = 0.7, 0.4


def to_upright(face: Face, edit: Edit) -> np.ndarray:
    """Return the (2, 3) matrix from the original's pixels, which `face` is in, to the face's frame.

    Its origin is at the height of the eyes, in the middle of the head. Its unit is the eyes'
    distance or the length from eyes to mouth, whichever is longer. From the front the two are
    alike. Turning the head shortens only the first, and nodding only the second.
    """
    shape = edit.unsqueezing
    points = face.moved(shape[:2]).points.astype(float) @ [1, 1j]
    origin, across = points[:2].mean(), points[1] - points[0]
    down = points[3:].mean() - origin
    unit = max(abs(across), abs(down))
    # In profile the far eye is a guess, so the line down to the mouth says which way is up.
    share = np.interp(abs(across) / unit, [_IN_PROFILE, _TURNED], [1, 0])
    factor = np.exp(-1j * (np.angle(across) + share * np.angle(-1j * down / across))) / unit
    # A turned head lies behind its face, on the side away from the nose. The ear must stay in view.
    nose = (factor * (points[2] - origin - down / 2)).real
    shift = np.sign(nose) * np.interp(abs(nose), [0.08, 0.35], [0, 0.8]) - factor * origin
    turn = [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
    return np.array(turn) @ shape


def span_holding(upright: np.ndarray, points: np.ndarray) -> float:
    """Return the side of a square about the head that also holds (n, 2) points of the original."""
    return max(HEAD, 2.3 * np.abs(transform_points(upright, points) - _MIDDLE).max(initial=0))


def to_square(upright: np.ndarray, side: int, span: float) -> np.ndarray:
    """Return the (2, 3) matrix from the original to `side` pixels that show `span` units."""
    matrix = upright * (side / span)
    matrix[:, 2] += (side - 1) / 2 - _MIDDLE * side / span
    return matrix


def cut_square(pixels: np.ndarray, matrix: np.ndarray, side: int) -> np.ndarray:
    """Resample, with grey where the photo runs out, since a repeated edge looks like a feature."""
    inside = cv2.warpAffine(
        np.ones(pixels.shape[:2], np.uint8), matrix, (side, side), flags=cv2.INTER_NEAREST
    )
    return np.where(inside[..., None], warp(pixels, matrix, (side, side)), np.uint8(_BACKDROP))
