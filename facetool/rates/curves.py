"""The distributions drawn beside a score. An impostor curve's area above a score is its rate."""

from bisect import bisect_left
from collections.abc import Mapping

import numpy as np

from facetool.audit.events.searches import Curve
from facetool.matching.calibration import Calibration
from facetool.rates.impostor_model import FPIR_LIMIT
from facetool.rates.probe_rates import ProbeRates

_SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16
_PAIR_BINS = 40
_LINE_STEPS = 500


def search_curve(
    rates: ProbeRates, histogram: tuple[np.ndarray, np.ndarray], population: str
) -> Curve:
    """Draw a search's impostor distribution, over each subject's best photo.

    `histogram` is the counts and edges of every photo's score.
    """
    counts, edges = histogram
    seen = rates.impostors_at(edges) / rates.subjects
    # Below the subjects whose scores are at hand, each of a subject's photos counts as a chance.
    photos = np.append(np.cumsum(counts[::-1])[::-1], 0) / counts.sum()
    estimate = 1 - (1 - photos) ** (counts.sum() / rates.subjects)
    estimate -= max(rates.standing_out, 1) / rates.subjects
    seen = np.where(edges < rates.impostor_scores[0], np.maximum(seen, estimate), seen)
    shares = seen + rates.beyond_impostors(edges) / rates.subjects
    return _curve("Unrelated people", population, *_density(edges, shares))


def pair_curve(rates: ProbeRates, population: str) -> Curve:
    """Draw the impostor distribution of the probe's own cohort, for a 1:1 comparison."""
    scores = np.linspace(rates.impostor_scores[0] - 1e-6, rates.own_score, 1000)
    shares = rates.cohort_share(scores)
    drawn = scores[np.flatnonzero(shares == shares[0])[-1] : np.count_nonzero(shares > 1e-3) + 1]
    margin = (drawn[-1] - drawn[0]) / 6 + 1e-3
    edges = np.linspace(drawn[0] - margin, drawn[-1] + margin, _PAIR_BINS + 1)
    centres, density = _density(edges, rates.cohort_share(edges))
    # Its lower part comes from a handful of scores, each of which would be a spike.
    return _curve("Strangers like the probe", population, centres, _smoothed(_smoothed(density)))


def genuine_curve(calibration: Calibration, is_of_gallery: bool) -> Curve:
    """Draw the genuine distribution, as measured in the gallery or in training."""
    scores, _, density = calibration.densities
    return _curve("Same person", calibration.population, scores, _smoothed(density), is_of_gallery)


def is_observed(impostor: Curve, rates: ProbeRates) -> bool:
    """Tell whether any of the gallery's impostors reach the curve's lower quartile.

    Otherwise it is all allowance for look-alikes, which suits a cautious rate but not a picture.
    """
    return bool(rates.impostor_scores[-1] >= _quantile(impostor, 0.25))


def lies_above(genuine: Curve, impostor: Curve, rates: ProbeRates) -> bool:
    """Tell whether a typical mate outscores each impostor seen, and nine tenths of their curve."""
    return bool(_quantile(genuine, 0.5) > max(rates.impostor_scores[-1], _quantile(impostor, 0.9)))


def standing_out_line(rates: ProbeRates | None, listed: Mapping[float, bool]) -> float | None:
    """Return the score from which a candidate stands out, given whether each listed score does.

    There is none if no score could, or if a candidate beyond it was given no rate.
    """
    if rates is None:
        return None
    steps = np.linspace(rates.impostor_scores[-1], rates.own_score, _LINE_STEPS)
    scores = sorted([*steps.tolist(), *listed])
    place = bisect_left(scores, True, key=lambda it: rates.in_search(it).fpir.value <= FPIR_LIMIT)
    if place == len(scores) or any((it >= scores[place]) != does for it, does in listed.items()):
        return None
    return float(scores[place])


def _quantile(curve: Curve, share: float) -> float:
    below = np.cumsum(curve.density)
    return curve.scores[int(np.searchsorted(below, share * below[-1]))]


def _density(edges: np.ndarray, shares_above: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the middle of each bin, and the density there."""
    return (edges[1:] + edges[:-1]) / 2, np.maximum(-np.diff(shares_above) / np.diff(edges), 0)


def _smoothed(density: np.ndarray) -> np.ndarray:
    return np.convolve(density, _SMOOTHING, "same")


def _curve(
    name: str, population: str, scores: np.ndarray, density: np.ndarray, is_of_gallery: bool = True
) -> Curve:
    points = {"scores": scores.round(4).tolist(), "density": density.round(6).tolist()}
    return Curve(
        name=name,
        population=population,
        source="gallery" if is_of_gallery else "training",
        **points,
    )
