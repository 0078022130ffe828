"""Templates from a deep network: align the face, run an ONNX model, keep its output as int8."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Literal

import cv2
import numpy as np

from facetool.errors import FacetoolError
from facetool.features.extractor import Extractor, Metric, quantise
from facetool.imaging.align import align
from facetool.imaging.face import Face
from facetool.imaging.onnx_session import open_session

# Raise this with any change to a template that the settings do not show.
RECIPE_VERSION = 1
ARCFACE_SIDE = 112
ARCFACE_POINTS = (
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
)
# A unit vector's typical value is 1/sqrt(dimensions); int8 covers this many times that.
_UNIT_HEADROOM = 8


@dataclass(frozen=True)
class EmbeddingSettings:
    """How a model wants its face: `(pixel - mean) / std`, in the order of `channels`.

    `size` is the crop's (width, height), and `points` are where the face's five points go in it.
    """

    mean: tuple[float, ...]
    std: tuple[float, ...]
    size: tuple[int, int] = (ARCFACE_SIDE, ARCFACE_SIDE)
    points: tuple[tuple[float, ...], ...] = ARCFACE_POINTS
    channels: Literal["RGB", "BGR"] = "RGB"
    layout: Literal["NCHW", "NHWC"] = "NCHW"
    metric: Metric = "cosine"
    limit: float | None = None
    """The largest magnitude that a template stores. None suits a unit vector."""
    mirror: bool = False
    """Whether to average the outputs for the face and for its mirror image."""


class OnnxEmbedding(Extractor):
    """An extractor that runs an ONNX face embedding. Safe to share between threads."""

    def __init__(self, name: str, model: bytes, settings: EmbeddingSettings) -> None:
        self.name = name
        self.metric: Metric = settings.metric
        self.settings = settings
        digest = hashlib.sha256(model)
        digest.update(json.dumps([RECIPE_VERSION, asdict(settings)]).encode())
        self.key = digest.hexdigest()
        self._session = open_session(model)
        self._input = self._session.get_inputs()[0]
        self._output_names = [self._session.get_outputs()[0].name]
        self._mean, self._std = (
            np.array(values, np.float32)[:, None, None] for values in (settings.mean, settings.std)
        )
        width, height = settings.size
        dimensions = self._run([np.zeros((height, width, 3), np.uint8)]).shape[1]
        limit = settings.limit or min(1, _UNIT_HEADROOM / dimensions**0.5)
        self.step = np.full(dimensions, limit / 127, np.float32)

    def template(self, pixels: np.ndarray, face: Face) -> np.ndarray:
        """Return the (dimensions,) int8 template of `face` in an RGB photo."""
        return quantise(self.embed(pixels, face), self.step)

    def templates(self, faces: Iterable[tuple[np.ndarray, Face]]) -> list[np.ndarray]:
        """Return what `template` gives for each photo and face, in one batch where possible."""
        # A batch of one takes another path through onnxruntime, which may round differently, so
        # only a model that always runs a pair can take several faces at once.
        if not self.settings.mirror:
            return super().templates(faces)
        crops = [self.crop(pixels, face) for pixels, face in faces]
        return list(quantise(self._embed_crops(crops), self.step)) if crops else []

    def embed(self, pixels: np.ndarray, face: Face) -> np.ndarray:
        """Return the (dimensions,) float32 vector that `template` rounds."""
        return self.embed_crop(self.crop(pixels, face))

    def embed_crop(self, crop: np.ndarray) -> np.ndarray:
        """Return the (dimensions,) vector of an aligned (height, width, 3) RGB crop."""
        return self._embed_crops([crop])[0]

    def crop(self, pixels: np.ndarray, face: Face) -> np.ndarray:
        """Cut the aligned (height, width, 3) crop of `face` from an RGB photo."""
        return align(pixels, face.points, np.array(self.settings.points), self.settings.size)

    def batch(self, crops: list[np.ndarray]) -> np.ndarray:
        """Return the model's float32 input for some aligned crops."""
        order = -1 if self.settings.channels == "BGR" else 1
        planes = np.array([cv2.split(crop)[::order] for crop in crops], np.float32)
        planes -= self._mean
        planes /= self._std
        if self.settings.layout == "NHWC":
            return np.ascontiguousarray(planes.transpose(0, 2, 3, 1))
        return planes

    def _embed_crops(self, crops: list[np.ndarray]) -> np.ndarray:
        mirrored = [cv2.flip(crop, 1) for crop in crops] if self.settings.mirror else []
        vectors = self._run(crops + mirrored).reshape(-1, len(crops), len(self.step)).mean(axis=0)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not np.all((lengths > 0) & (lengths < np.inf)):
            raise FacetoolError(f"The {self.name} model gave no usable numbers for this face.")
        return vectors / lengths if self.metric == "cosine" else vectors

    def _run(self, crops: list[np.ndarray]) -> np.ndarray:
        """Return the model's raw (len(crops), dimensions) output."""
        if len(crops) > 1 and self._input.shape[:1] == [1]:
            return np.vstack([self._run([crop]) for crop in crops])
        (output,) = self._session.run(self._output_names, {self._input.name: self.batch(crops)})
        if sum(length > 1 for length in output.shape) > 1 + (len(crops) > 1):
            raise ValueError(f"its output has the shape {output.shape}, which is not one vector")
        return output.reshape(len(crops), -1).astype(np.float32)
