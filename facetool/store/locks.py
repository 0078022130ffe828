"""Locks between processes, which the operating system lets go of when a holder dies.

Each is an empty SQLite file, since SQLite has shared and exclusive locks on every platform.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from facetool.errors import FileError, naming_file
from facetool.files import make_file

WAIT_SECONDS = 60


class BusyError(FileError):
    """Someone else holds a lock."""


def is_writable(database: Path) -> bool:
    return os.access(database.parent, os.W_OK) and os.access(database, os.W_OK)


@contextmanager
def holding(
    database: Path, name: str, *, alone: bool = False, wait: float = WAIT_SECONDS
) -> Iterator[None]:
    """The lock `name` of this database's workspace: with any number of others, or `alone`."""
    path = database.with_name(f"{database.name}.{name}-lock")
    with naming_file(path):
        make_file(path)
    with _naming_errors(path):
        connection = sqlite3.connect(path, timeout=wait, check_same_thread=False)
    with closing(connection):
        with _naming_errors(path):
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE" if alone else "BEGIN")
            connection.execute("SELECT 1 FROM sqlite_master").fetchall()
        yield


@contextmanager
def _naming_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            reason = "another facetool window or command is using this workspace"
            raise BusyError(path.parent, reason) from None
        reason = f"this lock cannot be taken ({error}). Close facetool, and delete the file"
        raise FileError(path, reason) from None
