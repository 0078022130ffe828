"""Matcher families. All that sets one apart from another is in its record here."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from facetool.errors import FacetoolError
from facetool.features.extractor import Extractor
from facetool.features.mlbp import MlbpExtractor
from facetool.features.paper import GaborExtractor, LbpExtractor
from facetool.matching.cohorts import Population
from facetool.matching.learners import FoldedLearner, Learner
from facetool.matching.paper_4sf import PaperLearner, PaperScorer
from facetool.matching.scorer import FoldedScorer, Scorer

MakeLearner = Callable[[Extractor, np.ndarray, Population, int], Learner]
LoadScorer = Callable[[Extractor, dict[str, np.ndarray]], Scorer]


def _folded_scorer(extractor: Extractor, arrays: dict[str, np.ndarray]) -> Scorer:
    return FoldedScorer.from_arrays(extractor.metric, extractor.step, arrays)


@dataclass(frozen=True)
class Family:
    """One kind of template, and how its matchers are made. The defaults suit any deep model."""

    name: str
    built_in: Callable[[], Extractor] | None = None
    """Returns its extractor. A deep family has none, and takes its network from a model pack."""

    learner: MakeLearner | None = FoldedLearner
    load_scorer: LoadScorer = _folded_scorer
    adapts: bool = True
    """Whether it learns cohort and condition matchers from the gallery."""

    look_alikes: tuple[float, float] | None = None
    """The cosine distance that look-alikes are known to reach in 1 search of 20, and the spread
    of their closeness. It can only raise a stated rate."""

    grouping_background: str | None = None
    """A shipped model of made-up faces, against which a small collection is judged."""

    grouping_impostors: float = 0.04
    """How many unrelated people of a collection should come within a face's threshold."""

    @property
    def is_deep(self) -> bool:
        return self.built_in is None

    def require_learner(self) -> MakeLearner:
        """Return what trains its matchers, or refuse a family that has nothing to learn."""
        if self.learner is None:
            raise FacetoolError(
                f"{self.name} is one of the paper's untrained baselines, so it has nothing to "
                "learn. Train 4sf, 4sf-paper or a deep family."
            )
        return self.learner


texture_extractor = functools.cache(MlbpExtractor)
FOUR_SF = Family(
    "4sf",
    texture_extractor,
    functools.partial(FoldedLearner, is_embedding=False),
    # Texture features see the camera: two studio portraits of one race and gender are this alike,
    # and nothing in a gallery of other photos shows it.
    look_alikes=(0.42, 0.13),
)
# Assumed, as neither model has been measured. SFace's makers accept a pair within 0.637.
_ASSUMED_LOOK_ALIKES = (0.62, 0.08)

KNOWN_FAMILIES = (
    Family("auraface", look_alikes=_ASSUMED_LOOK_ALIKES),
    Family("sface", look_alikes=_ASSUMED_LOOK_ALIKES),
    Family("dlib", grouping_background="dlib-grouping", grouping_impostors=0.11),
    FOUR_SF,
    Family(
        "4sf-paper",
        functools.cache(lambda: LbpExtractor("4sf-paper")),
        PaperLearner,
        lambda _, arrays: PaperScorer.from_arrays(arrays),
        adapts=False,
    ),
    Family("lbp", functools.cache(LbpExtractor), learner=None, adapts=False),
    Family("gabor", functools.cache(GaborExtractor), learner=None, adapts=False),
)
"""In the order in which `auto` prefers them."""

BASELINES = tuple(family.name for family in KNOWN_FAMILIES if family.learner is None)


def family_named(name: str) -> Family:
    """Return a known family's record, or the defaults for a model that a user has added."""
    return next((family for family in KNOWN_FAMILIES if family.name == name), Family(name))
