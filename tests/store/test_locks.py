import multiprocessing
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from facetool import FacetoolError, Workspace
from facetool.store.locks import BusyError, holding_open


@pytest.fixture(params=[0o700, 0o2770], ids=["private", "shared"])
def database(tmp_path, request):
    tmp_path.chmod(request.param)
    return tmp_path / "workspace.db"


def is_free(database, *, alone):
    try:
        with holding_open(database, alone=alone, wait=0.05):
            return True
    except BusyError:
        return False


@pytest.mark.parametrize("alone", [False, True])
def test_a_lock_excludes_other_threads(database, alone):
    with holding_open(database, alone=alone), ThreadPoolExecutor(1) as thread:
        assert not thread.submit(is_free, database, alone=True).result()
        assert thread.submit(is_free, database, alone=False).result() != alone
    assert is_free(database, alone=True)


def test_a_workspace_may_be_closed_on_another_thread(database):
    with ThreadPoolExecutor(1) as thread:
        thread.submit(Workspace, database.parent).result().close()
    assert is_free(database, alone=True)


def test_a_lock_is_let_go_when_its_holder_is_killed(database):
    code = "import sys, facetool; w = facetool.Workspace(sys.argv[1]); print(flush=True); input()"
    command = [sys.executable, "-c", code, database.parent]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert is_free(database, alone=False) and not is_free(database, alone=True)
        holder.kill()
    assert is_free(database, alone=True)


def test_the_first_releases_locks_and_these_exclude_each_other(database):
    assert is_free(database, alone=True)
    with closing(sqlite3.connect(f"{database}.open-lock", timeout=0)) as released:
        with holding_open(database), pytest.raises(sqlite3.OperationalError, match="locked"):
            released.execute("BEGIN EXCLUSIVE")
        released.execute("BEGIN")
        released.execute("SELECT 1 FROM sqlite_master").fetchall()
        assert is_free(database, alone=False) and not is_free(database, alone=True)


def open_a_case(folder):
    with Workspace(folder) as workspace:
        return workspace.cases.create("From a child").name


def test_a_forked_child_opens_the_workspace_that_its_parent_has_open(database):
    with Workspace(database.parent) as workspace, multiprocessing.Pool(1) as pool:
        assert [pool.apply(open_a_case, [database.parent])] == workspace.cases.names()


def test_a_damaged_lock_is_named(database):
    database.with_name("workspace.db.open-lock").write_bytes(b"junk" * 999)
    with pytest.raises(FacetoolError, match=r"open-lock: this lock cannot be taken"):
        Workspace(database.parent)
