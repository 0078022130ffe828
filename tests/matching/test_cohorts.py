import numpy as np
import pytest

from facetool import FacetoolError, Tags
from facetool.matching.card import Card, Gain
from facetool.matching.cohorts import Population
from facetool.matching.matcher import Matcher
from facetool.matching.selection import select_by_tags
from facetool.tags import EVERYONE, Cohort, cohort_words


@pytest.mark.parametrize("word", ["african", "B", " Black ", "African-American", "BLACK"])
def test_one_table_of_synonyms(word):
    assert Tags(race=word) == Tags(race="black")


@pytest.mark.parametrize(
    ("age", "band"),
    [
        (17, "under-18"),
        (18, "18-30"),
        ("29.9", "18-30"),
        (30, "30-50"),
        (50, "50-70"),
        (70, "70-plus"),
    ],
)
def test_an_edge_age_is_in_the_older_band(age, band):
    assert Tags(age=age).labels == {"age": band}


@pytest.mark.parametrize("age", [-1, 121, "old", "1990-03-01", "18-30"])
def test_what_is_not_an_age_is_refused(age):
    with pytest.raises(FacetoolError, match="not a number of years"):
        Tags(age=age)


def test_a_label_outside_the_table_is_a_cohort_of_its_own():
    names = [cohort.name for cohort in Tags("F", "Māori", 24, {"Region": "North"}).cohorts()]
    assert names[:4] == ["female", "māori", "18-30", "region=north"]
    assert names[-1] == "female+māori+18-30"
    assert Tags("unknown", "", "n/a") == Tags()
    assert cohort_words("B+F") == cohort_words("female+black")


def population(*groups):
    tags = [tag for tag, count in groups for _ in range(count)]
    return Population([f"{n:04}" for n in range(len(tags))] * 2, tags * 2)


def test_large_cohorts_weigh_equally_and_nobody_is_dropped():
    people = population(
        (Tags("f", "white"), 40), (Tags("m", "white"), 200), (Tags("m", "black"), 30),
        (Tags("f", "black"), 10), (Tags("x", "asian"), 3), (Tags(), 5),
    )  # fmt: skip
    weights = people.balanced_weights()
    totals = {c.name: weights[people.members(c)].sum() for c in people.photos}
    assert totals["female"] == pytest.approx(totals["male"], rel=0.01)
    assert totals["black"] == pytest.approx(totals["white"], rel=0.01)
    assert weights[-8:].tolist() == [1] * 8


def test_folds_spread_a_small_cohort_evenly():
    people = population((Tags("f"), 28), (Tags("m"), 300))
    assert np.bincount(people.folds(4, seed=3)[:28]).tolist() == [7] * 4


def matcher(gain=(-0.1, 0.1), **labels):
    card = Card(gain=Gain(mean=sum(gain) / 2, interval=gain))
    return Matcher("4sf", Cohort.from_dict(labels), None, {}, card)


MATCHERS = [
    Matcher("4sf", EVERYONE, None),
    matcher(gender="female"),
    matcher((0.1, 0.3), race="black"),
    matcher(gender="female", age="18-30"),
    matcher((-0.3, -0.1), race="hispanic"),
]


@pytest.mark.parametrize(
    ("tags", "name", "why"),
    [
        (Tags(), "4sf", "No tags were given"),
        (Tags("f"), "4sf/female", "most specific"),
        (Tags("f", "black", 25), "4sf/female+18-30", "most specific"),
        (Tags("f", "black"), "4sf/black", "gained more than 4sf/female"),
        (Tags(race="latino"), "4sf", "4sf/hispanic fits, but its card shows that it does worse"),
        (Tags("m", age=25), "4sf", "There is no 4sf matcher for male or 18-30: it takes 40"),
    ],
)
def test_auto_selection_says_why(tags, name, why):
    selection = select_by_tags(MATCHERS, tags)
    assert selection.matcher.name == name
    assert why in selection.reason
