import pytest

from facetool.demo import open_demo


@pytest.fixture(scope="module")
def demo():
    built = open_demo()
    yield built
    built.workspace.close()


def test_it_trains_six_cohort_matchers_on_its_own_half(demo):
    matchers = demo.workspace.models.matchers("4sf")
    names = {"everyone", "female", "male", "white", "black", "18-30", "30-50"}
    assert {matcher.cohort.name for matcher in matchers} == names
    assert (matchers[0].card.subjects, demo.workspace.gallery.counts()) == (150, (160, 160))


def test_each_probe_does_in_a_real_search_what_its_title_says(demo):
    titles = [example.title for example in demo.examples]
    assert titles.count("Moves up") >= 2
    assert {"Moves down", "Widest margin", "No mate"} <= set(titles)
    for example in demo.examples:
        result = demo.workspace.search(example.path, example.tags)
        if example.title == "No mate":
            assert example.mate is None and not result.stands_out
        elif example.title == "Widest margin":
            assert result.candidates[0].subject == example.mate
            assert result.candidates[0].score > result.candidates[1].score + 1
        else:
            places = demo.workspace.rank_changes(result).movement(example.mate)
            assert places > 0 if example.title == "Moves up" else places < 0
