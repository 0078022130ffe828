"""Simulated galleries, in which a minority and poor probes are crowded as real ones are."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

import facetool.rates.many_searches
import facetool.search.later_photos
from facetool import Job
from facetool.gallery.nearest import Limits, nearest
from facetool.gallery.probe_batch import probe_batch
from facetool.gallery.templates import Snapshot
from facetool.matching.scorer import FoldedScorer, own_scores
from facetool.rates.impostor_model import FPIR_LIMIT, ImpostorModel, closeness
from facetool.rates.many_searches import (
    LATER_ENROLMENTS,
    ManySearches,
    duplicate_allowance,
    later_allowance,
)
from facetool.rates.probe_rates import SCORES_NEEDED, ProbeRates
from facetool.search.later_photos import StoredProbe, standing_out_since

WIDTH = 96
SCORER = FoldedScorer("cosine", np.full(WIDTH, 0.01, np.float32))


def people(random, is_minority):
    """A minority's strangers have a cosine of 0.15, where the others' is 0."""
    own = random.standard_normal((len(is_minority), WIDTH))
    return np.where(is_minority[:, None], 0.92 * own + 0.39, own)


def photos(random, faces, noise=0.45):
    noisy = faces + noise * random.standard_normal(faces.shape)
    return np.rint(noisy / noisy.std(axis=1, keepdims=True) * 28).clip(-127, 127).astype(np.int8)


def gallery_of(templates):
    numbers = np.arange(1, len(templates) + 1)
    gallery, terms, sample = Snapshot(templates, numbers, numbers), SCORER.terms(templates), 200
    own, limits = own_scores(SCORER, templates[:sample]), Limits(own_subjects=numbers[:sample])
    best = nearest(probe_batch(SCORER, templates[:sample]), gallery, terms, 10, Job(), limits)
    model = ImpostorModel.fit(closeness(own[:, None], best.scores), len(numbers) - 1, own)
    return gallery, terms, model


def best_of(probes, gallery, terms, limits=None):
    return nearest(probe_batch(SCORER, probes), gallery, terms, SCORES_NEEDED, Job(), limits)


@pytest.mark.parametrize("first", [1, 20, 1000, 1_000_000])
def test_all_later_photos_together_stay_within_what_is_left(first):
    numbers = np.arange(first + 1, first + 3_000_000)
    spent = (later_allowance(numbers, first, numbers[-1]) / numbers).sum()
    assert LATER_ENROLMENTS / 2 < spent < LATER_ENROLMENTS


def test_many_searches_agree_with_one():
    random = np.random.default_rng(0)
    faces = people(random, random.random(600) < 0.1)
    gallery, terms, model = gallery_of(photos(random, faces[:300]))
    probes = photos(random, faces[200:400], noise=random.uniform(0.4, 2.5, (200, 1)))
    own, best = own_scores(SCORER, probes), best_of(probes, gallery, terms).scores
    searches = ManySearches(model)
    counts = (-np.expm1(-searches.expected(own, best, 300)) <= FPIR_LIMIT).sum(axis=1)
    singly = [ProbeRates.of(model, *it, 300).standing_out for it in zip(own, best, strict=True)]
    assert counts.tolist() == singly
    assert 20 < np.count_nonzero(counts) < 110
    assert (best[:, 0] > searches.floors(own, 0.052))[counts > 0].all()


def lifetime(monkeypatch):
    """Search 900 probes among 200 people, and then enrol up to 5,000 in 16 batches.

    The minority is 2% at first and a fifth later. The last 300 probes' mates arrive in the batches.
    """
    monkeypatch.setattr(facetool.search.later_photos, "all_photos", lambda _, ids: ids)
    random, first = np.random.default_rng(1), 200
    is_minority = random.random(5000) < np.where(np.arange(5000) < 1000, 0.02, 0.2)
    enrolled = people(random, is_minority)
    mates = random.choice(np.arange(first, 5000), 300, replace=False)
    cohort = np.arange(600) // 200  # The majority, the minority, and the minority's poor probes.
    faces = np.vstack([people(random, cohort > 0), enrolled[mates]])
    probes = photos(random, faces, np.r_[np.where(cohort == 2, 1.5, 0.45), [0.45] * 300][:, None])
    templates = photos(random, enrolled)

    gallery, terms, model = gallery_of(templates[:first])
    own, best = own_scores(SCORER, probes), best_of(probes, gallery, terms).scores
    is_false = ManySearches(model).expected(own, best, first)[:, 0] <= -np.log1p(-FPIR_LIMIT)
    later, caught = np.zeros((2, len(probes)), bool)
    index = SimpleNamespace(gallery=None, flaws=lambda ids, _: [{}] * len(ids))
    sizes = np.geomspace(first, 5000, 17).round().astype(int)
    for before, size in pairwise(sizes):
        gallery, terms, model = gallery_of(templates[:size])
        prepared = SimpleNamespace(
            snapshot=gallery,
            terms=terms,
            matcher=SimpleNamespace(scorer=SCORER, family="simulated"),
            rates=SimpleNamespace(model=model),
            parts=[SimpleNamespace(index=index)],
            require_sound=lambda _: None,
        )
        stored = [StoredProbe(it[None], np.ones(1), {}, first, before) for it in probes]
        for probe, hit in standing_out_since(prepared, stored, size, Job()):
            (caught if probe >= 600 and hit.row == mates[probe - 600] else later)[probe] = True
    worst = max((is_false | later)[:600][cohort == it].mean() for it in range(3))
    return worst, later.mean(), caught[600:].mean()


def test_a_probe_keeps_its_promise_for_life_and_still_finds_its_mate(monkeypatch):
    worst, later, caught = lifetime(monkeypatch)
    assert worst <= FPIR_LIMIT
    assert later <= 2 * LATER_ENROLMENTS
    assert caught >= 0.9


def test_one_in_twenty_for_each_enrolment_would_break_it(monkeypatch):
    monkeypatch.setattr(facetool.search.later_photos, "LATER_ENROLMENTS", FPIR_LIMIT)
    monkeypatch.setattr(facetool.search.later_photos, "later_allowance", lambda *_: FPIR_LIMIT)
    assert lifetime(monkeypatch)[0] > FPIR_LIMIT


@pytest.mark.parametrize("minority", [0.003, 0.3])
def test_few_strangers_pass_for_duplicates(minority):
    random = np.random.default_rng(2)
    faces = people(random, random.random(5000) < minority)
    templates = photos(random, np.vstack([faces, faces[:100]]))
    gallery, terms, model = gallery_of(templates)
    own, searches = own_scores(SCORER, templates), ManySearches(model)
    best = best_of(templates, gallery, terms, Limits(own_subjects=gallery.subjects))
    rows, places = np.nonzero(
        searches.expected(own, best.scores, 5099) <= duplicate_allowance(5100)
    )
    is_mate = abs(best.rows[rows, places] - rows) == 5000
    assert np.count_nonzero(~is_mate) <= facetool.rates.many_searches.FALSE_DUPLICATES
    assert np.count_nonzero(is_mate) >= 190
