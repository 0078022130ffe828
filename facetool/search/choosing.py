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
from facetool.models.from_gallery import Fusion, ensure_learned
from facetool.models.registry import Models
from facetool.tags import Tags


def choose_matcher(
    models: Models,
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
    fusion = _learned(models, indexes, choice, tags, condition, job)
    families = choice.families or fusion.families
    if not all(_is_of_use(models.matchers(it, condition)) for it in families) and choice.is_by_tags:
        passed_over = _why_not(models, families[0], condition)
        selection, parts = choose_matcher(models, indexes, choice, tags, None, job)
        assert capture
        return Selection(
            selection.matcher, f"{capture.evidence}. {passed_over}{selection.reason}"
        ), parts

    picks = [choice.select(_among(models, it, condition), tags) for it in families]
    parts = [it.matcher for it in picks]
    if len(parts) > 1 and not all(it.scorer.is_normalised for it in parts):
        raise FacetoolError(
            f"To join families, each needs {FEWEST_PEOPLE} subjects to set its scale by."
        )
    is_validated = families == fusion.families
    matcher = fused(
        parts, fusion.gain if is_validated else None, families[0] if is_validated else None
    )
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


def _learned(
    models: Models,
    indexes: Sequence[Index],
    choice: MatcherChoice,
    tags: Tags,
    condition: Condition,
    job: Job,
) -> Fusion:
    """A good probe of one family waits for nothing, unless the tags or name ask for a cohort."""
    families = [it.pipeline.family for it in indexes]
    if not all(family_named(it).adapts for it in families):
        return Fusion(families[:1])
    if condition in (GOOD, PROFILE):
        trained = models.sets.in_use(indexes[0].pipeline.extractor)
        if choice.is_by_tags:
            wants_cohort = condition == GOOD and bool(untrained_labels(trained, tags))
        else:
            wants_cohort = condition == GOOD and not any(map(choice.names, trained))
        if len(indexes) == 1 and not wants_cohort:
            return Fusion(families)
        condition = GOOD
    return ensure_learned(models.sets, indexes, condition, job)


def _among(models: Models, family: str, condition: Condition) -> list[Matcher]:
    """With none for the condition, a refusal lists those that there are."""
    return models.matchers(family, condition) or models.matchers(family)


def _is_of_use(matchers: Sequence[Matcher]) -> bool:
    return bool(matchers) and not matchers[0].card.is_harmful


def _why_not(models: Models, family: str, condition: Condition) -> str:
    if matchers := models.matchers(family, condition):
        return f"The matcher for that, {matchers[0].name}, validated worse. "
    if condition == PROFILE or not family_named(family).adapts:
        return f"{family} has no matcher for that. "
    return f"Learning a matcher for that takes {FEWEST_PEOPLE} subjects in the gallery. "


def _why_these(fusion: Fusion, indexes: Sequence[Index]) -> str:
    best, *others = fusion.families
    if others:
        names = " and ".join(fusion.families)
        return f"On this gallery, {names} validated better together than alone."
    if indexes[0].gallery.counts()[0] < FEWEST_PEOPLE:
        return ""
    return f"Of the deep families, {best} validated best on this gallery, and no other added to it."
