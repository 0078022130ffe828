"""Impostors from outside a collection, which may hold too few people of its own."""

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


def scorer_and_background(matcher: Matcher) -> tuple[FoldedScorer, np.ndarray]:
    """Return the scorer to group by, and (people, dimensions) int8 templates of impostors.

    They are the matcher's own scorer and reference set. Some families ship more faces, and a
    projection for a matcher that has learned none.
    """
    scorer = check_can_group(matcher)
    nobody = np.empty((0, len(scorer.step)), np.int8)
    faces = nobody if scorer.reference is None else scorer.reference
    name = family_named(matcher.family).grouping_background
    # A user's own model, of another size, may have taken the family's name.
    if name and (shipped := _load(name))["faces"].shape[1] == len(scorer.step):
        faces = np.vstack([faces, shipped["faces"]])
        if scorer.projection is None:
            scorer = replace(scorer, projection=shipped.get("projection"))
    return scorer, faces[:MOST_PEOPLE]


@functools.cache
def _load(name: str) -> dict[str, np.ndarray]:
    return load_model(MODELS / name, BACKGROUND_KIND).arrays
