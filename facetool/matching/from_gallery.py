"""What a matcher can take from a gallery's own photos: a reference set, and a calibration."""

import numpy as np

from facetool.matching.calibration import Calibration
from facetool.matching.cohorts import MIN_SUBJECTS
from facetool.matching.pairs import PairScores
from facetool.matching.reference import FEWEST_PEOPLE, likely_duplicates
from facetool.matching.scorer import FoldedScorer, Scorer, score_all_pairs

# Dropping a true look-alike from a calibration would flatter it, so only the surest duplicates go.
# In a reference set it does little harm.
_DUPLICATE_CHANCE_FOR_CALIBRATION = 1e-5
_DUPLICATE_CHANCE_FOR_REFERENCE = 0.05


def has_enough_mates(subjects: np.ndarray) -> bool:
    """Whether these photos can show what one person's score against each other."""
    return bool((np.unique(subjects, return_counts=True)[1] > 1).sum() >= MIN_SUBJECTS)


def gallery_calibration(scorer: Scorer, templates: np.ndarray, subjects: np.ndarray) -> Calibration:
    scores = score_all_pairs(scorer, templates)
    are_unrelated = subjects[:, None] != subjects
    scores[likely_duplicates(scores, _DUPLICATE_CHANCE_FOR_CALIBRATION) & are_unrelated] = np.nan
    pairs = PairScores.from_matrix(scores, subjects)
    return Calibration.measure(pairs, f"{pairs.subjects:,} subjects in this gallery")


def gallery_reference(
    native: FoldedScorer, templates: np.ndarray, subjects: np.ndarray
) -> np.ndarray | None:
    """The row of one photo of each person, or None if they are too few.

    One person may be on file under several subjects, and would crowd their own neighbourhood.
    """
    rows = np.unique(subjects, return_index=True)[1]
    if len(rows) < FEWEST_PEOPLE:
        return None
    scores = score_all_pairs(native, templates[rows])
    rows = rows[
        ~np.tril(likely_duplicates(scores, _DUPLICATE_CHANCE_FOR_REFERENCE), -1).any(axis=1)
    ]
    return rows if len(rows) >= FEWEST_PEOPLE else None
