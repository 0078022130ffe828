"""Choosing a matcher by name or from a probe's tags (paper, VI-D1), and saying why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from facetool.errors import FacetoolError
from facetool.imaging.conditions import CONDITIONS, GOOD, Condition
from facetool.matching.fusion import JOINER
from facetool.matching.matcher import Matcher
from facetool.tags import EVERYONE, Cohort, Tags, cohort_words

FEWEST_IN_A_COHORT = 40
"""Gallery subjects that a cohort needs for a matcher to be learned for it."""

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
    """A `--matcher` value: `auto`, `all`, `FAMILY`, `FAMILY/COHORT` or `FAMILY/auto`.

    A condition is written as one of the cohort's words, and several families as `A+B`.
    """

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

    @property
    def families(self) -> list[str]:
        return [it.strip() for it in self.family.split(JOINER)] if self.family else []

    @property
    def condition(self) -> Condition:
        """The one that the name states. `auto` states none, and goes by the probe."""
        words = cohort_words(self.cohort)
        return next((it for it in CONDITIONS.values() if it.name and it.name in words), GOOD)

    def names(self, matcher: Matcher) -> bool:
        """Whether it states this matcher's cohort and condition."""
        return _words(matcher.name.partition("/")[2]) == _words(self.cohort)

    def states(self, cohort: Cohort) -> bool:
        """Whether it states this cohort, in whatever condition."""
        return _words(cohort.name) == _words(self.cohort) - {self.condition.name}

    def select(self, matchers: Sequence[Matcher], tags: Tags) -> Selection:
        """Choose among one family's matchers. By tags, they must all be for one condition."""
        if self.is_by_tags:
            return select_by_tags(matchers, tags)
        for matcher in matchers:
            if self.names(matcher):
                return Selection(matcher, f"{matcher.name} was chosen by hand.")
        raise FacetoolError(
            f"There is no matcher '{self}'. There are: {', '.join(m.name for m in matchers)}. A "
            f"cohort gets one from {FEWEST_IN_A_COHORT} tagged subjects in the gallery, or from "
            "`facetool train` on a manifest."
        )

    def __str__(self) -> str:
        return "/".join(filter(None, [self.family, self.cohort]))


def select_by_tags(matchers: Sequence[Matcher], tags: Tags) -> Selection:
    """Choose the most specific matcher that the tags fit and that does no known harm."""
    general = next(matcher for matcher in matchers if matcher.cohort == EVERYONE)
    others = (it for it in matchers if it is not general)
    gains = {m: m.card.gain for m in others if m.card.gain and m.cohort.fits(tags)}
    # Real pairs have validated a trained matcher, so it goes before any that is learned unasked.
    order = {m: (m.card.is_trained, len(m.cohort.labels), gain.mean) for m, gain in gains.items()}
    fitting = sorted(gains, key=order.__getitem__, reverse=True)
    usable = [matcher for matcher in fitting if not matcher.card.is_harmful]
    chosen = usable[0] if usable else general

    sentences = []
    if chosen is not general:
        kind = "trained" if chosen.card.is_trained else "learned"
        sentences.append(f"{chosen.name} is the most specific {kind} matcher that fits the tags.")
        if equals := [m.name for m in usable[1:] if order[m][:2] == order[chosen][:2]]:
            sentences.append(f"In validation it gained more than {' and '.join(equals)}.")
    elif general.condition == GOOD:
        opening = "The" if tags.labels else "No tags were given, so the"
        sentences.append(f"{opening} balanced matcher {general.name} is used.")
    sentences += [
        f"{matcher.name} fits, but its card shows that it does worse than {general.name}."
        for matcher in fitting[: fitting.index(chosen) if usable else None]
    ]
    if general.condition == GOOD and (untrained := untrained_labels(matchers, tags)):
        sentences.append(
            f"There is no {general.family} matcher for {' or '.join(untrained.values())}: it takes "
            f"{FEWEST_IN_A_COHORT} such subjects in the gallery, or training on labelled photos."
        )
    return Selection(chosen, " ".join(sentences))


def untrained_labels(matchers: Sequence[Matcher], tags: Tags) -> dict[str, str]:
    """Return a cohort's name for each demographic whose tag has no matcher."""
    trained = {pair for m in matchers if m.cohort.fits(tags) for pair in m.cohort.labels}
    return {pair[0]: Cohort((pair,)).name for pair in tags.labels.items() if pair not in trained}


def _words(purpose: str) -> frozenset[str]:
    return cohort_words(purpose) - {"", EVERYONE.name}
