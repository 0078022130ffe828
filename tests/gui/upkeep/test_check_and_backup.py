import threading

from PySide6.QtCore import Qt

from facetool import Workspace
from tests.gui.acting import choose


def test_check_lists_damage_first_and_marks_it(small, open_window):
    window = open_window(small)
    choose(window, "Check…")
    window.settle()
    dialog = window.upkeep.check_dialog
    assert dialog.heading.text() == "No damage was found." and not dialog.findings.isVisible()

    photo = small.gallery.photos_of("S-2")[0]
    small.gallery.database.rows("UPDATE tallies SET photos = 9")
    for file in (photo.path, photo.source):
        file.unlink()
    choose(window, "Check…")
    window.settle()
    table, found = dialog.findings.table, small.check(repair=False).findings
    assert table.isVisible() and "Damage remains" in dialog.heading.text()
    assert (table.rows[0][2], table.rows[-1][0]) == (str(photo.path), "Mended")
    assert [cells[0] for cells in table.rows].count("Damaged") == len(found)
    assert table.rows[0][3] in dialog.findings.text.toPlainText()
    for number, cells in enumerate(table.rows):
        is_marked = table.model().index(number, 0).data(Qt.BackgroundRole) is not None
        assert is_marked == (cells[0] == "Damaged") == (number < len(found))


def test_a_backup_can_be_cancelled_and_then_made(
    small, open_window, dialog_gives, tmp_path, monkeypatch, qtbot
):
    window, go_on, back_up = open_window(small), threading.Event(), small.backup
    monkeypatch.setattr(small, "backup", lambda *given: go_on.wait(20) and back_up(*given))
    (drive := tmp_path / "drive").mkdir()
    dialog_gives(drive)
    choose(window, "Back up…")
    dialog = window.upkeep.backup_dialog
    assert dialog.activity.isVisible()
    qtbot.keyClick(dialog, Qt.Key_Escape)
    go_on.set()
    window.settle()
    assert dialog.isVisible() and dialog.heading.text() == "No backup was made."
    assert not any(drive.iterdir())

    choose(window, "Back up…")
    window.settle()
    (made,) = drive.iterdir()
    assert "No damage" in dialog.heading.text() and str(made) in dialog.details.text()
    with Workspace(made, create=False) as copy:
        assert copy.gallery.counts() == (3, 3)
