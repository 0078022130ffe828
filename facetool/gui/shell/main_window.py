"""The window: its screens and remembered layout."""

import hashlib
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QSplitter, QWidget

from facetool.demo.tour import Example
from facetool.gallery.records import GalleryPhoto
from facetool.gui.faults import FaultLog
from facetool.gui.search.screen import SearchScreen
from facetool.gui.session import Session
from facetool.gui.shell.case_chooser import CaseChooser
from facetool.gui.shell.demo_bar import DemoBar
from facetool.gui.shell.first_step import FirstStep
from facetool.gui.shell.menus import add_menus
from facetool.gui.shell.screen_tabs import SCREENS, ScreenTabs
from facetool.gui.shell.status import CaseRefusalBar, MessageBar, StatusBar
from facetool.gui.shell.switching import Switching
from facetool.gui.upkeep.actions import Upkeep
from facetool.gui.widgets.dialogs import confirm
from facetool.gui.widgets.layouts import column, frame, grow
from facetool.gui.widgets.theme import THEMES, apply_theme
from facetool.wording import LEAD_NOTICE
from facetool.workspace.api import Workspace

FAULTS_FILE = "faults.log"
_FIRST_SIZE = QSize(1440, 900)


class MainWindow(QMainWindow):
    """The window: one session, and the tabs, menus and bars around it."""

    closed = Signal()
    """Its work has stopped, and it uses the workspace no more."""

    search: SearchScreen  # Always the first on show, so it is imported with the window.

    def __init__(
        self, workspace: Workspace, settings_file: Path, examples: Sequence[Example] = ()
    ) -> None:
        super().__init__()
        self._settings = QSettings(str(settings_file), QSettings.Format.IniFormat)
        self.theme = str(self._settings.value("theme", THEMES[0]))
        self.setWindowTitle("facetool demo" if examples else f"facetool: {workspace.folder}")
        self.setAcceptDrops(True)

        audit = workspace.audit
        if audit.examiner == audit.account:  # None was given for this run.
            audit.set_examiner(str(self._settings.value("examiner", "")))
        self.session = Session(workspace, self)
        self.closed_for: Path | Workspace | None = None
        """Why the window has closed: a backup to restore, or another workspace to show."""

        self._may_lose_drafts = False
        try:
            self._build(FaultLog(settings_file.with_name(FAULTS_FILE)), examples)
        except BaseException:  # A damaged gallery shows itself here, and may then be restored.
            self.session.tasks.shut_down()
            self.deleteLater()
            raise

    def _build(self, log: FaultLog, examples: Sequence[Example]) -> None:
        session = self.session
        self.case_chooser = CaseChooser(session)
        self.tabs = ScreenTabs(session, self.case_chooser)
        self.messages, self.status = MessageBar(session.tasks), StatusBar(session.tasks)
        self.tabs.switched.connect(self._show_notice)
        self.tabs.built.connect(self._restore_panes)
        session.screen_requested.connect(self.tabs.open)
        session.pair_requested.connect(self._compare)
        session.tasks.faulted.connect(lambda fault: session.refuse(log.write(fault)))
        self.upkeep, self.case_refusal = Upkeep(session, self), CaseRefusalBar(session)
        self.upkeep.restore_agreed.connect(self._close_for)
        session.log_requested.connect(self.upkeep.show_log)
        self.demo = DemoBar(session, examples)
        self.demo.setVisible(bool(examples))
        self.tabs.chosen.connect(self.demo.follow_screen)
        self.first_step = FirstStep(session)
        bars = (self.demo, self.first_step, self.messages, self.case_refusal)
        self.setCentralWidget(frame(column(*bars, grow(self.tabs), gap=0)))
        self.setStatusBar(self.status)
        self.switching = Switching(session, self, self._settings)
        self.switching.opened.connect(self._close_for)
        if not examples:
            self.switching.remember()
        parts = (self.tabs, self.upkeep, self.switching)
        add_menus(self, session, *parts, bool(examples), self.theme, self.set_theme)

        self.tabs.setCurrentWidget(self.search)
        self.demo.buttons.buttonClicked.connect(self._follow_example)
        apply_theme(self.theme)  # Last, since Qt restyles a widget whenever its parent changes.
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        self._restore_layout()
        self._offer_first_step()
        if examples:
            self.demo.buttons.buttons()[0].click()

    def __getattr__(self, folder: str) -> Any:
        """Return a screen by its folder's name, as in `window.gallery`."""
        for title in SCREENS:
            if SCREENS[title] == folder:
                return self.tabs.screen_titled(title)
        raise AttributeError(folder)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls() or event.mimeData().hasImage())

    def dropEvent(self, event: QDropEvent) -> None:
        """Hand a drop to the screen on show, or to Search if that one takes no files."""
        if not hasattr(self.tabs.currentWidget(), "take"):
            self.tabs.setCurrentWidget(self.search)
        self.tabs.currentWidget().take(event.mimeData())  # type: ignore[union-attr]

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_lose_drafts and (unsaved := self.session.finish_saving()):
            event.ignore()
            question = f"Your drafts on {unsaved} of the candidates could not be saved. "
            sequel, self.closed_for = self.closed_for, None
            verb = "Restore" if isinstance(sequel, Path) else "Switch" if sequel else "Quit"
            go_on = partial(self._close_for, sequel, may_lose_drafts=True)
            confirm(self, f"{question}{verb} and lose them?", verb, go_on)
            return
        self._may_lose_drafts = True
        self.session.tasks.shut_down()
        self._settings.setValue("examiner", self.session.workspace.audit.examiner)
        self._settings.setValue("geometry", self.saveGeometry())
        for panes in self.findChildren(QSplitter):
            self._settings.setValue(f"panes/{panes.objectName()}", panes.saveState())
        self._settings.sync()
        for dialog in self.findChildren(QDialog):
            dialog.hide()
        self.closed.emit()

    def set_theme(self, name: str) -> None:
        """Apply one of `THEMES`, and remember it."""
        self.theme = name
        self._settings.setValue("theme", name)
        apply_theme(name)

    def _close_for(self, sequel: Path | Workspace | None, may_lose_drafts: bool = False) -> None:
        self.closed_for, self._may_lose_drafts = sequel, may_lose_drafts
        self.close()

    def _follow_system_theme(self) -> None:
        apply_theme(self.theme)

    def _offer_first_step(self) -> None:
        folder = os.fsencode(self.session.workspace.folder.resolve())
        declined = f"no-deep-model/{hashlib.sha256(folder).hexdigest()[:16]}"
        self.first_step.declined.connect(lambda: self._settings.setValue(declined, True))
        if not self._settings.contains(declined):
            self.first_step.offer_if_due()

    def _restore_layout(self) -> None:
        self.resize(self.screen().availableSize().boundedTo(_FIRST_SIZE))
        if geometry := self._settings.value("geometry"):
            self.restoreGeometry(geometry)
        elif self.size() != _FIRST_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _restore_panes(self, screen: QWidget) -> None:
        for panes in screen.findChildren(QSplitter):
            if state := self._settings.value(f"panes/{panes.objectName()}"):
                panes.restoreState(state)

    def _show_notice(self) -> None:
        self.status.notice.setText(getattr(self.tabs.currentWidget(), "notice", LEAD_NOTICE))

    def _follow_example(self) -> None:
        if self.tabs.bar.currentIndex() != self.tabs.titles.index("Rank changes"):
            self.tabs.setCurrentWidget(self.search)

    def _compare(self, photo: GalleryPhoto, title: str) -> None:
        self.compare.show_pair(photo, title)
        self.tabs.open("Compare")
