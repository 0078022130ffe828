"""Every figure of one matcher, in each cohort, from a score matrix or a list of pairs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from facetool.evaluation import verification
from facetool.evaluation.calibrated import CalibrationCheck, StatedFigures
from facetool.evaluation.curves import densities, roc_curve
from facetool.evaluation.estimates import Estimate, Gap, resampled_subjects, share_of_subjects
from facetool.evaluation.identification import Searches
from facetool.evaluation.sampling import Sample, in_report_order
from facetool.evaluation.trials import Trials, count_subject_pairs, listed_trials, matrix_trials
from facetool.intake.score_table import PairList
from facetool.job import Job
from facetool.matching.cohorts import by_demographic
from facetool.tags import EVERYONE, Cohort


@dataclass
class CohortResult:
    """One matcher's rates, counts and curves in one cohort."""

    rates: dict[str, Estimate]
    counts: dict[str, int]
    is_comparable: bool
    """Whether it has the pairs to measure the chosen false accept rate."""

    roc: np.ndarray | None = None  # (2, n): false and true accept rates
    densities: np.ndarray | None = None  # (3, n): scores, genuine, impostor
    cmc: np.ndarray | None = None  # (2, n): ranks, and the share of mates found
    calibration: CalibrationCheck | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the rates, their intervals and the counts as one flat row."""
        facts: dict[str, Any] = {}
        for name, rate in self.rates.items():
            facts |= rate.to_dict(name)
        if check := self.calibration:
            facts["cllr"] = check.cllr
            for stated, seen in check.observed.items():
                name = f"fmr_when_stated_{stated:g}"
                facts |= {name: seen.value, f"{name}_supported": seen.is_supported}
        return facts | self.counts


@dataclass
class MatcherResult:
    """One matcher's figures in every cohort."""

    name: str
    threshold: float | None
    """The least alike score that the shared threshold accepts, in the source's own units."""

    cohorts: dict[Cohort, CohortResult] = field(default_factory=dict)
    searches: Searches | None = None
    is_distance: bool = False
    family: str | None = None
    trained_on: Cohort | None = None
    """Everyone for a balanced matcher. None for `auto` and for imported scores."""

    version: str | None = None
    is_auto: bool = False
    baseline: str | None = None
    """The matcher that this one is meant to improve on."""

    def gaps(self) -> list[tuple[str, str, Gap]]:
        """List each demographic and kind of error, with its gap between comparable cohorts."""
        gaps = []
        for demographic, rivals in by_demographic(self.cohorts).items():
            for name in ("fmr", "fnmr"):
                errors = {
                    cohort.name: error
                    for cohort in rivals
                    if (error := self.cohorts[cohort].rates[name]).is_supported
                    or (name == "fmr" and self.cohorts[cohort].is_comparable)
                }
                if len(errors) > 1:
                    gaps.append((demographic, name, Gap.among(errors)))
        return gaps

    def to_dict(self) -> dict[str, Any]:
        """Name the matcher and its threshold. Each of `cohorts` has its own `to_dict`."""
        return {"name": self.name, "version": self.version, "threshold": self.threshold}


def measure_matrix(
    name: str,
    scores: np.ndarray,
    sample: Sample,
    far: float,
    seed: int,
    job: Job,
    stated: StatedFigures | None = None,
) -> MatcherResult:
    """Measure a (photos, photos) score matrix in each cohort.

    Row i is photo i as the probe, and NaN where it did not enrol.
    """
    subjects = sample.subjects
    trials_of = partial(matrix_trials, scores, subjects, far=far, is_paired=sample.is_paired)
    pooled = trials_of(sample.photos[EVERYONE])
    threshold, draws = pooled.threshold(far), resampled_subjects(len(pooled.exposure), seed)
    searches = Searches.in_matrix(scores, subjects, sample.is_paired)
    result = MatcherResult(name, _least_accepted(pooled, threshold), searches=searches)
    for cohort, photos in job.each(f"Measuring {name}", list(sample.photos.items())):
        is_all = len(photos) == len(scores)
        trials = pooled if is_all else trials_of(photos, floor=threshold)
        result.cohorts[cohort] = own = _measure(cohort, trials, far, threshold, draws)
        is_failed = np.isnan(scores[photos, photos])
        own.rates["failed_to_enrol"] = share_of_subjects(is_failed, subjects[photos], draws)
        own.rates |= searches.rates(photos, subjects, draws)
        if own.rates["rank1"].is_supported:
            own.cmc = searches.cumulative_matches(photos)
        own.counts |= {"subjects": sample.count_subjects(photos), "photos": len(photos)}
        if stated and len(cohort.labels) < 2:
            own.calibration = stated.check(trials)
        if (matched := sample.matched.get(cohort)) is not None:
            trials = trials_of(matched, floor=threshold)
            rates = _rates(trials, far, threshold, draws)
            own.rates |= {f"matched_{kind}": rate for kind, rate in rates.items()}
            own.counts["matched_subjects"] = sample.count_subjects(matched)
    return result


def measure_pairs(pairs: PairList, far: float, seed: int, job: Job) -> MatcherResult:
    """Measure a score table's list of pairs in each cohort."""
    rows_of, is_failed = pairs.cohort_rows(), np.isnan(pairs.scores)
    pooled = listed_trials(pairs.scores, pairs.is_genuine, pairs.subjects)
    threshold = pooled.threshold(far)
    least, sign = _least_accepted(pooled, threshold), -1 if pairs.is_distance else 1
    result = MatcherResult(pairs.matcher, least and sign * least, is_distance=pairs.is_distance)
    for cohort in job.each(f"Measuring {pairs.matcher}", in_report_order(rows_of)):
        rows = rows_of[cohort]
        sides = None if pairs.subjects is None else pairs.subjects[rows]
        trials = listed_trials(pairs.scores[rows], pairs.is_genuine[rows], sides)
        draws = resampled_subjects(len(trials.exposure), seed)
        result.cohorts[cohort] = own = _measure(cohort, trials, far, threshold, draws)
        own.counts["failed_to_compare"] = int(is_failed[rows].sum())
        if sides is not None:
            own.counts["subjects"] = len(trials.exposure)
        if own.densities is not None:
            own.densities[0] *= sign
    return result


def listed_subject_pairs(pairs: PairList) -> Iterator[int]:
    """Count a table's pairs of different people among everyone, and under each single label."""
    is_impostor = ~pairs.is_genuine & ~np.isnan(pairs.scores)
    for cohort, rows in pairs.cohort_rows().items():
        if len(cohort.labels) < 2:
            own = rows[is_impostor[rows]]
            yield len(own) if pairs.subjects is None else count_subject_pairs(pairs.subjects[own])


def _rates(trials: Trials, far: float, threshold: float, draws: np.ndarray) -> dict[str, Estimate]:
    return {
        "tar": verification.true_accept_rate(trials, far, draws),
        "fmr": verification.false_match_rate(trials, threshold, draws),
        "fnmr": verification.false_non_match_rate(trials, threshold, draws),
    }


def _measure(
    cohort: Cohort, trials: Trials, far: float, threshold: float, draws: np.ndarray
) -> CohortResult:
    counts = {"genuine_pairs": len(trials.genuine), "impostor_pairs": trials.impostor_count}
    rates = _rates(trials, far, threshold, draws)
    result = CohortResult(rates, counts, verification.supports(trials, far))
    if len(cohort.labels) < 2 and rates["fnmr"].is_supported and verification.supports(trials, 0.2):
        result.roc, result.densities = roc_curve(trials), densities(trials)
    return result


def _least_accepted(trials: Trials, threshold: float) -> float | None:
    scores = np.concatenate([trials.genuine.scores, trials.impostor.scores])
    accepted = scores[scores > threshold]
    return float(accepted.min()) if len(accepted) else None
