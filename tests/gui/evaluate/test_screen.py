from facetool.gui.evaluate.section_view import SectionView
from facetool.gui.widgets.chart_view import ChartView
from tests.gui.test_keyboard import problems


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
