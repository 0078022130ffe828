"""A bounded sample of the gallery's subjects, and imitation probes made from their photos."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np

from facetool.errors import FileError
from facetool.extraction.pipeline import Pipeline
from facetool.extraction.request import Request
from facetool.gallery.cores import CORES
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.gallery.seals import require_sealed
from facetool.imaging.blas import one_blas_thread
from facetool.imaging.chip import Chip
from facetool.imaging.conditions import Condition
from facetool.imaging.probe_views import View
from facetool.job import Job
from facetool.matching.cohorts import cohort_photos
from facetool.models.probe_templates import views_for

_SUBJECTS_LOOKED_AT = 10_000
_PHOTOS_A_SUBJECT = 3
_SURE_OF_A_COHORT = 100

Person = Sequence[GalleryPhoto]
"""A subject's first few photos."""


@dataclass(frozen=True, eq=False)
class Imitations:
    """Imitation probes of those subjects whose photos could be read."""

    people: list[Person]
    templates: list[np.ndarray]
    """For each family, (people, probes, dimensions) int8."""


def sample_people(gallery: Gallery, count: int) -> list[Person]:
    """Draw up to `count` subjects by a seeded lot. Up to half are chosen to fill small cohorts."""
    last = gallery.database.value("SELECT max(id) FROM subjects") or 0
    lots = np.random.default_rng(0).choice(last, min(last, _SUBJECTS_LOOKED_AT), replace=False) + 1
    by_subject = defaultdict(list)
    for photo in gallery.first_photos(lots.tolist(), _PHOTOS_A_SUBJECT):
        by_subject[photo.subject_id].append(photo)
    people = [by_subject[it] for it in lots.tolist() if it in by_subject]
    chosen: dict[int, None] = {}
    cohorts = cohort_photos([person[0].tags for person in people])
    for members in sorted((it for c, it in cohorts.items() if len(c.labels) == 1), key=len):
        chosen |= dict.fromkeys(members[:_SURE_OF_A_COHORT].tolist()[: count // 2 - len(chosen)])
    places = sorted(list(chosen | dict.fromkeys(range(len(people))))[:count])
    require_sealed(gallery.database, [it.id for place in places for it in people[place]])
    return [people[place] for place in places]


def describe_sample(people: Sequence[Person]) -> str:
    """Say, for a card, whose photos were used and how."""
    source = f"{len(people):,} subjects of this gallery, with probes made by varying their photos"
    pairs = sum(len(person) > 1 for person in people)
    return f"{source} ({pairs:,} have a second photo)" if pairs else source


def imitate_probes(
    pipelines: Sequence[Pipeline],
    people: Sequence[Person],
    conditions: Sequence[Condition],
    job: Job,
    stage: str,
) -> Imitations:
    """Make a probe of each person in each of `conditions`, and give each family the same ones.

    The probes take a person's photos in turn, from the latest, so that validation has a real pair
    wherever there is one.
    """
    work = partial(_templates_of, pipelines, conditions)
    threads = ThreadPoolExecutor(CORES)  # Decoding, filtering and the networks free the GIL.
    try:
        with one_blas_thread():
            futures = [threads.submit(work, person) for person in people]
            found = [job.result_of(future) for future in job.each(stage, futures)]
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    read = [(person, own) for person, own in zip(people, found, strict=True) if own]
    by_family = [np.array([own[n] for _, own in read]) for n in range(len(pipelines))]
    return Imitations([person for person, _ in read], by_family)


def _templates_of(
    pipelines: Sequence[Pipeline], conditions: Sequence[Condition], person: Person
) -> list[np.ndarray]:
    try:
        stills = list(_stills(person, conditions))
    except FileError:
        return []
    templates = []
    for pipeline in pipelines:
        # One view of each still teaches as much as their mean, for a part of the time.
        offered = (views_for(pipeline.family, condition) for condition in conditions)
        views = (own[turn % len(own)] for turn, own in enumerate(offered, person[0].id))
        seen = map(View.of, views, stills)
        templates.append(
            np.array(pipeline.extractor.templates((it.pixels, it.face) for it in seen))
        )
    return templates


def _stills(person: Person, conditions: Sequence[Condition]) -> Iterator[Chip]:
    luck, chips = np.random.default_rng(int(person[0].sha256[:12], 16)), []
    for photo in person[::-1][: len(conditions)]:
        pixels = Request(photo.path, sha256=photo.sha256).original().pixels
        chips.append(Chip.cut(pixels, photo.face.points))
    for condition, chip in zip(conditions, cycle(chips)):
        assert condition.imitate
        still = condition.imitate(chip, luck)
        yield Chip.cut(still.pixels, still.points)
