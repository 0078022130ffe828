"""The dialog that shows a check, backup or restore as it runs, and then what was found."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QDialog, QWidget

from facetool.gui.tasks import Result, Tasks
from facetool.gui.widgets.activity import Activity
from facetool.gui.widgets.controls import button, label, set_role
from facetool.gui.widgets.dialogs import fit_on_screen, make_default
from facetool.gui.widgets.layouts import banner, column, grow, row
from facetool.gui.widgets.notices import Notices
from facetool.gui.widgets.tables import ReadableTable
from facetool.job import Job
from facetool.workspace.upkeep.findings import Finding, WorkspaceCheck

_HEADERS = ("State", "Part", "File", "Problem", "Remedy")
_DAMAGED = "Damaged"


class ReportDialog(QDialog):
    """A job's progress, then its summary and findings. Closing it while it runs cancels the job."""

    def __init__(self, parent: QWidget | None, tasks: Tasks, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.lane = tasks.lane()
        self.heading, self.details = label(role="heading"), Notices("Details", most_lines=10)
        self._banner, self.activity = banner("lead", self.heading), Activity(tasks, self.lane)
        self.findings = ReadableTable(
            "Findings", _HEADERS, (85, 85, 240), is_marked=lambda cells: cells[0] == _DAMAGED
        )
        self.dismiss = button("Close", "Escape", self.reject)
        self.buttons = row(None, self.dismiss)
        parts = (self._banner, self.details, grow(self.findings, 100), None, self.activity)
        self.setLayout(column(*parts, self.buttons, margin=10))
        make_default(self, self.dismiss)
        self.findings.hide()

    def run(
        self,
        stage: str,
        work: Callable[[Job], Result],
        on_done: Callable[[Result], object],
        on_failure: Callable[[str], object],
    ) -> None:
        """Show the dialog, and start the work as `Lane.start` does, unless some is running."""
        if not self.lane.is_busy:
            self.lane.start(stage, work, on_done, on_failure)
            self.say(f"{stage}…", [], "lead")
        self.raise_()
        self.activateWindow()

    def say(
        self, heading: str, lines: Sequence[str], role: str, findings: Sequence[Finding] = ()
    ) -> None:
        """Show the dialog with these words. The role colours the heading."""
        self.heading.setText(heading)
        set_role(self._banner, role)
        self.details.show_lines(lines, "")
        ordered = sorted(findings, key=lambda finding: not finding.is_damage)
        self.findings.fill([_cells(finding) for finding in ordered])
        self.findings.setVisible(bool(findings))
        self.findings.table.selectRow(0)
        self.dismiss.setVisible(not self.lane.is_busy)
        size = (1000, 560) if findings else (640, 110)
        fit_on_screen(self, *size)
        self.show()
        fit_on_screen(self, *size)  # Only now have the lines wrapped to its width.
        self.dismiss.setFocus()

    def show_check(self, check: WorkspaceCheck, done: str = "", lines: Sequence[str] = ()) -> None:
        """Show a check's summary and findings, after what was `done`."""
        role = "lead" if check.is_sound else "error"
        self.say(f"{done} {check.summary}".strip(), lines, role, check.findings)

    def reject(self) -> None:
        if self.lane.is_busy:
            self.lane.cancel()
        else:
            super().reject()


def _cells(finding: Finding) -> tuple[str, ...]:
    state = _DAMAGED if finding.is_damage else "Mended" if finding.is_mended else "Left over"
    return state, finding.part, finding.path, finding.problem, finding.remedy
