"""Move five rough points onto a face by cascaded regression, and judge whether it is a face."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np

from facetool.imaging.align import transform_points
from facetool.imaging.views import View, cut_chip
from facetool.modelfile import load_model
from facetool.shipped import MODELS

MODEL_KIND = "landmarks"
MODEL_STEM = MODELS / "landmarks"

STAGE_VIEWS = (
    View(eye_distance=20, cell_side=8, cells=7, per_point=False),
    View(eye_distance=26, cell_side=8, cells=7, per_point=False),
    View(eye_distance=32, cell_side=8, cells=4, per_point=True),
    View(eye_distance=42, cell_side=6, cells=4, per_point=True),
)
VERIFIER_VIEW = View(eye_distance=26, cell_side=8, cells=8, per_point=False)
LAYER_COUNT = 3


@dataclass(frozen=True)
class Network:
    """A small perceptron with rectified hidden layers."""

    weights: Sequence[np.ndarray]
    biases: Sequence[np.ndarray]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        for weight, bias in zip(self.weights[:-1], self.biases, strict=False):
            values = np.maximum(values @ weight + bias, 0)
        return values @ self.weights[-1] + self.biases[-1]

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        """Return the arrays to save, each named `name.*`, with the weights in float16."""
        weights = {f"{name}.weight{i}": w.astype(np.float16) for i, w in enumerate(self.weights)}
        return weights | {f"{name}.bias{i}": bias for i, bias in enumerate(self.biases)}

    @classmethod
    def from_arrays(cls, name: str, arrays: Mapping[str, np.ndarray]) -> Self:
        """Rebuild the network that `to_arrays` saved under `name`."""
        return cls(
            [arrays[f"{name}.weight{i}"].astype(np.float32) for i in range(LAYER_COUNT)],
            [arrays[f"{name}.bias{i}"] for i in range(LAYER_COUNT)],
        )


@dataclass(frozen=True)
class LandmarkModel:
    """A regressor for each of `STAGE_VIEWS`, and a verifier that tells faces from the rest."""

    stages: Sequence[Network]
    verifier: Network
    version: str = ""

    def refine(self, pixels: np.ndarray, rough_points: np.ndarray) -> tuple[np.ndarray, float]:
        """Return exact (5, 2) points from any detector's rough ones, in a grey or RGB photo.

        The second value, from 0 to 1, is the confidence that the points lie on a face.
        """
        chip, to_chip = cut_chip(pixels, rough_points)
        points = run_stages(self.stages, chip, transform_points(to_chip, rough_points))
        log_odds = float(self.verifier(VERIFIER_VIEW.look(chip, points).features)[0])
        in_photo = transform_points(cv2.invertAffineTransform(to_chip), points)
        return in_photo.astype(np.float32), float(1 + np.tanh(log_odds / 2)) / 2

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays to save."""
        arrays = self.verifier.to_arrays("verifier")
        for number, stage in enumerate(self.stages):
            arrays |= stage.to_arrays(f"stage{number}")
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], version: str = "") -> Self:
        """Rebuild the model from what `to_arrays` gave."""
        stages = [Network.from_arrays(f"stage{i}", arrays) for i in range(len(STAGE_VIEWS))]
        return cls(stages, Network.from_arrays("verifier", arrays), version)


def run_stages(stages: Sequence[Network], chip: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Move (5, 2) points in a chip through each of the stages in turn."""
    for view, stage in zip(STAGE_VIEWS, stages, strict=False):
        sight = view.look(chip, points)
        points = sight.points_at(stage(sight.features))
    return points


@cache
def shipped_model() -> LandmarkModel:
    """Load the landmark model that ships with facetool, once."""
    model = load_model(MODEL_STEM, MODEL_KIND)
    return LandmarkModel.from_arrays(model.arrays, model.version)
