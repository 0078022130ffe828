"""The curves of one cohort's pairs."""

import numpy as np

from facetool.evaluation.trials import Trials
from facetool.matching.calibration import MIN_FALSE_MATCHES

_CURVE_POINTS = 80
_FEWEST_BINS, _MOST_BINS = 14, 50


def roc_curve(trials: Trials) -> np.ndarray:
    """It ends where the pairs no longer support a rate."""
    rates = np.geomspace(MIN_FALSE_MATCHES / trials.subject_pairs, 1, _CURVE_POINTS)
    thresholds = trials.thresholds(rates)
    false_rates = trials.false_match_rates(thresholds)
    return np.array([false_rates, trials.accept_rates(thresholds)])[:, false_rates > 0]


def densities(trials: Trials) -> np.ndarray:
    """(3, bins): scores, and the density of genuine and of impostor pairs."""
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
