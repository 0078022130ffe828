"""Rates that keep their resamples, so that a ratio or a difference has a paired interval."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from facetool.evaluation.estimates import Estimate, resampled_subjects, weighted_shares
from facetool.evaluation.identification import Searches
from facetool.evaluation.trials import matrix_trials


@dataclass(frozen=True, eq=False)
class Figure:
    value: float
    resampled: np.ndarray
    units: int
    """The independent cases behind it, which bound a rate of 0 or 1."""

    def __str__(self) -> str:
        return str(Estimate.of(self.value, self.resampled, self.units))

    def complement(self) -> "Figure":
        return Figure(1 - self.value, 1 - self.resampled, self.units)


@dataclass(frozen=True)
class Comparison:
    value: float
    low: float
    high: float
    style: str

    def __str__(self) -> str:
        return f"{self.value:{self.style}} ({self.low:{self.style}} to {self.high:{self.style}})"


def ratio(first: Figure, second: Figure) -> Comparison:
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(np.divide(first.value, second.value))
        return Comparison(value, *_interval(first.resampled / second.resampled), ".2f")


def gain(first: Figure, second: Figure) -> Comparison:
    """In percentage points."""
    resampled = 100 * (first.resampled - second.resampled)
    return Comparison(100 * (first.value - second.value), *_interval(resampled), "+.1f")


def draws_of(subjects: np.ndarray) -> np.ndarray:
    """(people, resamples). The same for every matcher, which is what pairs their figures."""
    return resampled_subjects(int(subjects.max()) + 1, 0).astype(np.float32)


def share(flags: np.ndarray, owners: np.ndarray, draws: np.ndarray) -> Figure:
    """The share of `flags` that are set. Each belongs to the subject in `owners`."""
    wholes = np.bincount(owners)
    resampled = weighted_shares(np.bincount(owners, flags), wholes, draws)
    return Figure(float(flags.mean()), resampled, int(np.count_nonzero(wholes)))


def failure_to_enrol(scores: np.ndarray, subjects: np.ndarray) -> Figure:
    return share(np.isnan(scores).all(axis=1), subjects, draws_of(subjects))


def rank_one(scores: np.ndarray, subjects: np.ndarray) -> Figure:
    searches = Searches.in_matrix(scores, subjects)
    return share(searches.ranks == 1, subjects[searches.probes], draws_of(subjects))


def threshold_at(scores: np.ndarray, subjects: np.ndarray, far: float) -> float:
    return matrix_trials(scores, subjects, np.arange(len(subjects)), far).threshold(far)


def true_accepts(
    scores: np.ndarray, subjects: np.ndarray, far: float, among: np.ndarray | None = None
) -> Figure:
    """Within the photos flagged in `among`, at a threshold that each resample sets afresh."""
    photos = np.arange(len(subjects)) if among is None else np.flatnonzero(among)
    trials, draws = matrix_trials(scores, subjects, photos, far), draws_of(subjects)
    genuine, tail = trials.genuine, trials.impostor[: np.count_nonzero(trials.weights == 1)]
    sizes = np.bincount(subjects[photos], ~np.isnan(scores[photos, photos]), len(draws))
    resampled = []
    for drawn in draws.T:
        pair_count = (sizes @ drawn) ** 2 - sizes**2 @ drawn**2
        passed = np.cumsum(drawn[subjects[tail.probes]] * drawn[subjects[tail.others]])
        last = min(int(np.searchsorted(passed, far * pair_count, "right")), len(tail) - 1)
        weights = drawn[subjects[genuine.probes]]
        resampled.append(np.average(genuine.scores > tail.scores[last], weights=weights))
    value = float(np.mean(genuine.scores > trials.threshold(far)))
    return Figure(value, np.array(resampled), trials.genuine_subjects)


def unrelated_pairs(scores: np.ndarray, subjects: np.ndarray, among: np.ndarray) -> np.ndarray:
    return np.outer(among, among) & (subjects[:, None] != subjects) & ~np.isnan(scores)


def false_matches(is_match: np.ndarray, is_counted: np.ndarray, subjects: np.ndarray) -> Figure:
    """From two square matrices of flags. A pair is drawn as often as both of its people are."""
    drawn, is_match = draws_of(subjects)[subjects], is_match & is_counted
    parts, wholes = (((flags @ drawn) * drawn).sum(axis=0) for flags in (is_match, is_counted))
    probes, others = (subjects[side] for side in np.nonzero(is_counted))
    is_met = np.zeros((subjects.max() + 1,) * 2, bool)
    is_met[np.minimum(probes, others), np.maximum(probes, others)] = True
    return Figure(float(is_match.sum() / is_counted.sum()), parts / wholes, int(is_met.sum()))


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (header, *rows)]
    return "\n".join([f"### {title}", "", lines[0], "|---" * len(header) + "|", *lines[1:]])


def _interval(resampled: np.ndarray) -> tuple[float, float]:
    low, high = np.nanquantile(resampled, [0.025, 0.975], method="nearest")
    return float(low), float(high)
