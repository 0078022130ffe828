import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QMessageBox

from facetool import Tags
from facetool.gui.widgets.mapping_preview import MappingPreview
from facetool.wording import LEAD_NOTICE


@pytest.fixture
def gallery_of(open_window):
    def show(workspace):
        window = open_window(workspace)
        window.tabs.setCurrentWidget(window.gallery)
        window.settle()
        return window.gallery, window.settle

    return show


def in_view(grid):
    """The subjects whose cards are wholly visible."""
    rows = range(grid.cards.rowCount())
    whole = (
        n for n in rows if grid.viewport().rect().contains(grid.visualRect(grid.cards.index(n)))
    )
    return [grid.cards.cards[n].photo.subject for n in whole]


def test_enrol_see_what_failed_mend_it_and_filter(
    workspace, gallery_of, tmp_path, photos, dialog_gives, click, qtbot
):
    (tmp_path / "in").mkdir()
    for name in ("blank", "pair"):
        shutil.copy(photos[name], tmp_path / "in")
    shutil.copy(photos["probe"], tmp_path / "in" / "&lt;bold.jpg")
    (tmp_path / "in/Thumbs.db").touch()
    gallery, settle = gallery_of(workspace)
    dialog_gives(tmp_path / "in")
    gallery.ask_for_folder()
    settle()
    panel = gallery.enrolling
    cells = lambda column: [panel.table.model().index(n, column).data()[:7] for n in range(3)]  # noqa: E731
    assert "1 enrolled, 0 unchanged, 2 failed, 1 skipped" in panel.summary.text()
    assert cells(2) == ["no face", "2 faces", "it is a"]
    assert (gallery.subject.text(), gallery.subject.textFormat()) == (
        "&lt;bold",
        Qt.TextFormat.PlainText,
    )
    assert "&amp;lt;bold" in gallery.grid.cards.index(0).data(Qt.ItemDataRole.ToolTipRole)

    panel.table.selectRow(1)
    click(panel.fix)
    settle()
    panel.face_dialog.picker.faces.activated.emit(1)
    click(panel.face_dialog.use)
    settle()
    assert (cells(0), "(0)" in gallery.review.text()) == (["Failed", "Enrolle", "Skipped"], True)
    assert workspace.gallery.photos_of("pair")[0].face.centre[0] > 320

    qtbot.keyClicks(gallery.filter, "PAI")
    qtbot.waitUntil(lambda: in_view(gallery.grid) == ["pair"])
    assert (gallery.subject.text(), gallery.count.text()[:7]) == ("pair", "1 match")


def test_the_grid_reaches_everyone_while_it_holds_a_screenful(enrolled, gallery_of, qtbot, click):
    everyone = [it.photo.subject for it in enrolled.gallery.subjects()]
    gallery, settle = gallery_of(enrolled)
    grid, seen = gallery.grid, {}
    for value in range(grid.bar.maximum() + 1):
        grid.bar.setValue(value)
        seen |= dict.fromkeys(in_view(grid))
        assert grid.cards.rowCount() < 50
    assert (list(seen), gallery.subject.text()) == (everyone, everyone[0])

    qtbot.keyClick(grid, Qt.Key.Key_Home)
    columns = sum(grid.visualRect(grid.cards.index(n)).top() < 50 for n in range(20))
    position = 0
    for key, step in [("Down", columns)] * 5 + [("Right", 1), ("Up", -columns)]:
        qtbot.keyClick(grid, getattr(Qt.Key, f"Key_{key}"))
        position += step
        assert gallery.subject.text() == everyone[position]
        assert everyone[position] in in_view(grid)
    qtbot.keyClick(grid, Qt.Key.Key_End)
    assert in_view(grid)[-1] == gallery.subject.text() == everyone[-1]

    card = grid.cards.index(grid.cards.rowCount() - 3)
    click(grid.viewport(), grid.visualRect(card).center())
    gallery.window().session.gallery_changed.emit()
    settle()
    assert gallery.subject.text() == everyone[-3] == grid.currentIndex().data().split(",")[0]


def test_a_manifest_is_previewed_before_anything_is_enrolled(
    workspace, gallery_of, manifest_of, click
):
    gallery, settle = gallery_of(workspace)
    manifest = manifest_of([{"path": "gallery/D-001.jpg", "subject": "007", "Sex": "F"}])
    for answer in (QDialog.reject, lambda dialog: click(dialog.go)):
        assert workspace.gallery.is_empty()
        gallery.enrol(manifest)
        settle()
        (preview,) = (it for it in gallery.window().findChildren(MappingPreview) if it.isVisible())
        answer(preview)
        settle()
    assert workspace.gallery.photos_of("007")[0].tags == Tags("female")


def test_the_review_queue_is_worked_through(workspace, gallery_of, photos, tmp_path, click):
    gallery, settle = gallery_of(workspace)
    gallery.enrol(*(shutil.copy(photos["pair"], tmp_path / f"{n}.png") for n in ("ann", "bob")))
    settle()
    assert "(2)" in gallery.review.text()
    click(gallery.review)
    settle()
    dialog = gallery.review_dialog
    assert (dialog.subject.text(), dialog.use.isEnabled()) == ("Which face is ann?", False)
    dialog.picker.faces.activated.emit(0)
    dialog.table.selectRow(1)
    assert not dialog.use.isEnabled()  # Ann's choice is not carried over to Bob.
    settle()
    dialog.picker.faces.activated.emit(1)
    click(dialog.use)
    settle()
    assert workspace.gallery.photos_of("bob")[0].face.centre[0] > 320

    assert dialog.subject.text() == "Which face is ann?"
    click(dialog.dismiss)
    box = dialog.findChild(QMessageBox)
    next(it for it in box.buttons() if it.text() == "Dismiss").click()
    settle()
    assert dialog.content.is_empty
    assert [row[0] for row in gallery.enrolling.problems] == ["Dismissed", "Enrolled"]
    dialog.reject()
    settle()
    assert ("(0)" in gallery.review.text(), workspace.gallery.counts()) == (True, (1, 1))


def test_an_enrolments_report_takes_only_the_room_that_it_needs(
    enrolled, gallery_of, booking, photos
):
    gallery, settle = gallery_of(enrolled)
    gallery.enrol(booking("N-1", "gallery/D-007.jpg"), photos["blank"])
    settle()
    table, alerts = gallery.enrolling.table, gallery.enrolling.alerts.lines.text()
    assert len(table.rows) == 1 and table.viewport().height() == table.rowHeight(0)
    assert "N-1" in alerts and LEAD_NOTICE not in alerts
    assert gallery.window().status.notice.text() == LEAD_NOTICE


@pytest.mark.parametrize("name", ["review", "duplicates"])
def test_an_empty_list_fits_the_window_and_says_what_fills_it(enrolled, gallery_of, name):
    gallery, settle = gallery_of(enrolled)
    gallery.window().resize(1366, 620)
    getattr(gallery, name).click()
    settle()
    dialog = getattr(gallery, f"{name}_dialog")
    assert dialog.height() < 620 and "enrol" in dialog.content.advice.text()
