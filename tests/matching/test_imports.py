"""scikit-learn and SciPy take about a second to import, so everyday work must do without them."""

import os
import subprocess
import sys

import pytest

from tests.faces import FACES

EVERYDAY_WORK = """
import sys
from pathlib import Path

import facetool.cli.main
from facetool import Workspace
from facetool.intake.manifest import read_manifest

folder, manifest = map(Path, sys.argv[1:])
one, other = (record.path for record in read_manifest(manifest)[:2])
with Workspace(folder) as workspace:
    workspace.enroll(manifest)
    first, warm = workspace.search(one), workspace.search(other)
    assert first.candidates[0].rate and warm.candidates[0].rate
with Workspace(folder) as workspace:
    workspace.search(one)
    workspace.verify(one, other)
"""
REPORT = "\nprint(sorted({'scipy', 'sklearn'} & set(sys.modules)))"


def imported_by(code, *arguments):
    command = [sys.executable, "-c", code + REPORT, *map(str, arguments)]
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_enrolling_searching_and_verifying_import_neither(tmp_path):
    # Two photos a subject, so that the first search also fits likelihood ratios.
    assert imported_by(EVERYDAY_WORK, tmp_path / "workspace", FACES / "train.csv") == "[]"


OPEN_WINDOW = """
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from facetool import Workspace
from facetool.gui.shell.main_window import MainWindow

application, folder = QApplication([]), Path(sys.argv[1])
with Workspace(folder / "workspace") as workspace:
    window = MainWindow(workspace, folder / "window.ini", ())
    window.show()
    while window.session.tasks.busy_lanes or window.tabs.is_switching:
        application.processEvents()
    window.close()
"""


def test_opening_the_window_imports_neither(tmp_path):
    pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)
    assert imported_by(OPEN_WINDOW, tmp_path) == "[]"
