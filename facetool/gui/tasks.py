"""Work off the UI thread."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from facetool.errors import CancelledError, FacetoolError
from facetool.job import Job

Result = TypeVar("Result")
_log = logging.getLogger(__name__)


class Tasks(QObject):
    """All of a window's lanes, and what they have to tell the user."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.lanes: list[Lane] = []

    def lane(self) -> "Lane":
        self.lanes.append(Lane(self))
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


class Lane(QObject):
    """Runs one job at a time. A new job cancels the one before, whose result never lands."""

    _progressed = Signal(object, str, object, object)
    _finished = Signal(object, object)

    def __init__(self, tasks: Tasks) -> None:
        super().__init__(tasks)
        self.executor = ThreadPoolExecutor(1)
        self.progress = ("", 0, 0)
        self._tasks = tasks
        self._job: Job | None = None
        self._progressed.connect(self._show_progress)
        self._finished.connect(self._land)

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def start(
        self,
        stage: str,
        work: Callable[[Job], Result],
        on_done: Callable[[Result], object],
        on_failure: Callable[[str], object] | None = None,
    ) -> None:
        """The callbacks run on the UI thread. Without `on_failure`, the window shows a refusal."""
        self.abandon()
        job: Job = Job(lambda *progress: self._progressed.emit(job, *progress))
        self._job, self.progress = job, (stage, 0, 0)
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
            self._finished.emit(job, outcome)

        self.executor.submit(run)
        self._tasks.changed.emit()

    def cancel(self) -> None:
        """Stop the job, and still report what it had done."""
        if self._job:
            self._job.cancel()

    def abandon(self) -> None:
        self.cancel()
        self._job = None
        self._tasks.changed.emit()

    def _show_progress(self, job: Job, stage: str, done: int, total: int) -> None:
        if job is self._job:
            self.progress = (stage, done, total)
            self._tasks.changed.emit()

    def _land(self, job: Job, outcome: tuple[Callable[[Any], object], object]) -> None:
        if job is self._job:
            self._job = None
            callback, value = outcome
            callback(value)
            self._tasks.changed.emit()
