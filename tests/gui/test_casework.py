import re

import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QComboBox,
    QFileDialog,
    QLabel,
    QMessageBox,
    QWidget,
)

from facetool.audit.events.opinion import Observation
from facetool.gui.gallery.expunge_dialog import ExpungeDialog
from facetool.gui.widgets.notices import Notices
from facetool.imaging.edit import Edit
from tests.faces import FACES


def all_text(window):
    """What the search and case screens hold, shown or not, tooltips included."""
    texts = []
    for screen in (window.search, window.ranks, window.compare, window.cases):
        texts += [widget.toolTip() for widget in screen.findChildren(QWidget)]
        texts += [it.text() for it in screen.findChildren(QLabel)]
        texts += [it.text() for it in screen.findChildren(Notices)]
        for view in screen.findChildren(QAbstractItemView) + screen.findChildren(QComboBox):
            model = view.model()
            for row in range(model.rowCount()):
                cells = (
                    model.index(row, column) for column in range(9) if model.hasIndex(row, column)
                )
                texts += [
                    str(cell.data(role))
                    for cell in cells
                    for role in (Qt.DisplayRole, Qt.ToolTipRole)
                ]
    return " ".join(texts)


@pytest.fixture
def press(qtbot, window):
    """Keys go to whatever has the focus, as a user's do."""

    def keys(*sequences):
        for sequence in sequences:
            window.activateWindow()
            qtbot.waitUntil(lambda: QApplication.focusWidget() is not None)
            qtbot.keySequence(QApplication.focusWidget(), sequence)
        window.settle()

    return keys


@pytest.fixture
def answer_yes(window, qtbot):
    def answer():
        box = next(it for it in window.findChildren(QMessageBox) if it.isVisible())
        next(it for it in box.buttons() if box.buttonRole(it) == QMessageBox.AcceptRole).click()
        window.settle()

    return answer


@pytest.fixture
def start_case(window, click, qtbot, photos, tmp_path, pick):
    def start(blind):
        window.tabs.setCurrentWidget(window.cases)
        sign_in(window, "First examiner")
        qtbot.keyClicks(window.cases.name, "2027/14")
        window.cases.blind.setChecked(blind)
        click(window.cases.new)
        window.settle()
        window.tabs.setCurrentWidget(window.search)
        (tmp_path / "still.jpg").write_bytes(photos["probe"].read_bytes())
        window.session.open_probe(tmp_path / "still.jpg")
        window.settle()
        pick(window.search.top, "Top 50")
        assert window.search.top.isVisible()
        click(window.search.go)
        window.settle()

    return start


def sign_in(window, name):
    window.cases.examiner.setText(name)
    window.cases.examiner.editingFinished.emit()
    window.settle()


def test_a_case_from_probe_through_blind_and_second_review_to_pdf(
    window, start_case, click, qtbot, press, answer_yes, monkeypatch, tmp_path
):
    start_case(blind=True)
    bench, workspace = window.compare.workbench, window.session.workspace
    mate = workspace.gallery.photos_of("D-016")[0].sha256
    window.tabs.setCurrentWidget(window.ranks)
    assert window.ranks.content.title.text() == "Ranks are hidden"
    for examiner, key_for_mate in (("First examiner", "5"), ("Second examiner", "3")):
        sign_in(window, examiner)
        window.tabs.setCurrentWidget(window.compare)
        window.settle()
        assert window.compare.right.probe is None and bench.candidates.rowCount() == 0
        qtbot.waitUntil(lambda: window.focusWidget() is bench.features)
        qtbot.keyClicks(bench.features, "Broad smile")
        click(bench.show_candidates)
        window.settle()
        assert len(bench.model.candidates) == 50

        bench.checklist.table.selectRow(4)
        press("2", "Ctrl+Z")
        assert bench.checklist.table.currentRow() == 0
        assert (bench.model.position, bench.model.concluded_drafts) == (0, [])
        press(
            *(key_for_mate if it.photos[0].sha256 == mate else "1" for it in bench.model.candidates)
        )
        assert re.findall(r"D-\d|1 in |stands out|First examiner: Strong", all_text(window)) == []
        press("Ctrl+K")
        (box,) = (it for it in window.findChildren(QMessageBox) if it.isVisible())
        assert "Strong support for different people: 49" in box.text()
        answer_yes()
        assert bench.model.candidates[0].subject == "D-016"
        assert "D-016" in all_text(window)

    bench.model.go_to(0)
    assert bench.dispute.isVisible()
    assert "Strong support for the same person (blind)" in bench.opinions.text()
    assert not window.session.case_probe.unblindings

    window.tabs.setCurrentWidget(window.cases)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "report"), ""))
    click(window.cases.report)
    window.settle()
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url) or True)
    click(window.cases.open_report)
    assert opened == [QUrl.fromLocalFile(tmp_path / "report.pdf")]
    pages = [
        " ".join(page.extract_text().split()) for page in PdfReader(tmp_path / "report.pdf").pages
    ]
    assert all("never an identification" in page for page in pages)
    assert all(
        word in " ".join(pages)
        for word in ("D-016", "First examiner", "Second examiner", "Inconclusive")
    )
    assert workspace.verify_audit().problem is None


def test_the_checklist_and_marks_are_saved_as_they_are_made(
    window, start_case, click, qtbot, press
):
    start_case(blind=False)
    click(window.search.compare)
    window.settle()
    compare, bench = window.compare, window.compare.workbench
    bench.checklist.table.setFocus()
    press("S", "D")
    qtbot.keyClicks(
        bench.checklist.note, "1 npm"
    )  # These letters are shortcuts outside a text field.
    bench.tabs.setCurrentWidget(bench.marks)
    click(bench.marks.add)
    for side in (compare.left, compare.right):
        eye = side.view.picture.mapToScene(*side.probe.face.eyes[0].tolist())
        click(side.view.viewport(), side.view.mapFromScene(eye))
    qtbot.keyClicks(bench.marks.note, "iris")
    window.settle()

    draft = window.session.workspace.cases.get("2027/14").probes[0].candidates[0].draft
    assert list(draft.checklist.values()) == [
        Observation("similar"),
        Observation("different"),
        Observation(None, "1 npm"),
    ]
    (mark,) = draft.marks
    assert mark.note == "iris"
    np.testing.assert_allclose(mark.on_candidate, compare.right.probe.face.eyes[0], atol=1.5)
    assert "Rank 1" in bench.figures.text()


def test_a_crop_is_recorded_and_comes_back_with_the_case(window, start_case, qtbot):
    start_case(blind=False)
    view = window.search.picker.view
    view.start_crop()
    start, end = view.mapFromScene(20, 60), view.mapFromScene(300, 390)
    qtbot.mousePress(view.viewport(), Qt.LeftButton, pos=start)
    qtbot.mouseMove(view.viewport(), end)
    qtbot.mouseRelease(view.viewport(), Qt.LeftButton, pos=end)
    window.settle()
    edit = window.session.probe.edit
    np.testing.assert_allclose(edit.crop, (20, 60, 300, 390), atol=3)
    assert [state.action for state in window.session.case_probe.states] == [
        "add-probe",
        "correct-probe",
    ]
    window.session.open_probe(FACES / "probes/X-001.jpg")
    window.settle()
    assert window.session.probe.edit == Edit()
    window.session.reopen_case_probe()
    window.settle()
    assert window.session.probe.edit == edit


def test_expunging_is_blocked_by_an_open_case_and_then_asks(window, start_case, click, answer_yes):
    start_case(blind=False)
    window.tabs.setCurrentWidget(window.gallery)
    window.settle()
    window.gallery.grid.go_to(15)
    assert window.gallery.subject.text() == "D-016"
    click(window.gallery.expunge)
    window.settle()
    assert "Case 2027/14 (open) blocks" in window.messages.text.text()
    window.cases.closed.click()
    window.settle()
    click(window.gallery.expunge)
    window.settle()
    window.findChild(ExpungeDialog).go.click()
    window.settle()
    assert "Subjects: 159" in window.gallery.count.text()
    assert "D-016" not in all_text(window)


def test_compare_pairs_a_candidate_with_the_probe_that_found_it(window, start_case, click):
    start_case(blind=False)
    earlier = window.session.case_probe.id
    window.session.open_probe(FACES / "probes/D-043.jpg")
    window.settle()
    click(window.search.go)
    window.settle()
    window.session.choose_case_probe(earlier)
    click(window.search.compare)
    window.settle()
    assert window.compare.left.title.text() == "Probe 2: D-043.jpg"


def test_the_examiners_name_is_remembered(window, open_window):
    sign_in(window, "First examiner")
    window.close()
    workspace = window.session.workspace
    workspace.audit.set_examiner(None)
    assert open_window(workspace).cases.examiner.text() == "First examiner"
