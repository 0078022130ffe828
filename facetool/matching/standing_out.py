"""How many unrelated subjects of a gallery should reach a score: does the top one stand out?"""

import math

import numpy as np

from facetool.matching.calibration import Calibration, Rate, two_figures

FALSE_ALARM_LIMIT = 1 / 20
_FEWEST_PASSED_OVER, _MOST_PASSED_OVER = 3, 20
SCORES_NEEDED = _MOST_PASSED_OVER + 1


def describe_expected(count: float | None, rate: Rate | None) -> str:
    if count is None:
        return "unknown"
    words = "under 0.01" if count < 0.01 else f"about {two_figures(count):,g}"
    return f"{words} (extrapolated)" if rate and rate.is_bound else words


class UnrelatedScores:
    """The scores that one probe would get from a gallery that does not hold its mate.

    The calibration gives the shape of their tail. The probe's own scores move it up where they run
    higher, as they do under wrong tags or in a gallery of look-alikes; they never move it down.
    """

    def __init__(
        self, calibration: Calibration, best: np.ndarray, subjects: int, photos: int
    ) -> None:
        """`best` holds the probe's highest subject scores, descending."""
        self._calibration = calibration
        self._subjects, self._photos = subjects, photos
        # The level is read below the best few, who may be the mate under one record or several.
        passed_over = min(max(self._subjects // 10, _FEWEST_PASSED_OVER), _MOST_PASSED_OVER)
        seen = float(best[passed_over])
        excess = seen - calibration.threshold((passed_over + 0.5) / photos)
        # A few subjects show the excess only roughly, so it counts for more.
        self._shift = max(excess, 0) * (1 + 2 / math.sqrt(self._subjects))

    def expected_subjects(self, score: float, rank: int) -> float:
        rate = self._calibration.extrapolated_rate(score - self._shift)
        expected = self._subjects * (1 - (1 - rate) ** (self._photos / self._subjects))
        # It cannot be far above the number who did reach the score: a Poisson upper limit.
        return min(expected, (math.sqrt(rank) + 1) ** 2)

    def chance_of_any(self, score: float) -> float:
        """The share of searches with no mate in which someone reaches `score`."""
        return -math.expm1(-self.expected_subjects(score, rank=1))
