"""A matcher: a scorer for one family and cohort, with what is known of its scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from facetool.matching.calibration import Calibration
from facetool.matching.scorer import Scorer
from facetool.tags import EVERYONE, Cohort, Tags


@dataclass(frozen=True, eq=False)
class Matcher:
    family: str
    cohort: Cohort
    scorer: Scorer = field(repr=False)
    calibrations: dict[Cohort, Calibration] = field(default_factory=dict, repr=False)
    card: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return matcher_name(self.family, self.cohort)

    @property
    def version(self) -> str:
        return str(self.card["version"])


def matcher_name(family: str, cohort: Cohort) -> str:
    return family if cohort == EVERYONE else f"{family}/{cohort.name}"


def calibrations_for(
    calibrations: Mapping[Cohort, Calibration], tags: Tags, own: Cohort
) -> list[Calibration]:
    """The populations that a probe may belong to, first that in which false matches are commonest.

    They are the cohorts that its tags fit, and the matcher's `own` unless the tags contradict it.
    """
    is_contradicted = any(tags.labels.get(key, label) != label for key, label in own.labels)
    fitting = [
        c for c in calibrations if c.labels and (c.fits(tags) or (c == own and not is_contradicted))
    ]
    found = [calibrations[cohort] for cohort in fitting or [EVERYONE] if cohort in calibrations]
    return sorted(found, key=lambda calibration: -calibration.threshold(0.01))
