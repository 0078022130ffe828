"""Rates, and the words in which they are shown."""

from dataclasses import asdict, dataclass
from typing import Any

FPIR_HEADING = "A stranger gets this far in"


def two_figures(value: float) -> float:
    """Round to two significant figures, the precision in which rates and counts are shown."""
    return float(f"{value:.2g}")


@dataclass(frozen=True)
class Rate:
    """A share of pairs or of searches. A bound is the lowest that the data can support."""

    value: float
    is_bound: bool

    @property
    def odds(self) -> str:
        """The rate as odds, such as `about 1 in 1,200`."""
        if self.value > 0.5:
            return "over 1 in 2"
        return f"{'at most' if self.is_bound else 'about'} 1 in {two_figures(1 / self.value):,.0f}"

    @property
    def in_searches(self) -> str:
        """An FPIR in words, such as `1 search in 40`."""
        return self._in_searches("at most")

    @property
    def in_searches_short(self) -> str:
        """The same for a narrow place, with a bound written as `≤ 1 search in 40`."""
        return self._in_searches("≤")

    def _in_searches(self, at_most: str) -> str:
        if self.value > 0.5:
            return "most searches"
        # Rounded down, so that nothing short of standing out reads as 1 in 20.
        whole = int(1 / self.value)
        searches = f"1 search in {whole - whole % 10 ** max(len(str(whole)) - 2, 0):,}"
        return f"{at_most} {searches}" if self.is_bound else searches

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return f"{self.odds} unrelated people score this high"


def describe_count(expected: float) -> str:
    """Put an expected number of impostors in words, such as `about 0.3`."""
    return "under 0.01" if expected < 0.01 else f"about {two_figures(expected):,g}"
