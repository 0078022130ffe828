"""What is put to the test: one matcher, or a family's matchers chosen by each probe's tags."""

from collections.abc import Sequence
from dataclasses import dataclass

from facetool.matching.matcher import Matcher
from facetool.matching.selection import select_by_tags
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
        return select_by_tags(self.matchers, tags).matcher if self.is_auto else self.matchers[0]


def each_of(matchers: Sequence[Matcher]) -> list[Entry]:
    return [Entry(matcher.name, [matcher]) for matcher in matchers]
