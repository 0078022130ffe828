"""What can be learned from a gallery's own photos: false match rates, and a reference set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facetool.matching.calibration import Calibration, describe_people
from facetool.matching.cohorts import MIN_SUBJECTS, cohort_photos
from facetool.matching.pairs import PairScores
from facetool.matching.reference import FEWEST_PEOPLE, likely_duplicates
from facetool.matching.scorer import FoldedScorer, Scorer, score_all_pairs
from facetool.tags import EVERYONE, Cohort, Tags

FEWEST_FOR_RATES = 10
_FEWEST_FOR_COHORT_RATES = 20
CONTRADICTION = 1.5
"""How many times the stated rate a gallery must show before the statement counts as wrong."""

# Dropping a true look-alike from the rates would understate them, so only the surest duplicates go.
# In a reference set it does little harm.
_DUPLICATE_CHANCE_FOR_RATES = 1e-5
_DUPLICATE_CHANCE_FOR_REFERENCE = 0.05


@dataclass(frozen=True, eq=False)
class GallerySample:
    templates: np.ndarray
    subjects: np.ndarray
    tags: Sequence[Tags]
    owners: np.ndarray
    """(photos, 2) fingerprints of each photo's subject and content."""


def gallery_calibrations(scorer: Scorer, sample: GallerySample) -> dict[Cohort, Calibration]:
    scores = score_all_pairs(scorer, sample.templates)
    scores[likely_duplicates(scores, _DUPLICATE_CHANCE_FOR_RATES) & _are_unrelated(sample)] = np.nan
    calibrations = {}
    for cohort, photos in cohort_photos(sample.tags).items():
        fewest = FEWEST_FOR_RATES if cohort == EVERYONE else _FEWEST_FOR_COHORT_RATES
        if len(np.unique(sample.subjects[photos])) < fewest:
            continue
        pairs = PairScores.from_matrix(scores[np.ix_(photos, photos)], sample.subjects[photos])
        if len(np.unique(pairs.genuine_subject)) < MIN_SUBJECTS:
            pairs = replace(pairs, genuine=np.empty(0), genuine_subject=np.empty(0, int))
        population = f"{describe_people(pairs.subjects, cohort)} in this gallery"
        calibrations[cohort] = Calibration.measure(pairs, population)
    return calibrations


def gallery_reference(native: FoldedScorer, sample: GallerySample) -> np.ndarray | None:
    """The row of one photo of each person, or None if they are too few.

    One person may be on file under several subjects, and would crowd their own neighbourhood.
    """
    rows = np.unique(sample.subjects, return_index=True)[1]
    if len(rows) < FEWEST_PEOPLE:
        return None
    scores = score_all_pairs(native, sample.templates[rows])
    rows = rows[
        ~np.tril(likely_duplicates(scores, _DUPLICATE_CHANCE_FOR_REFERENCE), -1).any(axis=1)
    ]
    return rows if len(rows) >= FEWEST_PEOPLE else None


def excess_of_false_matches(stated: Calibration, gallery: Calibration) -> float:
    """How many times the stated rate the gallery shows, at the rarest rate that both know well."""
    rate = min(max(1e-3, 4 * stated.lowest_rate, 4 * gallery.lowest_rate), 0.25)
    return gallery.extrapolated_rate(stated.threshold(rate)) / rate


def _are_unrelated(sample: GallerySample) -> np.ndarray:
    return sample.subjects[:, None] != sample.subjects
