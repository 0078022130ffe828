"""The progress of running work."""

from PySide6.QtWidgets import QFrame, QProgressBar

from facetool.gui.tasks import Lane, Tasks, timer
from facetool.gui.widgets.controls import button, label, named
from facetool.gui.widgets.layouts import grow, row

_REFRESH_MS = 150  # Work that ends sooner than this never flickers into view.


class Activity(QFrame):
    """The progress of one lane, or else of all, with a button to cancel. It hides when idle."""

    def __init__(self, tasks: Tasks, lane: Lane | None = None, key: str = "") -> None:
        super().__init__()
        self._tasks, self._lane = tasks, lane
        self.bar = named(QProgressBar(textVisible=False), "Progress")
        self.stage = label(wrap=False)
        self.stage.setMinimumWidth(1)  # Starting work must not widen the window.
        self.bar.setMaximumWidth(180)
        cancel = lane.cancel if lane else tasks.cancel
        key = key or ("Escape" if lane else "Ctrl+.")
        self.cancel = button("Cancel", f"Stop the work ({key})", cancel)
        self.setLayout(row(grow(self.stage), self.bar, self.cancel))
        self.hide()
        self._timer = timer(self, _REFRESH_MS, self._show)
        tasks.changed.connect(self._follow)

    def _busy_lanes(self) -> list[Lane]:
        return [it for it in self._tasks.busy_lanes if self._lane in (None, it)]

    def _follow(self) -> None:
        if self._lane:  # In a dialog of its own, nothing else says that it has begun or ended.
            self._show()
        elif not self._timer.isActive():
            self._timer.start()

    def _show(self) -> None:
        lanes = self._busy_lanes()
        self.setVisible(bool(lanes))
        if lanes:
            self._timer.start()
            stage, done, total = max((lane.progress for lane in lanes), key=lambda it: it[2])
            self.stage.setText(f"{stage}: {done:,} of {total:,}" if total > 1 else f"{stage}…")
            self.bar.setRange(0, 1000 if total else 0)
            self.bar.setValue(1000 * done // max(total, 1))
