"""One score's false match rate and likelihood ratio, or why it has none."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self

from facetool.audit.events.searches import RatedScore
from facetool.matching.calibration import Calibration
from facetool.rates.rate import Rate, two_figures


@dataclass(frozen=True)
class LikelihoodRatio:
    """How many times as likely the score is from one person as from two."""

    value: float
    is_capped: bool
    population: str

    @classmethod
    def of(cls, score: float, rate: Rate, calibration: Calibration) -> Self:
        """Find a score's ratio, capped by the calibration's size and by this probe's `rate`."""
        lowest, highest = calibration.likelihood_ratio_caps
        highest = min(highest, -math.log10(rate.value))
        power = min(float(calibration.log10_likelihood_ratio(score)), highest)
        return cls(10**power, power <= lowest or power >= highest, calibration.population)

    def __str__(self) -> str:
        times = two_figures(max(self.value, 1 / self.value))
        one, two = "one person", "two people"
        likelier, rarer = (one, two) if self.value >= 1 else (two, one)
        limit = " No stronger figure can be supported." if self.is_capped else ""
        return (
            f"The score is about {times:,g} times as likely from {likelier} as from {rarer}"
            f", going by {self.population}.{limit}"
        )


@dataclass(frozen=True)
class ScoreRates:
    """A score's false match rate and likelihood ratio. Either may be missing."""

    rate: Rate | None = None
    population: str | None = None
    """Whom the rate is for."""

    ratio: LikelihoodRatio | None = None
    why_unrated: str = ""
    """The cause, and the step that would give a rate."""

    def describe_rate(self) -> str:
        """Say in a sentence what the false match rate is, or why there is none."""
        if self.rate is None:
            return f"This score has no false match rate. {self.why_unrated}"
        return f"{str(self.rate).capitalize()}, among {self.population}."

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_record(self, score: float) -> RatedScore:
        """Return the score and its figures as the audit log holds them."""
        rate, ratio = self.rate, self.ratio
        return RatedScore(
            score=score,
            fmr=rate.value if rate else None,
            fmr_is_bound=rate.is_bound if rate else True,
            fmr_population=self.population,
            why_unrated=self.why_unrated,
            likelihood_ratio=ratio.value if ratio else None,
            likelihood_ratio_is_capped=bool(ratio and ratio.is_capped),
            likelihood_ratio_population=ratio.population if ratio else None,
        )
