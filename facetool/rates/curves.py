"""The distributions drawn beside a score. An impostor curve's area above a score is its rate."""

from collections.abc import Callable
from typing import Any

import numpy as np

from facetool.matching.calibration import Calibration
from facetool.rates.probe_rates import ProbeRates

Curve = dict[str, Any]
_SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16
_PAIR_BINS = 30


def search_curve(
    rates: ProbeRates, histogram: tuple[np.ndarray, np.ndarray], population: str
) -> Curve:
    """`histogram` is the counts and edges of every photo's score."""
    counts, edges = histogram

    def share_above(scores: np.ndarray) -> np.ndarray:
        photos = np.append(np.cumsum(counts[::-1])[::-1], 0)
        below_the_lead = np.maximum(photos - max(rates.standing_out, 1), 0) / counts.sum()
        seen = np.where(rates.impostors_at(scores) > 0, below_the_lead, 0)
        return seen + rates.beyond_impostors(scores) / rates.subjects

    return _density("Unrelated people", population, edges, share_above)


def pair_curve(rates: ProbeRates, population: str) -> Curve:
    scores = np.linspace(rates.impostor_scores[0] - 1e-6, rates.own_score, 1000)
    shares = rates.cohort_share(scores)
    drawn = scores[np.flatnonzero(shares == shares[0])[-1] : np.count_nonzero(shares > 1e-3) + 1]
    edges = np.linspace(drawn[0], drawn[-1] + 1e-3, _PAIR_BINS + 1)
    return _density("People like the probe", population, edges, rates.cohort_share)


def genuine_curve(calibration: Calibration) -> Curve:
    scores, _, density = calibration.densities
    smoothed = np.convolve(density, _SMOOTHING, "same")
    return _curve("Same person", calibration.population, scores, smoothed)


def _density(
    name: str, population: str, edges: np.ndarray, share_above: Callable[[np.ndarray], np.ndarray]
) -> Curve:
    density = np.maximum(-np.diff(share_above(edges)) / np.diff(edges), 0)
    return _curve(name, population, (edges[1:] + edges[:-1]) / 2, density)


def _curve(name: str, population: str, scores: np.ndarray, density: np.ndarray) -> Curve:
    return {
        "name": name,
        "population": population,
        "scores": scores.round(4).tolist(),
        "density": density.round(6).tolist(),
    }
