"""The plain pipeline: OpenCV's YuNet, its five points, the network as it is, and the cosine."""

import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from skimage.transform import estimate_transform

from facetool.intake.record import Record

_ARCFACE_POINTS = np.array(
    [(38.29, 51.70), (73.53, 51.50), (56.03, 71.74), (41.55, 92.37), (70.73, 92.20)]
)
_SIDE, _LEAST_CONFIDENCE = 112, 0.6


class PlainPipeline:
    def __init__(self, yunet: Path, network: Path) -> None:
        self._detector = cv2.FaceDetectorYN.create(str(yunet), "", (320, 320), _LEAST_CONFIDENCE)
        self._network = onnxruntime.InferenceSession(network)
        self._input = json.loads(network.with_suffix(".json").read_text("utf-8"))
        self._vectors: dict[Path, np.ndarray] = {}

    def scores(self, probes: Sequence[Record], gallery: Sequence[Record]) -> np.ndarray:
        """Return (probes, gallery) cosines, with NaN where no face is found."""
        rows, columns = (np.array([self._vector(r.path) for r in it]) for it in (probes, gallery))
        return rows @ columns.T

    def _vector(self, path: Path) -> np.ndarray:
        if path not in self._vectors:
            self._vectors[path] = self._embed(np.asarray(cv2.imread(str(path))))
        return self._vectors[path]

    def _embed(self, pixels: np.ndarray) -> np.ndarray:
        self._detector.setInputSize(size := pixels.shape[1::-1])
        if (faces := self._detector.detect(pixels)[1]) is None:
            return np.full(self._network.get_outputs()[0].shape[-1], np.nan)
        central = min(faces, key=lambda it: np.hypot(*(it[:2] + it[2:4] / 2 - np.divide(size, 2))))
        matrix = estimate_transform("similarity", central[4:14].reshape(5, 2), _ARCFACE_POINTS)
        face = cv2.warpAffine(pixels, matrix.params[:2], (_SIDE, _SIDE))
        scale, mean = 1 / self._input["std"], [self._input["mean"]] * 3
        blob = cv2.dnn.blobFromImage(face, scale, mean=mean, swapRB=True)
        vector = self._network.run(None, {self._network.get_inputs()[0].name: blob})[0][0]
        return vector / np.linalg.norm(vector)
