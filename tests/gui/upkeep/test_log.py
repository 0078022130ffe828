from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPushButton

from facetool.audit.events.cases import Noted
from tests.gui.acting import choose


def press(parent, text):
    buttons = parent.findChildren(QPushButton)
    next(it for it in buttons if it.text().replace("&", "") == text).click()


def test_the_log_is_read_verified_and_shows_what_is_unsound(workspace, open_window, qtbot):
    case, database = workspace.cases.create("14"), workspace.audit.database
    with database.writing():
        for _ in range(120):
            workspace.audit.record(Noted(text="a note"), case.id)
    window = open_window(workspace)
    press(window.cases, "Check the log")
    window.settle()
    dialog, head = window.upkeep.log_dialog, workspace.audit.head()
    table = dialog.entries.table
    assert [cells[0] for cells in table.rows] == list(range(121, 0, -1))
    table.selectRow(120)
    assert "Opened the case" in dialog.entries.text.toPlainText()
    press(dialog, "Copy the fingerprint")
    assert QApplication.clipboard().text().replace(" ", "") == workspace.exports.fingerprint()

    for known, words in (
        (dialog.head.text(), "fits"),
        (f"5:{'0' * 16}", "rewritten"),
        ("x", "not a"),
    ):
        dialog.known.setText(known)
        qtbot.keyClick(dialog.known, Qt.Key_Return)
        window.settle()
        assert words in dialog.verdict.text() and dialog.head.text() == head

    database.rows("UPDATE audit SET examiner = 'another' WHERE number = 30")
    for name in ("audit_details", "audit"):
        database.rows(f"DELETE FROM {name} WHERE number = 72")  # The last of a page.
    dialog.known.clear()
    dialog.verify.click()
    window.settle()
    marked = [n for n in range(121) if table.model().index(n, 5).data(Qt.BackgroundRole)]
    assert [table.rows[n][0] for n in marked] == [72, 30]
    assert "Entry 30 has been altered" in dialog.verdict.text()
    assert "NOT SOUND: it has been altered" in dialog.entries.text.toPlainText()


def test_a_long_log_is_read_only_where_it_is_looked_at(workspace, open_window, monkeypatch):
    workspace.cases.create("14")
    workspace.cases.set_hold("14", True)
    workspace.audit.database.rows("UPDATE audit SET number = 1000000 WHERE action = 'hold'")
    asked, read = [], workspace.read_log
    monkeypatch.setattr(workspace, "read_log", lambda n, before: asked.append(n) or read(n, before))
    window = open_window(workspace)
    choose(window, "Audit log…")
    window.settle()
    table = window.upkeep.log_dialog.entries.table
    table.scrollToBottom()
    table.grab()
    assert table.model().rowCount() == 1_000_000 and table.rows[-1][-1] == "Opened the case"
    assert sum(asked) <= 200
