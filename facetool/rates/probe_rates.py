"""The impostor model applied to one probe: who stands out, and the rates of a search or a pair."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from facetool.matching.calibration import MIN_FALSE_MATCHES
from facetool.rates.impostor_model import (
    FPIR_LIMIT,
    LOOK_ALIKES,
    NEAREST,
    ImpostorModel,
    Tail,
    closeness,
    expected_impostors,
    threshold,
)
from facetool.rates.rate import Rate

MOST_STANDING_OUT = 10
SCORES_NEEDED = NEAREST + MOST_STANDING_OUT - 1
# A cohort that the runners-up can show has at least this many subjects, and this share of a sample.
_SMALLEST_COHORT, _SMALLEST_COHORT_SHARE = NEAREST, 1 / 50


@dataclass(frozen=True)
class SearchRates:
    """How common a candidate's score is among impostors, as a count, an FMR and an FPIR."""

    expected_unrelated: float
    """How many unrelated subjects of this gallery should score as high."""

    fmr: Rate
    """That number as a share of the gallery."""

    fpir: Rate
    """The share of searches with no mate in which any of them does."""


@dataclass(frozen=True, eq=False)
class ProbeRates:
    """One probe's impostor distribution in one gallery, and the rates that follow from it."""

    model: ImpostorModel
    own_score: float
    """The probe's score against itself."""

    tails: list[Tail]
    """The gallery's impostors, and then one or more tails of look-alikes."""

    standing_out: int
    """How many of the best subjects stand out."""

    impostor_scores: np.ndarray
    """The best scores below those that may be the mate's, ascending."""

    @classmethod
    def of(
        cls,
        model: ImpostorModel,
        own_score: float,
        best: np.ndarray,
        subjects: int,
        known: Sequence[Tail] = (),
    ) -> Self:
        """Read a search from its `best` subject scores, descending: 10 or more, ideally 19."""
        nearest = closeness(own_score, best)
        # One person's several records would be each other's runners-up, so the last of them is
        # judged against the subjects below it.
        for records in range(min(MOST_STANDING_OUT, len(best) - NEAREST + 1), 0, -1):
            tails = [*model.tails(nearest[records - 1 :], subjects, own_score), *known]
            rates = cls(model, own_score, tails, records, best[records:][::-1])
            if rates.in_search(best[records - 1]).fpir.value <= FPIR_LIMIT:
                return rates
        return replace(rates, standing_out=0)

    @property
    def subjects(self) -> int:
        return self.tails[0].people

    def in_search(self, score: float) -> SearchRates:
        """Rate a candidate's score, which is no lower than the last of `best`."""
        # So many searches of its own photos cannot show the gallery anything rarer.
        fewest = 1 / (self.model.searches + 1)
        expected = float(self.impostors_at(score) + self.beyond_impostors(score))
        expected, is_bound = max(expected, fewest), expected < fewest
        fmr, fpir = min(expected / self.subjects, 1), -math.expm1(-expected)
        return SearchRates(expected, Rate(fmr, is_bound), Rate(fpir, is_bound))

    def of_pair(self, score: float) -> Rate:
        """Return a 1:1 score's false match rate in the probe's own cohort, whichever that is."""
        lowest = MIN_FALSE_MATCHES / math.comb(self.subjects, 2)
        share = float(self.cohort_share(score))
        return Rate(max(share, lowest), share < lowest)

    def cohort_share(self, scores: np.ndarray | float) -> np.ndarray:
        """Return the share of the probe's cohort that scores so high.

        Every impostor who does is put down to the smallest cohort that the runners-up could show.
        """
        value, (impostors, *look_alikes) = closeness(self.own_score, scores), self.tails
        expected = self.impostors_at(scores) + np.minimum(expected_impostors([impostors], value), 1)
        of_look_alikes = expected_impostors(look_alikes, value) / LOOK_ALIKES
        return np.minimum(np.maximum(expected / _smallest_cohort(self.subjects), of_look_alikes), 1)

    def surely_common(self, score: float) -> float:
        """Return the share of the gallery that scores as high and cannot be the mate.

        The mate's records need not stand out, so very near subjects and a few more do not count.
        """
        is_high = self.impostor_scores >= score
        is_near = closeness(self.own_score, self.impostor_scores) >= self.model.look_alike_limit
        count = np.count_nonzero(is_high & ~is_near)
        return float(count / self.subjects) if count >= MIN_FALSE_MATCHES else 0

    def impostors_at(self, scores: np.ndarray | float) -> np.ndarray:
        """Count the subjects who scored as high, apart from those who may be the mate."""
        return len(self.impostor_scores) - np.searchsorted(self.impostor_scores, scores)

    def beyond_impostors(self, scores: np.ndarray | float) -> np.ndarray:
        """Return the tails' expected impostors, up to 1, from where the count takes over."""
        return np.minimum(expected_impostors(self.tails, closeness(self.own_score, scores)), 1)


def pair_threshold(tails: Sequence[Tail], rate: float) -> np.ndarray:
    """Return the closeness from which a pair is given a rare `rate`, for one probe or many."""
    impostors, *look_alikes = tails
    in_cohort = threshold([impostors], rate * _smallest_cohort(impostors.people))
    return np.maximum(in_cohort, threshold(look_alikes, rate * LOOK_ALIKES))


def _smallest_cohort(subjects: int) -> float:
    return max(_SMALLEST_COHORT, _SMALLEST_COHORT_SHARE * subjects)
