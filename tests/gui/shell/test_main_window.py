from pathlib import Path

from PySide6.QtWidgets import QMenu, QSplitter

from facetool import Tags, gui
from facetool.gui.compare.pair_view import PairView
from facetool.gui.ranks.chart import RankChart
from facetool.gui.shell.screen_tabs import SCREENS
from facetool.gui.widgets.theme import DARK, colours


def test_empty_screens_say_what_to_do_and_fit_a_small_display(workspace, open_window, qtbot):
    window = open_window(workspace)
    assert window.search.results.title.text() == "The gallery is empty"
    for screen, advice in (
        (window.ranks, "Search with a probe"),
        (window.gallery, "Drop a folder"),
        (window.evaluate, "“Evaluate the gallery” needs only"),
    ):
        window.tabs.setCurrentWidget(screen)
        window.settle()
        assert screen.content.is_empty and advice in screen.content.advice.text()
    window.resize(600, 400)
    window.tabs.setCurrentWidget(window.evaluate)
    qtbot.waitUntil(lambda: window.tabs.area.horizontalScrollBar().maximum() > 0)
    assert window.size().toTuple() == (600, 400)


def test_the_theme_and_layout_are_remembered(enrolled, open_window):
    first = open_window(enrolled)
    first.set_theme("dark")
    assert colours() is DARK
    assert first.search.plot.backgroundBrush().color().name() == DARK.panel
    first.findChild(QSplitter, "search").setSizes([500, 800])
    sizes = first.findChild(QSplitter, "search").sizes()
    first.close()
    second = open_window(enrolled)
    assert colours() is DARK
    assert abs(second.findChild(QSplitter, "search").sizes()[0] - sizes[0]) < 30
    second.set_theme("light")


def test_a_screen_is_built_on_first_use_and_joins_the_work_in_hand(enrolled, open_window, photos):
    enrolled.cases.create("14")
    window = open_window(enrolled)
    window.session.open_case("14")
    window.settle()
    window.session.open_probe(photos["probe"], Tags("male"))
    window.settle()
    assert not window.findChildren(PairView) and not window.findChildren(RankChart)
    window.session.select(window.session.result.candidates[3].subject)
    window.search.compare.click()
    window.settle()
    assert window.compare.workbench.model.candidate.subject == window.session.selected
    window.tabs.open("Rank changes")
    window.settle()
    assert window.ranks.table.currentRow() == 3


def test_every_screens_folder_has_a_tab():
    folders = {path.parent.name for path in Path(gui.__file__).parent.glob("*/screen.py")}
    assert folders == set(SCREENS.values())


def test_the_menus_reach_screens_that_are_not_built_yet(window):
    menus = window.menuBar().findChildren(QMenu)
    actions = {it.text(): it for menu in menus for it in menu.actions()}
    for text, folder in (("F&ind in gallery", "gallery"), ("&Compare candidate", "compare")):
        actions[text].trigger()
        window.settle()
        assert window.tabs.currentWidget() is getattr(window, folder)


def test_the_view_menu_switches_screen_and_theme_and_the_file_menu_quits(window):
    actions = {it.text(): it for menu in window.findChildren(QMenu) for it in menu.actions()}
    for text in ("Cases", "Dark colours"):
        actions[text].trigger()
    window.settle()
    assert window.tabs.currentWidget() is window.cases and window.theme == "dark"
    actions["Light colours"].trigger()
    actions["&Quit"].trigger()
    assert not window.isVisible()
