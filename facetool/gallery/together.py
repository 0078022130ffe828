"""Letting a subject's several photos count together, and not only their best."""

import numpy as np

from facetool.gallery.ranking import Ranking
from facetool.matching.scorer import Scorer

SUBJECTS_RESCORED = 50


def with_photos_together(
    ranking: Ranking, scorer: Scorer, probes: np.ndarray, weights: np.ndarray | None = None
) -> Ranking:
    """Raise the best photo of each leading subject to the score of their photos' mean template.

    What varies from photo to photo cancels in the mean, so it lies nearer to a mate. The best photo
    still stands where it is higher, as when one of the subject's photos is of someone else.
    """
    snapshot = ranking.snapshot
    if snapshot.photo_count == snapshot.subject_count or not scorer.is_normalised:
        return ranking
    best_row = {hit.subject: hit.row for hit in ranking.top(SUBJECTS_RESCORED)}
    rows = snapshot.rows_of_subjects(list(best_row))
    subjects, owner, counts = np.unique(
        snapshot.subjects[rows], return_inverse=True, return_counts=True
    )
    if not (has_several := counts > 1).any():
        return ranking
    is_own = (owner == np.flatnonzero(has_several)[:, None]).astype(np.float32)
    means = np.rint(is_own @ snapshot.templates[rows] / counts[has_several, None]).astype(np.int8)
    scores = np.average(scorer.scores(probes, means, scorer.terms(means)), 0, weights)
    np.maximum.at(ranking.scores, [best_row[it] for it in subjects[has_several].tolist()], scores)
    return Ranking(ranking.scores, snapshot)
