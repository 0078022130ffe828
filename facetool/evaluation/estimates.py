"""A measured rate with its bootstrap interval, and the gap between cohorts' rates."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

RESAMPLES = 200
FEWEST_SUBJECTS = 10
"""A share of fewer people than this is a rough one."""

_Z_95 = 1.96


@dataclass(frozen=True)
class Estimate:
    """A measured rate, as a fraction, with its 95% interval."""

    value: float | None = None
    """None where there is nothing to count."""

    interval: tuple[float, float] | None = None
    is_supported: bool = False
    """If not, few people or few errors stand behind it, and its interval errs on the wide side."""

    resampled: np.ndarray | None = field(default=None, compare=False, repr=False)
    """(RESAMPLES,) values, by which two matchers are compared on the same people."""

    @classmethod
    def of(cls, value: float, resampled: np.ndarray, units: int) -> Self:
        """Take the interval from resampled values. `units` counts the independent cases."""
        finite = resampled[np.isfinite(resampled)]
        low, high = np.quantile(finite, [0.025, 0.975]).tolist() if len(finite) else (0.0, 1.0)
        # Resampling cannot show an event that never happened, so the rule of three bounds it.
        unseen = min(3 / units, 1)
        interval = min(low, value, 1 - unseen), min(max(high, value, unseen), 1)
        return cls(value, interval, True, resampled)

    def rough(self, units: int) -> Self:
        """Mark it as thinly supported, and widen it as if it were of only `units` cases."""
        return replace(self.widened(units), is_supported=False)

    def widened(self, units: int) -> Self:
        """Take in Wilson's interval on `units` cases. Resampling a few errors gives too little."""
        if self.value is None:
            return self
        pull = _Z_95**2 / units
        reach = (pull * self.value * (1 - self.value) + pull**2 / 4) ** 0.5
        ends = [(self.value + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1)]
        ends = np.clip(np.round([*ends, *(self.interval or ())], 12), 0, 1).tolist()
        return replace(self, interval=(min(ends), max(ends)))

    def is_above(self, other: "Estimate") -> bool:
        """Tell whether its whole interval lies above another's."""
        return bool(self.interval and other.interval and self.interval[0] > other.interval[1])

    def to_dict(self, name: str) -> dict[str, Any]:
        """Return the value, its interval and its support, under keys that begin with `name`."""
        low, high = self.interval or (None, None)
        return {
            name: self.value,
            f"{name}_low": low,
            f"{name}_high": high,
            f"{name}_supported": self.is_supported,
        }

    def __str__(self) -> str:
        if self.value is None or self.interval is None:
            return "no pairs"
        low, high = (_percent(end, 2 if end < 0.1 else 3) for end in self.interval)
        text = f"{_percent(self.value, 4 if self.value >= 0.1 else 3)} ({low} to {high})"
        return text if self.is_supported else f"{text} *"


def round_percent(share: float) -> str:
    """Write a share for a sentence or a chart, to two figures: `31%`, `1.5%`, `0.042%`."""
    return "over 99%" if 0.995 <= share < 1 else f"{float(f'{100 * share:.2g}'):g}%"


def _percent(share: float, digits: int) -> str:
    if share in (0, 1):
        return f"{share:.0%}"
    share = float(f"{share:.{digits}g}") if share < 0.1 else share  # 0.09999 is 0.100, not 0.1000
    places = max(digits - 3 - int(np.floor(np.log10(share))), 0)
    return f"{share:.{places}%}"


@functools.lru_cache(maxsize=2)
def resampled_subjects(count: int, seed: int) -> np.ndarray:
    """Draw (subjects, RESAMPLES) Poisson counts, which resample any cohort of the subjects."""
    return np.random.default_rng(seed).poisson(1, (count, RESAMPLES)).astype(np.uint8)


def resampled_total(counts: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Total a count of each subject in each resample: (RESAMPLES,)."""
    # Not a matrix product: on a busy machine, waking its threads costs more than the sum.
    return np.einsum("s,sr->r", counts.astype(np.float32), draws)


def weighted_shares(parts: np.ndarray, wholes: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Return each resample's share of the subjects' `wholes` that their `parts` make up."""
    present = np.flatnonzero(wholes)
    totals = [resampled_total(counts[present], draws[present]) for counts in (parts, wholes)]
    with np.errstate(invalid="ignore"):
        return (totals[0] / totals[1]).astype(np.float64)


def share_of_subjects(flags: np.ndarray, subjects: np.ndarray, draws: np.ndarray) -> Estimate:
    """Estimate the share of `flags` that are set, resampling the `subjects` that they are of."""
    if not len(flags):
        return Estimate()
    wholes = np.bincount(subjects)
    value, people = float(flags.mean()), int(np.count_nonzero(wholes))
    found = Estimate.of(value, weighted_shares(np.bincount(subjects, flags), wholes, draws), people)
    return found.widened(len(flags)) if people >= FEWEST_SUBJECTS else found.rough(people)


def gini(rates: np.ndarray) -> float:
    """Return the Gini coefficient: 0 if all rates are equal, 1 if one cohort has every error."""
    differences = np.abs(rates[:, None] - rates).sum()
    return float(differences / (2 * (len(rates) - 1) * rates.sum())) if rates.any() else 0.0


@dataclass(frozen=True)
class Gap:
    """How unevenly one kind of error falls on two or more cohorts."""

    cohorts: list[str]
    worst: str | None
    best: str | None
    """Both are None where every rate is the same."""

    ratio: float | None
    gini: float
    is_supported: bool
    is_clear: bool
    """Whether the worst cohort's interval lies wholly above the best one's."""

    @classmethod
    def among(cls, errors: Mapping[str, Estimate]) -> Self:
        """Compare the error rates of cohorts, which are given by name."""
        names, rates = list(errors), np.array([error.value for error in errors.values()])
        worst, best = names[rates.argmax()], names[rates.argmin()]
        ratio = float(rates.max() / rates.min()) if rates.min() else None
        is_supported = ratio is not None and errors[best].is_supported
        if worst == best:
            return cls(names, None, None, ratio, 0.0, is_supported, False)
        is_clear = errors[worst].is_above(errors[best])
        return cls(names, worst, best, ratio, gini(rates), is_supported, is_clear)
