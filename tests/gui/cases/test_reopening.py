import pytest

from facetool import Tags


@pytest.mark.parametrize(
    ("typed", "shown", "used"),
    [
        ("4SF/F", "4sf/female", "4sf/female"),
        ("all", "Auto (4sf)", "4sf/male"),
        ("lbp/auto", "Auto (lbp)", "lbp"),
        (" LBP ", "lbp", "lbp"),
    ],
)
def test_a_case_reopens_showing_the_matcher_that_it_searches_with(
    enrolled, open_window, photos, click, typed, shown, used
):
    enrolled.cases.create("14")
    first = enrolled.cases.search("14", photos["probe"], Tags("male"), matcher=typed)
    window = open_window(enrolled)
    window.session.open_case("14")
    window.settle()
    window.session.reopen_case_probe()
    window.settle()
    form = window.search.form
    assert (form.matcher.currentText(), form.labels["gender"].currentText()) == (shown, "Male")
    assert form.matcher.currentData() == window.session.setup.matcher
    assert "No all matcher" not in form.hint.text()
    assert form.hint.isVisible() == (typed.strip().lower() in ("lbp", "lbp/auto"))

    click(window.search.go)
    window.settle()
    assert window.session.result.matcher.name == first.result.matcher.name == used
    assert form.matcher.currentText() == shown
