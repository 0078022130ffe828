import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from facetool.matching.calibration import Calibration, Rate
from facetool.matching.from_gallery import GallerySample, gallery_reference
from facetool.matching.pairs import PairScores
from facetool.matching.scorer import FoldedScorer
from facetool.matching.standing_out import UnrelatedScores
from facetool.tags import NO_TAGS


def normal_calibration(subjects):
    random, pairs = np.random.default_rng(0), subjects * (subjects - 1) // 2
    genuine, impostor = random.normal(3, 1, subjects), np.sort(random.normal(0, 1, pairs))
    return Calibration.measure(
        PairScores(genuine, np.arange(subjects), impostor, subjects, pairs), "x"
    )


LARGE, SMALL = normal_calibration(1500), normal_calibration(30)


@pytest.mark.parametrize("score", [-1, 0, 1.5, 3.09, 3.7])
def test_rates_are_those_of_the_distribution(score):
    assert LARGE.rate(score) == Rate(pytest.approx(norm.sf(score), rel=0.15), False)


def test_a_rate_past_the_data_is_a_bound_set_by_the_number_of_people():
    assert SMALL.rate(6) == SMALL.rate(9) == Rate(pytest.approx(5 / 435), True)
    assert str(SMALL.rate(6)) == "at most 1 in 87 unrelated people score this high"
    assert SMALL.extrapolated_rate(9) < SMALL.extrapolated_rate(6)


@given(st.floats(1e-9, 0.9), st.floats(-5, 5), st.floats(0.1, 10))
def test_thresholds_invert_rates_on_any_scale(rate, offset, gain):
    moved = LARGE.rescaled(offset, gain)
    assert moved.extrapolated_rate(moved.threshold(rate)) == pytest.approx(rate)
    assert moved.threshold(rate) == pytest.approx((LARGE.threshold(rate) - offset) * gain)
    ratio = moved.log10_likelihood_ratio((2 - offset) * gain)
    assert ratio == pytest.approx(LARGE.log10_likelihood_ratio(2))


def test_likelihood_ratios_follow_the_two_densities_until_the_sample_caps_them():
    for score in (0, 1.5, 3):
        expected = np.log10(norm.pdf(score, 3) / norm.pdf(score))
        assert LARGE.log10_likelihood_ratio(score) == pytest.approx(expected, abs=0.12)
    assert 10 ** SMALL.log10_likelihood_ratio(np.array([-20, 20])) == pytest.approx([1 / 30, 87])


@pytest.mark.parametrize("subjects", [10, 100, 3000])
@pytest.mark.parametrize("shift", [0, 2], ids=["as calibrated", "look-alike gallery"])
def test_a_probe_with_no_mate_stands_out_in_about_one_search_of_twenty_at_most(subjects, shift):
    searches = np.random.default_rng(1).normal(shift, 1, (1500, subjects))
    alarms = [
        UnrelatedScores(LARGE, -np.sort(-s), subjects, subjects).chance_of_any(s.max()) <= 0.05
        for s in searches
    ]
    assert np.mean(alarms) <= 0.065
    assert shift or np.mean(alarms) > 0.02  # Never standing out would pass too.


def test_more_photos_a_subject_raise_the_expected_false_matches():
    scores = np.full(1000, -1.0)
    one, five = (
        UnrelatedScores(LARGE, scores, 1000, photos).expected_subjects(3.5, 1)
        for photos in (1000, 5000)
    )
    assert one == pytest.approx(1000 * norm.sf(3.5), rel=0.15)
    assert five == pytest.approx(5 * one, rel=0.01)


def test_a_person_on_file_under_many_ids_enters_a_reference_set_once():
    random = np.random.default_rng(0)
    people = random.normal(0, 25, (100, 128))
    faces = np.vstack([people, people[7] + random.normal(0, 10, (6, 128))]).astype("i1")
    sample = GallerySample(faces, np.arange(106), [NO_TAGS] * 106, np.zeros((106, 2)))
    reference = faces[gallery_reference(FoldedScorer("cosine", np.ones(128, "f")), sample)]
    assert len(reference) > 90
    assert (np.corrcoef(people[7], reference)[0, 1:] > 0.8).sum() == 1
