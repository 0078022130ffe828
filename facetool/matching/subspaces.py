"""The 4SF ensemble (paper, IV-C): LDA on sampled components and bagged subjects.

The cosine of the subspaces' concatenated outputs depends only on the sum of their metrics, so the
ensemble is returned as one matrix.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Ensemble:
    """How many subspaces to fit, and the shares of components and subjects that each draws."""

    subspaces: int
    component_share: float
    subject_share: float
    least_weight: float
    """The weight left to a direction in which the training subjects do not differ at all."""


def label_means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Average the rows of each label, where labels run from 0 with no gaps."""
    counts = np.bincount(labels)
    sums = np.add.reduceat(values[np.argsort(labels, kind="stable")], np.cumsum(counts) - counts)
    return (sums.T / counts.astype(np.float32)).T


class Scatter:
    """Labelled vectors, ready to give scatter matrices under any weighting of the subjects."""

    def __init__(self, vectors: np.ndarray, subjects: np.ndarray) -> None:
        """Take (photos, dimensions) vectors. `subjects` numbers the people from 0, no gaps."""
        counts = np.bincount(subjects)
        self.means = label_means(vectors, subjects)
        repeated = counts[subjects] > 1
        self._owners = subjects[repeated]
        self._deviations = vectors[repeated] - self.means[self._owners]
        self._freedom = counts - 1

    def mean(self, weights: np.ndarray) -> np.ndarray:
        """Return the (dimensions,) mean face, given a weight for each subject."""
        return np.average(self.means, axis=0, weights=weights).astype(np.float32)

    def within(self, weights: np.ndarray) -> np.ndarray:
        """Return the (dimensions, dimensions) covariance of photos about their subject's mean."""
        shares = weights[self._owners] / (weights @ self._freedom)
        return _weighted_product(self._deviations, shares)

    def between(self, weights: np.ndarray) -> np.ndarray:
        """Return the (dimensions, dimensions) covariance of the subjects' means."""
        return _weighted_product(self.means - self.mean(weights), weights / weights.sum())


def with_ridge(within: np.ndarray, ridge: float) -> np.ndarray:
    """Add `ridge` times the mean variance to every direction, since few subjects show them all."""
    from sklearn.covariance import shrunk_covariance

    shrunk = shrunk_covariance(within, ridge / (1 + ridge))
    return (1 + ridge) * shrunk + 1e-12 * np.eye(len(within))


def discriminant_metric(within: np.ndarray, between: np.ndarray, least_weight: float) -> np.ndarray:
    """Return W D W', where W holds the LDA directions and D rises from `least_weight` to 1.

    A direction with eigenvalue e weighs 1 - (1 - least_weight) / (1 + e). Keeping every direction
    beat keeping the best, and in this form no eigenvectors have to be found.
    """
    return np.linalg.inv(within) - (1 - least_weight) * np.linalg.inv(within + between)


def fit_projection(
    scatter: Scatter,
    weights: np.ndarray,
    spectrum: np.ndarray,
    ridge: float,
    ensemble: Ensemble,
    seed: int,
) -> np.ndarray:
    """Fit the ensemble, and return it as one (dimensions, dimensions) float32 projection.

    `weights` is (2, subjects): for the within-subject scatter, and for the between-subject one.
    Components are sampled by their variance, `spectrum`.
    """
    random = np.random.default_rng(seed)
    size = len(spectrum)
    chance = spectrum.astype(np.float64) / spectrum.sum(dtype=np.float64)
    total = np.zeros((size, size))
    for _ in range(ensemble.subspaces):
        components = random.choice(size, round(size * ensemble.component_share), False, chance)
        block = np.ix_(*[np.sort(components)] * 2)
        bagged = weights * (random.random(weights.shape[1]) < ensemble.subject_share)
        within = with_ridge(scatter.within(bagged[0])[block], ridge)
        between = scatter.between(bagged[1])[block]
        total[block] += discriminant_metric(within, between, ensemble.least_weight)
    total /= np.trace(total) / size
    # A component that no subspace drew would leave the sum singular.
    return np.linalg.cholesky(total + 1e-6 * np.eye(size)).astype(np.float32)


def _weighted_product(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    used = weights > 0
    scaled = rows[used] * np.sqrt(weights[used], dtype=np.float32)[:, None]
    return (scaled.T @ scaled).astype(np.float64)
