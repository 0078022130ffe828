"""The window's menus, which also hold its shortcuts."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version

from PySide6.QtCore import QUrl
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMainWindow

from facetool.gui.session import Session
from facetool.gui.shell.manual import Manual
from facetool.gui.shell.screen_tabs import ScreenTabs
from facetool.gui.shell.switching import Switching
from facetool.gui.upkeep.actions import Upkeep
from facetool.gui.widgets.dialogs import message_box
from facetool.gui.widgets.theme import THEMES
from facetool.wording import LEAD_NOTICE

_PAGES = {
    "Compare": "cases.md#give-your-opinion",
    "Cases": "cases.md",
    "Gallery": "galleries.md",
    "Groups": "groups.md",
    "Documents": "guide.md#check-a-photo-against-a-document",
    "Models": "administration.md#install-a-deep-model",
    "Evaluate": "evaluation.md",
}


def add_menus(
    window: QMainWindow,
    session: Session,
    tabs: ScreenTabs,
    upkeep: Upkeep,
    switching: Switching,
    is_demo: bool,
    theme: str,
    set_theme: Callable[[str], None],
) -> None:
    """Add the File, Workspace, View and Help menus. `theme` is the one in use."""
    titles = ("&File", "&Workspace", "V&iew", "&Help")
    file, workspace, view, about = (window.menuBar().addMenu(title) for title in titles)
    file.addAction("&Open probe…", "Ctrl+O", lambda: tabs.open("Search").ask_for_probe())
    file.addAction("&Paste probe", "Ctrl+V", lambda: tabs.open("Search").paste())
    file.addAction("&Search", "Ctrl+Return", lambda: tabs.open("Search").search())
    file.addAction("&Compare candidate", "Ctrl+D", session.compare_candidate)
    file.addSeparator()
    file.addAction("Enrol a &folder…", "Ctrl+E", lambda: tabs.open("Gallery").ask_for_folder())
    file.addAction("&Enrol files…", "Ctrl+Shift+E", lambda: tabs.open("Gallery").ask_for_files())
    file.addAction("F&ind in gallery", "Ctrl+F", lambda: tabs.open("Gallery").filter.setFocus())
    file.addSeparator()
    file.addAction("Open &workspace…", "Ctrl+Shift+O", switching.ask)
    switching.list_recent(file.addMenu("Recen&t workspaces"))
    file.addSeparator()
    file.addAction("Cancel the &running work", "Ctrl+.", session.tasks.cancel)
    file.addAction("&Quit", "Ctrl+Q", window.close)
    workspace.addAction("&Check…", upkeep.check)
    workspace.addAction("&Back up…", upkeep.ask_to_back_up)
    # Real cases must not end up in the demo's cache folder.
    workspace.addAction("&Restore…", upkeep.ask_to_restore).setEnabled(not is_demo)
    workspace.addSeparator()
    workspace.addAction("&Audit log…", "Ctrl+L", upkeep.show_log)
    for number, title in enumerate(tabs.titles, 1):
        view.addAction(title, f"Ctrl+{number}", partial(tabs.open, title))
    view.addSeparator()
    themes = QActionGroup(window)
    for name in THEMES:
        action = view.addAction(f"{name.title()} colours", partial(set_theme, name))
        action.setCheckable(True)
        action.setChecked(name == theme)
        themes.addAction(action)
    about.addAction("&Manual", "F1", lambda: _show_manual(window, tabs))
    about.addAction("&About facetool", lambda: _show_about(window, session))


def _show_manual(window: QMainWindow, tabs: ScreenTabs) -> None:
    manual = Manual(window)
    manual.show()  # It can scroll to a heading only once it is laid out.
    manual.follow(QUrl(_PAGES.get(tabs.titles[tabs.bar.currentIndex()], "guide.md")))


def _show_about(window: QMainWindow, session: Session) -> None:
    text = (
        f"facetool {version('facetool')}, a workstation for face examiners (Apache-2.0).\n\n"
        f"{LEAD_NOTICE}\n\nIt implements Klare et al., “Face Recognition Performance: Role of "
        f"Demographic Information”, 2012.\n\nWorkspace: {session.workspace.folder}"
    )
    message_box(window, "About facetool", text).open()
