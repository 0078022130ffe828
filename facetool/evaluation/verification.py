"""One-to-one error rates, with intervals from resampling subjects."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from facetool.evaluation.estimates import (
    FEWEST_SUBJECTS,
    RESAMPLES,
    Estimate,
    resampled_total,
    share_of_subjects,
)
from facetool.evaluation.trials import TAIL_MARGIN, Trials
from facetool.matching.calibration import MIN_FALSE_MATCHES

_MOST_RESAMPLED_PAIRS = 100_000
_FEWEST_RESAMPLED_PAIRS = 2000
_THRESHOLD_STEPS = 2000
_PAPERS_FAR, _LOOSER_FAR, _LOOSEST_FAR = 0.001, 0.01, 0.1


def supports(trials: Trials, rate: float) -> bool:
    """Tell whether enough pairs of different people stand behind a false match rate."""
    return rate * trials.subject_pairs >= MIN_FALSE_MATCHES


def supported_far(subject_pairs: Iterable[int]) -> float:
    """Choose a false accept rate, given each cohort's count of pairs of different people.

    It is the paper's 0.1% if the cohorts support that. One that is too small even for 1% has no
    say, or a handful of people would loosen everyone's threshold.
    """
    counts = [it for it in subject_pairs if _LOOSER_FAR * it >= MIN_FALSE_MATCHES]
    if not counts:
        return _LOOSEST_FAR
    return _PAPERS_FAR if _PAPERS_FAR * min(counts) >= MIN_FALSE_MATCHES else _LOOSER_FAR


def true_accept_rate(trials: Trials, far: float, draws: np.ndarray) -> Estimate:
    """Estimate the TAR at the cohort's own threshold for `far`, set afresh in each resample."""
    if not len(trials.genuine) or not trials.impostor_count:
        return Estimate()
    value = float(np.mean(trials.genuine.scores > trials.threshold(far)))
    reach = max(int(TAIL_MARGIN * far * trials.impostor_count), _FEWEST_RESAMPLED_PAIRS)
    scores, rates = _resampled_tail(trials, min(reach, len(trials.impostor)), draws)
    thresholds = scores[np.minimum((rates <= far).sum(axis=0), len(scores) - 1)]
    accepted, drawn = np.zeros((2, RESAMPLES))
    for start in range(0, len(trials.genuine), _MOST_RESAMPLED_PAIRS):
        pairs = trials.genuine[start : start + _MOST_RESAMPLED_PAIRS]
        counts = draws[trials.subjects[pairs.probes]]
        accepted += (counts * (pairs.scores[:, None] > thresholds)).sum(axis=0, dtype=np.uint32)
        drawn += counts.sum(axis=0, dtype=np.uint32)
    with np.errstate(invalid="ignore"):
        found = Estimate.of(value, accepted / drawn, trials.genuine_subjects)
    if supports(trials, far) and trials.genuine_subjects >= FEWEST_SUBJECTS:
        return found.widened(len(trials.genuine))  # People who all fare alike resample to a point.
    if far * trials.subject_pairs < 1 or far * trials.impostor_count < MIN_FALSE_MATCHES:
        # The true threshold may lie above every impostor here, where no resample can put it.
        found = replace(found, interval=found.interval and (0.0, found.interval[1]))
    return found.rough(trials.genuine_subjects)


def false_match_rate(trials: Trials, threshold: float, draws: np.ndarray) -> Estimate:
    """Estimate the share of impostor pairs that score above the threshold."""
    if not trials.impostor_count:
        return Estimate()
    matches = int(np.count_nonzero(trials.impostor.scores > threshold))
    value = matches / trials.impostor_count
    resampled = _resampled_tail(trials, matches, draws)[1][-1] if matches else np.zeros(RESAMPLES)
    found = Estimate.of(value, resampled, trials.subject_pairs)
    return found if supports(trials, value) else found.rough(trials.subject_pairs)


def false_non_match_rate(trials: Trials, threshold: float, draws: np.ndarray) -> Estimate:
    """Estimate the share of genuine pairs that do not score above the threshold."""
    genuine = trials.genuine
    return share_of_subjects(genuine.scores <= threshold, trials.subjects[genuine.probes], draws)


def _resampled_tail(trials: Trials, count: int, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Step down the `count` best impostor pairs: (steps,) scores, (steps, RESAMPLES) rates."""
    stride = math.ceil(count / _MOST_RESAMPLED_PAIRS)
    pairs = trials.impostor[:count:stride]
    # A pair is drawn as often as both of its people are.
    drawn = draws[trials.subjects[pairs.probes]].astype(np.uint16)
    size = resampled_total(trials.exposure, draws) / trials.exposure.sum()
    if trials.knows_subjects:
        drawn *= draws[trials.subjects[pairs.others]]
        size **= 2
    step = math.ceil(len(pairs) / _THRESHOLD_STEPS)
    steps = len(pairs) // step
    drawn = drawn[: steps * step].reshape(steps, step, RESAMPLES).sum(axis=1, dtype=np.uint32)
    stood_for = trials.weights[:count].sum() / (steps * step)
    rates = np.cumsum(drawn, axis=0) * (stood_for / np.maximum(size * trials.impostor_count, 1))
    return pairs.scores[step // 2 :: step][:steps], rates
