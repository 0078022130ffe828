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
    """Tell whether enough subjects have two photos to show the genuine distribution."""
    return bool((np.unique(subjects, return_counts=True)[1] > 1).sum() >= MIN_SUBJECTS)


def gallery_calibration(scorer: Scorer, templates: np.ndarray, subjects: np.ndarray) -> Calibration:
    """Calibrate a scorer on all pairs of some gallery photos, less the surest duplicates."""
    scores = score_all_pairs(scorer, templates)
    is_impostor = subjects[:, None] != subjects
    scores[likely_duplicates(scores, _DUPLICATE_CHANCE_FOR_CALIBRATION) & is_impostor] = np.nan
    pairs = PairScores.from_matrix(scores, subjects)
    return Calibration.measure(pairs, f"{pairs.subjects:,} subjects in this gallery")


def gallery_reference(
    native: FoldedScorer, templates: np.ndarray, subjects: np.ndarray
) -> np.ndarray | None:
    """Choose the rows of a reference set, one for each person, or None if they are too few.

    A person on file under several subjects counts once, or normalisation would lower their own
    scores.
    """
    rows = np.unique(subjects, return_index=True)[1]
    if len(rows) < FEWEST_PEOPLE:
        return None
    scores = score_all_pairs(native, templates[rows])
    rows = rows[
        ~np.tril(likely_duplicates(scores, _DUPLICATE_CHANCE_FOR_REFERENCE), -1).any(axis=1)
    ]
    return rows if len(rows) >= FEWEST_PEOPLE else None
