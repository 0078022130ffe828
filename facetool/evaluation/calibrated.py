"""Whether the rates and likelihood ratios that a matcher states hold on other people."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from facetool.evaluation.estimates import FEWEST_SUBJECTS, Estimate
from facetool.evaluation.figures import Chart, Series
from facetool.evaluation.trials import Pairs, Trials
from facetool.evaluation.verification import supports
from facetool.matching.calibration import Calibration, cllr
from facetool.matching.matcher import Matcher

STATED_RATES = (1e-2, 1e-3, 1e-4)
_TIPPETT_POINTS = 121


@dataclass(frozen=True, eq=False)
class CalibrationCheck:
    cllr: float
    observed: dict[float, Estimate]
    """The false match rate at each stated one, with no interval."""

    tippett: np.ndarray
    """(3, n): log10 ratios, and the shares of genuine and of impostor pairs at or above each."""


class ProbeCalibrations:
    """Each photo's calibration as a probe, which its tags choose."""

    def __init__(self, calibrations: Sequence[Calibration]) -> None:
        numbers = {it: number for number, it in enumerate(dict.fromkeys(calibrations))}
        self._distinct = list(numbers)
        self._of_probe = np.array([numbers[calibration] for calibration in calibrations])

    def check(self, trials: Trials) -> CalibrationCheck | None:
        genuine = trials.genuine[np.isfinite(trials.genuine.scores)]
        if trials.genuine_subjects < FEWEST_SUBJECTS or not (genuine and trials.impostor):
            return None
        shares = trials.weights / trials.impostor_count
        same, different = self._log_ratios(genuine), self._log_ratios(trials.impostor)
        observed = {}
        for rate in STATED_RATES:
            thresholds = np.array([calibration.threshold(rate) for calibration in self._distinct])
            is_match = trials.impostor.scores > thresholds[self._of_probe[trials.impostor.probes]]
            seen = float(shares[is_match].sum())
            observed[rate] = Estimate(seen, None, supports(trials, seen))

        span = min(same.min(), different.min()), max(same.max(), different.max()) + 1e-6
        genuine_counts, edges = np.histogram(same, _TIPPETT_POINTS, span)
        impostor_shares = np.histogram(different, _TIPPETT_POINTS, span, weights=shares)[0]
        above = np.cumsum([genuine_counts[::-1] / len(same), impostor_shares[::-1]], axis=1)
        tippett = np.vstack([edges[:-1], above[:, ::-1]])
        return CalibrationCheck(cllr(same, different, shares), observed, tippett)

    def _log_ratios(self, pairs: Pairs) -> np.ndarray:
        ratios = np.empty(len(pairs))
        for calibration, chosen in self._groups(pairs):
            ratios[chosen] = calibration.log10_likelihood_ratio(pairs.scores[chosen])
        return ratios

    def _groups(self, pairs: Pairs) -> Iterator[tuple[Calibration, np.ndarray]]:
        numbers = self._of_probe[pairs.probes]
        return ((self._distinct[n], numbers == n) for n in np.flatnonzero(np.bincount(numbers)))


def tippett_chart(matcher: Matcher) -> Chart | None:
    """For a matcher's card, from the held-out scores that its calibration keeps."""
    calibration = matcher.calibrations.get(matcher.cohort)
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
    return Chart("Tippett plot", caption, "log10 likelihood ratio", "Share of pairs", series)
