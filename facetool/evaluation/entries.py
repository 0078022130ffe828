"""What is put to the test: one matcher, or a family's matchers chosen by each probe's tags."""

from collections.abc import Sequence
from dataclasses import dataclass

from facetool.evaluation.calibrated import ProbeCalibrations
from facetool.matching.matcher import Matcher, calibrations_for
from facetool.matching.selection import select_matcher
from facetool.tags import Tags


@dataclass(frozen=True)
class Entry:
    name: str
    matchers: Sequence[Matcher]
    is_auto: bool = False

    @property
    def family(self) -> str:
        return self.matchers[0].family

    def matcher_for(self, tags: Tags) -> Matcher:
        return select_matcher(self.matchers, tags).matcher if self.is_auto else self.matchers[0]

    def calibrations(self, probes: Sequence[Tags]) -> ProbeCalibrations | None:
        """None unless every probe has one that gives likelihood ratios."""
        chosen = {}
        for tags in set(probes):
            matcher = self.matcher_for(tags)
            calibration = next(
                iter(calibrations_for(matcher.calibrations, tags, matcher.cohort)), None
            )
            if not (calibration and calibration.genuine_subjects):
                return None
            chosen[tags] = calibration
        return ProbeCalibrations([chosen[tags] for tags in probes])


def each_of(matchers: Sequence[Matcher]) -> list[Entry]:
    return [Entry(matcher.name, [matcher]) for matcher in matchers]
