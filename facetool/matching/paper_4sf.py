"""The paper's 4SF, step for step (IV-C). Its sum of distances does not fold into one matrix."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import cv2
import numpy as np

from facetool.features.paper import LBP_PATCH_BINS
from facetool.matching.cohorts import shrunk_weights
from facetool.matching.learners import Learner, Setting
from facetool.matching.subspaces import Scatter, with_ridge
from facetool.tags import Cohort

KEPT_VARIANCE = 0.98
# The rest are ours, chosen on folds of the training set.
SUBSPACES, _DRAFT_SUBSPACES = 12, 2
SAMPLED_COMPONENTS = 400
BAGGED_SHARE = 0.8
DISCRIMINANTS = 50
_RIDGE = 0.3
_THREADS_FROM_PHOTOS = 1000


@dataclass(frozen=True, eq=False)
class PaperScorer:
    """Scores a pair by the negated sum of its distances in every subspace."""

    mean: np.ndarray  # (patches, bins)
    patch_of_axis: np.ndarray  # (axes,) ascending
    axes: np.ndarray  # (axes, bins): the principal components that some subspace drew
    sampled: np.ndarray  # (subspaces, components): rows of `axes`
    discriminants: np.ndarray  # (subspaces, components, outputs)
    scale: np.ndarray  # offset, gain

    @property
    def gain(self) -> float:
        return float(self.scale[1])

    @property
    def is_normalised(self) -> bool:
        return False

    @property
    def among_probes(self) -> "PaperScorer":
        return self

    def terms(self, templates: np.ndarray) -> np.ndarray:
        """Project faces into every subspace: (faces, subspaces * outputs) float32."""
        components = project_patches(templates, self.mean, self.patch_of_axis, self.axes)
        subspaces = zip(self.sampled, self.discriminants.astype(np.float32), strict=True)
        return np.hstack([components[rows].T @ directions for rows, directions in subspaces])

    def scores(self, probes: np.ndarray, gallery: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Return (probes, gallery) float32 scores, from the gallery's `terms` alone."""
        total = np.zeros((len(probes), len(terms)), np.float32)
        sides = (np.hsplit(side, len(self.sampled)) for side in (self.terms(probes), terms))
        for ones, others in zip(*sides, strict=True):
            squares = (ones**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * ones @ others.T
            total -= np.sqrt(np.maximum(squares, 0))
        return (total - self.scale[0]) * self.scale[1]

    def rescaled(self, offset: float, gain: float) -> Self:
        """Return the scorer that gives `(raw score - offset) * gain`."""
        return replace(self, scale=np.array([offset, gain], np.float32))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays to save."""
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        """Rebuild a scorer from a model's arrays, which may include others."""
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})


def patch_pca(
    patches: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Run a PCA on each patch of (photos, patches, bins), with a weight for each photo.

    Returns (patches, bins) means, (patches, bins, k) axes and (patches, k) eigenvalues, the largest
    first. Axes and eigenvalues beyond `KEPT_VARIANCE` are zero.
    """
    shares = (weights / weights.sum()).astype(np.float32)
    roots = np.sqrt(shares)[:, None]

    def analyse(patch: np.ndarray) -> tuple[np.ndarray, ...]:
        scaled = patch.astype(np.float32)
        scaled -= (mean := shares @ scaled)
        scaled *= roots
        return mean, *np.linalg.eigh(scaled.T @ scaled)

    analyses = _on_cores(analyse, patches.swapaxes(0, 1))
    means, values, axes = map(np.array, zip(*analyses, strict=True))
    values, axes = values[..., ::-1], axes[..., ::-1]
    is_kept = np.cumsum(values, axis=1) - values < KEPT_VARIANCE * values.sum(axis=1, keepdims=True)
    most = is_kept.sum(axis=1).max()
    return means, (axes * is_kept[:, None])[..., :most], (values * is_kept)[:, :most]


def project_patches(
    templates: np.ndarray, mean: np.ndarray, patch_of_axis: np.ndarray, axes: np.ndarray
) -> np.ndarray:
    """Project templates on the patches' axes, as (axes, photos) so that subspaces take rows."""
    patches, axes = templates.reshape(len(templates), *mean.shape), axes.astype(np.float32)
    edges = np.searchsorted(patch_of_axis, range(len(mean) + 1))
    components = np.empty((len(axes), len(templates)), np.float32)

    def project(patch: int) -> None:
        own, centred = slice(*edges[patch : patch + 2]), patches[:, patch].astype(np.float32)
        centred -= mean[patch]
        np.matmul(axes[own], centred.T, out=components[own])

    list((_on_cores if len(templates) >= _THREADS_FROM_PHOTOS else map)(project, range(len(mean))))
    return components


def _on_cores(function: Callable[..., Any], *arguments: Iterable) -> list:
    """Map over threads, since these matrices are too small for BLAS's own threads to pay."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, *arguments))


def lda(within: np.ndarray, between: np.ndarray, count: int) -> np.ndarray:
    """Return the (dimensions, count) most discriminant directions, of unit variance `within`."""
    from scipy.linalg import eigh

    return eigh(between, within, subset_by_index=(len(within) - count, len(within) - 1))[1][:, ::-1]


class PaperLearner(Learner):
    """Learns the paper's 4SF: a PCA of each patch, then LDA in random subspaces."""

    def balanced_settings(self) -> list[Setting]:
        """List the only setting, since the paper tunes nothing here."""
        return [{"cohort_share": 0.0}]

    def cohort_settings(self, balanced: Setting) -> list[Setting]:
        """List the paper's training on the cohort alone, then blends with the balanced set."""
        return [{"cohort_share": share} for share in (1.0, 0.5, 0.1)]

    def fit(
        self, cohort: Cohort, is_used: np.ndarray, setting: Setting, is_draft: bool
    ) -> PaperScorer:
        """Learn the subspaces from the subjects flagged in `is_used`. A draft has fewer."""
        members, share = self.population.members(cohort), setting["cohort_share"] or 0
        weights = shrunk_weights(self._balanced * is_used, members, share)
        photos = weights[self.population.subjects] > 0
        people, subjects = np.unique(self.population.subjects[photos], return_inverse=True)
        weights = weights[people]
        templates = self.templates if photos.all() else self.templates[photos]

        patches = templates.reshape(len(templates), -1, LBP_PATCH_BINS)
        mean, all_axes, spectrum = patch_pca(patches, weights[subjects])

        random = np.random.default_rng(self.seed)
        chance = spectrum.ravel().astype(np.float64)
        size = min(SAMPLED_COMPONENTS, int(np.count_nonzero(chance)))
        count = _DRAFT_SUBSPACES if is_draft else SUBSPACES
        draws = [
            random.choice(len(chance), size, False, chance / chance.sum()) for _ in range(count)
        ]
        drawn, sampled = np.unique(draws, return_inverse=True)
        patch_of_axis, order = np.divmod(drawn, spectrum.shape[1])
        axes = all_axes[patch_of_axis, :, order].astype(np.float16)
        components = project_patches(templates, mean, patch_of_axis, axes)

        outputs = min(DISCRIMINANTS, len(people) // 2, size)
        bags = weights * (random.random((count, len(weights))) < BAGGED_SHARE)

        def discriminate(rows: np.ndarray, bagged: np.ndarray) -> np.ndarray:
            scatter = Scatter(cv2.transpose(components[rows]), subjects)
            within = with_ridge(scatter.within(bagged), _RIDGE)
            return lda(within, scatter.between(bagged), outputs)

        discriminants = _on_cores(discriminate, sampled, bags)
        stored = np.array(discriminants, np.float16), np.array([0, 1], np.float32)
        return PaperScorer(mean, patch_of_axis, axes, sampled, *stored)
