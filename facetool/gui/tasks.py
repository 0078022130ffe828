"""Work off the UI thread."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from facetool.audit.chain import AlteredRecordError
from facetool.errors import CancelledError
from facetool.gui.faults import refusal, trace
from facetool.gui.sharing import InterpreterSharing
from facetool.job import Job

Result = TypeVar("Result")
_MAIL_INTERVAL_MS = 4


def timer(
    parent: QObject, interval_ms: int, run: Callable[[], object], once: bool = True
) -> QTimer:
    """Make a timer, not yet started. Starting it again puts off its call."""
    made = QTimer(parent, singleShot=once, interval=interval_ms)
    made.timeout.connect(run)
    return made


class Tasks(QObject):
    """All of a window's lanes, and what they have to tell the user.

    No worker thread ever calls Qt, whose locks can deadlock with Python's. Workers leave their news
    in `mail`.
    """

    changed = Signal()
    failed = Signal(str)
    faulted = Signal(str)
    """The `trace` of an error that nothing expected."""

    found_altered = Signal()
    """A job was refused because a record is not as it was written."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.lanes: list[Lane] = []
        self.is_shut_down = False
        self.mail: deque[Callable[[], None]] = deque()
        self._sharing = InterpreterSharing(self)
        self._postman = timer(self, _MAIL_INTERVAL_MS, self._deliver, once=False)
        self.changed.connect(lambda: self._postman.isActive() or self._postman.start())

    def lane(self, is_queue: bool = False) -> "Lane":
        """Add a lane. In a queue, a new job waits for the last and does not cancel it."""
        self.lanes.append(Lane(self, is_queue))
        return self.lanes[-1]

    @property
    def busy_lanes(self) -> list["Lane"]:
        return [lane for lane in self.lanes if lane.is_busy]

    def cancel(self) -> None:
        """Ask every running job to stop, except those in queues."""
        for lane in self.lanes:
            lane.cancel()

    def report(self, error: BaseException) -> None:
        """Tell the user of an error that nothing on the UI thread caught."""
        if words := refusal(error):
            self.failed.emit(words)
        else:
            self.faulted.emit(trace(error))

    def shut_down(self) -> None:
        """Abandon the running jobs, and wait for the queues and threads to end."""
        self.is_shut_down = True
        for lane in self.lanes:
            lane.abandon()
        for lane in self.lanes:
            lane.executor.shutdown()
        self.mail.clear()
        self._postman.stop()
        self._sharing.stop()

    def _deliver(self) -> None:
        """One piece a turn, so that the window can paint between two."""
        if self.mail:
            self.mail.popleft()()
        if not (self.mail or self.busy_lanes):
            self._postman.stop()


class Lane:
    """A worker thread that runs one job at a time.

    A new job cancels the one before, whose result never lands. A queue is for saving: its jobs all
    run and land, in order, and nothing cancels them.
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
        on_cancel: Callable[[], object] | None = None,
    ) -> None:
        """Run `work` on the lane's thread, then one of the callbacks on the UI thread.

        `stage` names the work in the status bar. Without `on_failure`, a refusal goes to the
        message bar. Without `on_cancel`, `on_failure` hears of a cancelling too.
        """
        if self._tasks.is_shut_down and not self._is_queue:
            return  # A timer can outlast its window, and the job would only be abandoned.
        self.abandon()
        job = Job(lambda *progress: setattr(self, "progress", progress))
        self._jobs.append(job)
        self.progress = (stage, 0, 0)
        fail = on_failure or self._tasks.failed.emit

        def run() -> None:
            tell: Callable[[], object]
            fault = None
            try:
                job.report(stage, 0, 0)
                tell = partial(on_done, work(job))
            except CancelledError as error:
                tell = on_cancel or partial(on_failure or (lambda _: None), str(error))
            except Exception as error:
                if isinstance(error, AlteredRecordError):
                    self._tasks.mail.append(self._tasks.found_altered.emit)
                words = refusal(error)
                fault = None if words else trace(error)
                tell = partial(fail, words or f"{stage} hit a fault in facetool, and stopped.")
            self._tasks.mail.append(lambda: self._land(job, tell, fault))

        self.executor.submit(run)
        self._tasks.changed.emit()

    def cancel(self) -> None:
        """Stop the job, and still report what it had done."""
        for job in () if self._is_queue else self._jobs:
            job.cancel()

    def wait(self) -> None:
        """Block until every job that was started has run."""
        self.executor.submit(lambda: None).result()

    def abandon(self) -> None:
        """Stop the job, and drop its outcome. A queue is left alone."""
        if not self._is_queue:
            self.cancel()
            self._jobs.clear()
            self._tasks.changed.emit()

    def _land(self, job: Job, tell: Callable[[], object], fault: str | None) -> None:
        try:
            if job in self._jobs:
                self._jobs.remove(job)
                tell()
        finally:
            if fault:  # Even that of an abandoned job is worth knowing.
                self._tasks.faulted.emit(fault)
            self._tasks.changed.emit()
