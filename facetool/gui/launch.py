"""Start Qt, or say what it lacks. Importing this module does not load Qt."""

import os
import sys
from collections.abc import Callable, Sequence

from facetool.demo import Example
from facetool.errors import FacetoolError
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
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in names)


def open_window(
    workspace: Workspace,
    examples: Sequence[Example] = (),
    otherwise: Callable[[], None] | None = None,
) -> None:
    """Returns when the window closes. If Qt cannot start, `otherwise` runs before exit code 1."""
    if not has_display():
        raise FacetoolError(
            "there is no display for the window. `facetool --help` lists the commands."
        )

    def give_up(cause: str) -> None:
        if otherwise:
            otherwise()
        sys.stdout.flush()
        hint = INSTALL_HINT if sys.platform == "linux" else ""
        print(f"facetool: the window cannot open: {cause}\n{hint}", file=sys.stderr, flush=True)

    try:
        from PySide6 import QtCore, QtWidgets
    except ImportError as error:
        give_up(str(error))
        sys.exit(1)

    complaints: list[str] = []

    def on_message(kind: QtCore.QtMsgType, _context: object, text: str) -> None:
        complaints.append(text)
        if kind == QtCore.QtMsgType.QtFatalMsg:
            give_up(complaints[0].strip())
            os._exit(1)  # Qt aborts the process as soon as this handler returns.

    QtCore.qInstallMessageHandler(on_message)
    application = QtWidgets.QApplication(sys.argv[:1])
    QtCore.qInstallMessageHandler(None)

    from facetool.gui.main_window import run_main_window

    run_main_window(application, workspace, examples)
