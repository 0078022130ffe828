import csv

from facetool.demo.building import open_demo
from facetool.demo.tour import STUDY_GUIDE
from facetool.demo.worked_case import CASE_GUIDE, CASE_NAME


def test_the_demo_opens_on_a_finished_search_with_the_rest_one_click_away(
    open_window, click, manifest_of
):
    demo = open_demo()
    window = open_window(demo.workspace, demo.examples)
    bar, session = window.demo, window.session
    assert session.candidate.subject == demo.examples[0].mate and session.candidate.stands_out
    assert demo.examples[0].mate in bar.text.text()

    click(bar.case)
    window.settle()
    assert window.tabs.currentWidget() is window.cases and window.cases.lead.isEnabled()
    assert bar.text.text() == CASE_GUIDE and bar.case.isChecked()
    assert bar.buttons.checkedButton() is None
    assert "Second examiner" in window.cases.opinions.text()
    tabs = window.tabs.open("Compare").workbench.tabs
    window.settle()
    assert "Opinions (2)" in map(tabs.tabText, range(tabs.count()))

    click(bar.buttons.buttons()[-1])
    window.settle()
    assert bar.buttons.checkedButton().text() == "Not enrolled" and not bar.case.isChecked()
    assert window.search.verdict.text() == "No candidate stands out"
    assert "not in the gallery" in bar.text.text()
    assert len(demo.workspace.cases.get(CASE_NAME).probes) == 2

    manifest, options = session.first_study
    with manifest.open(newline="", encoding="utf-8") as file:  # A part of it, to be quick.
        rows = [it for it in csv.DictReader(file) if it["subject"] < "D-009"]
    part = manifest_of([it | {"path": manifest.parent / it["path"]} for it in rows], "part.csv")
    session.first_study = part, options
    click(bar.study)
    window.settle()
    assert window.evaluate.evaluation and session.first_study is None
    assert bar.text.text() == STUDY_GUIDE and bar.study.isChecked()
    assert bar.buttons.checkedButton() is None
    window.tabs.open("Search")
    assert "not in the gallery" in bar.text.text() and not bar.study.isChecked()


def test_each_true_match_is_in_view_with_its_move_whatever_was_chosen_before(open_window, click):
    demo = open_demo()
    window = open_window(demo.workspace, demo.examples)
    session, grid = window.session, window.search.grid
    for example, sign in ((1, 1), (2, -1)):
        session.set_query(session.setup.tags, "4sf", 5)
        window.settle()
        click(window.demo.buttons.buttons()[example])
        window.settle()
        card = grid.cards.cards[grid.currentIndex().row()]
        assert card.photo.subject == demo.examples[example].mate and sign * card.movement > 0
        assert grid.viewport().rect().contains(grid.visualRect(grid.currentIndex()))
