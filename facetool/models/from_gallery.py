"""Matchers that the gallery teaches: for each cohort and condition, and which families to fuse.

They are learned when a search first needs them, and again once the gallery has grown.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facetool.extraction.index import Index
from facetool.gallery.records import Gallery
from facetool.imaging.conditions import GOOD, Condition
from facetool.job import Job
from facetool.matching.adapting import Examples
from facetool.matching.card import Gain
from facetool.matching.cohorts import cohort_photos
from facetool.matching.from_gallery import gallery_reference
from facetool.matching.fusion import choose_families
from facetool.matching.learning import Lesson, learn_matchers
from facetool.matching.matcher import Matcher
from facetool.matching.reference import FEWEST_PEOPLE, fingerprints
from facetool.matching.scorer import FoldedScorer
from facetool.matching.selection import FEWEST_IN_A_COHORT
from facetool.models.gallery_sample import Person, describe_sample, imitate_probes, sample_people
from facetool.models.matcher_sets import MatcherSets
from facetool.tags import EVERYONE, Cohort

MOST_SUBJECTS = 1000
"""The size of the sample, which bounds the time of learning whatever the gallery's size."""

_PROBES_A_SUBJECT = 3
_MOST_COHORTS = 24
_FEWEST_IN_A_POOR_COHORT = 150
_GROWTH_WITHIN_THE_SAMPLE, _GROWTH_BEYOND_IT = 1.25, 2
_FUSION = "fusion/"


@dataclass(frozen=True)
class Fusion:
    """The families that validated best together for a condition, the best one first."""

    families: list[str]
    gain: Gain | None = None


def ensure_learned(
    sets: MatcherSets, indexes: Sequence[Index], condition: Condition, job: Job
) -> Fusion:
    """Learn for a condition if that is due, and say which of these families to use for it.

    Each index's templates must be up to date.
    """
    subjects = min(it.store.snapshot().subject_count for it in indexes)
    sizes = [sets.learned_from(it.pipeline.extractor, condition) for it in indexes]
    is_due = any(size is None or has_outgrown(subjects, size) for size in sizes)
    if subjects >= FEWEST_PEOPLE and (is_due or not _stored_fusion(sets, indexes, condition)):
        learn(sets, indexes, condition, job)
    return _stored_fusion(sets, indexes, condition) or Fusion([indexes[0].pipeline.family])


def learnable_cohorts(gallery: Gallery, condition: Condition) -> list[Cohort]:
    """List everyone, and the cohorts that are large enough for a matcher. No photo is read."""
    return [EVERYONE, *_cohorts(sample_people(gallery, MOST_SUBJECTS), condition)]


def has_outgrown(subjects: int, then: int) -> bool:
    """Tell whether a gallery has grown enough to learn from it, or measure on it, again."""
    growth = _GROWTH_WITHIN_THE_SAMPLE if then < MOST_SUBJECTS else _GROWTH_BEYOND_IT
    return subjects >= then * growth


def learn(sets: MatcherSets, indexes: Sequence[Index], condition: Condition, job: Job) -> None:
    """Learn each family's matchers for a condition, and put them in use."""
    gallery, since = indexes[0].gallery, sets.audit.count()
    gallery.database.require_writable()
    size, people = gallery.counts()[0], _distinct(indexes, sample_people(gallery, MOST_SUBJECTS))
    lessons = {}
    if people and (len(indexes) > 1 or condition != GOOD or _cohorts(people, condition)):
        lessons = _lessons(
            [sets.in_use(it.pipeline.extractor) for it in indexes], indexes, people, condition, job
        )
    with gallery.database.writing():
        for index in indexes:
            matchers = lessons[index.pipeline.family].matchers if lessons else []
            sets.install_learned(index.pipeline.extractor, condition, matchers, size, since)
        if len(indexes) > 1:
            held_out = {family: lesson.held_out for family, lesson in lessons.items()}
            families, gain = (
                choose_families(held_out) if lessons else ([indexes[0].pipeline.family], None)
            )
            choice = json.dumps([families, gain and gain.model_dump()])
            gallery.database.set_setting(_fusion_setting(indexes, condition), choice)


def learn_for_a_test(
    index: Index, own: Sequence[Matcher], people: list[Person], condition: Condition, job: Job
) -> list[Matcher]:
    """Learn as `learn` does, from these people alone, and put nothing in use.

    `own` are the family's trained matchers, the balanced one first.
    """
    people = _distinct([index], people)
    if not people or (condition == GOOD and not _cohorts(people, condition)):
        return []
    lessons = _lessons([own], [index], people, condition, job).values()
    return [matcher for it in lessons for matcher in it.matchers]


def _lessons(
    in_use: Sequence[Sequence[Matcher]],
    indexes: Sequence[Index],
    people: list[Person],
    condition: Condition,
    job: Job,
) -> dict[str, Lesson]:
    """Return what each family learns, or nothing if too few of the photos can be read."""
    conditions = [condition] * (1 if condition == GOOD else _PROBES_A_SUBJECT)
    stage = f"Learning from the gallery, for {condition.words}"
    made = imitate_probes([it.pipeline for it in indexes], people, conditions, job, stage)
    if len(made.people) < FEWEST_PEOPLE:
        return {}
    source, cohorts, lessons = describe_sample(made.people), _cohorts(made.people, condition), {}
    for index, (balanced, *trained), probes in zip(indexes, in_use, made.templates, strict=True):
        served = {it.cohort for it in trained if condition == GOOD}
        wanted = {cohort: flags for cohort, flags in cohorts.items() if cohort not in served}
        examples = _examples(index, made.people, probes)
        lesson = learn_matchers(balanced, condition, examples, wanted, source, job)
        lessons[index.pipeline.family] = lesson
    return lessons


def _distinct(indexes: Sequence[Index], people: list[Person]) -> list[Person]:
    """Keep those who have templates, and one of each set who are likely one person."""
    for index in indexes:
        has_template = index.store.snapshot().rows_of([it[0].id for it in people]) >= 0
        people = [person for person, has in zip(people, has_template, strict=True) if has]
    extractor = indexes[0].pipeline.extractor
    native, templates = (
        FoldedScorer(extractor.metric, extractor.step),
        _templates(indexes[0], people),
    )
    rows = gallery_reference(native, templates, np.arange(len(people)))
    return [] if rows is None else [people[row] for row in rows]


def _templates(index: Index, people: Sequence[Person]) -> np.ndarray:
    snapshot = index.store.snapshot()
    return snapshot.templates[snapshot.rows_of([person[0].id for person in people])]


def _examples(index: Index, people: Sequence[Person], probes: np.ndarray) -> Examples:
    owners = fingerprints(it for p in people for it in (p[0].subject, p[0].sha256, p[-1].sha256))
    subjects = np.array([person[0].subject_id for person in people])
    return Examples(_templates(index, people), probes, owners.reshape(-1, 3), subjects)


def _cohorts(people: Sequence[Person], condition: Condition) -> dict[Cohort, np.ndarray]:
    """Flag the members of each cohort that is large enough, and is not just a broader one."""
    fewest = FEWEST_IN_A_COHORT if condition == GOOD else _FEWEST_IN_A_POOR_COHORT
    members = cohort_photos([person[0].tags for person in people])
    chosen: dict[Cohort, np.ndarray] = {}
    for cohort in sorted(members, key=lambda it: (len(it.labels), -len(members[it]), it)):
        size = len(members[cohort])
        broader = (it for it in (EVERYONE, *chosen) if set(it.labels) <= set(cohort.labels))
        is_crossed = condition != GOOD and len(cohort.labels) > 1
        if size >= fewest and not is_crossed and all(len(members[it]) > size for it in broader):
            chosen[cohort] = np.isin(np.arange(len(people)), members[cohort])
    return dict(list(chosen.items())[:_MOST_COHORTS])


def _stored_fusion(
    sets: MatcherSets, indexes: Sequence[Index], condition: Condition
) -> Fusion | None:
    if len(indexes) == 1:
        return Fusion([indexes[0].pipeline.family])
    if not (stored := sets.audit.database.setting(_fusion_setting(indexes, condition))):
        return None
    families, gain = json.loads(stored)
    return Fusion(families, gain and Gain(**gain))


def _fusion_setting(indexes: Sequence[Index], condition: Condition) -> str:
    families = sorted(f"{it.pipeline.family} {it.pipeline.extractor.key}" for it in indexes)
    return f"{_FUSION}{condition.name}/{hashlib.sha256(' '.join(families).encode()).hexdigest()}"
