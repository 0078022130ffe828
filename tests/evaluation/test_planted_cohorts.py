"""Cohort training finds a structure that was planted, and does a small cohort no harm."""

import pytest

from benchmarks.accuracy.planted import LEARNERS, train_and_test

QUICK = {"dimensions": 64, "test_subjects": 800}
PLANTED, NONE = 0.7, 0


@pytest.mark.parametrize("learner", LEARNERS)
def test_large_cohorts_gain_over_the_balanced_matcher(learner):
    # No small cohort here: merely undoing its weight in the balanced matcher would be a gain.
    outcomes = train_and_test(learner, {"black": 600, "white": 600}, PLANTED, **QUICK)
    for race, outcome in outcomes.items():
        assert outcome.chosen == f"{learner}/{race}"
        assert outcome.gain.low > 0


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("own_share", [PLANTED, NONE])
def test_a_cohort_of_fifty_does_no_worse_than_balanced(learner, own_share):
    sizes = {"white": 600, "hispanic": 50}
    outcome = train_and_test(learner, sizes, own_share, **QUICK)["hispanic"]
    assert 0.1 < outcome.balanced.value < 0.9  # At a floor or a ceiling, no loss could show.
    assert outcome.gain.high >= 0
