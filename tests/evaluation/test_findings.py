import html

import numpy as np
import pytest

from facetool.evaluation.estimates import Estimate
from facetool.evaluation.interval_layout import lay_out
from facetool.evaluation.measuring import measure_matrix
from facetool.evaluation.result import Evaluation
from facetool.evaluation.sampling import Sample
from facetool.job import Job
from facetool.tags import EVERYONE, Cohort, Tags

SIZES = {"black": 120, "white": 120}


def planted(seed, sizes=SIZES, genuine=0.0, impostor=0.0):
    """Probes against a gallery, with the first race's scores among themselves moved."""
    races = np.repeat(list(sizes), list(sizes.values()))
    is_first, is_mate = races == races[0], np.eye(len(races), dtype=bool)
    scores = np.random.default_rng(seed).standard_normal(is_mate.shape, np.float32) + 3 * is_mate
    scores += np.outer(is_first, is_first) * np.where(is_mate, genuine, impostor)
    tags = [Tags("fm"[n % 2], str(race)) for n, race in enumerate(races)]
    sample = Sample([f"{n:04}" for n in range(len(races))], tags, 0, is_paired=True)
    return measure_matrix("m", scores, sample, 0.01, 0, Job()), scores, is_first


def study(*results):
    return Evaluation("planted", 0.01, 0, list(results), {}, [])


def test_planted_gaps_are_named_with_their_rates_and_marked():
    result, scores, is_black = planted(0, genuine=-1, impostor=1)
    found = study(result)
    said = found.to_dict()["summary"]
    black, white = (
        np.mean(scores.diagonal()[it] < result.threshold) for it in (is_black, ~is_black)
    )
    assert f"Black people ({black:.0%}) than among White people ({white:.0%})" in said["missed"]
    assert "no clear difference by gender" in said["missed"]
    assert "are matched more often among Black people" in said["falsely_matched"]
    assert "no cohorts to compare by age" in said["limits"]
    chart = found.overview.chart
    marks = zip(chart.rows, chart.panels["Same person missed"], strict=True)
    assert [row for row, mark in marks if mark.is_worse] == ["black (120)"]
    assert all(0 < low <= x <= high < 600 for _, low, x, high, _ in lay_out(chart, 600).marks)


def test_equal_cohorts_are_seldom_said_to_differ():
    texts = [str(study(planted(seed)[0]).to_dict()["summary"]) for seed in range(12)]
    assert sum("than among" in text for text in texts) <= 1


def test_nothing_is_claimed_of_a_handful_of_people():
    result = planted(0, {"indian": 4, "white": 150}, genuine=-9)[0]
    said = study(result).to_dict()["summary"]
    assert "Indian" not in said["missed"]
    assert "not compared for Indian people" in said["limits"]
    assert "indian (4)" not in study(result).overview.chart.rows


def test_a_large_gap_that_is_not_clear_is_an_open_question():
    result = planted(0)[0]
    black = result.cohorts[Cohort((("race", "black"),))]
    black.rates["fmr"] = Estimate(0.12, (0.001, 0.24))
    said = study(result).to_dict()["summary"]
    assert "Black" not in said["falsely_matched"]
    assert "whether two different people are matched more often among Black" in said["limits"]


@pytest.mark.parametrize(
    ("change", "words"),
    [(1, "cut misses for"), (-1, "raised misses for"), (0.02, "no clear difference for")],
)
def test_a_cohort_matcher_is_judged_against_the_balanced_one(change, words):
    balanced, own = planted(0)[0], planted(0, genuine=change)[0]
    balanced.trained_on = EVERYONE
    own.name, own.baseline, own.trained_on = "m/black", "m", Cohort((("race", "black"),))
    assert f"{words} Black people" in study(balanced, own).to_dict()["summary"]["cohort_matchers"]


def test_the_report_opens_with_the_summary(tmp_path):
    found = study(planted(0, impostor=1)[0])
    page = html.unescape(found.export(tmp_path).read_text("utf-8"))
    opening = page[: page.index("<table")]
    assert all(it.answer in opening for it in found.overview.findings)
    assert 'class="mark worse"' in opening
    assert ">too few" not in page
