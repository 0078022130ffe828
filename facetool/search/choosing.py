"""Choosing the matcher for a probe: by how it was captured, its tags, and what validated best."""

from collections.abc import Sequence

from facetool.errors import FacetoolError
from facetool.extraction.index import Index
from facetool.imaging.conditions import GOOD, PROFILE, Capture, Condition
from facetool.job import Job
from facetool.matching.fusion import fused
from facetool.matching.matcher import Matcher
from facetool.matching.reference import FEWEST_PEOPLE
from facetool.matching.selection import MatcherChoice, Selection, untrained_labels
from facetool.models.families import family_named
from facetool.models.from_gallery import Fusion, ensure_learned, learnable_cohorts
from facetool.models.matcher_sets import MatcherSets
from facetool.tags import Tags


def choose_matcher(
    sets: MatcherSets,
    indexes: Sequence[Index],
    choice: MatcherChoice,
    tags: Tags,
    capture: Capture | None,
    job: Job,
) -> tuple[Selection, list[Matcher]]:
    """Learn what is needed of these families, and choose. Returns each family's part too.

    With no `capture`, the probe is taken to be good.
    """
    condition = capture.condition if capture and choice.is_by_tags else choice.condition
    fusion = Fusion([indexes[0].pipeline.family])
    if _needs_learning(sets, indexes, choice, tags, condition):
        fusion = ensure_learned(sets, indexes, GOOD if condition == PROFILE else condition, job)
    extractors = {it.pipeline.family: it.pipeline.extractor for it in indexes}
    families = choice.families or fusion.families
    offered = {it: sets.for_condition(extractors[it], condition) for it in families}

    unfit = [family for family, own in offered.items() if not own or own[0].card.is_harmful]
    if unfit and capture and choice.is_by_tags:
        selection, parts = choose_matcher(sets, indexes, choice, tags, None, job)
        why_not = _why_not(unfit[0], offered[unfit[0]], condition)
        reason = f"{capture.evidence}. {why_not} {selection.reason}"
        return Selection(selection.matcher, reason), parts

    # With none for the condition, a refusal lists those that there are.
    picks = [choice.select(offered[it] or sets.in_use(extractors[it]), tags) for it in families]
    parts = [it.matcher for it in picks]
    if len(parts) > 1 and not all(it.scorer.is_normalised for it in parts):
        raise FacetoolError(
            f"Only 4sf and deep families can be joined, and that takes {FEWEST_PEOPLE} subjects."
        )
    validation = (fusion.gain, families[0]) if families == fusion.families else (None, None)
    matcher = fused(parts, *validation)
    if not choice.is_by_tags:
        return Selection(matcher, f"{matcher.name} was chosen by hand."), parts
    sentences = []
    if capture and condition != GOOD:
        sentences.append(
            f"{capture.evidence}, so {matcher.name} is used, which is made for {condition.words}."
        )
    if len(indexes) > 1 and not choice.families:
        sentences.append(_why_these(fusion, indexes))
    sentences += dict.fromkeys(it.reason for it in picks)
    return Selection(matcher, " ".join(filter(None, sentences))), parts


def _needs_learning(
    sets: MatcherSets,
    indexes: Sequence[Index],
    choice: MatcherChoice,
    tags: Tags,
    condition: Condition,
) -> bool:
    """Nobody waits for learning that could not change the choice, as after a mistyped name."""
    extractor = indexes[0].pipeline.extractor
    if not all(family_named(it.pipeline.family).adapts for it in indexes):
        return False
    if len(indexes) > 1:
        return True
    if condition == PROFILE:
        return False
    if choice.is_by_tags:
        return condition != GOOD or bool(untrained_labels(sets.in_use(extractor), tags))
    if named := [it for it in sets.for_condition(extractor, condition) if choice.names(it)]:
        return named[0].card.is_from_gallery  # The gallery may have outgrown it.
    return any(map(choice.states, learnable_cohorts(indexes[0].gallery, condition)))


def _why_not(family: str, matchers: Sequence[Matcher], condition: Condition) -> str:
    if matchers:
        return f"The matcher for that, {matchers[0].name}, validated worse."
    if condition == PROFILE or not family_named(family).adapts:
        return f"{family} has no matcher for that."
    return f"Learning a matcher for that takes {FEWEST_PEOPLE} subjects in the gallery."


def _why_these(fusion: Fusion, indexes: Sequence[Index]) -> str:
    best, *others = fusion.families
    if others:
        names = " and ".join(fusion.families)
        return f"On this gallery, {names} validated better together than alone."
    if indexes[0].gallery.counts()[0] < FEWEST_PEOPLE:
        return ""
    return f"Of the deep families, {best} validated best on this gallery, and no other added to it."
