"""The window's own messages: progress with a way to cancel, and refusals."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar

from facetool.gui.tasks import Tasks
from facetool.gui.widgets.controls import button, frame, label, row
from facetool.wording import LEAD_NOTICE

_REFRESH_MS = 150  # Work that ends sooner than this never flickers into view.


class StatusBar(QStatusBar):
    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self.stage, self.bar = label(wrap=False), QProgressBar(textVisible=False)
        self.stage.setMinimumWidth(1)  # Starting work must not widen the window.
        self.bar.setAccessibleName("Progress")
        self.bar.setMaximumWidth(180)
        self.cancel = button("Cancel", "Stop the running work (Ctrl+.)", tasks.cancel)
        self.activity = frame(row(self.stage, self.bar, self.cancel))
        self.setMinimumHeight(self.activity.sizeHint().height() + 6)
        self.activity.hide()
        self.notice = label(LEAD_NOTICE, "heading", wrap=False)
        self.addWidget(frame(row(self.notice, margin=4)), 1)
        self.addPermanentWidget(self.activity)
        self._timer = QTimer(self, singleShot=True, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._show_activity)
        tasks.changed.connect(lambda: self._timer.isActive() or self._timer.start())

    def _show_activity(self) -> None:
        lanes = self._tasks.busy_lanes
        self.activity.setVisible(bool(lanes))
        if lanes:
            self._timer.start()
            stage, done, total = max((lane.progress for lane in lanes), key=lambda it: it[2])
            self.stage.setText(f"{stage}: {done:,} of {total:,}" if total > 1 else f"{stage}…")
            self.bar.setRange(0, 1000 if total else 0)
            self.bar.setValue(1000 * done // max(total, 1))


class MessageBar(QFrame):
    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self.setProperty("role", "error")
        self.text = label()
        self.setLayout(
            row(
                self.text,
                button("Dismiss", "Hide this message", self.hide),
                grow=self.text,
                margin=8,
            )
        )
        self.hide()
        tasks.failed.connect(self._show)

    def _show(self, message: str) -> None:
        self.text.setText(message)
        self.show()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, message))
