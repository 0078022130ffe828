from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest, norm
from sklearn.metrics import log_loss, roc_curve

from facetool.evaluation.calibrated import STATED_RATES, StatedFigures
from facetool.evaluation.estimates import Estimate, Gap, gini
from facetool.evaluation.measuring import measure_matrix
from facetool.evaluation.sampling import Sample
from facetool.evaluation.verification import supported_far
from facetool.job import Job
from facetool.matching.calibration import Calibration
from facetool.matching.pairs import PairScores
from facetool.tags import EVERYONE, Cohort, Tags

FEMALE, MALE = (Cohort((("gender", label),)) for label in ("female", "male"))
seeded = settings(derandomize=True, deadline=None, max_examples=25, database=None)


def planted(people, seed, photos=2, spread=0.0):
    """Asymmetric normal scores. With `spread`, some people score high against everyone."""
    random = np.random.default_rng(seed)
    subjects = random.permutation(np.repeat(np.arange(people), photos))
    scores = random.standard_normal((len(subjects),) * 2, np.float32)
    scores += 3 * (subjects[:, None] == subjects)
    offsets = (spread * random.standard_normal(people)).astype(np.float32)[subjects]
    return scores + offsets + offsets[:, None], subjects


def measured(scores, subjects, far, calibrations=None):
    tags = [Tags("male" if subject % 2 else "female") for subject in subjects]
    sample = Sample([f"{subject:05}" for subject in subjects], tags, 0)
    return measure_matrix("m", scores, sample, far, 0, Job(), calibrations)


def kinds(scores, subjects):
    same = subjects[:, None] == subjects
    return scores[same & ~np.eye(len(same), dtype=bool)], scores[~same]


def sklearn_point(scores, subjects, far):
    genuine, impostor = kinds(scores, subjects)
    truth = np.repeat([1, 0], [len(genuine), len(impostor)])
    fpr, tpr, limits = roc_curve(truth, np.append(genuine, impostor), drop_intermediate=False)
    last = np.flatnonzero(fpr <= far)[-1]
    return tpr[last], limits[last]


@seeded
@given(st.integers(6, 300), st.integers(0, 99), st.sampled_from([1e-3, 1e-2, 0.1]), st.booleans())
def test_rates_are_scikit_learns(people, seed, far, with_ties):
    scores, subjects = planted(people, seed, spread=0.4)
    scores = scores.round(1) if with_ties else scores
    result = measured(scores, subjects, far)
    shared_limit = sklearn_point(scores, subjects, far)[1]
    for cohort, members in ((FEMALE, subjects % 2 == 0), (EVERYONE, subjects >= 0)):
        block, rates = scores[np.ix_(members, members)], result.cohorts[cohort].rates
        genuine, impostor = kinds(block, subjects[members])
        assert rates["tar"].value == pytest.approx(sklearn_point(block, subjects[members], far)[0])
        assert rates["fmr"].value == pytest.approx(np.mean(impostor >= shared_limit))
        assert rates["fnmr"].value == pytest.approx(np.mean(genuine < shared_limit))


@seeded
@given(people=st.integers(20, 200), seed=st.integers(0, 99), photos=st.integers(2, 4))
def test_failures_and_ties_count_as_in_the_protocol(protocol, people, seed, photos):
    scores, subjects = planted(people, seed, photos)
    scores = scores.round(1)
    failed = np.random.default_rng(seed).random(len(scores)) < 0.1
    scores[failed] = scores[:, failed] = np.nan
    rates = measured(scores, subjects, 0.01).cohorts[EVERYONE].rates
    assert rates["tar"].value == pytest.approx(protocol["tar"](scores, subjects, 0.01)[0])
    assert rates["rank1"].value == pytest.approx(protocol["rank1"](scores, subjects))
    assert rates["failed_to_enrol"].value == pytest.approx(failed.mean())


def test_curves_follow_the_distributions_that_made_the_scores():
    own = measured(*planted(1000, 0), 1e-3).cohorts[EVERYONE]
    assert own.roc[1] == pytest.approx(norm.sf(norm.isf(own.roc[0]) - 3), abs=0.05)
    assert own.densities[1] == pytest.approx(norm.pdf(own.densities[0], 3), abs=0.1)  # 3.5 sigma
    assert own.densities[2] == pytest.approx(norm.pdf(own.densities[0]), abs=0.015)


def test_open_set_rates_and_cmc_match_searches_made_one_by_one():
    scores, subjects = planted(200, 1)
    firsts, seconds = np.array([np.flatnonzero(subjects == s) for s in range(200)]).T
    mates = scores[seconds, firsts]
    strangers = np.array([np.delete(scores[seconds[s], firsts], s) for s in range(200)])
    rivals, ranks = strangers.max(axis=1), 1 + (strangers >= mates[:, None]).sum(axis=1)
    limit = sorted(rivals)[-11]
    own = measured(scores, subjects, 0.01).cohorts[MALE]
    assert own.rates["fpir"].value == pytest.approx(np.mean(rivals[1::2] > limit))
    assert own.rates["fnir"].value == pytest.approx(np.mean(((ranks > 1) | (mates <= limit))[1::2]))
    assert own.cmc[1] == pytest.approx([np.mean(ranks[1::2] <= rank) for rank in own.cmc[0]])


def test_intervals_are_as_wide_as_the_scatter_between_samples_of_people():
    runs = [measured(*planted(150, seed, 4, 0.5), 0.01).cohorts[EVERYONE] for seed in range(60)]
    values = [run.rates["tar"].value for run in runs]
    lows, highs = np.array([run.rates["tar"].interval for run in runs]).T
    assert np.mean((lows <= np.mean(values)) & (np.mean(values) <= highs)) >= 0.88
    assert np.mean(highs - lows) == pytest.approx(2 * 1.96 * np.std(values), rel=0.3)


def test_more_photos_of_few_people_support_no_rarer_rate():
    own = measured(*planted(20, 0, photos=30), 1e-3).cohorts[EVERYONE]
    assert own.counts["impostor_pairs"] > 300_000
    assert not own.to_dict()["tar_supported"]
    assert str(own.rates["tar"]).endswith("*")
    assert own.rates["tar"].interval[0] == 0  # No threshold that strict can be placed.


def test_a_rough_estimate_has_an_interval_that_holds_the_truth():
    truth = norm.sf(norm.isf(1e-3) - 3)
    rates = [measured(*planted(60, seed, 3), 1e-3).cohorts[EVERYONE].rates for seed in range(20)]
    assert not any(it["tar"].is_supported for it in rates)
    lows, highs = np.array([it["tar"].interval for it in rates]).T
    assert np.mean((lows <= truth) & (truth <= highs)) >= 0.9
    assert np.mean(highs - lows) < 0.4


@pytest.mark.parametrize(("errors", "cases"), [(0, 5), (2, 7), (9, 9), (1, 4000)])
def test_a_rough_interval_is_wilsons(errors, cases):
    expected = binomtest(errors, cases).proportion_ci(method="wilson")
    assert Estimate(errors / cases).rough(cases).interval == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("people", "far"),
    [([400, 200, 200], 0.001), ([200, 100, 100], 0.01), ([400, 395, 5], 0.001), ([20, 9], 0.1)],
)
def test_the_default_rate_is_one_that_the_cohorts_support(people, far):
    assert supported_far(size * (size - 1) // 2 for size in people) == far


def test_people_who_all_fare_alike_still_give_an_interval():
    """Each has a third photo that never matches, so every resample finds a third of the pairs."""
    scores, subjects = planted(60, 0, photos=3)
    is_poor = np.isin(np.arange(len(subjects)), np.unique(subjects, return_index=True)[1])
    is_same = subjects[:, None] == subjects
    scores[is_same] = np.where(is_poor[:, None] | is_poor, -9, 9)[is_same]
    found = measured(scores, subjects, 0.01).cohorts[EVERYONE].rates["tar"]
    assert found.is_supported and found.value == pytest.approx(1 / 3)
    wilson = binomtest(120, 360).proportion_ci(method="wilson")
    assert found.interval == pytest.approx(wilson, abs=1e-4)


def test_an_error_never_seen_is_not_certain():
    assert Estimate.of(0, np.zeros(200), 100).interval == (0, 0.03)


def test_calibration_is_checked_with_each_probes_own():
    scores, subjects = planted(400, 0)
    right = Calibration.measure(PairScores.from_matrix(*planted(400, 1)), "others")
    thresholds = norm.isf(STATED_RATES) - (subjects % 2)[:, None]
    chosen = StatedFigures([right] * len(subjects), thresholds)
    cohorts = measured(scores, subjects, 1e-3, chosen).cohorts
    assert cohorts[FEMALE].calibration.observed[0.01].value == pytest.approx(0.01, rel=0.15)
    too_many = norm.sf(norm.isf(0.01) - 1)
    assert cohorts[MALE].calibration.observed[0.01].value == pytest.approx(too_many, rel=0.15)

    women = subjects % 2 == 0
    both = kinds(scores[np.ix_(women, women)], subjects[women])
    sizes = [len(kind) for kind in both]
    same = 1 / (1 + 10 ** -right.log10_likelihood_ratio(np.concatenate(both)))
    weights = np.repeat(1 / np.array(sizes), sizes)
    expected = log_loss(np.repeat([1, 0], sizes), same, sample_weight=weights) / np.log(2)
    assert cohorts[FEMALE].calibration.cllr == pytest.approx(expected, rel=0.01)


def test_gaps():
    assert gini(np.array([0.2, 0.2, 0.2])) == 0
    assert gini(np.array([0, 0, 0.3])) == pytest.approx(1)
    gap = Gap.among({"a": Estimate(0.01, None, True), "b": Estimate(0.03, None, True)})
    assert (gap.worst, gap.ratio, gap.gini) == ("b", pytest.approx(3), pytest.approx(0.5))
    assert Gap.among({"a": Estimate(0.0), "b": Estimate(0.0)}).worst is None
    assert not Gap.among({"a": Estimate(0.0), "b": Estimate(0.03, None, True)}).is_supported


def test_matching_gives_cohorts_the_same_mix_and_ignores_a_tiny_one():
    sizes = {("f", "b"): 60, ("f", "w"): 20, ("m", "b"): 30, ("m", "w"): 90, ("x", "w"): 2}
    tags = [Tags(*words) for words, size in sizes.items() for _ in range(2 * size)]
    sample = Sample([str(photo // 2) for photo in range(len(tags))], tags, 0)
    for cohort in (FEMALE, MALE):
        assert Counter(tags[p].race for p in sample.matched[cohort]) == {"black": 60, "white": 40}


@seeded
@given(st.integers(0, 99))
def test_halves_share_no_subject_or_file_and_divide_each_cohort(seed):
    subjects = np.repeat(np.arange(100), 2)
    tags = [Tags("f" if subject < 6 else "m") for subject in subjects]
    hashes = {photo: str(photo) for photo in range(200)} | {40: "a", 60: "a", 61: "b", 80: "b"}
    is_training = Sample([f"{subject:05}" for subject in subjects], tags, seed).training_half(
        hashes
    )
    assert (is_training[::2] == is_training[1::2]).all()
    assert is_training[40] == is_training[60] == is_training[80]
    assert is_training[:12].sum() == 6
    assert abs(is_training.sum() - 100) <= 2


def test_subjects_are_halved_even_if_no_photo_could_be_read():
    assert Sample(list("aabbccdd"), [Tags()] * 8, 0).training_half({}).sum() == 4
