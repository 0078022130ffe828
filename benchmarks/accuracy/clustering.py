"""Grouping by person: whole sets, small and mixed collections, and suggestions."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.accuracy import figures
from benchmarks.accuracy.bench import Bench, Photos, Setup
from benchmarks.accuracy.figures import table
from facetool.extraction.pipeline import Reading
from facetool.groups.clustering.constraints import Appearance, Constraints
from facetool.groups.clustering.grouping import cluster_faces
from facetool.groups.clustering.standard import standardise
from facetool.groups.clustering.suggestions import suggestions_in
from facetool.imaging.quality import Flaws
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.tags import Tags
from facetool.workspace.api import Workspace

COLLECTION_SIZES = (3, 10, 30, 100)
COLLECTIONS_A_SIZE = 30


@dataclass(frozen=True, eq=False)
class MediaCollection:
    """A manifest's photos. Those with no face have no template, and count as ungrouped."""

    photos: Photos
    rows: np.ndarray
    templates: np.ndarray
    flaws: list[Flaws]

    @property
    def subjects(self) -> np.ndarray:
        return self.photos.subjects[self.rows]


def pair_counts(labels: np.ndarray, subjects: np.ndarray, everyone: np.ndarray) -> np.ndarray:
    """(3, subjects): each one's ordered pairs that are rightly grouped, grouped, and genuine."""
    is_grouped = (labels[:, None] == labels) & (labels >= 0) & ~np.eye(len(labels), dtype=bool)
    is_right, sizes = is_grouped & (subjects[:, None] == subjects), np.bincount(everyone)
    counts = (np.bincount(subjects, it.sum(axis=1), len(sizes)) for it in (is_right, is_grouped))
    return np.array([*counts, sizes * (sizes - 1)])


def tables(bench: Bench) -> Iterator[str]:
    news, studio = bench.photos("lfw/test.csv"), bench.photos("london/frontal.csv")
    whole, small = [], []
    cohorts: list[list[object]] = []
    for setup in bench.setups:
        with bench.workspace(setup) as workspace:
            matcher = workspace.models.matchers(setup.family)[0]
            collections = {
                "LFW": _read(workspace, setup, news),
                "London": _read(workspace, setup, studio),
            }
            whole += [
                [setup.label, name, *_whole(matcher, collection)]
                for name, collection in collections.items()
            ]
            whole.append([setup.label, "Both", *_whole(matcher, *collections.values())])
            for name, collection in collections.items():
                small.append(
                    [setup.label, name, *(_small(matcher, collection, n) for n in COLLECTION_SIZES)]
                )
            if setup.has_trained_cohorts:
                cohorts += _suggestions(workspace, setup, collections["LFW"])
    header = ["Matcher", "Photos", "Precision", "Recall", "F"]
    yield table("Grouping: pairs of photos", header, whole)
    header = ["Matcher", "Photos", *(f"{size} people" for size in COLLECTION_SIZES)]
    yield table(
        f"Grouping: precision / recall over {COLLECTIONS_A_SIZE} random collections", header, small
    )
    header = ["Family", "Second opinion", "Splits: right / made", "Merges: right / made"]
    yield table("Grouping: suggestions for every group with a gender", header, cohorts)


def _read(workspace: Workspace, setup: Setup, photos: Photos) -> MediaCollection:
    pipeline = workspace.models.pipeline(setup.family)
    readings = pipeline.read_records(photos.records, "central", Job())
    found = {row: it for row, (_, it) in enumerate(readings) if isinstance(it, Reading)}
    templates = np.array([reading.template for reading in found.values()])
    return MediaCollection(
        photos, np.array([*found]), templates, [it.quality.flaws for it in found.values()]
    )


def _labels(matcher: Matcher, templates: np.ndarray, flaws: Iterable[Flaws]) -> np.ndarray:
    appearances = [Appearance(file, flaws=own) for file, own in enumerate(flaws)]
    return cluster_faces(matcher, templates, appearances).labels


def _whole(matcher: Matcher, *collections: MediaCollection) -> list[object]:
    starts = np.cumsum([0, *(collection.photos.people for collection in collections[:-1])])
    numbered = list(zip(collections, starts, strict=True))
    subjects = np.concatenate([collection.subjects + start for collection, start in numbered])
    everyone = np.concatenate(
        [collection.photos.subjects + start for collection, start in numbered]
    )
    templates = np.vstack([collection.templates for collection in collections])
    labels = _labels(
        matcher, templates, (own for collection in collections for own in collection.flaws)
    )
    right, grouped, genuine = pair_counts(labels, subjects, everyone)
    draws = figures.draws_of(everyone)
    return [
        figures.Figure(
            right.sum() / whole.sum(), right @ draws / (whole @ draws), int((whole > 0).sum())
        )
        for whole in (grouped, genuine, (grouped + genuine) / 2)
    ]


def _small(matcher: Matcher, collection: MediaCollection, people: int) -> str:
    """Collections of people who each have two photos or more."""
    random, totals = np.random.default_rng(0), np.zeros(3)
    repeated = np.flatnonzero(np.bincount(collection.subjects) > 1)
    for _ in range(COLLECTIONS_A_SIZE):
        is_in = np.isin(collection.subjects, random.choice(repeated, people, replace=False))
        labels = _labels(
            matcher, collection.templates[is_in], itertools.compress(collection.flaws, is_in)
        )
        subjects = collection.subjects[is_in]
        totals += pair_counts(labels, subjects, subjects).sum(axis=1)
    right, grouped, genuine = totals
    return f"{right / max(grouped, 1):.1%} / {right / genuine:.1%}"


def _suggestions(
    workspace: Workspace, setup: Setup, collection: MediaCollection
) -> Iterator[list[object]]:
    """The balanced matcher groups. Each group is then tagged with its commonest person's gender."""
    balanced, subjects = workspace.models.matchers(setup.family)[0], collection.subjects
    labels, genders = (
        _labels(balanced, collection.templates, collection.flaws),
        collection.photos.genders[collection.rows],
    )
    constraints = Constraints(len(labels))
    for opinion in ("balanced", "the gender's"):
        counts = {"split": np.zeros(2, int), "merge": np.zeros(2, int)}
        for gender in ("female", "male"):
            cohort = workspace.models.select(f"{setup.family}/auto", Tags(gender)).matcher
            matcher = balanced if opinion == "balanced" else cohort
            standard = standardise(matcher, collection.templates, constraints, Job())
            for group in range(labels.max() + 1):
                person = np.bincount(subjects[labels == group]).argmax()
                if genders[subjects == person][0] != gender:
                    continue
                for found in suggestions_in(standard, constraints, labels, group, Job()):
                    rows = list(found.rows)
                    rest = np.setdiff1d(np.flatnonzero(labels == group), rows)
                    is_same = np.mean(subjects[rows][:, None] == subjects[rest]) > 0.5
                    counts[found.kind] += [is_same == (found.kind == "merge"), 1]
        yield [setup.label, opinion, *(f"{right} / {made}" for right, made in counts.values())]
