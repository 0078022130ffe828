"""A face's effective resolution: how many pixels lay between its eyes when it was captured.

An enlarged, blurred or compressed still has fewer than it seems to. A small network reads that from
the face's power spectrum, and `tools/train_resolution.py` trains it.
"""

import functools

import cv2
import numpy as np

from facetool.imaging.align import similarity_transform
from facetool.imaging.chip import SHAPE, smooth_warp
from facetool.imaging.face import Face
from facetool.modelfile import load_model
from facetool.shipped import MODELS

KIND, SHIPPED = "resolution", MODELS / "resolution"
HIGHEST = 48
"""More pixels than this between the eyes add nothing that a matcher uses."""

_SIDE = 64
_POINTS = SHAPE * 32 + (31.5, 16)
_WINDOW = np.outer(np.hanning(_SIDE), np.hanning(_SIDE))
_DOWN, _ACROSS = np.meshgrid(
    np.fft.fftfreq(_SIDE) * _SIDE, np.arange(_SIDE // 2 + 1), indexing="ij"
)
_RING = np.digitize(np.hypot(_DOWN, _ACROSS), (1.5, 3, 4.5, 6, 8, 10, 12.5, 15, 18, 22, 26, 32))
# Across, diagonal and down, since motion and interlacing each act in one direction.
_SECTOR = np.digitize(np.degrees(np.arctan2(np.abs(_DOWN), _ACROSS)), (30, 60))
_BIN = np.unique(3 * _RING + _SECTOR * (_RING > 0), return_inverse=True)[1].ravel()


def pixel_size(face: Face) -> float:
    """Return the distance between the eyes in pixels, as it would be if the head faced forward."""
    return face.size / 2.6


def effective_resolution(pixels: np.ndarray, face: Face) -> float:
    """Estimate the eye distance at capture. It is never more than the picture now has."""
    if pixel_size(face) < 1:
        return pixel_size(face)
    arrays = _shipped()
    values = features(pixels, face)
    for layer in range(len(arrays) // 2):
        values = values @ arrays[f"weights.{layer}"] + arrays[f"biases.{layer}"]
        values = np.maximum(values, 0) if len(values) > 1 else values
    return min(float(np.exp(values[0])), pixel_size(face), HIGHEST)


def features(pixels: np.ndarray, face: Face) -> np.ndarray:
    """Return the inner face's log power by frequency and direction, and its size in pixels."""
    crop = smooth_warp(pixels, similarity_transform(face.points, _POINTS), (_SIDE, _SIDE))
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(float)
    # Contrast is divided out, so that a dark face does not pass for a soft one.
    spectrum = np.fft.rfft2((grey - grey.mean()) / (grey.std() + 1) * _WINDOW)
    power = np.bincount(_BIN, np.abs(spectrum).ravel() ** 2) / np.bincount(_BIN)
    return np.log([*(power + 1e-4), min(pixel_size(face), HIGHEST)])


@functools.cache
def _shipped() -> dict[str, np.ndarray]:
    return load_model(SHIPPED, KIND).arrays
