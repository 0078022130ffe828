"""Grouping faces, beside dlib's Chinese whispers."""

import functools

import numpy as np

from benchmarks.speed.timing import compare
from facetool.features.extractor import quantise
from facetool.groups.clustering.background import BACKGROUND_KIND
from facetool.groups.clustering.constraints import Appearance
from facetool.groups.clustering.grouping import cluster_faces
from facetool.matching.matcher import Matcher
from facetool.matching.scorer import FoldedScorer
from facetool.modelfile import load_model
from facetool.shipped import MODELS
from facetool.tags import EVERYONE

PEER_THRESHOLD = 0.5
# Faces, photos a person, and whether the peer runs. It takes minutes.
COLLECTIONS = (
    (50_000, 5, True),
    (50_000, 250, False),
    (100_000, 5, False),
    (100_000, 100_000, False),
)
_STEP = np.full(128, 0.005, np.float32)
# The usual distances between dlib's templates of two people, and of one.
_APART, _TOGETHER = 0.83, 0.42


def synthetic_templates(faces: int, photos_each: int) -> np.ndarray:
    """Gaussian people, with the covariance of the shipped background set."""
    random = np.random.default_rng(0)
    centres = load_model(MODELS / "dlib-grouping", BACKGROUND_KIND).arrays["faces"] * _STEP
    between = np.cov(centres.T)
    variances, axes = np.linalg.eigh(between)
    within = axes * np.sqrt(np.maximum(variances, 0)) @ axes.T  # Photos vary in more directions.

    def draw(covariance: np.ndarray, squared_distance: float, count: int) -> np.ndarray:
        scaled = covariance * squared_distance / 2 / np.trace(covariance)
        return random.multivariate_normal(np.zeros(len(_STEP)), scaled, count)

    people = draw(between, _APART**2 - _TOGETHER**2, faces // photos_each) + centres.mean(axis=0)
    photos = people[random.integers(len(people), size=faces)] + draw(within, _TOGETHER**2, faces)
    return quantise(photos, _STEP)


def run() -> None:
    import dlib

    matcher = Matcher("dlib", EVERYONE, FoldedScorer("euclidean", _STEP))
    for faces, photos_each, has_peer in COLLECTIONS:
        templates = synthetic_templates(faces, photos_each)
        appearances = [Appearance(file) for file in range(faces)]
        vectors = [dlib.vector(row) for row in (templates * _STEP).tolist()] if has_peer else []
        peer = functools.partial(dlib.chinese_whispers_clustering, vectors, PEER_THRESHOLD)
        compare(
            f"Group {faces:,} faces, {photos_each:,} of each person",
            functools.partial(cluster_faces, matcher, templates, appearances),
            {"dlib's Chinese whispers": peer} if has_peer else {},
            rounds=1,
        )
