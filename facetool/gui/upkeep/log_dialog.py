"""Reading and verifying the audit log."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QGridLayout, QLineEdit, QWidget

from facetool.audit.reading import HEADERS
from facetool.audit.verification import AuditCheck
from facetool.gui.session import Session
from facetool.gui.upkeep.log_rows import LogRows, UnsoundRow
from facetool.gui.widgets.activity import Activity
from facetool.gui.widgets.controls import button, label, named, text_field
from facetool.gui.widgets.dialogs import fit_on_screen, make_default
from facetool.gui.widgets.layouts import column, grow, row
from facetool.gui.widgets.notices import Notices
from facetool.gui.widgets.tables import ReadableTable
from facetool.job import Job
from facetool.wording import spaced

_HEAD_TIP = "Keep a copy elsewhere. Verifying against it later exposes a rewritten log."
_KEY_TIP = "Of the key that signs this workspace's archives. Give it to whoever imports them."


class LogDialog(QDialog):
    """The log's entries, the newest first, with its head and the workspace's key."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Audit log")
        self._workspace = session.workspace
        self._reading, self._verifying = session.tasks.lane(), session.tasks.lane()
        self._rows = LogRows(self._workspace, 0)
        digit = self.fontMetrics().horizontalAdvance("0")
        self.entries = ReadableTable(
            "Entries",
            HEADERS,
            [digit * it for it in (9, 23, 17, 12, 14)],
            is_marked=lambda cells: isinstance(cells, UnsoundRow),
        )
        self.entries.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.count, self.verdict = label(role="muted"), Notices("Result of verifying")
        self.head = named(QLineEdit(readOnly=True), "Head", _HEAD_TIP)
        self.key = named(QLineEdit(readOnly=True), "Key fingerprint", _KEY_TIP)
        self.known = text_field("Optional: paste a head from a report, or one that you kept")
        self.verify = button("&Verify", "Check every entry and record", self._verify, "primary")
        copy_key = button("Copy the &fingerprint", _KEY_TIP, _copier(self.key))
        fields = QGridLayout()
        for number, (text, field, action) in enumerate(
            (
                ("Head", self.head, button("Copy the &head", _HEAD_TIP, _copier(self.head))),
                ("Key fingerprint", self.key, copy_key),
                ("Earlier head", self.known, self.verify),
            )
        ):
            for place, widget in enumerate((label(text, wrap=False), field, action)):
                fields.addWidget(widget, number, place)
        refresh = button("&Refresh", "Show the entries that were made since", self._reload)
        footer = row(grow(self.count), refresh, button("Close", "Escape", self.reject))
        activity = Activity(session.tasks, self._verifying)
        activity.cancel.clicked.connect(self._verifying.abandon)  # It has no step at which to stop.
        parts = (grow(self.entries), fields, self.verdict, activity, footer)
        self.setLayout(column(*parts, margin=10))
        make_default(self, self.verify)
        fit_on_screen(self, 1200, 720)
        self.finished.connect(self._verifying.abandon)
        session.subject_expunged.connect(self._reload)  # A changed name is among the entries.

    def present(self) -> None:
        """Show the dialog, at the newest entry."""
        self._reload()
        self.show()
        self.raise_()
        self.activateWindow()
        self.entries.table.setFocus()

    def _reload(self, verified: AuditCheck | None = None) -> None:
        workspace = self._workspace

        def read(_: Job) -> tuple[str, str]:
            return workspace.audit.head(), workspace.exports.fingerprint()

        if verified is None:  # What was found earlier says nothing of the entries since.
            self.verdict.show_lines([])
        self._reading.start("Reading the log", read, partial(self._show, verified), self._refuse)

    def _show(self, verified: AuditCheck | None, found: tuple[str, str]) -> None:
        head, key = found
        count = int(head.partition(":")[0])
        self._rows = LogRows(self._workspace, count)
        self.entries.fill(self._rows)
        for field, text in ((self.head, head), (self.key, spaced(key))):
            field.setText(text)
            field.setCursorPosition(0)
        order = "The newest is first." if count else "Work is recorded here as it is done."
        self.count.setText(f"Entries: {count:,}. {order}")
        first_unsound = min(verified.entries + 1, count) if verified else count
        self.entries.table.selectRow(self._rows.position_of(first_unsound))

    def _verify(self) -> None:
        head, verify = self.known.text().strip() or None, self._workspace.verify_audit

        def show(check: AuditCheck) -> None:
            fits = ["It fits the earlier head."] if head and not check.problem else []
            self.verdict.show_lines([check.summary, *fits], "error" if check.problem else "lead")
            self._reload(check)

        self.verdict.show_lines([])
        self._verifying.start("Verifying the log", lambda _: verify(head), show, self._refuse)

    def _refuse(self, problem: str) -> None:
        self.verdict.show_lines([problem], "error")


def _copier(field: QLineEdit) -> Callable[[], None]:
    return lambda: QApplication.clipboard().setText(field.text())
