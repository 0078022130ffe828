"""Start Qt, or say what it lacks. Importing this module does not load Qt."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from facetool.demo.tour import Example
from facetool.errors import FacetoolError
from facetool.job import Job
from facetool.workspace.api import Workspace

INSTALL_HINT = (
    "On Debian or Ubuntu, install Qt's system libraries with:\n"
    "  sudo apt-get install libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 "
    "libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 "
    "libxcb-xkb1 libxcb-image0 libxcb-render-util0\n"
    "On Fedora:\n"
    "  sudo dnf install libglvnd-egl libglvnd-glx fontconfig dbus-libs libxkbcommon-x11 "
    "xcb-util-cursor xcb-util-wm xcb-util-keysyms"
)


def has_display() -> bool:
    """Say whether there is a display on which to try opening a window."""
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in names)


def start_qt(instead: str | None = None) -> Callable[[Workspace, Sequence[Example]], None]:
    """Start Qt, and return the function that shows the window until it is closed.

    If Qt cannot start, the process says why and exits with 1, or runs its command line again with
    the option `instead`. So call this before any other work.
    """
    if not has_display():
        raise FacetoolError("there is no display for the window. See `facetool --help`.")
    gc.disable()  # Loading Qt makes little garbage. The window then collects on its own thread.
    try:
        from PySide6 import QtCore, QtWidgets
    except ImportError as error:
        _give_up(str(error), instead)

    complaints: list[str] = []

    def on_message(kind: QtCore.QtMsgType, _context: object, text: str) -> None:
        complaints.append(text)
        if kind == QtCore.QtMsgType.QtFatalMsg:
            _give_up(complaints[0].strip(), instead)

    QtCore.qInstallMessageHandler(on_message)
    QtWidgets.QApplication(sys.argv[:1])  # PySide keeps it until the process ends.
    QtCore.qInstallMessageHandler(None)

    def show_window(workspace: Workspace, examples: Sequence[Example]) -> None:
        from facetool.gui.shell.application import run_application

        run_application(lambda: workspace, examples)

    return show_window


def open_window(
    open_workspace: Callable[[], Workspace],
    examiner: str | None = None,
    upgrade: Callable[[Job], object] | None = None,
) -> None:
    """Open the workspace and its window. A refusal shows on screen too, for launchers.

    If the workspace is damaged, a restore is offered, which is recorded under `examiner`.
    An `upgrade` that the workspace needs runs first, with its progress on show.
    """
    start_qt()
    from facetool.gui.shell.application import run_application

    run_application(open_workspace, examiner=examiner, upgrade=upgrade)


def _give_up(cause: str, instead: str | None) -> NoReturn:
    """Qt aborts the process as soon as its message handler returns, so this does not return."""
    hint = INSTALL_HINT if sys.platform == "linux" else ""
    print(f"facetool: the window cannot open: {cause}\n{hint}\n", file=sys.stderr, flush=True)
    if instead:
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:], instead])
    os._exit(1)
