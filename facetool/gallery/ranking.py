"""A gallery's subjects in the order of one matcher's scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from facetool.gallery.cores import spare_cores
from facetool.gallery.templates import Snapshot

_COLUMNS = 2048
_MOST_BINS = 60


@dataclass(frozen=True)
class Hit:
    """A subject's best photo: their row IDs, the score, and the template's row."""

    subject: int
    photo: int
    score: float
    row: int


class Ranking:
    """Subjects by their best photo's score. Equal scores keep the order of enrolment."""

    def __init__(self, scores: np.ndarray, snapshot: Snapshot) -> None:
        """Take (rows,) float32 `scores`, with NaN for a row that is expunged."""
        self.scores, self.snapshot = scores, snapshot

    def top_and_histogram(self, count: int) -> tuple[list[Hit], tuple[np.ndarray, np.ndarray]]:
        """Compute `top` and `histogram` side by side."""
        counting = spare_cores().submit(self.histogram)
        return self.top(count), counting.result()

    def histogram(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the (bins,) counts and (bins + 1,) edges of every photo's score."""
        bins = min(4 + math.isqrt(2 * len(self.scores)), _MOST_BINS)
        low, high = float(np.fmin.reduce(self.scores)), float(np.fmax.reduce(self.scores))
        margin = (high - low) * 1e-3 + 1e-3
        edges = np.linspace(low - margin, high + margin, bins + 1)
        # OpenCV rounds to bytes and counts them ten times faster than NumPy. NaN becomes 0.
        gain = 1 / (edges[1] - edges[0])
        numbers = cv2.convertScaleAbs(self.scores[None], alpha=gain, beta=0.5 - edges[0] * gain)
        counts = cv2.calcHist([numbers], [0], None, [bins], (1, bins + 1))
        return counts.ravel().astype(int), edges

    def top(self, count: int) -> list[Hit]:
        """Return the `count` best subjects, best first."""
        rows = self._enough_rows(count)[:count]
        columns = (self.snapshot.subjects, self.snapshot.photos, self.scores)
        return list(map(Hit, *(column[rows].tolist() for column in columns), rows.tolist()))

    def ranks(self, rows: np.ndarray) -> dict[int, int]:
        """Return each subject's rank, from 1, given all the rows of those subjects."""
        owners, rows = self.snapshot.subjects, rows[~np.isnan(self.scores[rows])]
        if not len(rows):
            return {}
        subjects, places = np.unique(owners[rows], return_inverse=True)
        own = _highest(places, self.scores[rows])
        rivals = np.flatnonzero(self.scores >= own.min())
        best = _highest(owners[rivals], self.scores[rivals])
        ordered = np.sort(best[best > -np.inf])
        first, beyond = (np.searchsorted(ordered, own, side) for side in ("left", "right"))
        ranks = len(ordered) - beyond + 1
        for tied in np.flatnonzero(beyond - first > 1):
            ranks[tied] += np.count_nonzero(best[: subjects[tied]] == own[tied])
        return dict(zip(subjects.tolist(), ranks.tolist(), strict=True))

    def _enough_rows(self, count: int) -> np.ndarray:
        """Return the best rows of at least `count` subjects, or of all."""
        # At least n photos reach the nth leader's score, and few more. Some may share a subject.
        nth = count + count // 4
        while nth < len(self._leaders):
            if len(rows := self._best_rows(self._leaders[nth])) >= count:
                return rows
            nth *= 4
        return self._best_rows(-np.inf)

    def _best_rows(self, floor: float) -> np.ndarray:
        """Return the best row of each subject who reaches `floor`, in order."""
        owners, rows = self.snapshot.subjects, np.flatnonzero(self.scores >= floor)
        rows = rows[owners[rows] > 0]  # Another process may have expunged someone since the scan.
        rows = rows[np.lexsort([owners[rows], -self.scores[rows]])]
        return rows[np.sort(np.unique(owners[rows], return_index=True)[1])]

    @cached_property
    def _leaders(self) -> np.ndarray:
        """The best score of each column, descending, with the scores laid out as a table."""
        columns = min(_COLUMNS, len(self.scores))
        table = self.scores[: len(self.scores) // columns * columns].reshape(-1, columns)
        leaders = np.fmax.reduce(table)
        return np.sort(leaders[~np.isnan(leaders)])[::-1]


def ranks_under(rankings: Sequence[Ranking], subjects: Sequence[int]) -> list[dict[int, int]]:
    """Return, for each ranking, the rank of each of `subjects` that it holds."""
    snapshots = {ranking.snapshot for ranking in rankings}
    rows = {it: it.rows_of_subjects(subjects) for it in snapshots}
    return [ranking.ranks(rows[ranking.snapshot]) for ranking in rankings]


def _highest(keys: np.ndarray, scores: np.ndarray) -> np.ndarray:
    highest = np.full(keys.max() + 1, -np.inf, np.float32)
    np.maximum.at(highest, keys, scores)
    return highest
