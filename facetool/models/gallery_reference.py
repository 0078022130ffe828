"""Cohort score normalisation for a deep family that has not been trained, from the gallery."""

from dataclasses import replace

import numpy as np

from facetool.extraction.index import Index
from facetool.gallery.templates import Snapshot
from facetool.matching.card import Card
from facetool.matching.from_gallery import gallery_calibration, gallery_reference
from facetool.matching.matcher import Matcher
from facetool.matching.scorer import FoldedScorer
from facetool.models.matcher_sets import MatcherSets
from facetool.tags import EVERYONE


def freeze_reference(sets: MatcherSets, index: Index, snapshot: Snapshot) -> bool:
    """Give the family a reference set of the gallery's faces, and return whether it got one.

    With too few people in the gallery, it keeps its native scores.
    """
    extractor = index.pipeline.extractor
    native = FoldedScorer(extractor.metric, extractor.step)
    since, sample = sets.audit.count(), snapshot.take(snapshot.sample_rows)
    owners = index.owners(sample)  # First, so that it refuses if someone has been expunged.
    rows = gallery_reference(native, sample.templates, sample.subjects)
    if rows is None:
        return False
    scorer = replace(native, reference=sample.templates[rows], reference_owners=owners[rows])
    scale = gallery_calibration(scorer, sample.templates, sample.subjects).standard_scale()
    card = Card(training_data="this gallery's faces, as a reference set only", subjects=len(rows))
    matcher = Matcher(extractor.name, EVERYONE, scorer.rescaled(*scale), None, card)
    sets.install(extractor, [matcher], np.empty(0, np.uint64), since)
    return True
