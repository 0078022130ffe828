"""Rates, and the words in which they are shown."""

from dataclasses import dataclass

FPIR_HEADING = "A stranger gets this far in"


def two_figures(value: float) -> float:
    """Rates and counts are shown no more precisely than this."""
    return float(f"{value:.2g}")


@dataclass(frozen=True)
class Rate:
    """A share of pairs or of searches. A bound is the lowest that the data can support."""

    value: float
    is_bound: bool

    @property
    def odds(self) -> str:
        if self.value > 0.5:
            return "over 1 in 2"
        return f"{'at most' if self.is_bound else 'about'} 1 in {two_figures(1 / self.value):,.0f}"

    @property
    def in_searches(self) -> str:
        """For a false positive identification rate."""
        if self.value > 0.5:
            return "most searches"
        # Rounded down, so that nothing short of standing out reads as 1 in 20.
        whole = int(1 / self.value)
        searches = f"1 search in {whole - whole % 10 ** max(len(str(whole)) - 2, 0):,}"
        return f"at most {searches}" if self.is_bound else searches

    def __str__(self) -> str:
        return f"{self.odds} unrelated people score this high"


def describe_count(expected: float) -> str:
    return "under 0.01" if expected < 0.01 else f"about {two_figures(expected):,g}"
