"""The window's own messages: progress with a way to cancel, and refusals."""

from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QStatusBar

from facetool.gui.session import Session
from facetool.gui.tasks import Tasks
from facetool.gui.widgets.activity import Activity
from facetool.gui.widgets.controls import button, label
from facetool.gui.widgets.layouts import frame, grow, row
from facetool.wording import LEAD_NOTICE


class StatusBar(QStatusBar):
    """The screen's notice, and the progress of running work with a button to cancel it."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self.activity = Activity(tasks)
        self.cancel = self.activity.cancel
        self.setMinimumHeight(self.activity.sizeHint().height() + 6)
        self.notice = label(LEAD_NOTICE, "heading", wrap=False)
        self.addWidget(frame(row(self.notice, margin=4)), 1)
        self.addPermanentWidget(self.activity)


class CaseRefusalBar(QFrame):
    """Why the open case cannot be shown. It stays on every screen for as long as that is so."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.text = session, label()
        self.setProperty("role", "error")
        log = button("Audit log…", "Read and verify the log", session.log_requested.emit)
        self.setLayout(row(grow(self.text), log, margin=8))
        self.hide()
        session.case_changed.connect(self._show)

    def _show(self) -> None:
        name, problem = self._session.case_name, self._session.case_problem
        message = f"Case {name} cannot be shown. {problem}" if problem else ""
        if message and message != self.text.text():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, message))
        self.text.setText(message)
        self.setVisible(bool(message))


class MessageBar(QFrame):
    """The latest refusal, shown until it is dismissed."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self.setProperty("role", "error")
        self.text = label()
        dismiss = button("Dismiss", "Hide this message", self.hide)
        self.setLayout(row(grow(self.text), dismiss, margin=8))
        self.hide()
        tasks.failed.connect(self._show)

    def _show(self, message: str) -> None:
        self.text.setText(message)
        self.show()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, message))
