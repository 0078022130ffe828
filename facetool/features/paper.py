"""The paper's own descriptors (IV-B): patch histograms of a face aligned on its eyes alone."""

import hashlib
import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from facetool.features import gabor, lbp
from facetool.features.extractor import Extractor, Metric
from facetool.features.patches import patch_histograms
from facetool.features.tan_triggs import tan_triggs
from facetool.imaging.align import align
from facetool.imaging.face import Face

_SIZE = 128
_PATCH = 12
# The paper fixes the two above. The rest were chosen on the training set.
_EYES = ((38.5, 46.0), (88.5, 46.0))
_SIGMAS = (1.0, 2.0)
_LBP_STEP, _GABOR_STEP = 6, 12
_RADII = (3, 7)
_WAVELENGTHS = (10.0, 14.0, 20.0)
_ORIENTATIONS = 4

LBP_PATCH_BINS = lbp.BINS * len(_RADII)


class _HistogramExtractor(Extractor):
    """Histograms of per-pixel codes in each patch, with one map of codes for each setting.

    A template holds the counts, and `step` makes each histogram sum to one.
    """

    metric: Metric = "euclidean"

    def __init__(self, name: str, bins: int, stride: int, settings: Sequence[object]) -> None:
        self.name, self._bins, self._stride = name, bins, stride
        patches = ((_SIZE - _PATCH) // stride + 1) ** 2
        self.step = np.full(patches * len(settings) * bins, 1 / _PATCH**2, np.float32)
        described = repr((_SIZE, _PATCH, _EYES, _SIGMAS, stride, bins, settings))
        self.key = hashlib.sha256(described.encode()).hexdigest()

    def template(self, pixels: np.ndarray, face: Face) -> np.ndarray:
        chip = align(pixels, face.eyes, np.array(_EYES), (_SIZE, _SIZE))
        image = tan_triggs(cv2.cvtColor(chip, cv2.COLOR_RGB2GRAY), _SIGMAS)
        span = _PATCH // self._stride
        counts = [patch_histograms(it, self._bins, self._stride, span) for it in self._codes(image)]
        # Only a blank patch has more than 127 of its 144 pixels in one bin.
        return np.minimum(np.concatenate(counts, axis=2), 127).astype(np.int8).ravel()

    def _codes(self, image: np.ndarray) -> list[np.ndarray]:
        raise NotImplementedError


class LbpExtractor(_HistogramExtractor):
    """The paper's local binary patterns at two radii (IV-B1)."""

    def __init__(self, name: str = "lbp") -> None:
        super().__init__(name, lbp.BINS, _LBP_STEP, _RADII)

    def _codes(self, image: np.ndarray) -> list[np.ndarray]:
        return [lbp.lbp_bins(image, radius) for radius in _RADII]


class GaborExtractor(_HistogramExtractor):
    """The paper's Gabor phases, at three wavelengths and four orientations (IV-B2)."""

    def __init__(self) -> None:
        angles = [turn * np.pi / _ORIENTATIONS for turn in range(_ORIENTATIONS)]
        self._filters = list(itertools.product(_WAVELENGTHS, angles))
        super().__init__("gabor", gabor.PHASE_BINS, _GABOR_STEP, self._filters)

    def _codes(self, image: np.ndarray) -> list[np.ndarray]:
        return [gabor.phase_bins(gabor.gabor_response(image, *shape)) for shape in self._filters]
