"""Progress and cancellation for work that takes a while."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from typing import TypeVar

from facetool.errors import CancelledError

ProgressListener = Callable[[str, int, int], None]
Item = TypeVar("Item")
Result = TypeVar("Result")
SECONDS_BETWEEN_CHECKS = 0.1


class Job:
    """A long call's progress and cancellation.

    `on_progress(stage, done, total)` runs on the thread that does the work.
    """

    def __init__(self, on_progress: ProgressListener | None = None) -> None:
        self._on_progress = on_progress
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        """Ask the work to stop at its next report. Safe from any thread."""
        self._cancelled.set()

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled.is_set()

    def check(self) -> None:
        """Raise CancelledError if the user has asked to stop."""
        if self.is_cancelled:
            raise CancelledError("Cancelled.")

    def result_of(self, future: Future[Result]) -> Result:
        """Wait for work on another thread, unless the user asks to stop."""
        while not wait([future], SECONDS_BETWEEN_CHECKS).done:
            self.check()
        return future.result()

    def report(self, stage: str, done: int, total: int) -> None:
        """Publish progress, or raise CancelledError if the user has asked to stop."""
        self.check()
        if self._on_progress:
            self._on_progress(stage, done, total)

    def each(self, stage: str, items: Sequence[Item]) -> Iterator[Item]:
        """Yield the items, reporting progress before each one."""
        for done, item in enumerate(items):
            self.report(stage, done, len(items))
            yield item
