"""Work off the UI thread."""

import gc
import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QObject, QTimer, Signal

from facetool.errors import CancelledError, FacetoolError
from facetool.job import Job

Result = TypeVar("Result")
_MAIL_INTERVAL_MS = 4
_log = logging.getLogger(__name__)


class Tasks(QObject):
    """All of a window's lanes, and what they have to tell the user.

    No worker thread ever calls Qt, whose locks can deadlock with Python's. Workers leave their news
    in `mail`, and the garbage collector, which may delete a widget, runs only on the UI thread.
    """

    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.lanes: list[Lane] = []
        self.mail: deque[Callable[[], None]] = deque()
        self._collector = GarbageCollector(interval=1)
        self._postman = QTimer(self, interval=_MAIL_INTERVAL_MS)
        self._postman.timeout.connect(self._deliver)
        self.changed.connect(lambda: self._postman.isActive() or self._postman.start())

    def lane(self, is_queue: bool = False) -> "Lane":
        self.lanes.append(Lane(self, is_queue))
        return self.lanes[-1]

    @property
    def busy_lanes(self) -> list["Lane"]:
        return [lane for lane in self.lanes if lane.is_busy]

    def cancel(self) -> None:
        for lane in self.lanes:
            lane.cancel()

    def shut_down(self) -> None:
        for lane in self.lanes:
            lane.abandon()
        for lane in self.lanes:
            lane.executor.shutdown()
        self.mail.clear()
        self._postman.stop()
        self._collector.timer.stop()
        gc.enable()

    def _deliver(self) -> None:
        for _ in range(len(self.mail)):
            self.mail.popleft()()
        if not (self.mail or self.busy_lanes):
            self._postman.stop()


class Lane:
    """Runs one job at a time. A new job cancels the one before, whose result never lands.

    A queue is for saving: its jobs all run and land, in order, and nothing cancels them.
    """

    def __init__(self, tasks: Tasks, is_queue: bool) -> None:
        self.executor = ThreadPoolExecutor(1)
        self.progress = ("", 0, 0)
        self._tasks, self._is_queue = tasks, is_queue
        self._jobs: list[Job] = []

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def start(
        self,
        stage: str,
        work: Callable[[Job], Result],
        on_done: Callable[[Result], object],
        on_failure: Callable[[str], object] | None = None,
    ) -> None:
        """The callbacks run on the UI thread. Without `on_failure`, the window shows a refusal."""
        self.abandon()
        job = Job(lambda *progress: setattr(self, "progress", progress))
        self._jobs.append(job)
        self.progress = (stage, 0, 0)
        fail = on_failure or self._tasks.failed.emit

        def run() -> None:
            outcome: tuple[Callable[[Any], object], object]
            try:
                job.report(stage, 0, 0)
                outcome = on_done, work(job)
            except CancelledError as error:
                outcome = on_failure or (lambda _: None), str(error)
            except FacetoolError as error:
                outcome = fail, str(error)
            except Exception as error:
                _log.exception("%s failed", stage)
                outcome = fail, f"{stage} hit a fault in facetool: {error!r}"
            self._tasks.mail.append(lambda: self._land(job, outcome))

        self.executor.submit(run)
        self._tasks.changed.emit()

    def cancel(self) -> None:
        """Stop the job, and still report what it had done."""
        for job in () if self._is_queue else self._jobs:
            job.cancel()

    def abandon(self) -> None:
        if not self._is_queue:
            self.cancel()
            self._jobs.clear()
            self._tasks.changed.emit()

    def _land(self, job: Job, outcome: tuple[Callable[[Any], object], object]) -> None:
        if job in self._jobs:
            self._jobs.remove(job)
            callback, value = outcome
            callback(value)
            self._tasks.changed.emit()
