"""Painting out all of a photo but one head, before any of it reaches a lead's page."""

import cv2
import numpy as np

from facetool.extraction.pipeline import Detector
from facetool.imaging.align import warp
from facetool.imaging.face import Face, is_same_place

_SIDE = 512
_FACES_A_SIDE = 4
_HEAD = (0.68, 0.92)
"""An oval's half width and half height, in face sizes. It holds the ears and the hair."""

_GREY = 225


def head_alone(pixels: np.ndarray, face: Face, shape: np.ndarray, detector: Detector) -> np.ndarray:
    """Return the RGB photo with grey outside an oval round the head, and over any other face.

    The oval hides whoever the detector misses. `shape` is the (3, 3) matrix that undoes a squeeze.
    """
    true_face = face.moved(shape[:2])
    turn = _turn(true_face) * _SIDE / (_FACES_A_SIDE * true_face.size)
    matrix = np.column_stack([turn, _SIDE / 2 - turn @ true_face.centre]) @ shape
    own, around = face.moved(matrix), warp(pixels, matrix, (_SIDE, _SIDE))
    places = np.dstack(np.meshgrid(np.arange(_SIDE), np.arange(_SIDE)))
    is_kept = _reach(places, own) < 1
    for other in detector.find(around):
        if not is_same_place(other, own):
            # Where two heads overlap, each pixel goes to the face that it is nearer to.
            is_nearer = _distance(places, other) < _distance(places, own)
            is_kept &= ~(is_nearer & (_reach(places, other) < 1))
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    mask = cv2.warpAffine(is_kept.astype(np.uint8), matrix, pixels.shape[1::-1], flags=flags)
    return np.where(mask[..., None], pixels, np.uint8(_GREY))


def _turn(face: Face) -> np.ndarray:
    across, down = (face.eyes[1] - face.eyes[0]).astype(float) / face.eye_distance
    return np.array([[across, down], [-down, across]])


def _distance(places: np.ndarray, face: Face) -> np.ndarray:
    return np.linalg.norm(places - face.centre, axis=-1) / face.size


def _reach(places: np.ndarray, face: Face) -> np.ndarray:
    """Below 1 within the head, which lies above the face's points and away from a turned nose."""
    turn = _turn(face) / face.size
    nose = turn @ (face.points[2] - np.delete(face.points, 2, axis=0).mean(axis=0))
    middle = np.array([np.clip(-2 * nose[0], -0.35, 0.35), -0.12])
    return np.linalg.norm(((places - face.centre) @ turn.T - middle) / _HEAD, axis=-1)
