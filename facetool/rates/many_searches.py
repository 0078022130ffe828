"""The impostor model applied to searches that nobody asked for, which are too many for 1 in 20.

An *allowance* is how many impostors may be expected to come as near as someone who is reported.
It is a threshold, and is never shown as a rate: the gallery's own searches cannot support one so
rare.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facetool.rates.impostor_model import (
    FPIR_LIMIT,
    ImpostorModel,
    Tail,
    closeness,
    expected_impostors,
    threshold,
)
from facetool.rates.probe_rates import MOST_STANDING_OUT, SCORES_NEEDED

FEWEST_SUBJECTS = SCORES_NEEDED + 1
"""A smaller gallery cannot show that anyone stands out."""

# Both were chosen on LFW's training subjects.
LATER_ENROLMENTS = FPIR_LIMIT / 20
"""What a probe's own searches leave of its 1 in 20, for all the photos that are enrolled later."""

FALSE_DUPLICATES = 5
"""How many of a whole gallery's records may be expected to have a stranger as their duplicate."""

_MOST_FOR_A_RECORD = 1 / 100


def later_allowance(photos: np.ndarray, searched: np.ndarray | int, held: int) -> np.ndarray:
    """Return the allowance of each photo that was enrolled after a probe was first searched.

    `photos` are their numbers in the order of enrolment, `searched` is the last number that the
    first search covered, and `held` is how many photos the gallery holds now.

    The nth photo takes 1/n of a search's chance, and 1 / (n (1 + ln(n / searched))^2) sums to less
    than 1 over all later n. So the total holds however many photos come, and in whatever batches.
    """
    growth = np.log(photos / np.maximum(searched, 1)).clip(0)
    return LATER_ENROLMENTS / (1 + growth) ** 2 * np.minimum(held / photos, 1)


def duplicate_allowance(photos: int) -> float:
    """Return the allowance of each photo's search in a gallery of this many."""
    return min(FALSE_DUPLICATES / photos, _MOST_FOR_A_RECORD)


@dataclass(frozen=True)
class ManySearches:
    """One matcher's impostor model, read for many probes at once."""

    model: ImpostorModel
    known: Sequence[Tail] = ()

    def floors(self, own_scores: np.ndarray, allowance: float) -> np.ndarray:
        """Return the score that each probe needs, whatever its runners-up turn out to be."""
        return own_scores - np.exp(-threshold([self.model.look_alikes(), *self.known], allowance))

    def expected(self, own_scores: np.ndarray, best: np.ndarray, subjects: int) -> np.ndarray:
        """Return how many impostors should come as near as each of a probe's ten best subjects.

        `best` is (probes, 19) scores, descending. As in a search, a subject also stands out if
        one below them does, since one person's several records would be each other's runners-up.
        """
        nearest = closeness(own_scores[:, None], best)
        each = []
        for place in range(MOST_STANDING_OUT):
            tails = self.model.tails(nearest[:, place:], subjects, own_scores)
            each.append(expected_impostors([*tails, *self.known], nearest[:, place]))
        return np.minimum.accumulate(each[::-1])[::-1].T
