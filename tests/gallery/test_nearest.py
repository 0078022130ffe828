from dataclasses import replace

import numpy as np
import pytest

import facetool.gallery.nearest
from facetool import Job
from facetool.errors import CancelledError
from facetool.gallery import sieve
from facetool.gallery.nearest import Limits, nearest
from facetool.gallery.probe_batch import probe_batch
from facetool.gallery.templates import Snapshot
from facetool.matching.fusion import FusedScorer
from facetool.matching.scorer import FoldedScorer

WIDTH, ROWS, COUNT = 48, 4000, 7
RANDOM = np.random.default_rng(0)


def faces(count, width=WIDTH):
    return (RANDOM.normal(10, 40, (count, width))).clip(-128, 127).astype(np.int8)


COSINE = FoldedScorer("cosine", np.full(WIDTH, 0.01, np.float32))
DISTANCE = replace(COSINE, metric="euclidean")
LEARNED = replace(
    COSINE,
    mean=np.full(WIDTH, 0.1, np.float32),
    projection=RANDOM.normal(size=(WIDTH, 30)).astype(np.float32),
    reference=faces(50),
    scale=(0.1, 7.0),
)
NORMALISED = replace(DISTANCE, reference=faces(50), scale=(-3.0, 0.4))
SCORERS = {
    "cosine": COSINE,
    "not folded": DISTANCE,
    "learned": LEARNED,
    "distance": NORMALISED,
    "fused": FusedScorer((LEARNED, NORMALISED)),
}


@pytest.fixture(params=[0, np.inf], ids=["integers", "floats"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(facetool.gallery.nearest, "SIEVE_FROM_PRODUCTS", request.param)


@pytest.mark.parametrize("name", SCORERS)
@pytest.mark.parametrize("is_limited", [False, True])
def test_it_lists_what_scoring_every_pair_would(name, is_limited, either_way):
    scorer, width = SCORERS[name], WIDTH * (2 if name == "fused" else 1)
    templates, subjects = faces(ROWS, width), RANDOM.integers(0, ROWS // 2, ROWS)
    subjects[::50] = 0
    terms = scorer.terms(templates)
    templates[subjects == 0], terms[subjects == 0] = 0, 0  # As an expunge leaves them.
    weights = [np.array([0.7, 0.3]), *[np.ones(1)] * 38]
    probes = faces(40, width)
    every = scorer.scores(probes, templates, terms)
    every = np.vstack([weights[0] @ every[:2], every[2:]])
    limits = Limits()
    if is_limited:
        floors = np.sort(every)[:, -12] - 1e-3
        limits = Limits(floors, RANDOM.integers(0, ROWS, 39), subjects[every.argmax(axis=1)])
        every[every <= floors[:, None]] = -np.inf
        every[np.arange(ROWS) >= limits.before[:, None]] = -np.inf
        every[subjects == limits.own_subjects[:, None]] = -np.inf
    every[:, subjects == 0] = -np.inf

    gallery = Snapshot(templates, np.arange(1, ROWS + 1), subjects)
    found = nearest(probe_batch(scorer, probes, weights), gallery, terms, COUNT, Job(), limits)

    for scores, rows, listed in zip(every, *found, strict=True):
        best = {}
        for row in np.argsort(-scores)[:100]:
            if scores[row] > -np.inf:
                best.setdefault(subjects[row], row)
        wanted = list(best.values())[:COUNT]
        assert rows.tolist() == wanted + [-1] * (COUNT - len(wanted))
        assert listed[: len(wanted)] == pytest.approx(scores[wanted], abs=1e-4)


def test_the_sieve_keeps_a_pair_that_rounding_works_against():
    """Every weight but one rounds to nothing, and the template lies along what was lost."""
    probe, template = np.ones((1, 512), np.int8), np.full((1, 512), 127, np.int8)
    probe[0, 0], template[0, 0] = 127, 0
    scorer = FoldedScorer("cosine", np.r_[1, np.full(511, 0.99)].astype(np.float32))
    terms = scorer.terms(template)
    (score,) = scorer.scores(probe, template, terms)
    sieved = sieve.Sieve(probe_batch(scorer, probe))
    assert len(sieved.pairs(template, terms, score - 1e-5)[0]) == 1
    assert len(sieved.pairs(template, terms, score + 0.01)[0]) == 0


def test_the_largest_products_do_not_saturate():
    assert 2 * 255 * sieve.LARGEST_WEIGHT < 2**15  # What a processor without VNNI needs.
    templates = np.repeat(np.array([[127], [-127]], np.int8), WIDTH, axis=1)
    terms, sieved = COSINE.terms(templates), sieve.Sieve(probe_batch(COSINE, templates))
    probes, rows = sieved.pairs(templates, terms, np.full(2, 0.999, np.float32))
    assert (probes.tolist(), rows.tolist()) == ([0, 1], [0, 1])


def test_it_can_be_cancelled(either_way):
    templates, job = faces(100), Job()
    job.cancel()
    gallery = Snapshot(templates, np.arange(1, 101), np.arange(1, 101))
    with pytest.raises(CancelledError):
        nearest(probe_batch(COSINE, templates), gallery, COSINE.terms(templates), 1, job)
