"""The window's own messages: progress with a way to cancel, and refusals."""

from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar

from facetool.gui.tasks import Tasks, timer
from facetool.gui.widgets.controls import button, label, named
from facetool.gui.widgets.layouts import frame, grow, row
from facetool.wording import LEAD_NOTICE

_REFRESH_MS = 150  # Work that ends sooner than this never flickers into view.


class StatusBar(QStatusBar):
    """The screen's notice, and the progress of running work with a button to cancel it."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self.bar = named(QProgressBar(textVisible=False), "Progress")
        self.stage = label(wrap=False)
        self.stage.setMinimumWidth(1)  # Starting work must not widen the window.
        self.bar.setMaximumWidth(180)
        self.cancel = button("Cancel", "Stop the running work (Ctrl+.)", tasks.cancel)
        self.activity = frame(row(self.stage, self.bar, self.cancel))
        self.setMinimumHeight(self.activity.sizeHint().height() + 6)
        self.activity.hide()
        self.notice = label(LEAD_NOTICE, "heading", wrap=False)
        self.addWidget(frame(row(self.notice, margin=4)), 1)
        self.addPermanentWidget(self.activity)
        self._timer = timer(self, _REFRESH_MS, self._show_activity)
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
