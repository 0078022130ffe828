import errno
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from facetool import FacetoolError, Workspace
from facetool.store.database import Database


@pytest.mark.skipif(sys.platform != "linux", reason="it forks, and sets Linux's limits")
def test_a_seeded_share_of_the_fault_run(pytestconfig):
    """In a process of its own, since one with Qt's and onnxruntime's threads cannot fork.

    It fails, too, if the log has an action that no task writes.
    """
    has_qt = pytestconfig.pluginmanager.has_plugin("pytestqt.plugin")
    command = [
        sys.executable,
        "-m",
        "benchmarks.faults",
        "--quick",
        *["--no-window"] * (not has_qt),
    ]
    run = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    kills = re.findall(r"SIGKILL .* \| (\d+) \| (\d+) \| (\d+) \| 0 \|", run.stdout)
    assert sum(int(count) for row in kills for count in row) == 8
    assert ("window searched" in run.stdout) == has_qt


def test_an_expunge_that_cannot_erase_says_so_hides_the_subject_and_is_finished_later(
    used, scores, monkeypatch
):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (photo,) = used.gallery.photos_of("T-030")
    with monkeypatch.context() as patch, pytest.raises(FacetoolError, match="not yet erased"):
        patch.setattr("facetool.gallery.row_file.durable", no_room)
        used.expunge("T-030")
    assert photo.path.exists() and not used.check(repair=False).is_sound
    assert len(scores(used)) == 30
    Workspace(used.folder).close()
    assert not photo.path.exists() and used.check(repair=False).findings == []


@pytest.mark.parametrize("name", ["lists.csv", "case.ftcase", "backup"])
def test_nothing_leaves_the_workspace_before_its_entry_is_committed(
    used, tmp_path, monkeypatch, name
):
    out, rows, there_at_commits = tmp_path / name, Database.rows, []

    def watched(database, sql, *parameters):
        if sql == "COMMIT":
            there_at_commits.append(out.exists())
        return rows(database, sql, *parameters)

    monkeypatch.setattr(Database, "rows", watched)
    if name == "backup":
        used.backup(out)
    else:
        export = used.exports.candidate_lists if name == "lists.csv" else used.exports.archive
        export("Pile case", out)
    assert there_at_commits and not any(there_at_commits) and out.exists()


def test_an_expunge_deletes_the_copy_that_a_killed_restore_left(used):
    (photo,) = used.gallery.photos_of("T-030")
    copy = shutil.copytree(used.folder / "originals", used.folder / ".restore-copy/originals")
    assert (copy / photo.original).exists()
    used.expunge("T-030")
    assert not list(used.folder.rglob(photo.path.name))


def test_a_decision_on_groups_commits_with_its_scores(used, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    before = used.groups.get("Pile case")
    monkeypatch.setattr("facetool.groups.collecting.member_certainty", stop)
    with pytest.raises(KeyboardInterrupt):
        used.groups.split("Pile case", before.groups[0].faces[:1].tolist())
    assert used.groups.get("Pile case").labels.tolist() == before.labels.tolist()


def test_many_may_create_one_workspace_at_once(tmp_path):
    def create(number):
        with Workspace(tmp_path / "new") as workspace:
            workspace.cases.create(f"C-{number}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(create, range(8)))
    with Workspace(tmp_path / "new") as workspace:
        assert workspace.verify_audit().entries == 8


def test_nothing_commits_alone_after_a_full_disk_has_ended_its_transaction(workspace):
    database = workspace.gallery.database
    database.rows(f"PRAGMA max_page_count = {database.value('PRAGMA page_count')}")
    with pytest.raises(FacetoolError, match="may be full"), database.writing():
        database.set_setting("first", "1")
        with pytest.raises(FacetoolError, match="no space left"):
            database.rows("INSERT INTO settings VALUES ('large', zeroblob(99999))")
        database.set_setting("second", "2")
    assert database.setting("first") is database.setting("second") is None
