import pytest

from facetool import Edit, Tags
from facetool.matching.selection import MatcherChoice
from facetool.search.query import SearchSetup


@pytest.mark.parametrize(
    ("typed", "reopened", "used"),
    [
        ("4SF/F", "4sf/female", "4sf/female"),
        (" 4sf / women ", "4sf/female", "4sf/female"),
        ("4sf/everyone", "4sf", "4sf"),
        ("ALL", "auto", "4sf/male"),
        ("4SF/Auto", "4sf/auto", "4sf/male"),
    ],
)
def test_a_case_reopens_with_one_spelling_of_its_matcher(enrolled, photos, typed, reopened, used):
    enrolled.cases.create("C-1")
    found = enrolled.cases.search("C-1", photos["probe"], Tags("male"), matcher=typed)
    assert (found.probe.searches[0].matcher_choice, found.result.matcher.name) == (reopened, used)
    assert enrolled.cases.search_again("C-1", 1).result.matcher.name == used


def test_only_all_asks_for_every_matchers_ranks():
    wanted = [MatcherChoice.parse(it).wants_all_ranks for it in ("All", "auto", "4sf/all")]
    assert wanted == [True, False, False]


def test_a_primary_search_waits_and_later_changes_do_not(workspace, photos):
    setup = SearchSetup(matcher="4sf/female")
    setup.begin()
    assert not setup.set_probe(probe := workspace.open_probe(photos["probe"]))
    assert (setup.matcher, setup.is_due) == ("auto", False)
    setup.follows_changes = True
    assert setup.set_probe(workspace.open_probe(probe, edit=Edit(stretch=1.1)))
    assert setup.is_due


def test_another_face_in_the_photo_is_a_new_probe(workspace, photos):
    setup, pair = SearchSetup(matcher="4sf/auto"), workspace.open_probe(photos["pair"])
    setup.begin(Tags("female"))
    setup.set_probe(pair)
    assert not setup.is_due  # No face is chosen yet.
    setup.set_probe(pair.choose(1))
    assert (setup.is_due, setup.tags, setup.matcher) == (True, Tags("female"), "4sf/auto")
    setup.set_probe(pair.choose(2))
    assert (setup.is_due, setup.tags) == (False, Tags())


def test_a_typed_tag_replaces_a_records_even_as_unknown():
    recorded = Tags("female", "black", 29, {"region": "north"})
    assert recorded.overridden() == recorded
    assert recorded.overridden(race="unknown", age=40) == Tags("f", None, 40, {"region": "north"})
