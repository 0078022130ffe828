"""The window: its screens, menus and remembered layout."""

import functools
import signal
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import (
    QApplication,
    QMainWindow,
    QMenu,
    QMessageBox,
    QSplitter,
    QTabWidget,
    QWidget,
)

from facetool.demo import Example
from facetool.gallery.records import GalleryPhoto
from facetool.gui.cases_screen import CaseChooser, CasesScreen
from facetool.gui.compare_screen import CompareScreen
from facetool.gui.demo_bar import DemoBar
from facetool.gui.documents_screen import DocumentsScreen
from facetool.gui.evaluate_screen import EvaluateScreen
from facetool.gui.gallery_screen import GalleryScreen
from facetool.gui.models_screen import ModelsScreen
from facetool.gui.ranks_screen import RanksScreen
from facetool.gui.search_screen import SearchScreen
from facetool.gui.session import Session
from facetool.gui.status import MessageBar, StatusBar
from facetool.gui.theme import THEMES, apply_theme
from facetool.gui.widgets import column, frame
from facetool.shipped import RESOURCES
from facetool.workspace.api import Workspace
from facetool.workspace.results import LEAD_NOTICE

_FIRST_SIZE = QSize(1440, 900)


class MainWindow(QMainWindow):
    def __init__(
        self, workspace: Workspace, settings_file: Path, examples: Sequence[Example] = ()
    ) -> None:
        super().__init__()
        self._settings = QSettings(str(settings_file), QSettings.Format.IniFormat)
        self._theme = str(self._settings.value("theme", THEMES[0]))
        apply_theme(self._theme)
        self.setWindowTitle("facetool demo" if examples else f"facetool: {workspace.folder}")
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "facetool.svg")))
        self.setAcceptDrops(True)

        audit = workspace.audit
        if audit.examiner == audit.account:  # None was given for this run.
            audit.set_examiner(str(self._settings.value("examiner", "")))
        self.session = session = Session(workspace, self)
        self.search, self.ranks = SearchScreen(session), RanksScreen(session)
        self.compare, self.gallery = CompareScreen(session), GalleryScreen(session)
        self.models, self.evaluate = ModelsScreen(session), EvaluateScreen(session)
        self.cases, self.documents = CasesScreen(session), DocumentsScreen(session)
        self._screens = {
            "Search": self.search,
            "Rank changes": self.ranks,
            "Compare": self.compare,
            "Cases": self.cases,
            "Documents": self.documents,
            "Gallery": self.gallery,
            "Models": self.models,
            "Evaluate": self.evaluate,
        }
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Screens")
        for title, screen in self._screens.items():
            self.tabs.addTab(screen, title)
        self.case_chooser = CaseChooser(session)
        self.tabs.setCornerWidget(self.case_chooser)
        self.messages, self.status = MessageBar(session.tasks), StatusBar(session.tasks)
        self.demo = DemoBar(session, examples)
        self.demo.setVisible(bool(examples))
        layout = column(self.demo, self.messages, self.tabs, grow=self.tabs)
        layout.setSpacing(0)
        self.setCentralWidget(frame(layout))
        self.setStatusBar(self.status)
        self._add_menus()

        self.search.compare_requested.connect(self._compare_candidate)
        self.ranks.compare_requested.connect(self._compare_candidate)
        self.gallery.compare_requested.connect(lambda photo: self._compare(photo, photo.title))
        self.search.gallery_requested.connect(self._on(self.gallery))
        self.cases.search_requested.connect(self._on(self.search))
        self.cases.compare_requested.connect(self._on(self.compare))
        self.demo.example_opened.connect(self._follow_example)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        self._restore_layout()
        if examples:
            self.demo.buttons.buttons()[0].click()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls() or event.mimeData().hasImage())

    def dropEvent(self, event: QDropEvent) -> None:
        screen = self.tabs.currentWidget()
        if isinstance(screen, CompareScreen | GalleryScreen):
            screen.take(event.mimeData())
        else:
            self.tabs.setCurrentWidget(self.search)
            self.search.take(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        self.session.tasks.shut_down()
        self._settings.setValue("examiner", self.session.workspace.audit.examiner)
        self._settings.setValue("geometry", self.saveGeometry())
        for panes in self.findChildren(QSplitter):
            self._settings.setValue(f"panes/{panes.objectName()}", panes.saveState())
        self._settings.sync()

    def set_theme(self, name: str) -> None:
        self._theme = name
        self._settings.setValue("theme", name)
        apply_theme(name)

    def _follow_system_theme(self) -> None:
        apply_theme(self._theme)

    def _restore_layout(self) -> None:
        self.resize(self.screen().availableSize().boundedTo(_FIRST_SIZE))
        if geometry := self._settings.value("geometry"):
            self.restoreGeometry(geometry)
        elif self.size() != _FIRST_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        for panes in self.findChildren(QSplitter):
            if state := self._settings.value(f"panes/{panes.objectName()}"):
                panes.restoreState(state)

    def _add_menus(self) -> None:
        file, view, about = (self.menuBar().addMenu(title) for title in ("&File", "V&iew", "&Help"))
        _add(file, "&Open probe…", "Ctrl+O", self._on(self.search, self.search.ask_for_probe))
        _add(file, "&Paste probe", "Ctrl+V", self._on(self.search, self.search.paste))
        _add(file, "&Search", "Ctrl+Return", self._on(self.search, self.search.search))
        _add(file, "&Compare candidate", "Ctrl+D", self._compare_candidate)
        file.addSeparator()
        _add(
            file, "Enrol a &folder…", "Ctrl+E", self._on(self.gallery, self.gallery.ask_for_folder)
        )
        _add(
            file,
            "&Enrol files…",
            "Ctrl+Shift+E",
            self._on(self.gallery, self.gallery.ask_for_files),
        )
        _add(
            file, "F&ind in gallery", "Ctrl+F", self._on(self.gallery, self.gallery.filter.setFocus)
        )
        file.addSeparator()
        _add(file, "&Quit", "Ctrl+Q", self.close)
        for number, (title, screen) in enumerate(self._screens.items(), 1):
            _add(view, title, f"Ctrl+{number}", self._on(screen))
        view.addSeparator()
        themes = QActionGroup(self)
        for name in THEMES:
            action = _add(
                view, f"{name.title()} colours", "", functools.partial(self.set_theme, name)
            )
            action.setCheckable(True)
            action.setChecked(name == self._theme)
            themes.addAction(action)
        _add(about, "&About facetool", "F1", self._show_about)

    def _on(self, screen: QWidget, then: Callable[[], object] = lambda: None) -> Callable[[], None]:
        def run() -> None:
            self.tabs.setCurrentWidget(screen)
            then()

        return run

    def _follow_example(self) -> None:
        if self.tabs.currentWidget() is not self.ranks:
            self.tabs.setCurrentWidget(self.search)

    def _compare_candidate(self) -> None:
        if searched := self.session.searched_probe_id:  # Another may have been chosen under Cases.
            self.session.choose_case_probe(searched)
        if candidate := self.session.candidate:
            self._compare(candidate.photo, f"Rank {candidate.rank}: {candidate.photo.title}")
        else:
            self.tabs.setCurrentWidget(self.compare)

    def _compare(self, photo: GalleryPhoto, title: str) -> None:
        self.compare.show_pair(photo, title)
        self.tabs.setCurrentWidget(self.compare)

    def _show_about(self) -> None:
        text = (
            f"facetool {version('facetool')}, a workstation for face examiners (Apache-2.0).\n\n"
            f"{LEAD_NOTICE}\n\nIt implements Klare et al., “Face Recognition Performance: Role of "
            f"Demographic Information”, 2012.\n\nWorkspace: {self.session.workspace.folder}"
        )
        box = QMessageBox(self, text=text, textFormat=Qt.TextFormat.PlainText)
        box.setWindowTitle("About facetool")
        box.open()


def _add(menu: QMenu, text: str, shortcut: str, run: Callable[[], object]) -> QAction:
    action = menu.addAction(text)
    action.setShortcut(shortcut)
    action.triggered.connect(lambda: run())
    return action


def run_main_window(
    application: QApplication, workspace: Workspace, examples: Sequence[Example]
) -> None:
    application.setApplicationName("facetool")
    application.setDesktopFileName("facetool")
    application.setStyle("Fusion")
    window = MainWindow(
        workspace, platformdirs.user_config_path("facetool", False) / "window.ini", examples
    )
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    application.exec()
