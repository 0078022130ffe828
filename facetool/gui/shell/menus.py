"""The window's menus, which also hold its shortcuts."""

import functools
from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import (
    QMenu,
    QMessageBox,
)

from facetool.gui.widgets.theme import THEMES
from facetool.wording import LEAD_NOTICE

if TYPE_CHECKING:
    from facetool.gui.shell.main_window import MainWindow


def add_menus(window: "MainWindow") -> None:
    file, view, about = (window.menuBar().addMenu(title) for title in ("&File", "V&iew", "&Help"))
    search, gallery = (functools.partial(window.on, title) for title in ("Search", "Gallery"))
    _add(file, "&Open probe…", "Ctrl+O", search(lambda: window.search.ask_for_probe()))
    _add(file, "&Paste probe", "Ctrl+V", search(lambda: window.search.paste()))
    _add(file, "&Search", "Ctrl+Return", search(lambda: window.search.search()))
    _add(file, "&Compare candidate", "Ctrl+D", window.compare_candidate)
    file.addSeparator()
    _add(file, "Enrol a &folder…", "Ctrl+E", gallery(lambda: window.gallery.ask_for_folder()))
    _add(file, "&Enrol files…", "Ctrl+Shift+E", gallery(lambda: window.gallery.ask_for_files()))
    _add(file, "F&ind in gallery", "Ctrl+F", gallery(lambda: window.gallery.filter.setFocus()))
    file.addSeparator()
    _add(file, "Cancel the &running work", "Ctrl+.", window.session.tasks.cancel)
    _add(file, "&Quit", "Ctrl+Q", window.close)
    for number, title in enumerate(window.tabs.titles, 1):
        _add(view, title, f"Ctrl+{number}", window.on(title))
    view.addSeparator()
    themes = QActionGroup(window)
    for name in THEMES:
        action = _add(
            view, f"{name.title()} colours", "", functools.partial(window.set_theme, name)
        )
        action.setCheckable(True)
        action.setChecked(name == window.theme)
        themes.addAction(action)
    _add(about, "&About facetool", "F1", lambda: _show_about(window))


def _show_about(window: "MainWindow") -> None:
    text = (
        f"facetool {version('facetool')}, a workstation for face examiners (Apache-2.0).\n\n"
        f"{LEAD_NOTICE}\n\nIt implements Klare et al., “Face Recognition Performance: Role of "
        f"Demographic Information”, 2012.\n\nWorkspace: {window.session.workspace.folder}"
    )
    box = QMessageBox(window, text=text, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("About facetool")
    box.open()


def _add(menu: QMenu, text: str, shortcut: str, run: Callable[[], object]) -> QAction:
    action = menu.addAction(text)
    action.setShortcut(shortcut)
    action.triggered.connect(lambda: run())
    return action
