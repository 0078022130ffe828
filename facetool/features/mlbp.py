"""The `4sf` family's template: multi-scale LBP histograms, projected onto a shipped basis."""

import hashlib
import json
from pathlib import Path

import cv2
import numpy as np

from facetool.features.extractor import Extractor, Metric, quantise
from facetool.features.lbp import BINS, MIRRORED_BIN, lbp_bins
from facetool.features.patches import patch_histograms
from facetool.features.tan_triggs import tan_triggs
from facetool.imaging.align import align
from facetool.imaging.face import Face
from facetool.modelfile import load_model
from facetool.shipped import MODELS

BASIS_KIND = "mlbp-basis"
SHIPPED_BASIS = MODELS / "4sf-basis"

# Chosen on folds of the training set, in place of the paper's.
_SIZE = (128, 128)
_FRAME = ((38.5, 46.0), (88.5, 46.0), (63.5, 75.0), (42.5, 99.0), (84.5, 99.0))
_SIGMAS = (0.7, 4.0)
_RADII = (2, 4, 8)
_CELL, _SPAN = 8, 2


def mlbp_patches(pixels: np.ndarray, face: Face) -> np.ndarray:
    """Return (120, 177) histograms: each patch of the face's left half plus its mirror twin.

    Adding the two halves cancels much of a head's turn and of light from one side.
    """
    chip = align(pixels, face.points, np.array(_FRAME), _SIZE)
    image = tan_triggs(cv2.cvtColor(chip, cv2.COLOR_RGB2GRAY), _SIGMAS)
    scales = []
    for radius in _RADII:
        counts = patch_histograms(lbp_bins(image, radius), BINS, _CELL, _SPAN)
        roots = np.sqrt(counts) / (_CELL * _SPAN)
        half = (roots.shape[1] + 1) // 2
        scales.append(roots[:, :half] + roots[:, ::-1][:, :half, MIRRORED_BIN])
    return np.concatenate(scales, axis=2).reshape(-1, BINS * len(_RADII))


class MlbpExtractor(Extractor):
    """The `4sf` extractor. PCA for each patch, then over the face, keeps its basis small."""

    name = "4sf"
    metric: Metric = "cosine"

    def __init__(self, basis: Path = SHIPPED_BASIS) -> None:
        model = load_model(basis, BASIS_KIND)
        settings = json.dumps([model.version, _SIZE, _FRAME, _SIGMAS, _RADII, _CELL, _SPAN])
        self.key = hashlib.sha256(settings.encode()).hexdigest()
        self.step = model.arrays["step"]
        self._mean = model.arrays["mean"]  # (patches, bins)
        self._patch_axes = model.arrays["patch_axes"].astype(np.float32)  # (patches, bins, k)
        self._axes = model.arrays["axes"].astype(np.float32)  # (dimensions, patches * k)
        self._axis_scale = model.arrays["axis_scale"]

    def template(self, pixels: np.ndarray, face: Face) -> np.ndarray:
        """Return the (dimensions,) int8 template of `face` in an RGB photo."""
        return quantise(self.embed(pixels, face), self.step)

    def embed(self, pixels: np.ndarray, face: Face) -> np.ndarray:
        """Return the (dimensions,) float32 vector that `template` rounds."""
        centred = mlbp_patches(pixels, face) - self._mean
        components = (centred[:, None] @ self._patch_axes).ravel()
        return self._axes @ components * self._axis_scale
