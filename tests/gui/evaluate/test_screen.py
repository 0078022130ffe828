from PySide6.QtWidgets import QLabel, QScrollArea

from facetool.evaluation.figures import Section, Table
from facetool.gui.evaluate.section_view import SectionView
from facetool.gui.widgets.chart_view import ChartView
from facetool.gui.widgets.tables import TextTable
from tests.gui.test_keyboard import problems


def test_evaluate_shows_every_part_and_exports(
    window, manifest_of, demo_rows, tmp_path, pick, qtbot, use_manifest
):
    screen = window.evaluate
    window.tabs.setCurrentWidget(screen)
    window.settle()
    pick(screen.far, "1 in 100 pairs")
    rows = demo_rows("gallery")[:60] + demo_rows("probes")[:60]
    rows = [{"path": r["path"], "Nr": r["subject"], "gender": r["gender"]} for r in rows]
    use_manifest(screen, "Evaluate a &manifest…", manifest_of(rows))
    assert screen.evaluation.far == 0.01
    assert screen.sections.currentItem().text() == "Summary"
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


def test_the_gallery_is_studied_and_opens_on_its_summary(
    workspace, open_window, manifest_of, demo_rows
):
    workspace.enroll(manifest_of(demo_rows("gallery")[:12]), face="central")
    window = open_window(workspace)
    window.tabs.setCurrentWidget(screen := window.evaluate)
    window.settle()
    screen.cctv.setChecked(True)
    screen.evaluate_gallery()
    window.settle()
    assert "CCTV" in screen.status.text()
    shown = [it.text() for it in screen.findChildren(QLabel) if it.isVisible()]
    assert all(it.answer in shown for it in screen.evaluation.overview.findings)


def test_a_long_table_takes_the_page_and_is_the_only_thing_that_scrolls(qtbot):
    table = Table("Title", "A caption. " * 30, ["Cohort"], [[str(n)] for n in range(100)])
    qtbot.addWidget(view := SectionView(Section("Accuracy", [table])))
    view.show()
    for height in (400, 800):
        view.resize(1100, height)
        qtbot.waitUntil(lambda least=height - 150: view.findChild(TextTable).height() > least)
        qtbot.waitUntil(lambda: view.findChild(QScrollArea).verticalScrollBar().maximum() == 0)
