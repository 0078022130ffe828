"""Scoring in the folded form, where a matcher costs two numbers for each gallery face.

Centred cosine and squared distance after any projection, normalised or not, reduce to

    scale[g] * (dot(q, template[g]) - c) + bias[g] + constant

where q, c and the constant come from the probe. So every matcher shares one pass over the gallery.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from facetool.features.extractor import Metric

NEIGHBOURS = 10
_LEARNED = (
    "mean", "projection", "probe_mean", "probe_projection", "scale",
    "reference", "reference_owners", "reference_subjects",
)  # fmt: skip
_NORMALISATION_SHARE = 0.5
_CACHED_BYTES = 128_000  # of int8, so that a block's float32 copy stays in the processor's cache
_TERMS_A_BLOCK = 1024
_OWN_SCORES_A_BLOCK = 64


class Scorer(Protocol):
    """Turns int8 templates into scores. Higher always means more alike."""

    @property
    def gain(self) -> float:
        """The factor from a difference of raw scores to one of the scores given."""

    @property
    def is_normalised(self) -> bool:
        """Whether it takes away what a common-looking face scores against everyone."""

    @property
    def among_probes(self) -> "Scorer":
        """The scorer of two probes. It is another only if probes are unlike gallery photos."""

    def terms(self, templates: np.ndarray) -> np.ndarray:
        """Work out all that needs no probe for each gallery face: (faces, k) float32."""

    def scores(self, probes: np.ndarray, gallery: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Return (probes, gallery) float32 scores, given the gallery's `terms`."""


class StoredScorer(Scorer, Protocol):
    """A scorer that is learned and saved, as a fusion of several is not."""

    def rescaled(self, offset: float, gain: float) -> Self:
        """Return the scorer that gives `(raw score - offset) * gain`."""

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the learned arrays, to save."""


def score_all_pairs(scorer: Scorer, templates: np.ndarray) -> np.ndarray:
    """Score every face against every face: (faces, faces) float32."""
    return scorer.scores(templates, templates, scorer.terms(templates))


def own_scores(scorer: Scorer, templates: np.ndarray) -> np.ndarray:
    """Score each probe against itself: (faces,) float32."""
    blocks, scorer = in_blocks(templates, _OWN_SCORES_A_BLOCK), scorer.among_probes
    return np.concatenate([score_all_pairs(scorer, block).diagonal() for block in blocks])


def dot_products(vectors: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """Return (vectors, gallery) float32 products, never holding the int8 gallery as floats."""
    dots = np.empty((len(vectors), len(gallery)), np.float32)
    rows = max(_CACHED_BYTES // gallery.shape[1], len(vectors), 1)
    for start in range(0, len(gallery), rows):
        block = gallery[start : start + rows].astype(np.float32)
        dots[:, start : start + rows] = vectors @ block.T
    return dots


def in_blocks(array: np.ndarray, rows: int = _TERMS_A_BLOCK) -> list[np.ndarray]:
    """Split an array into views of at most `rows` rows. An empty one gives one empty block."""
    return np.split(array, range(rows, len(array), rows))


@dataclass(frozen=True)
class Queries:
    """The probes' side of the folded form: q, c and the constant."""

    vectors: np.ndarray  # (probes, dimensions)
    centring: np.ndarray  # (probes,)
    constants: np.ndarray  # (probes,)
    gain: float

    def pooled(self, weights: np.ndarray | None = None) -> "Queries":
        """Return the one query whose score is the weighted mean of these queries' scores."""
        if len(self.vectors) == 1:
            return self
        parts = (self.vectors, self.centring, self.constants)
        vectors, centring, constants = (
            np.average(part, 0, weights, keepdims=True).astype(np.float32) for part in parts
        )
        return Queries(_rounded(vectors), centring, constants, self.gain)


def as_integers(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Round vectors to int16 whose products with a template fit an int32. Gives their units too."""
    most = min(2**15 - 1, (2**31 - 1) // (128 * vectors.shape[1]))
    units = np.maximum(np.abs(vectors).max(axis=1), 1e-30) / np.float32(most)
    return np.rint(vectors / units[:, None]).astype(np.int16), units


def _rounded(vectors: np.ndarray) -> np.ndarray:
    """Round as the compiled scan does, so that a search, a check and a matrix agree."""
    integers, units = as_integers(vectors)
    return integers * units[:, None]


@dataclass(frozen=True, eq=False)
class FoldedScorer:
    """A cosine or distance after optional centring, projection and cohort score normalisation.

    With only `metric` and `step`, it gives a family's native cosine or negated distance. For poor
    probes, `probe_mean` and `probe_projection` take the place of the gallery's on their side, and
    the reference set is of such probes.
    """

    metric: Metric
    step: np.ndarray
    mean: np.ndarray | None = None
    projection: np.ndarray | None = None  # (dimensions, outputs)
    reference: np.ndarray | None = None  # (people, dimensions) int8 templates
    scale: tuple[float, float] | None = None  # offset, gain
    reference_owners: np.ndarray | None = None  # (people, k) fingerprints, for expunging
    neighbours: int = NEIGHBOURS
    probe_mean: np.ndarray | None = None
    probe_projection: np.ndarray | None = None
    reference_subjects: np.ndarray | None = None  # (people,) row IDs, where they imitate probes

    @cached_property
    def among_probes(self) -> "FoldedScorer":
        if self.probe_mean is None:
            return self
        mean, projection = self.probe_mean, self.probe_projection
        return replace(
            self, mean=mean, projection=projection, probe_mean=None, probe_projection=None
        )

    @property
    def gain(self) -> float:
        return self.scale[1] if self.scale else 1

    @property
    def is_normalised(self) -> bool:
        return self.reference is not None

    @property
    def imitations(self) -> dict[int, np.ndarray]:
        """The reference set's templates by their subjects' row IDs, if they imitate poor probes."""
        if self.reference is None or self.reference_subjects is None:
            return {}
        return dict(zip(self.reference_subjects.tolist(), self.reference, strict=True))

    @property
    def is_linear(self) -> bool:
        """Whether the folded form is the whole score. A native distance takes a square root too."""
        return bool(self.scale) or self.metric == "cosine" or self.reference is not None

    def terms(self, templates: np.ndarray) -> np.ndarray:
        """Return each gallery face's scale and bias: (faces, 2) float32."""
        blocks = []
        for outputs, norms in map(self._outputs, in_blocks(templates)):
            scale = 1 / norms if self.metric == "cosine" else np.ones_like(norms)
            blocks.append(np.column_stack([scale, self._bias(outputs, norms)]))
        return np.vstack(blocks)

    def queries(self, probes: np.ndarray) -> Queries:
        """Fold (probes, dimensions) int8 templates into queries."""
        outputs, norms = self.among_probes._outputs(probes)
        directions = outputs if self.projection is None else outputs @ self.projection.T
        centring = np.zeros_like(norms) if self.mean is None else directions @ self.mean
        vectors, (offset, gain) = directions * self.step, self.scale or (0, 1)
        vectors = _rounded(vectors) if self.is_linear else vectors
        return Queries(vectors, centring, self._bias(outputs, norms) - offset, gain)

    def finish(self, dots: np.ndarray, queries: Queries, terms: np.ndarray) -> np.ndarray:
        """Turn (probes, gallery) products of query vectors and templates into scores, in place."""
        dots -= queries.centring[:, None]
        if self.metric == "cosine":
            dots *= terms[:, 0]
        dots += terms[:, 1]
        dots += queries.constants[:, None]
        dots *= queries.gain
        return dots if self.is_linear else -np.sqrt(np.maximum(-2 * dots, 0))

    def scores(self, probes: np.ndarray, gallery: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Return (probes, gallery) float32 scores, given the gallery's `terms`."""
        queries = self.queries(probes)
        return self.finish(dot_products(queries.vectors, gallery), queries, terms)

    def vectors(self, templates: np.ndarray) -> np.ndarray:
        """Return the (faces, outputs) faces in the matcher's space, where nearer is more alike."""
        return self._outputs(templates)[0]

    def rescaled(self, offset: float, gain: float) -> Self:
        """Return the scorer that gives `(raw score - offset) * gain`."""
        return replace(self, scale=(offset, gain))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the learned arrays, to save."""
        learned = {name: getattr(self, name) for name in _LEARNED}
        learned["is_cosine"] = self.metric == "cosine" or None
        return {name: np.asarray(array) for name, array in learned.items() if array is not None}

    @classmethod
    def from_arrays(cls, metric: Metric, step: np.ndarray, arrays: dict[str, np.ndarray]) -> Self:
        """Rebuild a scorer from a model's arrays. It has its family's `metric`, or a cosine."""
        learned: dict[str, Any] = {name: arrays.get(name) for name in _LEARNED}
        if "scale" in arrays:
            learned["scale"] = tuple(arrays["scale"].tolist())
        return cls("cosine" if "is_cosine" in arrays else metric, step, **learned)

    def _outputs(self, templates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The faces in the matcher's space (of unit length, for cosine), and their lengths."""
        outputs = templates * self.step
        if self.mean is not None:
            outputs -= self.mean
        if self.projection is not None:
            outputs = outputs @ self.projection
        norms = np.maximum(np.linalg.norm(outputs, axis=1), 1e-12)
        return (outputs / norms[:, None] if self.metric == "cosine" else outputs), norms

    def _own_term(self, norms: np.ndarray) -> np.ndarray:
        """What turns a dot product into the similarity: -|a - b|^2 / 2 for a distance."""
        return np.zeros_like(norms) if self.metric == "cosine" else -(norms**2) / 2

    def _bias(self, outputs: np.ndarray, norms: np.ndarray) -> np.ndarray:
        own = self._own_term(norms)
        if self.reference is None:
            return own
        # Cohort score normalisation: a common-looking face scores high against everyone, so take
        # that away. The best score is left out, since it may be the person's own photo.
        reference, reference_norms = self._reference_outputs
        similarities = outputs @ reference.T + self._own_term(reference_norms)
        count = min(self.neighbours + 1, len(reference))
        best = np.partition(similarities, -count, axis=1)[:, -count:]
        cohort_score = (best.sum(axis=1) - best.max(axis=1)) / (count - 1) + own
        return own - _NORMALISATION_SHARE * cohort_score

    @cached_property
    def _reference_outputs(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.reference is not None
        return self.among_probes._outputs(self.reference)
