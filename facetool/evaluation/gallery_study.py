"""The study on the enrolled gallery, with real second photos or with probes made from the first.

The matchers in use have learned from these people, so they are learned again from half of them,
and tested on the other half.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from facetool.errors import FacetoolError
from facetool.evaluation import faces
from facetool.evaluation.contenders import Contender, trained_contenders
from facetool.evaluation.measuring import MatcherResult, measure_matrix
from facetool.evaluation.options import StudyOptions
from facetool.evaluation.result import Evaluation
from facetool.evaluation.sampling import Sample
from facetool.evaluation.verification import supported_far
from facetool.extraction.index import Index
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.imaging.conditions import GOOD, SMALL, Condition
from facetool.job import Job
from facetool.matching.from_gallery import gallery_calibration, gallery_reference
from facetool.matching.matcher import Matcher
from facetool.matching.reference import FEWEST_PEOPLE, fingerprints
from facetool.matching.scorer import FoldedScorer
from facetool.matching.selection import MatcherChoice
from facetool.models.families import family_named
from facetool.models.from_gallery import MOST_SUBJECTS, learn_for_a_test
from facetool.models.gallery_sample import Person, imitate_probes, sample_people
from facetool.models.registry import Models
from facetool.tags import EVERYONE
from facetool.wording import counted

_CCTV = SMALL[14]
_ENOUGH_REAL_PAIRS = 200
_MADE_PROBES = (
    "Each probe was made from the person's enrolled photo, which flatters a matcher: real probes, "
    "taken on another day, will be missed more often."
)
_IMITATED_CAMERA = "The probes are second photos, but their camera is imitated. Yours may differ."


def evaluate_gallery(
    models: Models, gallery: Gallery, options: StudyOptions, job: Job
) -> Evaluation:
    """Measure each family in `options.matchers`, or else the preferred one, on the gallery."""
    indexes = [Index(gallery, models.pipeline(it)) for it in _families(options)]
    people, notes = _fit_people(models, indexes, job)
    is_real = sum(map(_has_second, people)) >= min(len(people) / 2, _ENOUGH_REAL_PAIRS)
    is_learner = np.zeros(len(people), bool)
    adapts = any(family_named(it.pipeline.family).adapts for it in indexes)
    if adapts and len(people) >= 2 * FEWEST_PEOPLE:
        is_learner = _sample(people, options.seed).training_half({})
    learners = list(compress(people, is_learner))
    tested = [it for it in compress(people, ~is_learner) if _has_second(it) or not is_real]
    condition = _CCTV if options.cctv else GOOD
    wanted = len(tested)
    tested, probes = _probes(indexes, tested, is_real, condition, job)
    if len(tested) < 2:
        need = "A study needs two enrolled people whose photos can be read, and who are new to the"
        raise FacetoolError(" ".join([need, "matchers.", *notes]))
    if unread := wanted - len(tested):
        notes.append(f"{counted(unread, 'subject')} had no readable photo, and took no part.")

    sample = _sample(tested, options.seed)
    far, results = options.far or supported_far(sample.subject_pairs()), []
    for index, own in zip(indexes, probes, strict=True):
        enrolled, family = _templates(index, [it[0] for it in tested]), []
        for contender in _contenders(models, index, learners, condition, job):
            scores = _scores(contender, tested, own, enrolled)
            result = measure_matrix(contender.name, scores, sample, far, options.seed, job)
            family.append(contender.describe(result))
        results += _with_one_for_everyone(family)

    if learners:
        notes.append(
            f"Matchers were learned afresh from {len(learners):,} subjects and tested on "
            f"{len(tested):,} others, chosen with seed {options.seed}. Those in use were not "
            "changed."
        )
    hashes = {number: person[0].sha256 for number, person in enumerate(tested)}

    def portraits(chosen: list[int]) -> dict[int, bytes]:
        return {n: jpeg for n in chosen if (jpeg := gallery.thumbnail(tested[n][0].id))}

    half = _sample(learners, options.seed)
    return Evaluation(
        "the gallery, with CCTV-grade probes" if options.cctv else "the gallery",
        far,
        options.seed,
        results,
        {},
        notes,
        training_subjects={cohort: len(members) for cohort, members in half.photos.items()},
        mean_faces=faces.mean_faces(sample, hashes, portraits, options.seed),
        limits=[_MADE_PROBES] if not is_real else [_IMITATED_CAMERA] if options.cctv else [],
    )


def _families(options: StudyOptions) -> list[str | None]:
    if options.split or options.face:
        raise FacetoolError("--split and --face need a manifest.")
    choices = [MatcherChoice.parse(name) for name in options.matchers]
    if named := [it for it in choices if it.cohort and not it.is_by_tags]:
        raise FacetoolError(
            f"A study of the gallery learns its own matchers. Name a family, as {named[0].family}."
        )
    return [*dict.fromkeys(it.family for it in choices if it.family)] or [None]


def _fit_people(
    models: Models, indexes: Sequence[Index], job: Job
) -> tuple[list[Person], list[str]]:
    """Sample the subjects who can be tested fairly, and say who was left out."""
    gallery = indexes[0].gallery
    for index in indexes:
        index.update(job)
    people, notes = sample_people(gallery, 2 * MOST_SUBJECTS), []
    if len(people) < (size := gallery.counts()[0]):
        notes.append(f"{len(people):,} of {size:,} subjects were drawn, favouring small cohorts.")

    def keep(flags: Sequence[object], reason: str) -> list[Person]:
        kept = list(compress(people, flags))
        if left_out := len(people) - len(kept):
            notes.append(f"Left out: {counted(left_out, 'subject')} {reason}.")
        return kept

    for index in indexes:
        family, snapshot = index.pipeline.family, index.store.snapshot()
        known = set(models.sets.trained_on(index.pipeline.extractor).tolist())
        marks = (fingerprints([it[0].subject, *(p.sha256 for p in it)]) for it in people)
        people = keep([known.isdisjoint(it.tolist()) for it in marks], f"that {family} trained on")
        rows = (snapshot.rows_of([photo.id for photo in it]) for it in people)
        people = keep([it.min() >= 0 for it in rows], f"with a photo that {family} cannot read")
    owner = {photo.sha256: person for person in reversed(people) for photo in person}
    is_own = [all(owner[photo.sha256] is it for photo in it) for it in people]
    return keep(is_own, "with another subject's file"), notes


def _has_second(person: Person) -> bool:
    return person[0].sha256 != person[-1].sha256


def _sample(people: Sequence[Person], seed: int) -> Sample:
    return Sample([it[0].subject for it in people], [it[0].tags for it in people], seed, True)


def _templates(index: Index, photos: Sequence[GalleryPhoto]) -> np.ndarray:
    snapshot = index.store.snapshot()
    rows = snapshot.rows_of([photo.id for photo in photos])
    if (rows < 0).any():
        raise FacetoolError("Someone was expunged or a photo removed meanwhile, so try again.")
    return snapshot.templates[rows]


def _probes(
    indexes: Sequence[Index], people: list[Person], is_real: bool, condition: Condition, job: Job
) -> tuple[list[Person], list[np.ndarray]]:
    """Return those who have a probe, and each family's (people, dimensions) templates of them."""
    if not people:
        return [], []
    if is_real and condition == GOOD:
        return people, [_templates(index, [it[-1] for it in people]) for index in indexes]
    sources = [it if is_real else it[:1] for it in people]
    pipelines = [index.pipeline for index in indexes]
    made = imitate_probes(pipelines, sources, [condition], job, "Making probes")
    return made.people, [own[:, 0] for own in made.templates] if made.people else []


def _contenders(
    models: Models, index: Index, learners: list[Person], condition: Condition, job: Job
) -> list[Contender]:
    """List the balanced matcher, those for the condition, and the choice that a search makes."""
    balanced, *trained = models.sets.in_use(index.pipeline.extractor)
    own, learned = [_without_gallery(balanced, index, learners), *trained], []
    if learners and family_named(balanced.family).adapts:
        learned = learn_for_a_test(index, own, learners, condition, job)
    if condition == GOOD or not learned:
        return trained_contenders(models, [*own, *learned])
    *singles, auto = trained_contenders(models, learned)
    auto = replace(auto, matchers=own) if learned[0].card.is_harmful else auto
    return [Contender(balanced.name, own[:1]), *singles, auto]


def _without_gallery(balanced: Matcher, index: Index, learners: Sequence[Person]) -> Matcher:
    """Give an untrained family a reference set of the learners, in place of the whole gallery."""
    held = balanced.scorer
    if not isinstance(held, FoldedScorer) or held.projection is not None:
        return balanced
    scorer = FoldedScorer(held.metric, held.step)
    if learners and family_named(balanced.family).adapts:
        templates = _templates(index, [it[0] for it in learners])
        rows = gallery_reference(scorer, templates, np.arange(len(learners)))
        scorer = scorer if rows is None else replace(scorer, reference=templates[rows])
        scale = gallery_calibration(scorer, templates, np.arange(len(learners))).standard_scale()
        scorer = scorer.rescaled(*scale)
    return replace(balanced, scorer=scorer, card=balanced.card.model_copy(update={"version": ""}))


def _scores(
    contender: Contender, people: Sequence[Person], probes: np.ndarray, enrolled: np.ndarray
) -> np.ndarray:
    """Score each probe against everyone, with the matcher that its tags choose."""
    chosen = [contender.matcher_for(person[0].tags) for person in people]
    scores = np.empty((len(people), len(people)), np.float32)
    for matcher in dict.fromkeys(chosen):
        rows, scorer = [it is matcher for it in chosen], matcher.scorer
        scores[rows] = scorer.scores(probes[rows], enrolled, scorer.terms(enrolled))
    return scores


def _with_one_for_everyone(family: list[MatcherResult]) -> list[MatcherResult]:
    """Let a condition's matcher for everyone take the balanced one's place, and be judged by it."""
    balanced, *others = (it for it in family if it.trained_on == EVERYONE)
    for result in others:
        balanced.trained_on, result.baseline = None, balanced.name
    return family
