from dataclasses import replace

import pytest
from PIL import Image
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox, QPushButton, QSplitter

from facetool import Tags
from facetool.demo import open_demo
from facetool.gui.compare.pair_view import PairView
from facetool.gui.ranks.chart import RankChart
from facetool.gui.widgets.dialogs import ask_to_save
from facetool.gui.widgets.figure_views import ChartView, SectionView
from facetool.gui.widgets.mapping_preview import MappingPreview
from facetool.gui.widgets.tables import TextTable
from facetool.gui.widgets.theme import DARK, colours
from facetool.shipped import DEMO
from tests.gui.test_keyboard import problems


@pytest.fixture
def use_manifest(window, dialog_gives, pick):
    """With a subject column, the second, whose header nobody could know."""

    def use(screen, button_text, path):
        dialog_gives(path)
        next(it for it in screen.findChildren(QPushButton) if it.text() == button_text).click()
        window.settle()
        preview = window.findChild(MappingPreview)
        assert not preview.go.isEnabled()
        preview.columns.selectRow(1)
        pick(preview.meaning, "Subject ID")
        window.settle()
        preview.go.click()
        window.settle()

    return use


def test_empty_screens_say_what_to_do_and_fit_a_small_display(workspace, open_window, qtbot):
    window = open_window(workspace)
    assert window.search.results.title.text() == "The gallery is empty"
    for screen, advice in (
        (window.ranks, "Search with a probe"),
        (window.gallery, "Drop a folder"),
        (window.evaluate, "Choose a CSV"),
    ):
        window.tabs.setCurrentWidget(screen)
        window.settle()
        assert screen.content.is_empty and advice in screen.content.advice.text()
    window.resize(600, 400)
    window.tabs.setCurrentWidget(window.evaluate)
    qtbot.waitUntil(lambda: window.tabs.area.horizontalScrollBar().maximum() > 0)
    assert window.size().toTuple() == (600, 400)


def test_models_offers_a_download_until_a_deep_model_is_added(window, dlib_folder, tmp_path):
    window.tabs.setCurrentWidget(window.evaluate)
    window.settle()
    models = window.models
    window.tabs.setCurrentWidget(models)
    window.settle()
    assert models.offer.isVisible() and "39 MB" in models.downloads["sface"].text()
    models.table.selectRow(1)
    assert "756" in [text.text() for text in models.findChildren(QLabel)]
    models.add(tmp_path / "nowhere")
    window.settle()
    assert window.messages.isVisible() and "nowhere" in window.messages.text.text()
    models.add(dlib_folder)
    window.settle()
    assert not models.offer.isVisible()
    assert window.search.form.matcher.currentText() == "Auto (dlib)"
    window.tabs.setCurrentWidget(window.evaluate)
    window.settle()
    assert window.evaluate.family.currentText() == "dlib"


def test_matchers_trained_in_the_window_reach_the_search_form(
    window, manifest_of, demo_rows, use_manifest
):
    rows = [
        {"path": r["path"], "Nr": r["subject"], "site": "east"} for r in demo_rows("train")[:90]
    ]
    window.tabs.setCurrentWidget(window.models)
    window.settle()
    use_manifest(window.models, "&Train on a manifest…", manifest_of(rows))
    assert "4sf/site=east" in window.models.outcome.text()
    assert window.search.form.labels["site"].findText("East") > 0


def test_evaluate_shows_every_part_and_exports(
    window, manifest_of, demo_rows, tmp_path, pick, qtbot, use_manifest
):
    screen = window.evaluate
    window.tabs.setCurrentWidget(screen)
    window.settle()
    pick(screen.far, "1% FAR")
    rows = demo_rows("gallery")[:60] + demo_rows("probes")[:60]
    rows = [{"path": r["path"], "Nr": r["subject"], "gender": r["gender"]} for r in rows]
    use_manifest(screen, "Evaluate a &manifest…", manifest_of(rows))
    assert screen.evaluation.far == 0.01
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    charts = set()
    for number in range(screen.sections.count()):
        screen.sections.setCurrentRow(number)
        qtbot.waitUntil(lambda: not screen.findChildren(SectionView)[-1].waiting)
        assert problems(window, qtbot) == []
        charts |= {view.accessibleName() for view in screen.findChildren(ChartView)}
    assert any("ROC" in title for title in charts)
    screen.export(tmp_path / "report")
    window.settle()
    assert "Table II" in (tmp_path / "report" / "report.html").read_text("utf-8")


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


def test_the_demo_opens_on_a_finished_search_with_more_one_click_away(open_window, click):
    demo = open_demo()
    window = open_window(demo.workspace, demo.examples)
    assert window.session.candidate.subject == demo.examples[0].mate
    click(window.demo.buttons.buttons()[-1])
    window.settle()
    assert window.session.result.probe.photo.name == str(demo.examples[-1].path)
    assert window.search.verdict.text() == "No candidate stands out"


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


def test_a_long_table_fills_over_several_turns_and_keeps_no_row_of_the_last(qtbot):
    table = TextTable("Rows")
    qtbot.addWidget(table)
    table.fill(["Old"], [["old"]] * 900)
    table.fill(["Number"], [[number] for number in range(701)])
    assert table.item(700, 0) is None
    qtbot.waitUntil(lambda: table.item(700, 0) is not None)
    assert [table.item(n, 0).text() for n in range(table.rowCount())] == list(map(str, range(701)))


def test_a_name_typed_without_its_suffix_replaces_no_file_unasked(qtbot, tmp_path, monkeypatch):
    qtbot.addWidget(parent := QLabel())
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "old"), ""))
    (tmp_path / "old.pdf").touch()
    written = []
    ask_to_save(parent, "Save", "report.pdf", written.append)
    assert written == []
    next(it for it in parent.findChild(QMessageBox).buttons() if it.text() == "Replace").click()
    assert written == [tmp_path / "old.pdf"]


def test_a_poor_probe_is_called_so_wherever_its_score_is_shown(window, tmp_path):
    faint = Image.open(DEMO / "gallery/D-016.jpg").point(lambda level: 100 + level // 13)
    faint.save(tmp_path / "faint.png")
    window.session.open_probe(tmp_path / "faint.png", Tags("male"))
    window.settle()
    # The demo's faces are so alike that nobody really stands out.
    window.session.result = replace(window.session.result, standing_out=1)
    window.session.result_changed.emit()
    assert window.search.verdict.text() == "The top candidate stands out, but the probe is poor"
    window.search.compare.click()
    window.settle()
    assert window.compare.warning.text().startswith("The first photo is too poor to rely on: very")
    window.session.workspace.cases.create("14")
    window.session.open_case("14")
    window.session.search()
    window.settle()
    assert "too poor to rely on" in window.compare.workbench.figures.text()
