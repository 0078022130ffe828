"""Choosing a matcher by name or from a probe's tags (paper, VI-D1), and saying why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from facetool.errors import FacetoolError
from facetool.matching.matcher import Matcher
from facetool.tags import EVERYONE, Cohort, Tags, cohort_words

AUTO, ALL = "auto", "all"


@dataclass(frozen=True)
class Selection:
    """The matcher to use, and the reason to show for it."""

    matcher: Matcher
    reason: str

    def to_dict(self) -> dict[str, Any]:
        return {"matcher": self.matcher.to_dict(), "reason": self.reason}


@dataclass(frozen=True)
class MatcherChoice:
    """A `--matcher` value: `auto`, `all`, `FAMILY`, `FAMILY/COHORT` or `FAMILY/auto`."""

    family: str | None = None
    """None for the workspace's preferred family."""

    cohort: str = AUTO
    """As it was typed, so `f` may stand for `female`. Empty for the balanced matcher."""

    wants_all_ranks: bool = False

    @classmethod
    def parse(cls, name: str) -> Self:
        """Read a matcher's name, in any case. An empty one means `auto`."""
        family, _, cohort = name.strip().lower().partition("/")
        if family in (AUTO, ALL, ""):
            return cls(wants_all_ranks=family == ALL)
        return cls(family.strip(), cohort.strip())

    @property
    def is_by_tags(self) -> bool:
        return self.cohort == AUTO

    def select(self, matchers: Sequence[Matcher], tags: Tags) -> Selection:
        """Choose among one family's matchers."""
        if self.is_by_tags:
            return select_by_tags(matchers, tags)
        for matcher in matchers:
            if cohort_words(matcher.cohort.name) == cohort_words(self.cohort or EVERYONE.name):
                return Selection(matcher, f"{matcher.name} was chosen by hand.")
        raise FacetoolError(
            f"There is no matcher '{self}'. Trained: {', '.join(m.name for m in matchers)}. "
            "`facetool train` makes one for each cohort of a manifest."
        )

    def __str__(self) -> str:
        return "/".join(filter(None, [self.family, self.cohort]))


def select_by_tags(matchers: Sequence[Matcher], tags: Tags) -> Selection:
    """Choose the most specific matcher that the tags fit and that does no known harm."""
    balanced = next(matcher for matcher in matchers if matcher.cohort == EVERYONE)
    gains = {m: m.card.gain for m in matchers if m.card.gain and m.cohort.fits(tags)}
    fitting = sorted(gains, key=lambda m: (len(m.cohort.labels), gains[m].mean), reverse=True)
    harmful = [matcher for matcher in fitting if gains[matcher].interval[1] < 0]
    usable = [matcher for matcher in fitting if matcher not in harmful]
    chosen = usable[0] if usable else balanced

    if not tags.labels:
        sentences = [f"No tags were given, so the balanced matcher {balanced.name} is used."]
    elif chosen is balanced:
        sentences = [f"The balanced matcher {balanced.name} is used."]
    else:
        sentences = [f"{chosen.name} is the most specific trained matcher that fits the tags."]
        equals = [m.name for m in usable[1:] if len(m.cohort.labels) == len(chosen.cohort.labels)]
        if equals:
            sentences.append(f"In validation it gained more than {' and '.join(equals)}.")
    sentences += [
        f"{matcher.name} fits, but its card shows that it does worse than {balanced.name}."
        for matcher in harmful
        if len(matcher.cohort.labels) >= len(chosen.cohort.labels)
    ]
    if untrained := untrained_labels(matchers, tags):
        sentences.append(
            f"No {balanced.family} matcher is trained for {' or '.join(untrained.values())}; "
            "train one on labelled photos (facetool train)."
        )
    return Selection(chosen, " ".join(sentences))


def untrained_labels(matchers: Sequence[Matcher], tags: Tags) -> dict[str, str]:
    """Return a cohort's name for each demographic whose tag no matcher was trained for."""
    trained = {pair for m in matchers if m.cohort.fits(tags) for pair in m.cohort.labels}
    return {pair[0]: Cohort((pair,)).name for pair in tags.labels.items() if pair not in trained}
