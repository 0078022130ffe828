"""Leaving no copy of a deleted row in the database's files, while others go on writing.

VACUUM would do, but it holds the write lock while it rewrites the whole file. Here the file is
frozen instead: no checkpoint may pass a reader's snapshot, so others' work waits in the write-ahead
log while the file's unused space is zeroed. Only the pages in that log are done under the lock.
"""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from facetool.files import log_of
from facetool.store.direct_access import opened_directly
from facetool.store.locks import BUSY, WAIT_SECONDS, BusyError
from facetool.store.pages import Pages, UnexpectedPageError, pages_in_log

Connect = Callable[[], sqlite3.Connection]
_SECONDS_BETWEEN_TRIES = 0.05


def scrub(path: Path, connect: Connect) -> None:
    """Erase whatever was deleted before the call. If it is interrupted, call it again."""
    with closing(connect()) as connection:
        try:
            _zero_unused_space(path, connect)
        except UnexpectedPageError:
            connection.execute("VACUUM")
        # This kind of checkpoint would keep the write lock for as long as it waited for readers.
        connection.execute("PRAGMA busy_timeout = 0")
        for _ in _tries(path):
            if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                break


def _zero_unused_space(path: Path, connect: Connect) -> None:
    with opened_directly(path) as file, closing(connect()) as reader:
        if reader.execute("PRAGMA journal_mode").fetchone() != ("wal",):
            raise UnexpectedPageError
        with _frozen(path, connect, reader):
            pages = Pages(file)
        pages.require_free_pages_blank()
        pages.zero_gaps(range(pages.count + 1))
        # Whoever read a page before it was zeroed has put its gap in the log, under any number.
        with _frozen(path, connect, reader) as (writer, logged):
            Pages(file).zero_gaps(sorted(logged))
            # A commit makes every other connection drop the pages that it has cached.
            (version,) = writer.execute("PRAGMA user_version").fetchone()
            writer.execute(f"PRAGMA user_version = {version}")
            writer.execute("COMMIT")


@contextmanager
def _frozen(
    path: Path, connect: Connect, reader: sqlite3.Connection
) -> Iterator[tuple[sqlite3.Connection, set[int]]]:
    """Take the write lock, and move all of the log to the file, which `reader` then keeps as it is.

    Yields the connection that has the lock, and the pages written since `reader` last began.
    """
    logged = set[int]()
    with closing(connect()) as writer, closing(connect()) as other:
        for _ in _tries(path):
            writer.execute("BEGIN IMMEDIATE")
            logged.update(pages_in_log(log_of(path)))
            reader.rollback()
            reader.execute("BEGIN")
            reader.execute("SELECT count(*) FROM sqlite_master").fetchall()
            is_busy, frames, moved = other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            if moved == frames and not is_busy:
                break
            writer.rollback()  # Someone is still reading an earlier state.
        yield writer, logged


def _tries(path: Path) -> Iterator[None]:
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(_SECONDS_BETWEEN_TRIES)
    raise BusyError(path, BUSY)
