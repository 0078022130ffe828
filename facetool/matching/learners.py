"""How each kind of family learns a scorer from labelled templates."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from facetool.features.extractor import Extractor
from facetool.matching.cohorts import Population, shrunk_weights
from facetool.matching.reference import look_alike_groups, reference_people
from facetool.matching.scorer import NEIGHBOURS, FoldedScorer, StoredScorer, score_all_pairs
from facetool.matching.subspaces import Ensemble, Scatter, fit_projection
from facetool.tags import Cohort

Setting = Mapping[str, float | None]

# A cohort's own mean needs more subjects to be worth having than its own scatter does.
_SHARES = ((0.0, 0.2), (0.25, 0.25), (0.5, 0.5), (0.9, 0.9))
_SAMPLED = Ensemble(subspaces=12, component_share=0.8, subject_share=0.8, least_weight=0.2)
WHITENING = Ensemble(subspaces=1, component_share=1, subject_share=1, least_weight=1)


@dataclass(eq=False)
class Learner(ABC):
    """Fits a family's scorers to (photos, dimensions) int8 templates of a labelled population."""

    extractor: Extractor
    templates: np.ndarray
    population: Population
    seed: int

    def __post_init__(self) -> None:
        self._balanced = self.population.balanced_weights()
        self.shuffled = np.random.default_rng(self.seed).permutation(self.population.size)
        """The subjects in a seeded order, for wherever only some of them are taken."""

    @abstractmethod
    def balanced_settings(self) -> list[Setting]:
        """List the settings that validation tries for the balanced matcher, the default first."""

    @abstractmethod
    def cohort_settings(self, balanced: Setting) -> list[Setting]:
        """List the settings that it tries for a cohort, given the balanced matcher's."""

    @abstractmethod
    def fit(
        self, cohort: Cohort, is_used: np.ndarray, setting: Setting, is_draft: bool
    ) -> StoredScorer:
        """Learn from the subjects flagged in `is_used`. A draft only has to rank settings."""


@dataclass(eq=False)
class FoldedLearner(Learner):
    """Learns a projection and a reference set, for `4sf` and for deep embeddings.

    An embedding is already trained, so it keeps its metric unless a projection validates better.
    """

    is_embedding: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        subjects, step = self.population.subjects, self.extractor.step
        self._native = FoldedScorer(self.extractor.metric, step)
        self._scatter = Scatter(self.templates * step, subjects)
        self._first_photos = np.unique(subjects, return_index=True)[1]

    def balanced_settings(self) -> list[Setting]:
        """List the ridges to try. None leaves an embedding unprojected."""
        ridges = (None, 10.0, 3.0, 1.0) if self.is_embedding else (0.3, 0.1, 1.0, 3.0)
        return [{"ridge": ridge, "cohort_share": 0.0, "within_share": 0.0} for ridge in ridges]

    def cohort_settings(self, balanced: Setting) -> list[Setting]:
        """List how far to lean on the cohort, for the within-subject scatter and the rest."""
        cautious, *bolder = (
            {"ridge": balanced["ridge"] or 3.0, "cohort_share": share, "within_share": within}
            for share, within in _SHARES
        )
        firsts = [balanced, cautious] if self.is_embedding else [cautious, balanced]
        return [*firsts, *bolder]

    def fit(
        self, cohort: Cohort, is_used: np.ndarray, setting: Setting, is_draft: bool
    ) -> StoredScorer:
        """Learn the projection, and choose the reference set for cohort score normalisation."""
        members, balanced = self.population.members(cohort), self._balanced * is_used
        scorer = self._native
        if ridge := setting["ridge"]:
            shares = setting["within_share"] or 0, setting["cohort_share"] or 0
            weights = np.array([shrunk_weights(balanced, members, s) for s in shares])
            scorer = self._projected(weights, ridge, is_draft)
        people = reference_people(self.shuffled[is_used[self.shuffled]], members)
        photos = self._first_photos[people]
        groups = photos[:, None]
        if not self.is_embedding:
            # This family ships, and averaging look-alikes costs it no accuracy.
            groups = photos[look_alike_groups(score_all_pairs(scorer, self.templates[photos]))]
        reference = np.rint(self.templates[groups].mean(axis=1)).astype(np.int8)
        owners = self.population.owners[groups].reshape(len(groups), -1)
        # A fold's reference set is thinner than the final one, and its scores would run higher. So
        # it takes fewer neighbours, whose mean rank (counted from 2) shrinks in proportion.
        thinning = len(people) / len(reference_people(self.shuffled, members))
        neighbours = max(round((NEIGHBOURS + 3) * thinning) - 3, 1)
        return replace(scorer, reference=reference, reference_owners=owners, neighbours=neighbours)

    def _projected(self, weights: np.ndarray, ridge: float, is_draft: bool) -> FoldedScorer:
        ensemble = WHITENING if self.is_embedding else _SAMPLED
        if is_draft:
            ensemble = replace(WHITENING, least_weight=ensemble.least_weight)
        spectrum = self._native.step**2
        projection = fit_projection(self._scatter, weights, spectrum, ridge, ensemble, self.seed)
        return replace(self._native, mean=self._scatter.mean(weights[1]), projection=projection)
