"""Whether the rates and likelihood ratios that would be stated for a study's pairs hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from facetool.evaluation.estimates import FEWEST_SUBJECTS, Estimate
from facetool.evaluation.figures import Chart, Series
from facetool.evaluation.trials import Pairs, Trials
from facetool.evaluation.verification import supports
from facetool.gallery.templates import SAMPLE_PHOTOS
from facetool.matching.calibration import Calibration, cllr
from facetool.matching.matcher import Matcher
from facetool.rates.impostor_model import (
    FEWEST_FOR_RATES,
    NEAREST,
    ImpostorModel,
    closeness,
    known_look_alikes,
)
from facetool.rates.probe_rates import pair_threshold

STATED_RATES = (1e-2, 1e-3, 1e-4)
_TIPPETT_POINTS = 121


@dataclass(frozen=True, eq=False)
class CalibrationCheck:
    """How well the stated rates and likelihood ratios held in one cohort."""

    cllr: float
    observed: dict[float, Estimate]
    """The false match rate at each stated one. Only a rough one has an interval."""

    tippett: np.ndarray
    """(3, n): log10 ratios, and the shares of genuine and of impostor pairs at or above each."""


@dataclass(frozen=True, eq=False)
class StatedFigures:
    """Each probe's calibration, and the score from which it would be given each stated rate."""

    calibrations: Sequence[Calibration]
    thresholds: np.ndarray  # (photos, stated rates)

    @classmethod
    def of(
        cls, matchers: Sequence[Matcher], scores: np.ndarray, subjects: np.ndarray
    ) -> Self | None:
        """Work out what a 1:1 comparison would state, with a photo a subject as the gallery.

        Row i of `scores` is photo i under `matchers[i]`, and NaN where it did not enrol. Returns
        None if the gallery is too small, or a matcher is untrained.
        """
        calibrations = [it.calibration for it in matchers if it.calibration]
        enrolled = np.flatnonzero(np.isfinite(scores.diagonal()))
        gallery = enrolled[np.unique(subjects[enrolled], return_index=True)[1]][:SAMPLE_PHOTOS]
        if len(calibrations) < len(matchers) or len(gallery) < FEWEST_FOR_RATES:
            return None
        nearest = np.empty((len(enrolled), NEAREST))
        for place, row in enumerate(enrolled):
            others = scores[row, gallery[subjects[gallery] != subjects[row]]]
            nearest[place] = closeness(scores[row, row], np.sort(others)[::-1][:NEAREST])
        thresholds = np.full((len(scores), len(STATED_RATES)), np.inf)
        size = len(gallery) - 1
        for matcher in dict.fromkeys(matchers):
            is_own = np.array([matchers[row] is matcher for row in enrolled.tolist()])
            rows, own = enrolled[is_own], nearest[is_own]
            if len(own_scores := scores[rows, rows]):
                tails = ImpostorModel.fit(own, size, own_scores).tails(own, size, own_scores)
                tails += known_look_alikes(matcher.family, matcher.scorer.gain)
                for column, rate in enumerate(STATED_RATES):
                    distances = np.exp(-pair_threshold(tails, rate))
                    thresholds[rows, column] = own_scores - distances
        return cls(calibrations, thresholds)

    def check(self, trials: Trials) -> CalibrationCheck | None:
        """Compare the stated figures with a cohort's pairs. None if its subjects are too few."""
        genuine = trials.genuine[np.isfinite(trials.genuine.scores)]
        if trials.genuine_subjects < FEWEST_SUBJECTS or not (genuine and trials.impostor):
            return None
        shares = trials.weights / trials.impostor_count
        same, different = self._log_ratios(genuine), self._log_ratios(trials.impostor)
        observed = {}
        for rate, thresholds in zip(STATED_RATES, self.thresholds.T, strict=True):
            is_match = trials.impostor.scores > thresholds[trials.impostor.probes]
            seen = float(shares[is_match].sum())
            observed[rate] = Estimate(seen, None, True)
            if not supports(trials, seen):
                observed[rate] = observed[rate].rough(trials.subject_pairs)

        span = min(same.min(), different.min()), max(same.max(), different.max()) + 1e-6
        genuine_counts, edges = np.histogram(same, _TIPPETT_POINTS, span)
        impostor_shares = np.histogram(different, _TIPPETT_POINTS, span, weights=shares)[0]
        above = np.cumsum([genuine_counts[::-1] / len(same), impostor_shares[::-1]], axis=1)
        tippett = np.vstack([edges[:-1], above[:, ::-1]])
        return CalibrationCheck(cllr(same, different, shares), observed, tippett)

    def _log_ratios(self, pairs: Pairs) -> np.ndarray:
        ratios = np.empty(len(pairs))
        for calibration in set(self.calibrations):
            chosen = np.array([it is calibration for it in self.calibrations])[pairs.probes]
            ratios[chosen] = calibration.log10_likelihood_ratio(pairs.scores[chosen])
        return ratios


def tippett_chart(matcher: Matcher) -> Chart | None:
    """Draw a matcher's Tippett plot from its held-out scores. None if it is untrained."""
    calibration = matcher.calibration
    if calibration is None:
        return None
    scores, *densities = calibration.densities
    ratios = calibration.log10_likelihood_ratio(scores)
    series = [
        Series(name, ratios, np.cumsum(density[::-1])[::-1] / density.sum())
        for name, density in zip(("Different people", "Same person"), densities, strict=True)
    ]
    caption = (
        f"The share of pairs with at least each likelihood ratio, among {calibration.population}."
    )
    axes = "log10 likelihood ratio", "Share of pairs"
    return Chart("Tippett plot", caption, *axes, series, y_range=(0, 1))
