"""What a collection is judged with beside its own faces, since it may hold too few people."""

import functools
from dataclasses import replace

import numpy as np

from facetool.groups.clustering.space import check_can_group
from facetool.matching.matcher import Matcher
from facetool.matching.reference import MOST_PEOPLE
from facetool.matching.scorer import FoldedScorer
from facetool.modelfile import load_model
from facetool.models.families import family_named
from facetool.shipped import MODELS

BACKGROUND_KIND = "grouping-background"


def background_faces(matcher: Matcher) -> np.ndarray:
    """(people, dimensions) int8 templates: its reference set, and any that ship for its family."""
    scorer = check_can_group(matcher)
    none = np.empty((0, len(scorer.step)), np.int8)
    found = (none, scorer.reference, _shipped(matcher).get("faces"))
    return np.vstack([faces for faces in found if faces is not None])[:MOST_PEOPLE]


def grouping_scorer(matcher: Matcher) -> FoldedScorer:
    """The matcher's own, with the family's shipped projection if it has learned none."""
    scorer = check_can_group(matcher)
    if scorer.projection is None:
        return replace(scorer, projection=_shipped(matcher).get("projection"))
    return scorer


def _shipped(matcher: Matcher) -> dict[str, np.ndarray]:
    if not (name := family_named(matcher.family).grouping_background):
        return {}
    arrays = _load(name)
    # A user's own model may have taken the name.
    return arrays if arrays["faces"].shape[1] == len(check_can_group(matcher).step) else {}


@functools.cache
def _load(name: str) -> dict[str, np.ndarray]:
    return load_model(MODELS / name, BACKGROUND_KIND).arrays
