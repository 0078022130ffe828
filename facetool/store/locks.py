"""Locks between processes, which the operating system frees if a holder dies."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from facetool.errors import FileError, naming_file
from facetool.files import make_file

WAIT_SECONDS = 60
BUSY = f"another window or command has kept the workspace busy for {WAIT_SECONDS} s. Try again"


class BusyError(FileError):
    """Someone else holds a lock."""


@contextmanager
def creating(database: Path) -> Iterator[None]:
    """Be the only one who is creating the workspace."""
    from filelock import FileLock  # Only a new workspace needs it.

    with naming_file(database), FileLock(f"{database}.creating-lock", WAIT_SECONDS, mode=0o600):
        yield


def holding_open(
    database: Path, *, alone: bool = False, wait: float = WAIT_SECONDS
) -> AbstractContextManager[None]:
    """Keep the workspace open, with others or `alone`, waiting up to `wait` seconds for that."""
    busy = "another facetool window or command is using this workspace"
    return _holding(database.with_name(f"{database.name}.open-lock"), alone, wait, busy)


def erasing(database: Path, wait: float) -> AbstractContextManager[None]:
    """Be the only one who is erasing from the files. Take it before the write lock."""
    return _holding(database.with_name(f"{database.name}.erasing-lock"), True, wait, BUSY)


@contextmanager
def _holding(path: Path, alone: bool, wait: float, busy: str) -> Iterator[None]:
    """The lock is SQLite's, on an empty file. filelock's shared one would refuse a forked child."""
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
                raise BusyError(path.parent, busy) from None
            reason = f"this lock cannot be taken ({error}). Close facetool, and delete the file"
            raise FileError(path, reason) from None
        yield
