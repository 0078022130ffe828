"""The program from start to quitting: a window, and another after a restore or a switch."""

import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import platformdirs
from PySide6.QtCore import QObject, QSettings, Qt, Signal
from PySide6.QtGui import QIcon, QPixmapCache
from PySide6.QtWidgets import QApplication

from facetool.demo.tour import Example
from facetool.errors import FacetoolError
from facetool.gui.faults import FaultLog
from facetool.gui.shell.main_window import FAULTS_FILE, MainWindow
from facetool.gui.upkeep.restoring import Outcome, Restorer
from facetool.gui.upkeep.upgrading import Upgrader
from facetool.gui.widgets import dialogs
from facetool.gui.widgets.theme import THEMES, apply_theme
from facetool.job import Job
from facetool.shipped import RESOURCES
from facetool.workspace.api import Workspace
from facetool.workspace.upkeep.restore import folder_to_restore


class WindowKeeper(QObject):
    """Keep the window on show or, while the workspace is not open, its upgrade or restore."""

    finished = Signal()

    def __init__(self, settings_file: Path, examiner: str | None = None) -> None:
        super().__init__()
        self._settings_file, self._examiner = settings_file, examiner
        self._faults = FaultLog(settings_file.with_name(FAULTS_FILE))
        self.window: MainWindow | None = None
        self.restorer: Restorer | None = None
        self.upgrader: Upgrader | None = None
        self.refusal: FacetoolError | None = None
        """Why the workspace is not open."""

    def open(
        self,
        open_workspace: Callable[[], Workspace],
        examples: Sequence[Example] = (),
        outcome: Outcome | None = None,
    ) -> None:
        """Show the window, with the `outcome` of a restore, or else why it cannot be shown."""
        self.restorer = self.refusal = workspace = None
        try:
            workspace = open_workspace()
            self.window = window = MainWindow(workspace, self._settings_file, examples)
        except FacetoolError as error:
            if workspace:
                workspace.close()
            self._refuse(error, outcome)
            return
        # Queued, since the window cannot be taken down from within its own closing.
        window.closed.connect(self._follow_closing, Qt.ConnectionType.QueuedConnection)
        window.show()
        if outcome:
            window.upkeep.show_restored(outcome)

    def upgrade(self, work: Callable[[Job], object], then: Callable[[], object]) -> None:
        """Show an upgrade's progress, and `then` go on, unless it fails or is cancelled."""

        def follow(is_done: bool, refusal: FacetoolError | None) -> None:
            self.upgrader = None
            if refusal:
                self._refuse(refusal, None)
            elif is_done:
                then()
            else:
                self.finished.emit()

        self._apply_theme()
        self.upgrader = Upgrader(self, self._faults)
        self.upgrader.ended.connect(follow)
        self.upgrader.start(work)

    def report(self, error: BaseException) -> None:
        """Tell the user of an error that nothing caught."""
        if self.window:
            self.window.session.tasks.report(error)
        elif stand_in := self.restorer or self.upgrader:
            stand_in.tasks.report(error)
        if not self.is_showing or (self.window and not self.window.isVisible()):
            sys.__excepthook__(type(error), error, error.__traceback__)
            QApplication.exit(1)  # With nothing on show, nobody could quit.

    @property
    def is_showing(self) -> bool:
        return bool(self.window or self.restorer or self.upgrader)

    def close(self) -> None:
        """Close whatever is on show, as its close button would."""
        if self.window:
            self.window.close()
        elif stand_in := self.restorer or self.upgrader:
            stand_in.dialog.close()

    def _settings(self) -> QSettings:
        return QSettings(str(self._settings_file), QSettings.Format.IniFormat)

    def _apply_theme(self) -> None:
        apply_theme(str(self._settings().value("theme", THEMES[0])))

    def _refuse(self, error: FacetoolError, outcome: Outcome | None) -> None:
        self.refusal = error
        self._apply_theme()
        if (folder := folder_to_restore(error)) and dialogs.can_be_seen():
            self._examiner = self._examiner or str(self._settings().value("examiner", "")) or None
            self._start_restorer(folder, None).offer(str(error), *outcome.lines if outcome else ())
        else:
            dialogs.announce("facetool cannot open its workspace", str(error))
            self.finished.emit()

    def _follow_closing(self) -> None:
        if not (window := self.window):
            return
        session, sequel, self.window = window.session, window.closed_for, None
        session.workspace.close()
        if sequel is None:
            self.finished.emit()
            return
        window.deleteLater()
        QPixmapCache.clear()
        self._examiner = session.workspace.audit.examiner
        if isinstance(sequel, Workspace):
            self.open(lambda: sequel)
        else:
            self._start_restorer(session.workspace.folder, session.case_name).restore(sequel)

    def _start_restorer(self, folder: Path, case_name: str | None) -> Restorer:
        def reopen(outcome: Outcome | None) -> None:
            if outcome is None:
                self.restorer = None
                self.finished.emit()
                return
            self.open(lambda: Workspace(folder, self._examiner, create=False), outcome=outcome)
            if self.window and not outcome.is_restored:
                self.window.session.open_case(case_name)

        self.restorer = Restorer(folder, self._examiner, self._faults)
        self.restorer.setParent(self)
        self.restorer.ended.connect(reopen)
        return self.restorer


def run_application(
    open_workspace: Callable[[], Workspace],
    examples: Sequence[Example] = (),
    examiner: str | None = None,
    upgrade: Callable[[Job], object] | None = None,
) -> None:
    """Show the window, and return when the user quits. Raise why, if the workspace never opened."""
    QApplication.setApplicationName("facetool")
    QApplication.setDesktopFileName("facetool")
    QApplication.setWindowIcon(QIcon(str(RESOURCES / "icons" / "facetool.svg")))
    QApplication.setStyle("Fusion")
    QApplication.setQuitOnLastWindowClosed(False)  # A restore closes it too.
    keeper = WindowKeeper(platformdirs.user_config_path("facetool", False) / "window.ini", examiner)
    keeper.finished.connect(QApplication.quit)
    if upgrade:
        keeper.upgrade(upgrade, lambda: keeper.open(open_workspace, examples))
    else:
        keeper.open(open_workspace, examples)
    if keeper.is_showing:
        sys.excepthook = lambda _kind, error, _trace: keeper.report(error)
        signal.signal(signal.SIGINT, lambda *_: keeper.close())
        status = QApplication.exec()
        sys.excepthook = sys.__excepthook__
        if status:
            sys.exit(status)
    if keeper.refusal:
        raise keeper.refusal
