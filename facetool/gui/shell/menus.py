"""The window's menus, which also hold its shortcuts."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMainWindow, QMenu

from facetool.gui.session import Session
from facetool.gui.shell.screen_tabs import ScreenTabs
from facetool.gui.widgets.dialogs import message_box
from facetool.gui.widgets.theme import THEMES
from facetool.wording import LEAD_NOTICE


def add_menus(
    window: QMainWindow,
    session: Session,
    tabs: ScreenTabs,
    theme: str,
    set_theme: Callable[[str], None],
) -> None:
    """Add the File, View and Help menus. `theme` is the one in use."""
    file, view, about = (window.menuBar().addMenu(title) for title in ("&File", "V&iew", "&Help"))
    _add(file, "&Open probe…", "Ctrl+O", lambda: tabs.open("Search").ask_for_probe())
    _add(file, "&Paste probe", "Ctrl+V", lambda: tabs.open("Search").paste())
    _add(file, "&Search", "Ctrl+Return", lambda: tabs.open("Search").search())
    _add(file, "&Compare candidate", "Ctrl+D", session.compare_candidate)
    file.addSeparator()
    _add(file, "Enrol a &folder…", "Ctrl+E", lambda: tabs.open("Gallery").ask_for_folder())
    _add(file, "&Enrol files…", "Ctrl+Shift+E", lambda: tabs.open("Gallery").ask_for_files())
    _add(file, "F&ind in gallery", "Ctrl+F", lambda: tabs.open("Gallery").filter.setFocus())
    file.addSeparator()
    _add(file, "Cancel the &running work", "Ctrl+.", session.tasks.cancel)
    _add(file, "&Quit", "Ctrl+Q", window.close)
    for number, title in enumerate(tabs.titles, 1):
        _add(view, title, f"Ctrl+{number}", partial(tabs.open, title))
    view.addSeparator()
    themes = QActionGroup(window)
    for name in THEMES:
        action = _add(view, f"{name.title()} colours", "", partial(set_theme, name))
        action.setCheckable(True)
        action.setChecked(name == theme)
        themes.addAction(action)
    _add(about, "&About facetool", "F1", lambda: _show_about(window, session))


def _show_about(window: QMainWindow, session: Session) -> None:
    text = (
        f"facetool {version('facetool')}, a workstation for face examiners (Apache-2.0).\n\n"
        f"{LEAD_NOTICE}\n\nIt implements Klare et al., “Face Recognition Performance: Role of "
        f"Demographic Information”, 2012.\n\nWorkspace: {session.workspace.folder}"
    )
    message_box(window, "About facetool", text).open()


def _add(menu: QMenu, text: str, shortcut: str, run: Callable[[], object]) -> QAction:
    action = menu.addAction(text)
    action.setShortcut(shortcut)
    action.triggered.connect(lambda: run())
    return action
