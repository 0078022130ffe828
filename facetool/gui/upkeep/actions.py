"""What the Workspace menu does."""

from datetime import datetime
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPixmapCache
from PySide6.QtWidgets import QWidget

from facetool.gui.session import Session
from facetool.gui.upkeep.log_dialog import LogDialog
from facetool.gui.upkeep.report import ReportDialog
from facetool.gui.upkeep.restoring import Outcome, ask_to_restore
from facetool.gui.widgets.dialogs import ask_for_folder
from facetool.workspace.upkeep.backup import Backup
from facetool.workspace.upkeep.findings import WorkspaceCheck


class Upkeep(QObject):
    """Check, back up and read the log of a window's workspace, while the user goes on working."""

    restore_agreed = Signal(Path)
    """The backup that the user wants. Restoring it needs the window closed."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window, self._workspace = session, window, session.workspace
        self._planning = session.tasks.lane()

    @cached_property
    def check_dialog(self) -> ReportDialog:
        return ReportDialog(self._window, self._session.tasks, "Check the workspace")

    @cached_property
    def backup_dialog(self) -> ReportDialog:
        return ReportDialog(self._window, self._session.tasks, "Back up the workspace")

    @cached_property
    def restore_dialog(self) -> ReportDialog:
        return ReportDialog(self._window, self._session.tasks, "Restore a backup")

    @cached_property
    def log_dialog(self) -> LogDialog:
        return LogDialog(self._session, self._window)

    def check(self) -> None:
        """Look for damage, mend what can be derived, and show the findings."""
        dialog, check = self.check_dialog, self._workspace.check

        def show(found: WorkspaceCheck) -> None:
            dialog.show_check(found)
            if any(finding.is_mended for finding in found.findings):
                QPixmapCache.clear()
                self._session.gallery_changed.emit()
            self._session.reload_case()

        def fail(problem: str) -> None:
            dialog.say("The check did not finish.", [problem], "caution")

        dialog.run("Checking the workspace", lambda job: check(job=job), show, fail)

    def ask_to_back_up(self) -> None:
        """Ask for a folder, and make a dated backup within it."""
        if self.backup_dialog.lane.is_busy:
            self.backup_dialog.activateWindow()
        else:
            ask_for_folder(self._window, "Choose where to keep the backup", self._back_up)

    def ask_to_restore(self) -> None:
        """Ask for a backup, and say what restoring it would do."""
        folder, agreed = self._workspace.folder, self.restore_agreed.emit
        ask_to_restore(self._window, self._planning, folder, agreed, self._session.refuse)

    def show_restored(self, outcome: Outcome) -> None:
        """Say what became of the restore for which the last window closed."""
        outcome.show_in(self.restore_dialog)

    def show_log(self) -> None:
        """Show the audit log as it now is."""
        self.log_dialog.present()

    def _back_up(self, parent: Path) -> None:
        dialog, folder = self.backup_dialog, parent / f"facetool-{datetime.now():%Y%m%d-%H%M%S}"

        def show(backup: Backup) -> None:
            dialog.show_check(backup.check, "The backup is made and checked.", backup.describe())

        def fail(problem: str) -> None:
            dialog.say("No backup was made.", [problem], "caution")

        dialog.run("Backing up", partial(self._workspace.backup, folder), show, fail)
