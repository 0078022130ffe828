"""Uniform local binary patterns (paper, IV-B1)."""

import cv2
import numpy as np

BINS = 59
_ANGLES = np.arange(8) * np.pi / 4


def _is_uniform(code: int) -> bool:
    rotated = (code >> 1) | ((code & 1) << 7)
    return (code ^ rotated).bit_count() <= 2


def _mirrored(code: int) -> int:
    return sum(((code >> bit) & 1) << ((4 - bit) % 8) for bit in range(8))


_UNIFORM_CODES = [code for code in range(256) if _is_uniform(code)]
_BIN_OF_CODE = np.full(256, BINS - 1, np.uint8)
_BIN_OF_CODE[_UNIFORM_CODES] = range(BINS - 1)

MIRRORED_BIN = np.array([*_BIN_OF_CODE[[_mirrored(code) for code in _UNIFORM_CODES]], BINS - 1])
"""The bin that each bin becomes when the image is flipped left to right."""


def lbp_bins(image: np.ndarray, radius: int) -> np.ndarray:
    """Code each pixel of a float32 image as one of 58 uniform patterns, or 58 for any other."""
    height, width = image.shape
    margin = radius + 1
    padded = cv2.copyMakeBorder(image, margin, margin, margin, margin, cv2.BORDER_REFLECT)
    middle_x, middle_y = margin + (width - 1) / 2, margin + (height - 1) / 2
    codes = np.zeros(image.shape, np.uint8)
    for bit, angle in enumerate(_ANGLES):
        centre = (middle_x + radius * np.cos(angle), middle_y - radius * np.sin(angle))
        neighbours = cv2.getRectSubPix(padded, (width, height), centre)
        codes += (neighbours >= image).view(np.uint8) * np.uint8(1 << bit)
    return cv2.LUT(codes, _BIN_OF_CODE)
