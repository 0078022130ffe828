import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from facetool import FacetoolError, Workspace
from facetool.store.database import Database


@pytest.fixture
def database(workspace):
    return workspace.gallery.database


def write(database, megabytes):
    with database.writing():
        database.set_setting("filler", os.urandom(megabytes * 2**19).hex())


def is_write_locked(path, connect=sqlite3.connect):
    with closing(connect(path, timeout=0)) as other:
        try:
            other.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


def test_the_log_is_checkpointed_only_while_nobody_can_commit(database, monkeypatch):
    before = database.path.stat().st_size
    write(database, 6)
    assert database.path.stat().st_size == before, "SQLite checkpointed by itself"
    connect, locked = sqlite3.connect, []

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(
            lambda sql: "wal_checkpoint" in sql and locked.append(is_write_locked(database.path))
        )
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    write(database, 0)
    assert locked == [True] and database.path.stat().st_size > 6 * 2**20


def test_the_log_stays_short(database):
    for _ in range(12):
        write(database, 1)
        assert Path(f"{database.path}-wal").stat().st_size < 7 * 2**20


def test_commits_are_flushed_through_the_drives_cache(database):
    assert database.value("PRAGMA fullfsync") == 1


def test_a_damaged_database_is_not_left_open(tmp_path):
    (path := tmp_path / "workspace.db").write_bytes(b"ruin" * 999)
    with pytest.raises(FacetoolError, match="damaged") as refusal:  # It keeps the frames alive.
        Database(path, as_it_is=True)
    path.rename(moved := tmp_path / "moved")  # Windows refuses this for an open file.
    if sys.platform != "win32":
        assert str(moved) not in [it.path for it in psutil.Process().open_files()], refusal


def test_a_workspace_opens_at_a_path_that_a_uri_would_misread(tmp_path):
    folder = tmp_path / "50%41 & #1 Ünal"
    with Workspace(f"\\\\?\\{folder}" if sys.platform == "win32" else f"/{folder}") as workspace:
        workspace.cases.create("C-1")
    with closing(sqlite3.connect(folder / "workspace.db")) as connection:
        assert connection.execute("SELECT name FROM cases").fetchall() == [("C-1",)]
