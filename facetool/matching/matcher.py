"""A matcher: a scorer for one family and cohort, with what is known of its scores."""

from dataclasses import dataclass, field
from typing import Any

from facetool.matching.calibration import Calibration
from facetool.matching.scorer import Scorer
from facetool.tags import EVERYONE, Cohort


@dataclass(frozen=True, eq=False)
class Matcher:
    family: str
    cohort: Cohort
    scorer: Scorer = field(repr=False)
    calibration: Calibration | None = field(default=None, repr=False)
    """From held-out subjects of its own cohort, if it was trained."""

    card: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return matcher_name(self.family, self.cohort)

    @property
    def version(self) -> str:
        return str(self.card["version"])


def matcher_name(family: str, cohort: Cohort) -> str:
    return family if cohort == EVERYONE else f"{family}/{cohort.name}"
