"""What is put to the test: one matcher, or a family's matchers chosen by each probe's tags."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from facetool.evaluation.measuring import MatcherResult
from facetool.matching.matcher import Matcher
from facetool.matching.selection import AUTO, MatcherChoice, select_by_tags
from facetool.models.registry import Models
from facetool.tags import EVERYONE, NO_TAGS, Tags


@dataclass(frozen=True)
class Contender:
    """One named row of an evaluation: a single matcher, or several chosen by tags."""

    name: str
    matchers: Sequence[Matcher]
    is_auto: bool = False

    @property
    def family(self) -> str:
        return self.matchers[0].family

    def matcher_for(self, tags: Tags) -> Matcher:
        """Return the matcher that scores a probe with these tags."""
        return select_by_tags(self.matchers, tags).matcher if self.is_auto else self.matchers[0]

    def describe(self, result: MatcherResult) -> MatcherResult:
        """Say on its result what was measured, and return that."""
        result.family, result.is_auto = self.family, self.is_auto
        if not self.is_auto:
            result.trained_on = self.matchers[0].cohort
            result.version = self.matchers[0].version or None
            if result.trained_on != EVERYONE:
                result.baseline = replace(self.matchers[0], cohort=EVERYONE).name
        return result


def named_contenders(models: Models, name: str) -> list[Contender]:
    """Return what a `--matcher` value tests. A family alone stands for each of its matchers."""
    choice = MatcherChoice.parse(name)
    # What the gallery taught is left out, since a manifest may hold the gallery's people.
    matchers = models.sets.in_use(models.pipeline(choice.family).extractor)
    if choice.is_by_tags:
        return [_auto(models, matchers)]
    chosen = [choice.select(matchers, NO_TAGS).matcher] if choice.cohort else matchers
    return [Contender(matcher.name, [matcher]) for matcher in chosen]


def trained_contenders(models: Models, matchers: Sequence[Matcher]) -> list[Contender]:
    """Return each of a family's new matchers, and then the choice among them by tags."""
    return [*(Contender(matcher.name, [matcher]) for matcher in matchers), _auto(models, matchers)]


def _auto(models: Models, matchers: Sequence[Matcher]) -> Contender:
    family = matchers[0].family
    name = AUTO if family == models.preferred_family() else f"{family}/{AUTO}"
    return Contender(name, matchers, is_auto=True)
