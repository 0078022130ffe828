"""Score one probe against every gallery face, for many matchers in one pass, and rank subjects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from facetool.gallery.templates import Snapshot
from facetool.matching.scorer import FoldedScorer, Scorer, dot_products

# The compiled loop is several times faster, but loading it takes as long as scanning this much.
COMPILED_AFTER_BYTES = 1_000_000_000
_bytes_scanned = 0
_SAMPLE_STEP = 32
_MOST_BINS = 60


def scan(
    scorers: Sequence[Scorer], terms: Sequence[np.ndarray], probe: np.ndarray, gallery: np.ndarray
) -> list[np.ndarray]:
    """For each scorer, the probe's score against each face. Nothing is skipped or approximated."""
    probes = probe[None]
    folded = [scorer for scorer in scorers if isinstance(scorer, FoldedScorer)]
    if len(folded) < len(scorers):
        return [s.scores(probes, gallery, t)[0] for s, t in zip(scorers, terms, strict=True)]
    queries = [scorer.queries(probes) for scorer in folded]
    dots = _dot_products(np.vstack([query.vectors for query in queries]), gallery)
    return [
        scorer.finish(row[None], query, own_terms)[0]
        for scorer, row, query, own_terms in zip(folded, dots, queries, terms, strict=True)
    ]


def _dot_products(vectors: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    global _bytes_scanned
    _bytes_scanned += gallery.size * len(vectors)
    if _bytes_scanned < COMPILED_AFTER_BYTES:
        return dot_products(vectors, gallery)
    from facetool.gallery.kernel import compiled_dot_products

    return compiled_dot_products(vectors, gallery)


@dataclass(frozen=True)
class Hit:
    subject: int
    photo: int
    score: float


class Ranking:
    """Subjects by their best photo's score. Equal scores keep the order of enrolment."""

    def __init__(self, scores: np.ndarray, snapshot: Snapshot) -> None:
        self._scores, self._snapshot = scores, snapshot
        self._best = np.full(snapshot.subjects.max() + 1, -np.inf, np.float32)
        np.maximum.at(self._best, snapshot.subjects, scores)
        self._best[0] = -np.inf  # Expunged rows.
        self.subject_scores = self._best[self._best > -np.inf]

    def best_scores(self, count: int) -> np.ndarray:
        """The highest subject scores, descending."""
        scores = self.subject_scores
        # A sample's best are a floor for the gallery's, and leave few scores to sort.
        sample = scores[::_SAMPLE_STEP]
        if len(sample) >= count:
            scores = scores[scores >= np.partition(sample, -count)[-count]]
        return np.sort(scores)[::-1][:count]

    def histogram(self) -> tuple[np.ndarray, np.ndarray]:
        """Counts and bin edges of every subject's best score."""
        scores = self.subject_scores
        bins = min(4 + math.isqrt(2 * len(scores)), _MOST_BINS)
        low, high = float(scores.min()), float(scores.max())
        span = (low - (margin := (high - low) * 1e-4 + 1e-4), high + margin)
        # OpenCV counts a million floats several times faster than NumPy.
        counts = cv2.calcHist([scores[None]], [0], None, [bins], span)
        return counts.ravel().astype(int), np.linspace(*span, bins + 1)

    def top(self, count: int) -> list[Hit]:
        rows = np.flatnonzero(self._scores >= self.best_scores(count)[-1])
        rows = rows[self._snapshot.subjects[rows] > 0]
        subjects = self._snapshot.subjects[rows]
        rows = rows[np.lexsort([subjects, -self._scores[rows]])]
        rows = rows[np.sort(np.unique(self._snapshot.subjects[rows], return_index=True)[1])][:count]
        columns = (self._snapshot.subjects, self._snapshot.photos, self._scores)
        return [Hit(*hit) for hit in zip(*(c[rows].tolist() for c in columns), strict=True)]

    def ranks(self, subjects: Sequence[int]) -> list[int | None]:
        """None for a subject who has no template here."""
        ahead = np.flatnonzero(self._best > -np.inf)
        known = [s for s in subjects if s < len(self._best) and self._best[s] > -np.inf]
        ahead = ahead[self.subject_scores >= self._best[known].min(initial=np.inf)]
        ordered = ahead[np.argsort(-self._best[ahead], kind="stable")]
        places = np.flatnonzero(np.isin(ordered, known))
        rank_of = dict(zip(ordered[places].tolist(), (places + 1).tolist(), strict=True))
        return [rank_of.get(subject) for subject in subjects]
