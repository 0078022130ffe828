"""One-to-many searches: each subject's first photo is the gallery, and their second the probe."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from facetool.evaluation.estimates import Estimate, share_of_subjects
from facetool.evaluation.trials import row_blocks
from facetool.matching.calibration import MIN_FALSE_MATCHES
from facetool.rates.impostor_model import FPIR_LIMIT

_RANK_POINTS = 80


@dataclass(frozen=True, eq=False)
class Searches:
    """The outcome of one search for each subject with two photos. Arrays are (searches,)."""

    probes: np.ndarray
    mates: np.ndarray
    ranks: np.ndarray
    """A tie counts against the mate. Infinite where the probe or the mate did not enrol."""

    mate_scores: np.ndarray
    rival_scores: np.ndarray
    """The top score with the mate taken out of the gallery. NaN where there is none."""

    gallery_size: int

    @classmethod
    def in_matrix(cls, scores: np.ndarray, subjects: np.ndarray, is_paired: bool = False) -> Self:
        """Read searches off a (photos, photos) matrix. `subjects` runs from 0, with no gaps.

        If `is_paired`, each row is a subject's probe, and their column is the gallery's photo.
        """
        gallery = np.unique(subjects, return_index=True)[1]
        later = gallery if is_paired else np.delete(np.arange(len(subjects)), gallery)
        probes = later[np.unique(subjects[later], return_index=True)[1]]
        mates = gallery[subjects[probes]]
        ahead, rivals = [], []
        for rows in row_blocks(probes, len(scores)):
            block = scores[rows].take(gallery, axis=1)
            own = np.arange(len(rows)), subjects[rows]
            ahead.append(np.count_nonzero(block >= block[own][:, None], axis=1))
            block[own] = np.nan
            rivals.append(np.fmax.reduce(block, axis=1))
        mate_scores = scores[probes, mates]
        ranks = np.where(np.isnan(mate_scores), np.inf, np.concatenate(ahead))
        return cls(probes, mates, ranks, mate_scores, np.concatenate(rivals), len(gallery))

    def alarm_threshold(self) -> float:
        """Return the score that the top candidate exceeds at an FPIR of at most 1 in 20."""
        rivals = np.sort(self.rival_scores[~np.isnan(self.rival_scores)])
        return float(rivals[-1 - int(FPIR_LIMIT * len(rivals))]) if len(rivals) else np.inf

    def rates(
        self, photos: np.ndarray, subjects: np.ndarray, draws: np.ndarray
    ) -> dict[str, Estimate]:
        """Estimate rank 1, FPIR and FNIR for the probes among `photos`, in the whole gallery."""
        threshold, chosen = self.alarm_threshold(), np.isin(self.probes, photos)
        people, rivals = subjects[self.probes[chosen]], self.rival_scores[chosen]
        is_first, is_searched = self.ranks[chosen] == 1, ~np.isnan(rivals)
        is_missed = ~(is_first & (self.mate_scores[chosen] > threshold))
        rates = {
            "fpir": share_of_subjects(rivals[is_searched] > threshold, people[is_searched], draws),
            "fnir": share_of_subjects(is_missed, people, draws),
        }
        if FPIR_LIMIT * np.sum(~np.isnan(self.rival_scores)) < MIN_FALSE_MATCHES:
            rates = {name: replace(rate, is_supported=False) for name, rate in rates.items()}
        return {"rank1": share_of_subjects(is_first, people, draws), **rates}

    def cumulative_matches(self, photos: np.ndarray) -> np.ndarray:
        """Return the CMC of the probes among `photos`: (2, n) ranks, and shares of mates found."""
        ranks = np.sort(self.ranks[np.isin(self.probes, photos)])
        shown = np.unique(np.geomspace(1, self.gallery_size, _RANK_POINTS).round())
        return np.array([shown, np.searchsorted(ranks, shown, "right") / len(ranks)])
