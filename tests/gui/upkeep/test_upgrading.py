import shutil
import threading
from functools import partial

import pytest

from facetool import Job, Workspace
from facetool.gui.shell.application import WindowKeeper
from facetool.store.database import is_outdated
from facetool.workspace.opening import open_database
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

        open_database(folder / "workspace.db", None, job=Job(pause)).close()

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
    assert is_outdated(folder / "workspace.db") == is_cancelled and keeper.refusal is None
