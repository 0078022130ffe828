"""The families that need no download, and how each kind of family is trained and loaded."""

from collections.abc import Callable

import numpy as np

from facetool.errors import FacetoolError
from facetool.features.extractor import Extractor
from facetool.features.mlbp import MlbpExtractor
from facetool.features.paper import GaborExtractor, LbpExtractor
from facetool.matching.cohorts import Population
from facetool.matching.learners import FoldedLearner, Learner
from facetool.matching.paper_4sf import PaperLearner, PaperScorer
from facetool.matching.scorer import FoldedScorer, Scorer

PAPER_4SF = "4sf-paper"
UNTRAINABLE_FAMILIES = ("lbp", "gabor")
BUILT_IN_FAMILIES: dict[str, Callable[[], Extractor]] = {
    "4sf": MlbpExtractor,
    PAPER_4SF: lambda: LbpExtractor(PAPER_4SF),
    "lbp": LbpExtractor,
    "gabor": GaborExtractor,
}


def learner_class(family: str) -> Callable[[Extractor, np.ndarray, Population, int], Learner]:
    if family in UNTRAINABLE_FAMILIES:
        raise FacetoolError(
            f"{family} is one of the paper's untrained baselines, so it has nothing to learn. "
            f"Train 4sf, {PAPER_4SF} or a deep family."
        )
    return PaperLearner if family == PAPER_4SF else FoldedLearner


def load_scorer(extractor: Extractor, arrays: dict[str, np.ndarray]) -> Scorer:
    if extractor.name == PAPER_4SF:
        return PaperScorer.from_arrays(arrays)
    return FoldedScorer.from_arrays(extractor.metric, extractor.step, arrays)
