"""One task under one fault, and what must be true of the workspace afterwards."""

import itertools
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.faults.child import Child, Outcome, before_each_write, command
from benchmarks.faults.scene import Scene
from benchmarks.faults.tasks import Step, Task
from benchmarks.faults.view import View, differences, query, require, view_of
from facetool import Workspace
from facetool.workspace.access import RESTORING

_LOG = "SELECT uid, action FROM audit"


class Trial:
    """It learns what the task does by running it undisturbed, once and then a second time."""

    def __init__(self, scene: Scene, task: Task) -> None:
        self.scene, self.task = scene, task
        self._folder = scene.scratch / "trial"
        shutil.rmtree(self._folder, ignore_errors=True)
        self._start, self._once = (self._folder / it / "workspace" for it in ("start", "once"))
        self._prepare()
        earlier = {*query(self._once, _LOG)}
        outcome = self._run_undisturbed(self._once)
        require(outcome.code == task.code, f"{task.name} fails with no fault: {outcome.err}")
        self.actions = {action for _, action in {*query(self._once, _LOG)} - earlier}
        """Those that the task adds to the log."""

    @cached_property
    def writes(self) -> int:
        def count(send: Callable[[Any], None]) -> None:
            counter = itertools.count()
            before_each_write(folder.parent, lambda: next(counter))
            self.run(folder)
            send(next(counter))

        with self.workspace() as folder:
            return Child(count).rest()[0]

    @contextmanager
    def workspace(self, parent: Path | None = None) -> Iterator[Path]:
        """A fresh copy of the task's start, with a folder for its exports beside it."""
        site = shutil.copytree(self._start.parent, (parent or self._folder) / "site")
        try:
            yield site / self._start.name
        finally:
            shutil.rmtree(site)

    def run(self, folder: Path) -> Outcome:
        return self._perform(self.task.step, folder)

    def judge(self, folder: Path, is_acknowledged: bool) -> str:
        """Whether the work was "undone", "done" or, where the task allows it, "begun"."""
        # A workspace that is half restored refuses to open, and says what to run.
        verdict = "begun" if (folder / RESTORING).exists() else self._verdict(self._view(folder))
        require(verdict == "done" or not is_acknowledged, "acknowledged work is lost")
        code, expected = self._twice if verdict == "done" else (self.task.code, self._after)
        again = self._run_undisturbed(folder)
        require(again.code == code, f"it is {verdict}, and a second try says {again}")
        wrong = differences(view := self._view(folder), expected)
        if verdict == "begun":
            # Its entries may be there twice. A mend is logged after it is made, so perhaps never.
            wrong -= {key for key in view if "log/" in key} | {"log/repair//0"}
        require(not wrong, f"it is {verdict}, and after a second try {_some(wrong)} differ")
        return verdict

    def _verdict(self, view: View) -> str:
        to_do, done = differences(view, self._after), differences(view, self._before)
        if not to_do or not done:
            return "undone" if to_do else "done"
        ahead = {key for key in done if not key.startswith(tuple(self.task.in_part))}
        require(not ahead, f"it is half done: {_some(ahead)} changed, but not {_some(to_do)}")
        strange = {key for key in done & to_do if not key.startswith(("unfinished", "access"))}
        require(not strange, f"{_some(strange)} are neither as before nor as after")
        return "begun"

    @cached_property
    def _before(self) -> View:
        return self._view(self._start)

    @cached_property
    def _after(self) -> View:
        view = self._view(self._once)
        left = [key for key in view if key.startswith(("damage", "traces", "access/uneven"))]
        require(not left, f"with no fault, it leaves {left}")
        return view

    @cached_property
    def _twice(self) -> tuple[object, View]:
        """A second note is added, for instance, and a second expunge is refused."""
        site = shutil.copytree(self._once.parent, self._folder / "twice")
        outcome = self._run_undisturbed(folder := site / self._once.name)
        require(outcome.code in (0, 1), f"repeating it says {outcome}")
        return outcome.code, self._view(folder)

    def _view(self, folder: Path) -> View:
        traces = self.scene.traces if self.task.erases else ()
        return view_of(folder, self._folder / "viewed", traces)

    def _prepare(self) -> None:
        """Keep a start in which an acknowledged note is only in the write-ahead log."""
        folder = self._once
        self.scene.copy_to(folder)
        folder.with_name("out").mkdir()
        for step in self.task.first:
            outcome = self._perform(step, folder)
            require(outcome.code == 0, f"{step} fails with no fault: {outcome.err}")
        if self.task.name == "migrate":  # Opening it would do the task.
            shutil.copytree(folder.parent, self._start.parent)
            return
        with Workspace(folder) as workspace:
            workspace.cases.add_note("Media", "Acknowledged just before the fault")
            shutil.copytree(folder.parent, self._start.parent)

    def _run_undisturbed(self, folder: Path) -> Outcome:
        """Run it in this process if it may, so that every later child has its modules loaded."""
        if self.task.starts_threads:
            return Child(lambda send: send(self.run(folder))).rest()[0]
        return self.run(folder)

    def _perform(self, step: Step, folder: Path) -> Outcome:
        if isinstance(step, str):
            return command(folder, self.scene.arguments(step, folder))
        step(folder)
        return Outcome(0, "", "")


def _some(keys: set[str]) -> list[str]:
    return sorted(keys)[:6]
