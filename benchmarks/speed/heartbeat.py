"""Use the window as an examiner would, beside a heartbeat that notices when it stalls."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from facetool import Workspace
from facetool.gui.shell.main_window import MainWindow

Steps = Iterator[None]
"""An activity, which yields whenever the window should get on with its events."""

_BEAT_MS, _STALL_LIMIT_MS, _CANCEL_LIMIT_MS = 5, 100, 1000
_CANCEL_AT = (0.05, 0.25, 0.5, 0.7, 0.9)
"""Shares of the time that the whole job took."""


class Examiner:
    """Each of the `activities` is a method, which works in the window and prints its rows."""

    activities: tuple[str, ...] = ()

    def __init__(self, window: MainWindow, what: str, data: Path, scratch: Path) -> None:
        self._window, self._session, self._what = window, window.session, what
        self._data, self._scratch = data, scratch
        self._session.tasks.faulted.connect(sys.exit)

    def _settled(self) -> Steps:
        yield
        while self._session.tasks.busy_lanes or self._window.tabs.is_switching:
            yield
        yield  # The outcome is painted.

    def _doing(self, start: Callable[..., object], *arguments: object) -> Steps:
        start(*arguments)
        yield from self._settled()

    def _show(self, title: str) -> Any:
        """Switch to a screen, outside any measurement, and return it."""
        self._time(lambda: self._window.tabs.open(title))
        return self._window.tabs.screen_titled(title)

    def _time(self, start: Callable[[], object]) -> float:
        return sum(_gaps(self._doing(start)))

    def _stalls(self, activity: str, steps: Steps) -> float:
        """Returns the seconds that it all took."""
        gaps = _gaps(steps)
        self._row_with_limit(f"Longest stall: {activity}", max(gaps), _STALL_LIMIT_MS)
        return sum(gaps)

    def _cancels(self, job: str, start: Callable[[], object], seconds: float) -> None:
        waits = []
        for share in _CANCEL_AT:
            start()
            _gaps(pause(share * seconds))
            if self._session.tasks.busy_lanes:
                waits.append(sum(_gaps(self._cancelling())))
                _gaps(self._settled())
        self._row_with_limit(f"Slowest cancel of {job}", max(waits), _CANCEL_LIMIT_MS)

    def _cancelling(self) -> Steps:
        """Ends with the cancelled jobs. One that had already stored its result starts others."""
        tasks = self._session.tasks
        cancelled = set(tasks.busy_lanes)
        self._window.status.cancel.click()
        while cancelled := cancelled.intersection(tasks.busy_lanes):
            yield

    def _row_with_limit(self, work: str, seconds: float, limit_ms: int) -> None:
        taken = seconds * 1000
        self._row(work, f"{taken:.0f} ms", f"the limit | {limit_ms} ms | {limit_ms / taken:.2f}")

    def _row(self, work: str, figure: str, peer: str = "| |") -> None:
        print(f"| {work}, {self._what} | {figure} | | {peer} |", flush=True)


def _gaps(steps: Steps) -> list[float]:
    """Take a step at each beat. Returns the seconds between beats, the steps' own included."""
    loop, heart = QEventLoop(), QTimer(interval=_BEAT_MS, timerType=Qt.TimerType.PreciseTimer)
    beats = [time.perf_counter()]
    heart.timeout.connect(lambda: beats.append(time.perf_counter()))
    heart.timeout.connect(loop.quit)
    heart.start()
    for _ in steps:
        loop.exec()
    heart.stop()
    return np.diff([*beats, time.perf_counter()]).tolist()


def pause(seconds: float) -> Steps:
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        yield


def main(kind: type[Examiner]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, help="it is changed")
    parser.add_argument("what", help="the rows' words for the workspace")
    parser.add_argument("data", type=Path, help="holds lfw/, and has models/ beside it")
    parser.add_argument("--only", nargs="+", choices=kind.activities, default=kind.activities)
    arguments = parser.parse_args()
    QApplication([]).setStyle("Fusion")
    with tempfile.TemporaryDirectory() as scratch, Workspace(arguments.workspace) as workspace:
        window = MainWindow(workspace, Path(scratch, "window.ini"))
        examiner = kind(window, arguments.what, arguments.data, Path(scratch))
        window.show()
        _gaps(pause(0.5))
        try:
            for activity in arguments.only:
                getattr(examiner, activity)()
        finally:
            window.close()
