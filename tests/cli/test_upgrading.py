import shutil
import signal
from contextlib import nullcontext

import pytest

from facetool import Workspace
from facetool.cli import output
from tests.formats.kept_files import KEPT


@pytest.mark.parametrize("is_stopped", [False, True])
@pytest.mark.parametrize("command", ["gallery list", "case list"])  # The second has its own bar.
def test_an_upgrade_is_drawn_on_one_bar_and_ctrl_c_undoes_it(
    cli, tmp_path, monkeypatch, command, is_stopped
):
    shutil.unpack_archive(KEPT / "workspace-2.zip", folder := tmp_path / "older")
    bars = []

    def bar():
        bars.append(stages := [])

        def draw(stage, _done, _total):
            stages.append(stage)
            if is_stopped:
                signal.raise_signal(signal.SIGINT)

        return nullcontext(draw)

    monkeypatch.setattr(output, "_progress_bar", bar)
    done = cli("--workspace", folder, *command.split())
    assert len(bars) == 1 and bars[0][0] == "Upgrading the tables"
    assert (done.code != 0, Workspace.needs_upgrade(folder)) == (is_stopped, is_stopped)
