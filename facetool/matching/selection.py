"""Choosing a cohort matcher from a probe's tags (paper, VI-D1), and saying why."""

from collections.abc import Sequence
from dataclasses import dataclass

from facetool.matching.matcher import Matcher
from facetool.tags import EVERYONE, Cohort, Tags


@dataclass(frozen=True)
class Selection:
    matcher: Matcher
    reason: str


def select_matcher(matchers: Sequence[Matcher], tags: Tags) -> Selection:
    """The most specific of one family's matchers that the tags fit and that does no known harm."""
    balanced = next(matcher for matcher in matchers if matcher.cohort == EVERYONE)
    fitting = [m for m in matchers if m is not balanced and m.cohort.fits(tags)]
    fitting.sort(key=lambda m: (len(m.cohort.labels), m.card["gain"]["mean"]), reverse=True)
    usable = [matcher for matcher in fitting if not does_worse(matcher)]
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
        for matcher in fitting
        if does_worse(matcher) and len(matcher.cohort.labels) >= len(chosen.cohort.labels)
    ]
    if untrained := untrained_labels(matchers, tags):
        sentences.append(
            f"No {balanced.family} matcher is trained for {' or '.join(untrained.values())}; "
            "train one on labelled photos (facetool train)."
        )
    return Selection(chosen, " ".join(sentences))


def does_worse(matcher: Matcher) -> bool:
    """Whether the whole 95% interval of its gain over the balanced matcher is below zero."""
    return bool(matcher.card["gain"]["interval"][1] < 0)


def untrained_labels(matchers: Sequence[Matcher], tags: Tags) -> dict[str, str]:
    """For each demographic whose tag no matcher was trained for, that cohort's name."""
    trained = {pair for m in matchers if m.cohort.fits(tags) for pair in m.cohort.labels}
    return {pair[0]: Cohort((pair,)).name for pair in tags.labels.items() if pair not in trained}
