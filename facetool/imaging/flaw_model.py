"""Estimate from a face's pixels whether it is covered, squeezed or damaged by compression."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np

from facetool.imaging.align import align
from facetool.imaging.convnet import ConvNet
from facetool.imaging.views import MEAN_SHAPE
from facetool.modelfile import load_model
from facetool.shipped import MODELS

MODEL_KIND = "flaws"
MODEL_STEM = MODELS / "flaws"

# The head's outline shows a squeeze, and the edge of a covering.
_HEAD_SIDE = 64
_HEAD_POINTS = MEAN_SHAPE * 21 + (_HEAD_SIDE - 1) / 2
# Compression shows in finer detail, and matters only inside the face.
_DETAIL_SIDE = 48
_DETAIL_POINTS = MEAN_SHAPE * 30 + (_DETAIL_SIDE - 1) / 2


@dataclass(frozen=True)
class Estimates:
    """What the flaw model makes of one face."""

    mouth_covered: float
    """Log odds."""
    eyes_covered: float
    """Log odds."""
    stretch: float
    """What to multiply the face's width by to give it its true shape."""
    compression: float
    """The error that compression left in the face's features, as a share of their contrast."""


@dataclass(frozen=True)
class FlawModel:
    """Two small networks: one sees the whole head, the other the face's detail."""

    head: ConvNet
    detail: ConvNet

    def estimate(self, pixels: np.ndarray, points: np.ndarray) -> Estimates:
        """Estimate the flaws of the face with these (5, 2) points in an RGB photo."""
        mouth, eyes, log_stretch = self.head(standardised(head_crop(pixels, points))[None])[0]
        (log_damage,) = self.detail(standardised(detail_crop(pixels, points))[None])[0]
        return Estimates(*map(float, (mouth, eyes, np.exp(log_stretch), np.exp(log_damage))))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays to save."""
        return self.head.to_arrays("head") | self.detail.to_arrays("detail")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Rebuild the model from what `to_arrays` gave."""
        return cls(ConvNet.from_arrays("head", arrays), ConvNet.from_arrays("detail", arrays))


def head_crop(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Cut the (64, 64, 3) crop of the whole head."""
    return align(pixels, points, _HEAD_POINTS, (_HEAD_SIDE, _HEAD_SIDE))


def detail_crop(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Cut the (48, 48, 3) crop of the inner face."""
    return align(pixels, points, _DETAIL_POINTS, (_DETAIL_SIDE, _DETAIL_SIDE))


def standardised(crop: np.ndarray) -> np.ndarray:
    """Take a square RGB crop's middle colour and contrast out, so that skin tone drops out."""
    margin = len(crop) // 4
    colour, spreads = cv2.meanStdDev(crop[margin:-margin, margin:-margin])
    # A table of the 256 levels is quicker than arithmetic on every pixel.
    levels = (np.arange(256) - colour) / (spreads.mean() + 2)
    return cv2.LUT(crop, np.arcsinh(levels.T[:, None], dtype=np.float32, order="C"))


@cache
def shipped_model() -> FlawModel:
    """Load the flaw model that ships with facetool, once."""
    return FlawModel.from_arrays(load_model(MODEL_STEM, MODEL_KIND).arrays)
