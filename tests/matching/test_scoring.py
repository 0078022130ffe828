import multiprocessing
import os
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from facetool.gallery.ranking import ranks_under
from facetool.gallery.scan import scan
from facetool.gallery.templates import Snapshot
from facetool.matching.reference import look_alike_groups
from facetool.matching.scorer import FoldedScorer, score_all_pairs


def one_each(faces):
    return Snapshot(faces, np.arange(len(faces)), np.arange(len(faces)) + 1)


def random_scorer(random, metric, size=24):
    return FoldedScorer(
        metric,
        random.uniform(0.005, 0.02, size).astype("f"),
        random.normal(0, 0.2, size).astype("f"),
        random.normal(0, 0.3, (size, 16)).astype("f"),
        random.integers(-99, 99, (40, size), dtype="i1"),
        (0.1, 2.5),
    )


def by_definition(scorer, probes, gallery):
    def similarity(a, b):
        a, b = (
            (side * scorer.step.astype(float) - scorer.mean) @ scorer.projection for side in (a, b)
        )
        return 1 - cdist(a, b, "cosine") if scorer.metric == "cosine" else -(cdist(a, b) ** 2) / 2

    def normalisation(faces):
        return np.sort(similarity(faces, scorer.reference))[:, -11:-1].mean(axis=1)

    raw = (
        similarity(probes, gallery) - (normalisation(probes)[:, None] + normalisation(gallery)) / 2
    )
    return (raw - 0.1) * 2.5


@given(st.integers(0, 10**6), st.sampled_from(["cosine", "euclidean"]))
def test_the_folded_scan_equals_the_definition_for_every_matcher_at_once(seed, metric):
    random = np.random.default_rng(seed)
    scorers = [random_scorer(random, metric) for _ in range(3)]
    faces = random.integers(-127, 128, (60, 24), dtype="i1")
    found = scan(scorers, [scorer.terms(faces) for scorer in scorers], faces[:1], one_each(faces))
    for scorer, ranking in zip(scorers, found, strict=True):
        expected = by_definition(scorer, faces[:1], faces)[0]
        np.testing.assert_allclose(ranking.scores, expected, atol=1e-3 * expected.std())


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_with_no_reference_set_a_family_gives_its_native_scores(metric):
    faces = np.random.default_rng(0).integers(-127, 128, (30, 128), dtype="i1")
    scorer = FoldedScorer(metric, np.full(128, 0.005, "f"))
    expected = (metric == "cosine") - cdist(faces * 0.005, faces * 0.005, metric)
    np.testing.assert_allclose(score_all_pairs(scorer, faces), expected, atol=5e-3)


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(-3, 3)), min_size=1), st.integers(1, 12))
def test_ranking_lists_each_subject_once_by_their_best_photo(photos, count):
    subjects, scores = np.array(photos).T
    snapshot = Snapshot(np.empty((len(photos), 0)), np.arange(len(photos)), subjects)
    given_scores = SimpleNamespace(scores=lambda *_: scores[None], is_normalised=False)
    (ranking,) = scan([given_scores], [None], None, snapshot)
    best = {s: max(score for owner, score in photos if owner == s) for s in set(subjects.tolist())}
    order = sorted(best, key=lambda subject: (-best[subject], subject))
    hits = ranking.top(count)
    assert [(hit.subject, hit.score) for hit in hits] == [(s, best[s]) for s in order[:count]]
    assert all(photos[hit.photo] == (hit.subject, hit.score) for hit in hits)
    assert ranks_under([ranking], [order[-1], 99, order[0]]) == [
        {order[-1]: len(order), order[0]: 1}
    ]


def test_look_alikes_are_grouped_in_disjoint_threes():
    places = np.random.default_rng(0).permutation(
        np.repeat(np.arange(10) * 100, 3) + np.arange(30) % 3
    )
    groups = look_alike_groups(-np.abs(places[:, None] - places))
    assert sorted(groups.ravel()) == list(range(30))
    assert np.ptp(places[groups], axis=1).tolist() == [2] * 10


@pytest.mark.parametrize(
    ("metric", "width", "rows"), [("cosine", 512, 1003), ("euclidean", 128, 140_001)]
)
def test_the_compiled_scan_ranks_and_counts_as_the_definition_does(
    monkeypatch, metric, width, rows
):
    monkeypatch.setattr("facetool.gallery.scan.COMPILED_AFTER_BYTES", 0)
    random = np.random.default_rng(0)
    faces = random.integers(-127, 128, (rows, width), dtype="i1")
    subjects = random.integers(0, rows // 2, rows)  # Subject 0 is expunged, and some have no row.
    scorers = [random_scorer(random, metric, width) for _ in range(3)]
    gallery = Snapshot(faces, np.arange(rows), subjects)
    rankings = scan(scorers, [it.terms(faces) for it in scorers], faces[:2], gallery)
    for scorer, ranking in zip(scorers, rankings, strict=True):
        expected = by_definition(scorer, faces[:2], faces).mean(axis=0)
        expected[subjects == 0] = np.nan
        leaders = list(dict.fromkeys(subjects[np.argsort(-expected)].tolist()))[:50]
        for own in (np.flatnonzero(subjects == it) for it in leaders):
            mean = np.rint(faces[own].mean(axis=0, keepdims=True)).astype("i1")
            together = by_definition(scorer, faces[:2], mean).mean()
            expected[own[expected[own].argmax()]] = max(expected[own].max(), together)
        np.testing.assert_allclose(ranking.scores, expected, atol=1e-3 * np.nanstd(expected))
        best = dict(sorted(zip(subjects.tolist(), ranking.scores, strict=True)))
        best.pop(0, None)
        order = sorted(best, key=lambda subject: -best[subject])
        assert [hit.subject for hit in ranking.top(50)] == order[:50]
        ranks = {subject: rank for rank, subject in list(enumerate(order, 1))[::97]}
        assert ranks_under([ranking], list(ranks)) == [ranks]
        counts, edges = ranking.histogram()
        assert counts.sum() == np.count_nonzero(subjects)
        np.testing.assert_allclose(
            counts, np.histogram(ranking.scores[subjects > 0], edges)[0], atol=2
        )


@pytest.mark.parametrize("width", [32, 512, 2048])
def test_the_compiled_scan_does_not_overflow_on_the_most_extreme_templates(monkeypatch, width):
    monkeypatch.setattr("facetool.gallery.scan.COMPILED_AFTER_BYTES", 0)
    faces = np.repeat(np.array([[-128], [127]] * 8, "i1"), width, axis=1)
    scorer = FoldedScorer("cosine", np.ones(width, "f"))
    (ranking,) = scan([scorer], [scorer.terms(faces)], faces[:1], one_each(faces))
    np.testing.assert_allclose(ranking.scores, [1, -1] * 8, atol=1e-5)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_forked_after_a_scan_can_scan(monkeypatch):
    monkeypatch.setattr("facetool.gallery.scan.COMPILED_AFTER_BYTES", 0)
    faces = np.random.default_rng(0).integers(-127, 128, (140_000, 32), dtype="i1")
    scorer = FoldedScorer("cosine", np.ones(32, "f"))

    def search():
        (ranking,) = scan([scorer], [scorer.terms(faces)], faces[7:8], one_each(faces))
        assert ranking.top_and_histogram(1)[0][0].photo == 7

    search()
    child = multiprocessing.get_context("fork").Process(target=search, daemon=True)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
