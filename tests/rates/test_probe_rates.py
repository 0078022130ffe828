"""The model's rules, on lists of scores whose right answers can be worked out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from facetool.rates.confounding import are_confounded
from facetool.rates.curves import pair_curve, search_curve
from facetool.rates.impostor_model import (
    ImpostorModel,
    Tail,
    expected_impostors,
    known_look_alikes,
    threshold,
)
from facetool.rates.probe_rates import ProbeRates, pair_threshold
from facetool.rates.rate import Rate

SUBJECTS, SPREAD = 500, 0.1
# Where the best of 500 strangers lie, if their closeness is normal. 1 in 50,000 reaches 4.1.
USUAL = norm.isf((np.arange(30) + 0.625) / (SUBJECTS + 0.25))
MODEL = ImpostorModel.fit(np.tile(SPREAD * USUAL, (SUBJECTS, 1)), SUBJECTS)


def scores_at(deviations):
    return -np.exp(-SPREAD * np.asarray(deviations, float))


def rates_for(leaders, strangers=USUAL[1:], known=()):
    return ProbeRates.of(MODEL, 0, scores_at([*leaders, *strangers]), SUBJECTS, known)


def test_the_model_recovers_the_spread_of_normal_impostors():
    closeness = -np.sort(-np.random.default_rng(0).normal(3, 0.2, (2000, 1000)))
    assert ImpostorModel.fit(closeness[:, :10], 1000).spread == pytest.approx(0.2, rel=0.08)


@pytest.mark.parametrize(
    ("leaders", "strangers", "standing_out"),
    [
        pytest.param([3.2], USUAL[1:], 0, id="an ordinary best stranger"),
        pytest.param([5.5], USUAL[1:], 1, id="a clear lead"),
        pytest.param([5.5], USUAL[1:] + 2, 0, id="the same score among strangers who score high"),
        pytest.param([9.5], USUAL[1:] + 2, 1, id="a clear lead among them"),
        pytest.param([3.5], USUAL[1:] - 4, 0, id="a wide margin on a low score"),
        pytest.param([5.5], USUAL[1:] - 1, 0, id="a probe unlike the gallery needs more"),
        pytest.param([7.5], USUAL[1:] - 1, 1, id="and can have it"),
        pytest.param([5.5], [4.0, 3.9, 3.8, *USUAL[4:]], 0, id="scattered runners-up need more"),
        pytest.param([7, 6.9], USUAL[1:], 2, id="two records"),
        pytest.param([7, 7, 7, 7, 6], USUAL[1:], 5, id="five records"),
        pytest.param([7] * 11, USUAL[1:], 0, id="too many to be one person"),
    ],
)
def test_who_stands_out(leaders, strangers, standing_out):
    assert rates_for(leaders, strangers).standing_out == standing_out


@pytest.mark.parametrize(("own_score", "standing_out"), [(0.1, 1), (0, 1), (-0.1, 0)])
def test_a_probe_that_the_reference_set_crowds_more_than_the_gallery_needs_more(
    own_score, standing_out
):
    best = own_score + scores_at([5.5, *USUAL[1:]])
    assert ProbeRates.of(MODEL, own_score, best, SUBJECTS).standing_out == standing_out


def test_the_impostor_tail_runs_through_the_runners_up_a_fifth_wider_than_measured():
    impostors, _ = rates_for([5.5], USUAL[1:] + 2).tails
    level = USUAL[1:4].mean()
    right = SUBJECTS * norm.sf(level + (5.5 - 2 - level) / 1.2)
    assert expected_impostors([impostors], SPREAD * 5.5) == pytest.approx(right, rel=1e-3)


def test_a_probes_own_wide_spread_counts_for_a_quarter():
    background = USUAL[6:10].mean()
    impostors, _ = rates_for([9], background + 3 * (USUAL[1:] - background)).tails
    assert impostors.spread == pytest.approx(1.2 * SPREAD * (0.75 + 0.25 * 3))


def test_look_alikes_reach_the_limit_once_in_twenty_and_thin_out_slowly_beyond_it():
    _, look_alikes = rates_for([9]).tails
    level = USUAL[1:4].mean()
    limit = SPREAD * (level + (norm.isf(1 / 50_000) - level) * (1.25 + SUBJECTS**-0.5))
    assert expected_impostors([look_alikes], limit) == pytest.approx(0.05, rel=0.01)
    beyond = 2 * norm.sf(norm.isf(0.025) + 1)
    assert expected_impostors([look_alikes], limit + 1.7 * SPREAD) == pytest.approx(beyond, 0.01)


def test_the_most_cautious_tail_counts():
    low, high = Tail(100, 0.0, 1.0), Tail(2, 3.0, 1.0)
    for tails in ([low, high], [high, low]):
        assert expected_impostors(tails, 4) == pytest.approx(2 * norm.sf(1))
        assert expected_impostors(tails, 0) == pytest.approx(50)
        assert threshold(tails, 0.05) == pytest.approx(3 + norm.isf(0.025))


def test_what_is_known_of_a_family_only_adds_caution():
    # Cosine distances of 0.45 and 0.37, on either side of what two studio portraits reach.
    known = known_look_alikes("4sf")
    assert [rates_for([it], known=known).standing_out for it in (8, 10)] == [0, 1]
    assert rates_for([8]).standing_out == 1
    assert rates_for([10], USUAL[1:] + 6, known).standing_out == 0
    assert known_look_alikes("home-made") == []


@given(st.lists(st.floats(-3, 12), min_size=19, max_size=40, unique=True))
def test_a_lists_figures_agree_with_each_other_its_ranks_and_the_verdict(deviations):
    best = scores_at(sorted(deviations, reverse=True))
    rates = ProbeRates.of(MODEL, 0, best, SUBJECTS)
    figures, lead = [rates.in_search(score) for score in best], max(rates.standing_out, 1)
    assert [it.fmr.value for it in figures] == sorted(it.fmr.value for it in figures)
    for score, it in zip(best, figures, strict=True):
        rank = np.count_nonzero(best >= score)
        assert it.fmr.value == pytest.approx(it.expected_unrelated / SUBJECTS)
        assert it.fpir.value == pytest.approx(1 - np.exp(-it.expected_unrelated))
        assert (it.fpir.value <= 0.05) == (rank <= rates.standing_out)
        assert rank - lead <= it.expected_unrelated <= max(rank - lead, 0) + 1


@pytest.mark.parametrize(("subjects", "stands_out"), [(12, 0), (18, 0), (19, 1), (20, 1)])
def test_a_gallery_shows_no_rarer_rate_than_its_own_searches_can(subjects, stands_out):
    usual = norm.isf((np.arange(subjects) + 0.625) / (subjects + 0.25))
    model = ImpostorModel.fit(np.tile(SPREAD * usual, (subjects, 1)), subjects)
    best = scores_at([30, *usual[1:]])
    rates = ProbeRates.of(model, 0, best, subjects)
    assert rates.standing_out == stands_out
    assert rates.in_search(best[0]).fmr == Rate(pytest.approx(1 / (subjects + 1) / subjects), True)
    assert rates.of_pair(best[0]) == Rate(pytest.approx(10 / subjects / (subjects - 1)), True)


def test_a_pair_is_rated_as_if_every_high_scorer_were_of_the_probes_small_cohort():
    rates = rates_for([3.2], USUAL[1:] + 2)
    fourth = scores_at(USUAL[3] + 2)
    assert rates.in_search(fourth).fmr.value == pytest.approx(4 / 500)
    assert rates.cohort_share(fourth) >= 4 / 10


@pytest.mark.parametrize(
    ("leaders", "deviations", "count"),
    [([3.2], USUAL[9], 9), ([3.2], USUAL[4], 0), ([7] * 12, 6, 0), ([7] * 12, USUAL[9], 9)],
    ids=["common", "a few may be the mate", "many records of the mate", "and strangers below them"],
)
def test_only_sure_strangers_make_a_score_common(leaders, deviations, count):
    assert rates_for(leaders).surely_common(scores_at(deviations)) == count / SUBJECTS


@pytest.mark.parametrize("rate", [1e-2, 1e-3, 1e-4])
@pytest.mark.parametrize("shift", [-1, 0, 0.3])
def test_a_pairs_threshold_is_where_it_gets_that_rate(rate, shift):
    rates = rates_for([3.2], USUAL[1:] + shift)
    score = -np.exp(-pair_threshold(rates.tails, rate))
    assert rates.of_pair(score).value == pytest.approx(rate)


def area_above(curve, score):
    scores, density = np.array(curve.scores), np.array(curve.density)
    width = np.diff(scores).mean()
    return (density * np.clip(scores + width / 2 - score, 0, width)).sum()


@pytest.mark.parametrize("mate", [[], [7], [7, 8]])
def test_a_curves_area_above_a_score_is_its_rate(mate):
    deviations = np.append(np.random.default_rng(0).normal(size=SUBJECTS), mate)
    scores = scores_at(np.sort(deviations)[::-1])
    rates = ProbeRates.of(MODEL, 0, scores, len(scores))
    counts, edges = np.histogram(scores, 40, (scores[-1] - 0.01, scores[0] + 0.1))
    in_search, for_pair = search_curve(rates, (counts, edges), ""), pair_curve(rates, "")
    for edge in edges[(edges < scores[len(mate) + 1]) & (edges > scores[200])]:
        assert area_above(in_search, edge) == pytest.approx(rates.in_search(edge).fmr.value, 0.05)
    for score in scores_at([3.5, 4, 4.5]):
        assert area_above(for_pair, score) == pytest.approx(rates.of_pair(score).value, 0.1)


@pytest.mark.parametrize(
    ("one", "other", "confounded"),
    [
        ({}, {}, False),
        ({"mouth": "poor"}, {}, False),
        ({"mouth": "poor"}, {"mouth": "poor"}, True),
        ({"mouth": "poor"}, {"eyes": "poor"}, True),
        ({"mouth": "poor"}, {"mouth": "fair"}, True),
        ({"mouth": "poor"}, {"sharpness": "fair"}, False),
        ({"eyes": "fair"}, {"eyes": "fair"}, True),
        ({"sharpness": "fair"}, {"sharpness": "fair"}, False),
        ({"compression": "poor"}, {"compression": "fair"}, True),
    ],
)
def test_which_flaws_confound_a_pair(one, other, confounded):
    assert are_confounded(one, other) == are_confounded(other, one) == confounded


@pytest.mark.parametrize(
    ("rate", "odds", "searches"),
    [
        (Rate(0.63, False), "over 1 in 2", "most searches"),
        (Rate(0.29, False), "about 1 in 3", "1 search in 3"),
        (Rate(0.051, False), "about 1 in 20", "1 search in 19"),
        (Rate(1 / 1234, True), "at most 1 in 1,200", "at most 1 search in 1,200"),
    ],
)
def test_rates_in_words(rate, odds, searches):
    assert (rate.odds, rate.in_searches) == (odds, searches)
    assert rate.in_searches_short == ("≤ 1 search in 1,200" if rate.is_bound else searches)
