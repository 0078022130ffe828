import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from facetool.matching.calibration import Calibration
from facetool.matching.from_gallery import gallery_reference
from facetool.matching.pairs import PairScores
from facetool.matching.scorer import FoldedScorer
from facetool.rates.rate import Rate
from facetool.rates.score_rates import LikelihoodRatio


def normal_calibration(subjects):
    random, pairs = np.random.default_rng(0), subjects * (subjects - 1) // 2
    genuine, impostor = random.normal(3, 1, subjects), np.sort(random.normal(0, 1, pairs))
    return Calibration.measure(
        PairScores(genuine, np.arange(subjects), impostor, subjects, pairs), "x"
    )


LARGE, SMALL = normal_calibration(1500), normal_calibration(30)


@pytest.mark.parametrize(("calibration", "error"), [(LARGE, 0.02), (SMALL, 0.2)])
def test_the_standard_scale_of_standard_normal_impostors_is_their_own(calibration, error):
    assert calibration.standard_scale() == pytest.approx((0, 1), abs=error)


@given(st.floats(-5, 5), st.floats(0.1, 10))
def test_a_ratio_is_the_same_on_any_scale(offset, gain):
    ratio = LARGE.rescaled(offset, gain).log10_likelihood_ratio((2 - offset) * gain)
    assert ratio == pytest.approx(LARGE.log10_likelihood_ratio(2))


def test_likelihood_ratios_follow_the_two_densities_until_the_sample_caps_them():
    for score in (0, 1.5, 3):
        expected = np.log10(norm.pdf(score, 3) / norm.pdf(score))
        assert LARGE.log10_likelihood_ratio(score) == pytest.approx(expected, abs=0.12)
    assert 10 ** SMALL.log10_likelihood_ratio(np.array([-20, 20])) == pytest.approx([1 / 30, 87])


@pytest.mark.parametrize(("rate", "ratio", "is_capped"), [(1e-4, 90, False), (0.1, 10, True)])
def test_a_ratio_claims_no_more_than_the_probes_own_rate(rate, ratio, is_capped):
    found = LikelihoodRatio.of(3, Rate(rate, False), LARGE)
    assert (found.value, found.is_capped) == (pytest.approx(ratio, rel=0.3), is_capped)


def test_a_person_on_file_under_many_ids_enters_a_reference_set_once():
    random = np.random.default_rng(0)
    people = random.normal(0, 25, (100, 128))
    faces = np.vstack([people, people[7] + random.normal(0, 10, (6, 128))]).astype("i1")
    native = FoldedScorer("cosine", np.ones(128, "f"))
    reference = faces[gallery_reference(native, faces, np.arange(106))]
    assert len(reference) > 90
    assert (np.corrcoef(people[7], reference)[0, 1:] > 0.8).sum() == 1
