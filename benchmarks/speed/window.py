"""The window: how soon it opens, how long it ever stalls, how soon it cancels, and its memory."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import galleries
from benchmarks.speed.cases import add_cases
from benchmarks.speed.timing import compare, process
from facetool import Workspace

_CASES = 2000
_OFFSCREEN = ["QT_QPA_PLATFORM=offscreen", "QT_LOGGING_RULES=default.warning=false"]
# Both programs run as they are, up to the point where their window has been painted.
_STOP_ONCE_PAINTED = """import os, sys
from PySide6.QtWidgets import QApplication
def until_painted(*_):
    while not any(window.isExposed() for window in QApplication.topLevelWindows()):
        QApplication.processEvents()
    QApplication.processEvents()
    os._exit(0)
QApplication.exec = until_painted
"""
_OURS = "from facetool.cli.main import run; run(['--workspace', sys.argv[1]]); sys.exit(1)"
_BARE = """application = QApplication([])
import pyqtgraph
window = pyqtgraph.PlotWidget(); window.show(); application.exec()"""


def run(workspace_folder: Path, what: str, data: Path) -> None:
    """`data` holds lfw/. The enrolling and training happen in a copy of the workspace."""
    with tempfile.TemporaryDirectory() as scratch:
        python = _python(scratch)
        ours = process(*python, "-c", _STOP_ONCE_PAINTED + _OURS, workspace_folder)
        bare = process(*python, "-c", _STOP_ONCE_PAINTED + _BARE)
        compare(f"Open the window, {what}", ours, {"a bare pyqtgraph window": bare}, 7)
        copy = shutil.copytree(workspace_folder, Path(scratch, "workspace"))
        # A process of its own, so that every import and compilation meets the window cold.
        subprocess.run([*python, "-m", "benchmarks.speed.window_use", copy, what, data], check=True)


def run_features(data: Path) -> None:
    """These jobs read the gallery's photos, so they get real ones and not synthetic templates."""
    with tempfile.TemporaryDirectory() as scratch:
        with Workspace(Path(scratch, "workspace")) as workspace:
            workspace.enroll(data / "trials/diverse/gallery.csv", face="central")
            workspace.cases.create("Model")
            workspace.cases.search("Model", galleries.PROBE)
            add_cases(workspace, _CASES, 1)
            what = f"{workspace.gallery.counts()[1]:,} photos and {_CASES:,} cases"
        arguments = ("-m", "benchmarks.speed.window_features", workspace.folder, what, data)
        subprocess.run([*_python(scratch), *arguments], check=True)


def _python(settings_folder: str) -> list[str]:
    platform = [] if os.environ.get("DISPLAY") else _OFFSCREEN
    return ["env", f"XDG_CONFIG_HOME={settings_folder}", *platform, sys.executable]
