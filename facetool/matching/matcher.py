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


def calibration_for(
    calibrations: Mapping[Cohort, Calibration], tags: Tags, own: Cohort
) -> Calibration | None:
    """The population in which to state a probe's rates, for a matcher whose cohort is `own`.

    That is `own` unless the tags contradict it. Then, and for a balanced matcher, it is the cohort
    that the tags fit in which false matches are commonest.
    """
    is_contradicted = any(tags.labels.get(key, label) != label for key, label in own.labels)
    if own != EVERYONE and own in calibrations and not is_contradicted:
        return calibrations[own]
    fitting = [cohort for cohort in calibrations if cohort != EVERYONE and cohort.fits(tags)]
    chosen = max(fitting, key=lambda c: calibrations[c].threshold(0.01), default=EVERYONE)
    return calibrations.get(chosen)
