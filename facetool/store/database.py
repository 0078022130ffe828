"""The workspace's SQLite file: its version, its locks, and a connection for each thread."""

import os
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

from facetool.errors import FileError, naming_file, refuse_newer
from facetool.files import exporting, log_of, may_write, sync
from facetool.job import Job
from facetool.store.direct_access import in_use
from facetool.store.locks import BUSY, WAIT_SECONDS, BusyError, creating, holding_open
from facetool.store.schema import FIRST_FORMAT, FORMAT_VERSION, STEPS
from facetool.store.scrubbing import scrub

READ_ONLY = "the workspace is read-only, and this work must be recorded in it"
_DAMAGED = "the database is damaged. `facetool gallery restore` brings back a backup"
_TOO_OLD = (
    "this workspace has format 1, from before facetool's first release. Open it once with "
    "facetool 0.1.0, which upgrades it"
)
_LOG_BYTES = 4 * 2**20  # About where SQLite would checkpoint by itself.
_PAGES_A_STEP = 4096
_PRAGMAS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "synchronous = FULL",
    "fullfsync = ON",  # Only macOS heeds it, and needs it.
    "wal_autocheckpoint = 0",  # See `_checkpoint`.
    f"journal_size_limit = {_LOG_BYTES}",
)
_REASONS = {
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_FULL: "no space left on device",
    sqlite3.SQLITE_IOERR: "the disk cannot be read or written. It may be full",
    sqlite3.SQLITE_READONLY: READ_ONLY,
}


class Database:
    """A workspace's SQLite file, upgraded to the current format on opening.

    A writable one holds a shared lock that keeps a restore out, unless `is_ours_alone` says that
    nobody else can reach the file. `as_it_is` opens it read-only, in whatever format it has.
    `on_upgrade` is given the format that it had, 0 if it is new, within the upgrade's transaction.
    """

    def __init__(
        self,
        path: Path,
        *,
        is_ours_alone: bool = False,
        as_it_is: bool = False,
        on_upgrade: Callable[["Database", int], None] = lambda *_: None,
        job: Job | None = None,
    ) -> None:
        is_writable = may_write(path.parent) and may_write(path)
        self.path, self.is_read_only = path, as_it_is or not is_writable
        self._connections: dict[int, sqlite3.Connection] = {}
        self._in_transaction: set[int] = set()
        self._held = ExitStack()
        self.mappings: dict[Path, tuple[object, Any]] = {}
        """Memory maps, each with a mark of what it maps. Mapping afresh costs a search 10 ms."""

        try:
            with suppress(OSError):  # SQLite explains a file that cannot be reached.
                self._held.enter_context(in_use(path))
            refuse_unknown_format(path)
            if not (self.is_read_only or is_ours_alone):
                self._held.enter_context(holding_open(path))
            if self.value("PRAGMA user_version") < FORMAT_VERSION and not as_it_is:
                self._migrate(on_upgrade, job or Job())
        except BaseException:
            self.close()
            raise

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        """Run one statement on this thread's connection, and return all its rows."""
        with _naming_errors(self.path):
            connection = self._connection
            # SQLite rolls back by itself on a full disk. What follows must not then commit alone.
            if threading.get_ident() in self._in_transaction and not connection.in_transaction:
                raise FileError(self.path, _REASONS[sqlite3.SQLITE_IOERR])
            return connection.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        """Run one statement, and return the first column of all its rows."""
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        """Run one statement, and return the first column of its first row, or None."""
        return next(iter(self.column(sql, *parameters)), None)

    def writing(self) -> AbstractContextManager[None]:
        """Begin a transaction under the workspace's one write lock, which covers its files too.

        A transaction inside another is part of it.
        """
        self.require_writable()
        if threading.get_ident() not in self._in_transaction and _log_size(self.path) > _LOG_BYTES:
            self._checkpoint()
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def writing_if_free(self) -> Iterator[None]:
        """Begin as `writing` does, but raise `BusyError` at once if someone else has the lock."""
        self._connection.execute("PRAGMA busy_timeout = 0")
        try:
            with self.writing():
                yield
        finally:
            self._connection.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")

    @contextmanager
    def exporting(self, path: Path) -> Iterator[BinaryIO]:
        """Begin a transaction that also writes a file, which appears only after the commit.

        So a kill never leaves an export that the log lacks, and a failed write commits nothing.
        """
        self.require_writable()
        with exporting(path, self.path) as file, self.writing():
            yield file
            file.flush()
            sync(file.fileno())

    def reading(self) -> AbstractContextManager[None]:
        """Begin a read-only transaction, which sees one moment and makes nobody wait."""
        return self._transaction("BEGIN")

    def at_rest(self) -> AbstractContextManager[None]:
        """Begin a transaction during which nobody else changes the records or the files."""
        return self.reading() if self.is_read_only else self.writing()

    def require_writable(self) -> None:
        """Refuse to go on in a read-only workspace."""
        if self.is_read_only:
            raise FileError(self.path.parent, READ_ONLY)

    def setting(self, key: str) -> str | None:
        """Return a setting's value, or None."""
        return self.value("SELECT value FROM settings WHERE key = ?", key)

    def set_setting(self, key: str, value: str) -> None:
        """Store a setting's value."""
        self.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, value)

    def settings(self, prefix: str) -> dict[str, str]:
        """Return the settings whose keys start with `prefix`, oldest first."""
        query = "SELECT key, value FROM settings WHERE substr(key, 1, ?) = ? ORDER BY rowid"
        return dict(self.rows(query, len(prefix), prefix))

    def forget_settings(self, prefix: str) -> None:
        """Delete the settings whose keys start with `prefix`."""
        self.rows("DELETE FROM settings WHERE substr(key, 1, ?) = ?", len(prefix), prefix)

    def erase_deleted(self) -> None:
        """Leave no copy of a deleted row in a page's unused space, or in the write-ahead log."""
        with naming_file(self.path), _naming_errors(self.path):
            scrub(self.path, self._connect)

    def copy_to(self, path: Path, job: Job) -> None:
        """Copy the records, as they are at one moment, while others go on writing."""

        def report(_status: int, left: int, pages: int) -> None:
            job.report("Copying the records", pages - left, pages)

        with (
            _naming_errors(path),
            closing(self._connect()) as source,
            closing(_open(_uri(path, "rwc"))) as copy,
        ):
            source.execute("BEGIN")  # Or each of their commits would start the copy afresh.
            source.execute("SELECT count(*) FROM sqlite_master").fetchall()
            source.backup(copy, pages=_PAGES_A_STEP, progress=report)

    def close(self) -> None:
        """Close every thread's connection, and let go of the memory maps and the lock."""
        while self._connections:
            self._connections.popitem()[1].close()
        self.mappings.clear()
        self._held.close()

    def _checkpoint(self) -> None:
        """Copy the write-ahead log into the database, while nobody can commit.

        SQLite's automatic checkpoints take no write lock. Up to its release 3.51.2, one that meets
        another connection's commit can lose that commit (sqlite.org/wal.html#walresetbug).
        """
        with (
            self._transaction("BEGIN IMMEDIATE"),
            suppress(sqlite3.OperationalError),  # As on a full disk. The log then keeps it all.
            closing(self._connect()) as other,
        ):
            other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if (thread := threading.get_ident()) in self._in_transaction:
            yield
            return
        self.rows(begin)
        self._in_transaction.add(thread)
        try:
            # A newer release may have migrated it since it was opened here.
            refuse_newer(self.path, "workspace", self.value("PRAGMA user_version"), FORMAT_VERSION)
            yield
            self.rows("COMMIT")
        finally:
            self._in_transaction.discard(thread)
            self._connection.rollback()

    @property
    def _connection(self) -> sqlite3.Connection:
        thread = threading.get_ident()
        if thread not in self._connections:
            self._connections[thread] = self._connect()
        return self._connections[thread]

    def _connect(self) -> sqlite3.Connection:
        return _open(_read_only_uri(self.path) if self.is_read_only else _uri(self.path, "rw"))

    def _migrate(self, on_upgrade: Callable[["Database", int], None], job: Job) -> None:
        """Create or upgrade the tables in one transaction, so that a kill changes nothing."""
        if self.is_read_only:
            reason = "this workspace is read-only, and needs upgrading. Open a writable copy of it"
            raise FileError(self.path.parent, reason)
        if self.value("PRAGMA journal_mode") != "wal":
            # SQLite does not wait for a lock here, and two commands may be creating the workspace.
            with creating(self.path):
                self.rows("PRAGMA journal_mode = WAL")
        with self.writing():
            # Read again, since another process may have got here first.
            current = self.value("PRAGMA user_version")
            for version in range(max(current + 1, FIRST_FORMAT), FORMAT_VERSION + 1):
                for statement in job.each("Upgrading the tables", STEPS[version].split(";\n")):
                    self.rows(statement)
                self.rows(f"PRAGMA user_version = {version}")
            on_upgrade(self, current)


def is_outdated(path: Path) -> bool:
    """Return whether opening this database would upgrade it."""
    return FIRST_FORMAT <= _format_of(path) < FORMAT_VERSION


def refuse_unknown_format(path: Path) -> None:
    """Refuse a workspace that is too new or too old for this release, without writing to it."""
    refuse_newer(path, "workspace", version := _format_of(path), FORMAT_VERSION)
    if 0 < version < FIRST_FORMAT:
        raise FileError(path, _TOO_OLD)


def _format_of(path: Path) -> int:
    """A file that cannot be read gives 0, and is left for the real opening to explain."""
    with (
        suppress(sqlite3.DatabaseError, OSError),
        closing(sqlite3.connect(_read_only_uri(path), uri=True)) as connection,
    ):
        return int(connection.execute("PRAGMA user_version").fetchone()[0])
    return 0


def _open(uri: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        uri, uri=True, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
    except BaseException:
        connection.close()  # Windows could not move a damaged file that is still open.
        raise
    # SQLite folds the case of ASCII letters only.
    connection.create_function("casefold", 1, str.casefold, deterministic=True)
    connection.create_function("crc32", 1, zlib.crc32, deterministic=True)
    return connection


def _log_size(path: Path) -> int:
    with suppress(OSError):
        return log_of(path).stat().st_size
    return 0


def _read_only_uri(path: Path) -> str:
    """Return a read-only URI that keeps SQLite from starting a write-ahead log."""
    return _uri(path, "ro" if log_of(path).exists() else "ro&immutable=1")


def _uri(path: Path, mode: str) -> str:
    """Return a URI, whose mode can keep SQLite from creating the file and hiding that it has gone.

    The slashes are escaped too, since SQLite would take a share's server for the URI's host.
    """
    return f"file:{quote(os.fsencode(path.absolute()), safe='')}?mode={mode}"


@contextmanager
def _naming_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # Without the extended part.
        if code == sqlite3.SQLITE_BUSY:
            raise BusyError(path, BUSY) from None
        reason = _REASONS.get(code, f"the workspace cannot be used: {error}")
        raise FileError(path, reason) from None
