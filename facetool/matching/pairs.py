"""Scores sorted into genuine pairs (one person) and impostor pairs (two)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class PairScores:
    """The scores of every genuine and impostor pair among some subjects."""

    genuine: np.ndarray
    genuine_subject: np.ndarray
    impostor: np.ndarray  # ascending
    subjects: int
    subject_pairs: int
    """Pairs of different people. More photos of the same people add little evidence."""

    @classmethod
    def from_matrix(cls, scores: np.ndarray, subjects: np.ndarray) -> Self:
        """Sort a symmetric (photos, photos) matrix into pairs. A NaN drops an impostor pair."""
        same = subjects[:, None] == subjects
        upper = ~np.tri(len(subjects), dtype=bool)
        rows, columns = np.nonzero(same & upper)
        impostor = scores[upper & ~same]
        people = len(np.unique(subjects))
        return cls(
            scores[rows, columns],
            subjects[rows],
            np.sort(impostor[~np.isnan(impostor)]),
            people,
            people * (people - 1) // 2,
        )

    @classmethod
    def pooled(cls, folds: Sequence[Self]) -> Self:
        """Join the pairs of folds that share no subject."""
        return cls(
            np.concatenate([fold.genuine for fold in folds]),
            np.concatenate([fold.genuine_subject for fold in folds]),
            np.sort(np.concatenate([fold.impostor for fold in folds])),
            sum(fold.subjects for fold in folds),
            sum(fold.subject_pairs for fold in folds),
        )

    def genuine_rates(self) -> np.ndarray:
        """Return the false match rate at each genuine pair's score."""
        return 1 - np.searchsorted(self.impostor, self.genuine) / len(self.impostor)

    def mean_and_error(self, values: np.ndarray) -> tuple[float, float]:
        """Average a value of each genuine pair, with its standard error over subjects."""
        if not len(values):
            return 0.0, 0.0
        subject = np.unique(self.genuine_subject, return_inverse=True)[1]
        residuals = np.bincount(subject, values - values.mean())
        return float(values.mean()), float(np.linalg.norm(residuals) / len(values))
