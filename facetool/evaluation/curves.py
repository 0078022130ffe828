"""The curves of one cohort's pairs."""

import numpy as np

from facetool.evaluation.trials import Trials
from facetool.matching.calibration import MIN_FALSE_MATCHES

_CURVE_POINTS = 80
_FEWEST_BINS, _MOST_BINS = 14, 50


def roc_curve(trials: Trials) -> np.ndarray:
    """Return (2, n) false and true accept rates, down to the rarest that the pairs support."""
    rates = np.geomspace(MIN_FALSE_MATCHES / trials.subject_pairs, 1, _CURVE_POINTS)
    thresholds = trials.thresholds(rates)
    impostors_above = np.searchsorted(-trials.impostor.scores, -thresholds)
    false_rates = np.append(0, np.cumsum(trials.weights))[impostors_above] / trials.impostor_count
    misses = np.searchsorted(np.sort(trials.genuine.scores), thresholds, "right")
    return np.array([false_rates, 1 - misses / len(trials.genuine)])[:, false_rates > 0]


def densities(trials: Trials) -> np.ndarray:
    """Return (3, bins) scores, and the density of genuine and of impostor pairs at each."""
    genuine = trials.genuine.scores[np.isfinite(trials.genuine.scores)]
    impostor = trials.impostor.scores
    bins = int(np.clip(2 * trials.genuine_subjects**0.5, _FEWEST_BINS, _MOST_BINS))
    edges = np.histogram_bin_edges(np.append(genuine, impostor[[0, -1]]).astype(float), bins)
    shares = (
        np.histogram(genuine, edges)[0] / max(len(genuine), 1),
        np.histogram(impostor, bins, (edges[0], edges[-1]), weights=trials.weights)[0]
        / trials.impostor_count,
    )
    return np.vstack([(edges[1:] + edges[:-1]) / 2, shares / np.diff(edges)])
