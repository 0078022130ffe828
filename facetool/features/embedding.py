"""Templates from a deep network: align the face, run an ONNX model, keep its output as int8."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Literal

import cv2
import numpy as np

from facetool.errors import FacetoolError
from facetool.features.extractor import Metric, quantise
from facetool.features.onnx_session import open_session
from facetool.imaging.align import align
from facetool.imaging.face import Face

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
    """How a model wants its face: `(pixel - mean) / std`, in the order of `channels`."""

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


class OnnxEmbedding:
    """An Extractor. Safe to share between threads."""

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
        return quantise(self.embed(pixels, face), self.step)

    def embed(self, pixels: np.ndarray, face: Face) -> np.ndarray:
        """The (dimensions,) float32 vector that `template` rounds."""
        target = np.array(self.settings.points)
        return self.embed_crop(align(pixels, face.points, target, self.settings.size))

    def embed_crop(self, crop: np.ndarray) -> np.ndarray:
        """The vector of an RGB crop that is already aligned."""
        views = [crop, cv2.flip(crop, 1)] if self.settings.mirror else [crop]
        vector = self._run(views).mean(axis=0)
        length = np.linalg.norm(vector)
        if not 0 < length < np.inf:
            raise FacetoolError(f"The {self.name} model gave no usable numbers for this face.")
        return vector / length if self.metric == "cosine" else vector

    def _run(self, crops: list[np.ndarray]) -> np.ndarray:
        """(len(crops), dimensions). A batch only ever holds views of one face."""
        if len(crops) > 1 and self._input.shape[:1] == [1]:
            return np.vstack([self._run([crop]) for crop in crops])
        planes = np.stack(crops).transpose(0, 3, 1, 2)
        if self.settings.channels == "BGR":
            planes = planes[:, ::-1]
        batch = (np.ascontiguousarray(planes, np.float32) - self._mean) / self._std
        if self.settings.layout == "NHWC":
            batch = np.ascontiguousarray(batch.transpose(0, 2, 3, 1))
        (output,) = self._session.run(self._output_names, {self._input.name: batch})
        if sum(length > 1 for length in output.shape) > 1 + (len(crops) > 1):
            raise ValueError(f"its output has the shape {output.shape}, which is not one vector")
        return output.reshape(len(crops), -1).astype(np.float32)
