"""Searches of held-out subjects with imitation probes, by which learned matchers are compared."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from facetool.matching.adapting import Examples
from facetool.matching.card import Gain
from facetool.matching.pairs import PairScores
from facetool.matching.scorer import Scorer

FOLDS = 4
# Per standard deviation: about how fast a normal tail falls at one in a thousand.
_TAIL_SLOPE = 3
_LOWEST_RATE = 1e-6
_Z_95 = 1.96


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each subject's probe against those of their fold, by a scorer that saw none of them."""

    scores: np.ndarray
    """(subjects, subjects), with each mate on the diagonal, and NaN between two folds. They are in
    standard deviations of each fold's impostor scores."""

    @classmethod
    def measure(cls, examples: Examples, fit: Callable[[np.ndarray], Scorer]) -> Self:
        """Validate what `fit` makes of the subjects that it is given flags for."""
        scores = np.full((len(examples), len(examples)), np.nan, np.float32)
        for is_out in _folds(len(examples)):
            scorer, gallery = fit(~is_out), examples.gallery[is_out]
            found = scorer.scores(examples.probes[is_out, 0], gallery, scorer.terms(gallery))
            scores[np.ix_(is_out, is_out)] = _standardised(found)
        return cls(scores)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.scores + other.scores)

    def pairs(self, is_member: np.ndarray) -> PairScores:
        """Return the genuine and impostor pairs within a cohort."""
        return pairs_of(self.scores[np.ix_(is_member, is_member)])

    def gain_over(self, other: Self, is_member: np.ndarray) -> Gain:
        """Measure the fall in the false match rate at a mate's score, in searches of everyone.

        Imitation probes are easy, and most mates beat every impostor. So each impostor counts by
        how near they come, as on a normal tail.
        """
        gains = other._log_rates(is_member) - self._log_rates(is_member)
        mean, error = float(gains.mean()), float(gains.std()) / len(gains) ** 0.5
        low, mean, high = (round(mean + side * _Z_95 * error, 4) for side in (-1, 0, 1))
        return Gain(mean=mean, interval=(low, high))

    def _log_rates(self, is_member: np.ndarray) -> np.ndarray:
        scores = self.scores.copy()
        np.fill_diagonal(scores, np.nan)
        margins = (self.scores.diagonal()[:, None] - scores)[is_member] / np.nanstd(scores)
        rates = np.nanmean(np.exp(-_TAIL_SLOPE * np.maximum(margins, 0)), axis=1)
        return np.log10(rates + _LOWEST_RATE)


def pairs_of(scores: np.ndarray) -> PairScores:
    """Sort (probes, gallery) scores into pairs. Mates are on the diagonal, and NaN is no pair."""
    impostor = scores[~np.eye(len(scores), dtype=bool) & ~np.isnan(scores)]
    subjects = np.arange(len(scores))
    return PairScores(
        scores.diagonal(), subjects, np.sort(impostor), len(scores), len(impostor) // 2
    )


def _folds(count: int) -> Iterator[np.ndarray]:
    return (np.arange(count) % FOLDS == fold for fold in range(FOLDS))


def _standardised(scores: np.ndarray) -> np.ndarray:
    impostor = scores[~np.eye(len(scores), dtype=bool)]
    return (scores - impostor.mean()) / (impostor.std() + 1e-9)
