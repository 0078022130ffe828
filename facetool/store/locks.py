"""Locks between processes, which the operating system frees if a holder dies."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from facetool.errors import FileError, naming_file
from facetool.files import make_file

WAIT_SECONDS = 60


class BusyError(FileError):
    """Someone else holds a lock."""


@contextmanager
def creating(database: Path) -> Iterator[None]:
    """Be the only one who is creating the workspace."""
    from filelock import FileLock  # Only a new workspace needs it.

    with naming_file(database), FileLock(f"{database}.creating-lock", WAIT_SECONDS, mode=0o600):
        yield


@contextmanager
def holding_open(
    database: Path, *, alone: bool = False, wait: float = WAIT_SECONDS
) -> Iterator[None]:
    """Keep the workspace open, with others or `alone`, waiting up to `wait` seconds for that.

    The lock is SQLite's, on an empty file. filelock's shared lock would refuse a forked child.
    """
    path = database.with_name(f"{database.name}.open-lock")
    with naming_file(path):
        make_file(path)
    with ExitStack() as held:
        try:
            connection = sqlite3.connect(path, timeout=wait, check_same_thread=False)
            held.callback(connection.close)
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE" if alone else "BEGIN")
            connection.execute("SELECT 1 FROM sqlite_master").fetchall()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                reason = "another facetool window or command is using this workspace"
                raise BusyError(path.parent, reason) from None
            reason = f"this lock cannot be taken ({error}). Close facetool, and delete the file"
            raise FileError(path, reason) from None
        yield
