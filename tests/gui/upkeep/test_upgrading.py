import os
import shutil
import subprocess
import sys
import threading
from functools import partial

import pytest

from facetool import Job, Workspace
from facetool.gui.shell.application import WindowKeeper
from tests.formats.kept_files import KEPT


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_an_upgrade_shows_its_progress_and_can_be_cancelled(qtbot, tmp_path, is_cancelled):
    shutil.unpack_archive(KEPT / "workspace-2.zip", folder := tmp_path / "older")
    keeper, may_go_on = WindowKeeper(tmp_path / "window.ini"), threading.Event()

    def upgrade(job):
        def pause(stage, done, total):
            job.report(stage, done, total)
            if stage.startswith("Sealing"):
                may_go_on.wait(60)
                job.check()

        Workspace(folder, job=Job(pause)).close()

    keeper.upgrade(upgrade, partial(keeper.open, lambda: Workspace(folder)))
    activity = keeper.upgrader.dialog.activity
    qtbot.waitUntil(lambda: activity.stage.text() == "Sealing the gallery's records: 0 of 32")
    assert activity.isVisible() and keeper.window is None
    with qtbot.waitSignal(keeper.finished, timeout=60_000):
        if is_cancelled:
            activity.cancel.click()
        may_go_on.set()
        qtbot.waitUntil(lambda: keeper.upgrader is None, timeout=60_000)
        assert (keeper.window is None) == is_cancelled
        keeper.close()
    assert Workspace.needs_upgrade(folder) == is_cancelled and keeper.refusal is None


def test_the_program_shows_the_upgrade_before_its_window(tmp_path):
    shutil.unpack_archive(KEPT / "workspace-2.zip", folder := tmp_path / "older")
    program = f"""
from PySide6.QtCore import QTimer
from facetool.cli.main import run
from facetool.gui.shell.main_window import MainWindow
from facetool.gui.upkeep.report import ReportDialog

ReportDialog.showEvent = lambda dialog, _: print(dialog.heading.text())
MainWindow.showEvent = lambda window, _: (print("Window"), QTimer.singleShot(0, window.close))
run(["--workspace", {str(folder)!r}])
"""
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path), "PYTHONIOENCODING": "utf-8"}
    shown = subprocess.check_output([sys.executable, "-c", program], env=environment, timeout=120)
    assert shown.decode().splitlines() == ["Upgrading the workspace…", "Window"]
    assert not Workspace.needs_upgrade(folder)
