import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics.cluster import pair_confusion_matrix

from facetool.errors import CancelledError, FacetoolError
from facetool.features.extractor import quantise
from facetool.groups.clustering import graph, standard
from facetool.groups.clustering import linkage as our_linkage
from facetool.groups.clustering.constraints import Appearance, Decisions
from facetool.groups.clustering.grouping import cluster_faces, member_certainty
from facetool.groups.clustering.space import JOIN, Space, distances_of
from facetool.groups.clustering.suggestions import suggest
from facetool.intake.video import Track
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.matching.scorer import FoldedScorer, score_all_pairs
from facetool.tags import EVERYONE

STEP = np.full(128, 0.005, np.float32)
ASSUMED = Matcher("sface", EVERYONE, FoldedScorer("cosine", STEP))
UNKNOWN = replace(ASSUMED, family="home-made")


def collection(sizes, shared=0.0, seed=0):
    """Templates and their people. `shared` is the weight of a look that everyone has."""
    random, people = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    faces = random.normal(size=(len(sizes), 128))[people] + shared * random.normal(size=128)
    faces += 0.5 * random.normal(size=faces.shape)
    return quantise(faces / np.linalg.norm(faces, axis=1, keepdims=True), STEP), people


def precision_and_recall(labels, people):
    labels = np.where(labels < 0, -1 - np.arange(len(labels)), labels)
    (_, wrong), (missed, right) = pair_confusion_matrix(people, labels)
    return right / max(right + wrong, 1), right / max(right + missed, 1)


def groups_of(found):
    """The rows of each group, the least certain first."""
    order = np.argsort(found.certainty, kind="stable")
    return [order[found.labels[order] == n] for n in range(found.labels.max(initial=-1) + 1)]


def track(number, first, last):
    return Track(number, first, last, first / 25, last / 25)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_distances_are_those_of_the_matchers_own_space(metric):
    templates, random = collection([1] * 60)[0], np.random.default_rng(1)
    projection = random.normal(size=(128, 40)).astype(np.float32) / 10
    space = distances_of(FoldedScorer(metric, STEP, STEP * 3, projection), templates, Job())
    faces = (templates - 3) * STEP @ projection
    right = pdist(faces, "cosine") if metric == "cosine" else pdist(faces, "sqeuclidean") / 2
    assert -space.scores(space) == pytest.approx(squareform(right), abs=1e-3)


@pytest.mark.parametrize("floor", [-np.inf, 6])
def test_the_graph_is_the_one_that_brute_force_gives(monkeypatch, floor):
    monkeypatch.setattr(graph, "_ROWS", 17)
    monkeypatch.setattr(graph, "_COLUMNS", 40)
    numbers = np.random.default_rng(0).normal(size=(150, 17)).astype(np.float32)
    space = Space(numbers[:, 1:], numbers[:, 0])
    scores = space.scores(space)
    expected = {
        (row, other)
        for row in range(150)
        for other in np.argsort(-scores[row, :row])[: graph.NEIGHBOURS]
        if scores[row, other] > floor
    }
    assert set(map(tuple, graph.neighbour_pairs(space, floor, Job()))) == expected


@pytest.mark.parametrize("seed", range(5))
def test_linkage_is_scipys_average_linkage(monkeypatch, seed):
    monkeypatch.setattr(graph, "NEIGHBOURS", 200)
    monkeypatch.setattr(our_linkage, "_SLACK", 1e-5)
    numbers = np.random.default_rng(seed).normal(size=(120, 9)).astype(np.float32)
    space = Space(numbers[:, 1:], numbers[:, 0])
    tree = linkage(squareform(100 - space.scores(space).astype(float), checks=False), "average")
    ours = our_linkage.link(space, 3, 3, Job())
    assert precision_and_recall(ours, fcluster(tree, 97, "distance")) == (1, 1)


def test_a_doubtful_pair_needs_a_third_face_that_is_no_copy():
    def groups(*faces):
        space = Space(np.array(faces, np.float32), np.zeros(len(faces), np.float32))
        return our_linkage.link(space, 3.5, 4.5, Job()).max() + 1

    one, two, three = [2, 1, 0, 0], [2, 0, 1, 0], [2, 0, 0, 1]
    assert [groups(one, two), groups(one, two, [2, 0, 1.1, 0]), groups(one, two, three)] == [
        2,
        2,
        1,
    ]


@pytest.mark.parametrize(
    "sizes", [[2], [1, 1], [300], [3, 1, 2], [40] * 12, [200] + [1, 2] * 40, [1, 4] * 150]
)
def test_people_are_found_whatever_the_collections_shape(sizes):
    templates, people = collection(sizes)
    found = cluster_faces(ASSUMED, templates)
    assert [len(rows) for rows in groups_of(found)] == sorted(n for n in sizes if n > 1)[::-1]
    assert precision_and_recall(found.labels, people) == (int(max(sizes) > 1),) * 2
    assert np.array_equal(np.isnan(found.certainty), found.labels < 0)


@pytest.mark.parametrize("matcher", [ASSUMED, UNKNOWN])
@pytest.mark.parametrize("count", [30, 120])
def test_a_collection_whose_strangers_score_high_sets_its_own_rates(matcher, count):
    templates, people = collection([3] * count, shared=0.6)
    found = cluster_faces(matcher, templates)
    precision, recall = precision_and_recall(found.labels, people)
    assert precision == 1
    assert recall > 0.95
    assert "in these files" in found.basis


def test_a_few_look_alikes_among_the_reference_faces_are_not_merged():
    """They score like one person beside the reference set, and only each other can show them up."""
    matcher = replace(
        UNKNOWN, scorer=replace(UNKNOWN.scorer, reference=collection([1] * 900, seed=1)[0])
    )
    random, people = np.random.default_rng(0), np.repeat(np.arange(13), 2)
    faces = random.normal(size=(13, 128))[people] + 0.6 * random.normal(size=128)
    faces += 0.3 * random.normal(size=faces.shape)
    templates = quantise(faces / np.linalg.norm(faces, axis=1, keepdims=True), STEP)
    assert precision_and_recall(cluster_faces(matcher, templates).labels, people) == (1, 1)


def test_a_person_who_is_in_the_reference_set_is_still_grouped():
    templates, people = collection([3] * 300)
    matcher = replace(UNKNOWN, scorer=replace(UNKNOWN.scorer, reference=templates[::3]))
    rows = np.flatnonzero(np.arange(60) % 3)
    assert precision_and_recall(cluster_faces(matcher, templates[rows]).labels, people[rows]) == (
        1,
        1,
    )


def test_covered_faces_join_clear_ones_and_never_each_other():
    clear, _ = collection([2, 2, 1, 1, 1])
    covered = clear * STEP + 0.1 * np.random.default_rng(1).normal(size=128)
    covered = quantise(covered / np.linalg.norm(covered, axis=1, keepdims=True), STEP)
    templates = np.vstack([clear[:4], covered[[0, 4, 5, 6]]])
    plain = [Appearance(file) for file in range(8)]
    assert len(set(cluster_faces(ASSUMED, templates, plain).labels[5:]) - {-1}) == 1
    places = plain[:4] + [replace(it, flaws={"mouth": "poor"}) for it in plain[4:]]
    labels = cluster_faces(ASSUMED, templates, places).labels
    assert labels.tolist() == [0, 0, 1, 1, 0, -1, -1, -1]
    assert suggest(ASSUMED, templates, np.array([0, 0, 1, 1, 0, 2, 2, -1]), 2, places) == []


def test_with_no_rates_and_few_faces_only_copies_are_grouped():
    found = cluster_faces(UNKNOWN, collection([2, 2])[0][[0, 1, 2, 3, 0]])
    assert found.labels.tolist() == [0, -1, -1, -1, 0]
    assert "too few" in found.basis


@pytest.mark.parametrize("count", [0, 1, 2, 80])
@pytest.mark.parametrize("matcher", [ASSUMED, UNKNOWN])
def test_a_collection_of_copies_is_one_group(matcher, count):
    found = cluster_faces(matcher, collection([1])[0].repeat(count, axis=0))
    assert [len(rows) for rows in groups_of(found)] == [count] * (count > 1)


def test_faces_seen_together_stay_apart_even_through_a_third():
    templates = collection([4])[0]
    places = [Appearance("a"), Appearance("a"), Appearance("b"), Appearance("c")]
    labels = cluster_faces(ASSUMED, templates, places).labels
    assert sorted(labels[:2]) == [-1, 0]
    for second, groups in ((track(2, 10, 20), 2), (track(2, 11, 20), 1)):
        places = [Appearance("v", it) for it in (track(1, 0, 10), second) for _ in range(2)]
        assert len(groups_of(cluster_faces(ASSUMED, templates, places))) == groups


def test_new_faces_join_a_fixed_group_but_two_fixed_groups_never_merge():
    templates = collection([5, 3])[0]
    labels = cluster_faces(ASSUMED, templates, decisions=Decisions([[0, 1], [2], [5]])).labels
    assert labels[0] == labels[1] != labels[2]
    assert {labels[3], labels[4]} <= {labels[0], labels[2]} - {-1}
    assert labels[5] == labels[6] == labels[7] >= 0


@settings(max_examples=60)
@given(st.integers(0, 10**6))
def test_no_constraint_is_ever_broken(seed):
    random = np.random.default_rng(seed)
    templates = collection([6, 6, 6], seed=seed)[0][random.integers(18, size=24)]
    tracks = [track(n, start, start + 5) for n, start in enumerate(random.integers(20, size=4))]
    places = [Appearance("video", tracks[n]) for n in random.integers(4, size=8)]
    places += [Appearance(int(file)) for file in random.integers(12, size=16)]
    rows = random.permutation(24).tolist()
    decisions = Decisions([rows[:3], rows[3:5]], rows[7:8])
    labels = cluster_faces(ASSUMED, templates, places, decisions).labels

    def together(one, other):
        return labels[one] == labels[other] >= 0

    fixed = [pair for group in decisions.fixed for pair in itertools.permutations(group, 2)]
    assert all(together(*pair) for pair in fixed)
    assert not any(together(rows[0], row) for row in rows[3:5])
    assert labels[rows[7]] == -1
    for one, other in itertools.combinations(range(24), 2):
        first, second = places[one], places[other]
        if first.track and first == second:
            assert together(one, other) or {one, other} & {*rows[:5], rows[7]}
        elif first.file == second.file and (not first.track or first.track.overlaps(second.track)):
            assert not together(one, other) or (one, other) in fixed


def test_certainty_is_the_mean_score_against_the_rest_and_the_odd_one_comes_first():
    templates, labels = collection([4, 1, 1])[0], np.array([7, 7, 7, 7, 7, -1])
    certainty = member_certainty(ASSUMED, templates, labels)
    scores = score_all_pairs(ASSUMED.scorer, templates[:5])
    cosines = (scores.sum(axis=1) - scores.diagonal()) / 4
    # So few faces are judged by what is assumed of the family, which joins them from 0.398.
    assert certainty[:5] == pytest.approx(cosines / 0.398 * JOIN, abs=0.02)
    assert np.isnan(certainty[5])
    found = cluster_faces(ASSUMED, templates, decisions=Decisions([range(5)]))
    assert groups_of(found)[0][0] == 4


def test_a_collection_larger_than_the_sample_is_grouped_and_one_groups_certainty_agrees(
    monkeypatch,
):
    monkeypatch.setattr(standard, "MOST_PEOPLE", 100)
    templates, people = collection([3] * 150)
    found = cluster_faces(ASSUMED, templates)
    assert precision_and_recall(found.labels, people) == (1, 1)
    is_in = found.labels == 9
    certainty = member_certainty(ASSUMED, templates, np.where(is_in, 9, -1))
    assert certainty[is_in] == pytest.approx(found.certainty[is_in], abs=1e-3)


def test_suggestions_mend_a_wrong_group_but_respect_what_bars_a_merge():
    templates, labels = collection([7, 2])[0], np.array([0, 0, 0, 1, 1, -1, -1, 0, 0])
    places = [Appearance(file) for file in (0, 1, 2, 3, 4, 5, 0, 7, 8)]
    found = suggest(ASSUMED, templates, labels, 0, places)
    assert [(it.kind, it.rows, it.other) for it in found[:1]] == [("split", (7, 8), None)]
    assert {(it.rows, it.other) for it in found[1:]} == {((3, 4), 1), ((5,), None)}
    found = suggest(ASSUMED, templates, labels, 0, places, Decisions(alone=[5]))
    assert [it.rows for it in found] == [(7, 8), (3, 4)]


def test_grouping_can_be_cancelled_and_refuses_the_papers_baselines(workspace):
    (job := Job()).cancel()
    with pytest.raises(CancelledError):
        cluster_faces(ASSUMED, collection([2])[0], job=job)
    for family in ("lbp", "gabor", "4sf-paper"):
        with pytest.raises(FacetoolError, match="cannot group"):
            cluster_faces(workspace.models.matchers(family)[0], collection([2])[0])
