"""A matcher's scores in one named population: their scale, and the likelihood ratio of each."""

import math
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from facetool.matching.pairs import PairScores

# A rate is stated only where about this many pairs of different people stand behind it.
MIN_FALSE_MATCHES = 5
_COMMON_RATES = (0.999, 0.99, 0.9, 0.75, 0.5)
_KNOTS_PER_DECADE = 4
_TAIL_KNOTS = 7
_HISTOGRAM_BINS = 60
_NORMAL = NormalDist()


def probit(rate: float) -> float:
    """Return the number of standard deviations that a normal variable exceeds at this rate."""
    return -_NORMAL.inv_cdf(rate)


@dataclass(frozen=True, eq=False)
class Calibration:
    """A matcher's impostor and genuine distributions over a whole population.

    It sets the scale of scores and gives likelihood ratios. False match rates depend on the probe,
    and come from `facetool.rates`.
    """

    population: str
    subjects: int
    subject_pairs: int
    genuine_subjects: int
    knots: np.ndarray = field(repr=False)  # (2, n): scores, and the probit of each one's rate
    densities: np.ndarray = field(repr=False)  # (3, bins): scores, impostor, genuine
    log_odds: np.ndarray = field(repr=False)  # slope and intercept; empty with no genuine pairs

    @classmethod
    def measure(cls, pairs: PairScores, population: str) -> Self:
        """Summarise the scores of pairs. `population` names the people, for display."""
        floor = min(MIN_FALSE_MATCHES / pairs.subject_pairs, 0.25)
        steps = math.ceil(_KNOTS_PER_DECADE * math.log10(0.5 / floor))
        rates = np.array([*_COMMON_RATES, *np.geomspace(0.5, floor, steps + 1)[1:]])
        scores = np.quantile(pairs.impostor, 1 - rates).astype(np.float64)
        scores += np.arange(len(scores)) * 1e-6  # Tied scores must not flatten the curve.
        highest = np.quantile(pairs.genuine, 0.995) if len(pairs.genuine) else scores[-1]
        span = (scores[0], max(highest, scores[-1]) + (scores[-1] - scores[0]) / 10)
        edges = np.linspace(*span, _HISTOGRAM_BINS + 1)
        shares = [
            np.histogram(kind, edges)[0] / max(len(kind), 1) / np.diff(edges)
            for kind in (pairs.impostor, pairs.genuine)
        ]
        return cls(
            population,
            pairs.subjects,
            pairs.subject_pairs,
            len(np.unique(pairs.genuine_subject)),
            np.array([scores, [probit(rate) for rate in rates]]),
            np.array([(edges[1:] + edges[:-1]) / 2, *shares]),
            _fit_log_odds(pairs),
        )

    @property
    def likelihood_ratio_caps(self) -> tuple[float, float]:
        """The lowest and highest log10 ratio that the number of subjects can support."""
        return -math.log10(self.genuine_subjects), -math.log10(_NORMAL.cdf(-self.knots[1, -1]))

    def log10_likelihood_ratio(self, scores: np.ndarray | float) -> np.ndarray:
        """Return the capped log10 ratio of genuine to impostor. Needs `genuine_subjects`."""
        ratios = np.polyval(self.log_odds, scores) / math.log(10)
        return np.clip(ratios, *self.likelihood_ratio_caps)

    def standard_scale(self) -> tuple[float, float]:
        """Return the offset and gain that put the median impostor at 0, and 1 in 1,000 at 3.09."""
        scores, probits = self.knots[:, len(_COMMON_RATES) - 1 :]
        # With too few people to show 1 in 1,000, the last knots are carried on in a line.
        first = -min(_TAIL_KNOTS, len(scores))
        slope = (scores[-1] - scores[first]) / (probits[-1] - probits[first])
        anchor = probit(1e-3)
        high = np.interp(anchor, probits, scores) + max(anchor - probits[-1], 0) * slope
        return float(scores[0]), float(anchor / (high - scores[0]))

    def rescaled(self, offset: float, gain: float) -> Self:
        """Return the same calibration for scores of `(score - offset) * gain`."""
        knots, densities, log_odds = self.knots.copy(), self.densities / gain, self.log_odds
        knots[0] = (self.knots[0] - offset) * gain
        densities[0] = (self.densities[0] - offset) * gain
        if len(log_odds):
            log_odds = np.array([log_odds[0] / gain, log_odds[1] + log_odds[0] * offset])
        return replace(self, knots=knots, densities=densities, log_odds=log_odds)

    def facts(self) -> dict[str, Any]:
        """Return the fields that are not arrays, for a model's card."""
        return {k: v for k, v in vars(self).items() if not isinstance(v, np.ndarray)}

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the fields that are arrays, for a model's weights."""
        return {k: v for k, v in vars(self).items() if isinstance(v, np.ndarray)}


def cllr(genuine: np.ndarray, impostor: np.ndarray, impostor_shares: np.ndarray) -> float:
    """Return the cost of log10 likelihood ratios: 0 is perfect, and 1 is uninformative.

    `impostor_shares` weighs the impostor pairs, and sums to 1.
    """
    costs = np.log2(1 + 10**-genuine).mean(), impostor_shares @ np.log2(1 + 10**impostor)
    return float(np.mean(costs))


def _fit_log_odds(pairs: PairScores) -> np.ndarray:
    """Fit a logistic regression to finely binned scores, weighing both kinds of pair equally.

    A gallery's first search runs this, and importing scikit-learn would add a second to it.
    """
    if not len(pairs.genuine):
        return np.empty(0)
    kinds = (pairs.impostor, pairs.genuine)
    span = min(kind.min() for kind in kinds), max(kind.max() for kind in kinds) + 1e-6
    edges = np.linspace(*span, 2001)
    impostor, genuine = (np.histogram(kind, len(edges) - 1, span)[0] / len(kind) for kind in kinds)
    mean, spread = float(pairs.impostor.mean()), float(pairs.impostor.std()) + 1e-9
    inputs = np.vander(((edges[1:] + edges[:-1]) / 2 - mean) / spread, 2)
    # A slight penalty on the slope keeps it finite when the two kinds do not overlap.
    penalty = np.diag([0.02 / len(np.unique(pairs.genuine_subject)), 1e-9])
    weights = np.zeros(2)
    for _ in range(30):
        same = (1 + np.tanh(inputs @ weights / 2)) / 2
        gradient = inputs.T @ (impostor * same - genuine * (1 - same)) + penalty @ weights
        curvature = inputs.T * ((impostor + genuine) * same * (1 - same)) @ inputs + penalty
        weights -= np.linalg.solve(curvature, gradient)
    return np.array([weights[0] / spread, weights[1] - weights[0] * mean / spread])
