"""Shared and exclusive locks on a workspace, which the operating system frees if a holder dies.

filelock takes SQLite's locks on an empty file, as release 0.1.0 does, so each excludes the other.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import ReadWriteLock, Timeout

from facetool.errors import FileError, naming_file
from facetool.files import make_file

WAIT_SECONDS = 60


class BusyError(FileError):
    """Someone else holds a lock."""


@contextmanager
def holding(
    database: Path, name: str, *, alone: bool = False, wait: float = WAIT_SECONDS
) -> Iterator[None]:
    """Hold a workspace's lock `name`, with others or `alone`, waiting up to `wait` seconds."""
    path = database.with_name(f"{database.name}.{name}-lock")
    with naming_file(path):
        make_file(path)
        try:
            lock = ReadWriteLock(path, wait, is_singleton=False)  # So threads exclude each other.
            (lock.acquire_write if alone else lock.acquire_read)()
        except Timeout:
            reason = "another facetool window or command is using this workspace"
            raise BusyError(path.parent, reason) from None
        except (PermissionError, ValueError, sqlite3.DatabaseError) as error:
            reason = f"this lock cannot be taken ({error}). Close facetool, and delete the file"
            raise FileError(path, reason) from None
    with closing(lock):  # Only the thread that took it could `release` it.
        yield
