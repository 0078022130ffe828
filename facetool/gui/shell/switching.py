"""Choosing another workspace, such as another gallery, for the window."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QMenu, QWidget

from facetool.files import DATABASE_NAME
from facetool.gui.session import Session
from facetool.gui.widgets.dialogs import ask_for_folder, confirm
from facetool.workspace.api import Workspace

_MOST_RECENT = 8


class Switching(QObject):
    """Open the next workspace while this one is still on show, so that a refusal costs nothing."""

    opened = Signal(object)

    def __init__(self, session: Session, window: QWidget, settings: QSettings) -> None:
        super().__init__(window)
        self._session, self._window, self._settings = session, window, settings
        self._lane = session.tasks.lane()

    def ask(self) -> None:
        """Ask for a workspace's folder, or for an empty one in which to start a workspace."""
        ask_for_folder(self._window, "Open a workspace, or an empty folder", self._choose)

    def remember(self) -> None:
        """Put this workspace first among the recent ones."""
        folders = [str(self._session.workspace.folder), *self._others()]
        self._settings.setValue("workspaces", "\n".join(folders[:_MOST_RECENT]))

    def list_recent(self, menu: QMenu) -> None:
        """Fill a menu with the workspaces that were open before."""
        for folder in self._others():
            menu.addAction(folder.replace("&", "&&"), partial(self._open, Path(folder), False))
        menu.setEnabled(not menu.isEmpty())

    def _others(self) -> list[str]:
        recent = str(self._settings.value("workspaces", "")).splitlines()
        return [it for it in recent if it != str(self._session.workspace.folder)]

    def _choose(self, folder: Path) -> None:
        if (folder / DATABASE_NAME).exists() or any(folder.iterdir()):
            self._open(folder, False)
        else:
            question = f"{folder} is empty. Start a workspace there, with a gallery of its own?"
            confirm(self._window, question, "Start it", partial(self._open, folder, True), True)

    def _open(self, folder: Path, create: bool) -> None:
        examiner = self._session.workspace.audit.examiner
        self._lane.start(
            "Opening the workspace",
            lambda job: Workspace(folder, examiner, create=create, job=job),
            self.opened.emit,
        )
