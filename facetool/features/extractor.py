"""What every matcher family provides: one compact, cohort-neutral template for a face."""

from collections.abc import Iterable
from typing import Literal, Protocol

import numpy as np

from facetool.imaging.face import Face

Metric = Literal["cosine", "euclidean"]


class Extractor(Protocol):
    """Turns a detected face into a template."""

    name: str
    """The family's name, as in `--matcher`."""

    key: str
    """A hash of the model and of every setting that shapes a template."""

    metric: Metric

    step: np.ndarray
    """(dimensions,) float32: `template * step` is the face in the family's own metric space."""

    def template(self, pixels: np.ndarray, face: Face) -> np.ndarray:
        """Return the (dimensions,) int8 template of `face` in an RGB photo."""
        ...

    def templates(self, faces: Iterable[tuple[np.ndarray, Face]]) -> list[np.ndarray]:
        """Return exactly what `template` gives for each photo and face, keeping no photo."""
        return [self.template(pixels, face) for pixels, face in faces]


def quantise(vectors: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Round (..., dimensions) vectors to int8, in units of the (dimensions,) `step`."""
    return np.clip(np.rint(vectors / step), -127, 127).astype(np.int8)
