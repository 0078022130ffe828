"""The dialog that shows an older workspace's upgrade, before the window can open."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from facetool.errors import CancelledError, FacetoolError
from facetool.gui.faults import FaultLog
from facetool.gui.tasks import Tasks
from facetool.gui.upkeep.report import ReportDialog
from facetool.job import Job

_HEADING = "Upgrading the workspace"
_EXPLANATION = "This happens once. If you cancel, the workspace stays as it was."


class Upgrader(QObject):
    """Upgrade a workspace, with a dialog and a thread of its own."""

    ended = Signal(bool, object)
    """Whether it was upgraded, and why not: a `FacetoolError`, or None if the user cancelled."""

    def __init__(self, parent: QObject, faults: FaultLog) -> None:
        super().__init__(parent)
        self.tasks = Tasks(self)
        self.tasks.faulted.connect(faults.write)
        self.dialog = ReportDialog(None, self.tasks, "facetool: upgrade the workspace")

    def start(self, upgrade: Callable[[Job], object]) -> None:
        """Show the dialog, and run `upgrade` on its thread."""

        def work(job: Job) -> FacetoolError | None:
            try:
                upgrade(job)
            except CancelledError:
                raise
            except FacetoolError as refusal:  # Its kind says whether a restore could help.
                return refusal
            return None

        self.dialog.lane.start(
            _HEADING,
            work,
            lambda refusal: self._end(refusal is None, refusal),
            lambda problem: self._end(False, FacetoolError(problem)),
            lambda: self._end(False, None),
        )
        self.dialog.say(f"{_HEADING}…", [_EXPLANATION], "lead")

    def _end(self, is_done: bool, refusal: FacetoolError | None) -> None:
        self.tasks.shut_down()
        self.dialog.hide()
        self.dialog.deleteLater()
        self.ended.emit(is_done, refusal)
