"""Restoring a backup: asking first, and the dialog that stands in for the closed window."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from facetool.gui.faults import FaultLog
from facetool.gui.tasks import Lane, Tasks
from facetool.gui.upkeep.report import ReportDialog
from facetool.gui.widgets.controls import button
from facetool.gui.widgets.dialogs import OnPath, ask_for_folder, confirm, make_default
from facetool.job import Job
from facetool.workspace.api import Workspace
from facetool.workspace.upkeep.findings import WorkspaceCheck
from facetool.workspace.upkeep.restore import Restoration, RestorePlan

_OFFER = "If it is damaged, restore a backup. What the workspace holds is set aside, not deleted."


@dataclass(frozen=True)
class Outcome:
    """What became of a restore. It has no `check` if that, or the restore, did not finish."""

    is_restored: bool
    lines: list[str]
    check: WorkspaceCheck | None = None

    def show_in(self, dialog: ReportDialog) -> None:
        """Tell the user."""
        if self.check:
            dialog.show_check(self.check, "The backup is restored.", self.lines)
        elif self.is_restored:
            dialog.say("The backup is restored, but not checked.", self.lines, "caution")
        else:
            dialog.say("Nothing was restored.", self.lines, "caution")


def ask_to_restore(
    parent: QWidget, lane: Lane, folder: Path, on_yes: OnPath, refuse: Callable[[str], object]
) -> None:
    """Ask for a backup, say what it would replace in `folder`, and pass it on if that is agreed."""

    def ask(backup: Path, plan: RestorePlan) -> None:
        question = "Restore it? Any running work stops, and the window opens again afterwards."
        text = "\n\n".join([*plan.describe(), question])
        confirm(parent, text, "Restore", partial(on_yes, backup))

    def compare(backup: Path) -> None:
        plan = partial(Workspace.plan_restore, backup, folder)
        lane.start("Reading the backup", lambda _: plan(), partial(ask, backup), refuse)

    ask_for_folder(parent, "Choose the backup to restore", compare)


class Restorer(QObject):
    """Restore a workspace that nobody has open, with a dialog and a thread of its own."""

    ended = Signal(object)
    """The `Outcome`, or None if the user would rather quit."""

    def __init__(self, folder: Path, examiner: str | None, faults: FaultLog) -> None:
        super().__init__()
        self._folder, self._examiner, self.tasks = folder, examiner, Tasks(self)
        self.dialog = dialog = ReportDialog(None, self.tasks, "facetool: restore a backup")
        self.choose = button("&Restore a backup…", "Choose its folder", self._ask, "primary")
        dialog.buttons.addWidget(self.choose)
        dialog.dismiss.setText("Quit")
        make_default(dialog, self.choose)
        dialog.rejected.connect(lambda: self._end(None))
        self.tasks.changed.connect(lambda: self.choose.setVisible(not dialog.lane.is_busy))
        self.tasks.failed.connect(self._refuse)
        self.tasks.faulted.connect(faults.write)
        self._problem = ""

    def offer(self, problem: str, *more: str) -> None:
        """Say why the workspace does not open, and offer to restore it."""
        self._problem = problem
        self.dialog.say("facetool cannot open its workspace.", [problem, *more, _OFFER], "error")
        self.choose.setFocus()

    def restore(self, backup: Path) -> None:
        """Restore the backup, and check the result."""

        def work(job: Job) -> Restoration:
            folder, examiner = self._folder, self._examiner
            return Workspace.restore(backup, folder, replace=True, examiner=examiner, job=job)

        self.dialog.run(
            "Restoring", work, self._check, lambda why: self._end(Outcome(False, [why]))
        )

    def _check(self, done: Restoration) -> None:
        lines = done.describe(self._folder)

        def work(job: Job) -> Outcome:
            with Workspace(self._folder, self._examiner, create=False) as restored:
                return Outcome(True, lines, restored.check(job=job))

        def fail(problem: str) -> None:  # The restore stands, even after a cancel.
            self._end(Outcome(True, [*lines, f"The check did not finish: {problem}"]))

        self.dialog.run("Checking the restored workspace", work, self._end, fail)

    def _ask(self) -> None:
        ask_to_restore(self.dialog, self.dialog.lane, self._folder, self.restore, self._refuse)

    def _refuse(self, reason: str) -> None:
        self.offer(self._problem, f"Nothing was restored: {reason}")

    def _end(self, outcome: Outcome | None) -> None:
        self.tasks.shut_down()
        self.dialog.hide()
        self.dialog.deleteLater()
        self.ended.emit(outcome)
