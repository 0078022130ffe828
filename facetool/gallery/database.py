"""The workspace's SQLite file: its schema, its version, and a connection for each thread."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from facetool.errors import FileError

FORMAT_VERSION = 1
_WAIT_FOR_LOCK_SECONDS = 60

_SCHEMA = """
CREATE TABLE subjects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL
);
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    subject INTEGER NOT NULL REFERENCES subjects,
    sha256 TEXT NOT NULL,
    source BLOB NOT NULL,     -- the file's address when it was enrolled
    original TEXT,            -- its copy under originals/, or NULL where it is linked
    tags TEXT NOT NULL,       -- JSON
    face TEXT NOT NULL,       -- JSON
    taken TEXT,               -- the photo's date, as its record gave it
    finder TEXT NOT NULL,     -- the key of what located the face
    enrolled_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    UNIQUE (subject, sha256)
);
CREATE INDEX photos_by_content ON photos (sha256);
CREATE TABLE thumbnails (photo INTEGER PRIMARY KEY REFERENCES photos, jpeg BLOB NOT NULL);

-- A store holds a template for every photo up to last_photo, but for those that are pending.
CREATE TABLE template_stores (
    key TEXT PRIMARY KEY,
    family TEXT NOT NULL,
    last_photo INTEGER NOT NULL
);
CREATE TABLE pending_templates (
    store TEXT NOT NULL REFERENCES template_stores,
    photo INTEGER NOT NULL REFERENCES photos,
    PRIMARY KEY (store, photo)
);
CREATE TABLE row_files (name TEXT PRIMARY KEY, rows INTEGER NOT NULL, row_bytes INTEGER NOT NULL);

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE audit (
    number INTEGER PRIMARY KEY,
    previous TEXT NOT NULL,
    uid TEXT NOT NULL UNIQUE,
    at TEXT NOT NULL,
    examiner TEXT NOT NULL,
    account TEXT NOT NULL,
    action TEXT NOT NULL,
    case_id TEXT,
    facts TEXT NOT NULL,      -- JSON
    digest TEXT,              -- of the row in audit_details
    hash TEXT NOT NULL
);
CREATE INDEX audit_by_case ON audit (case_id, action);
CREATE TABLE audit_details (
    number INTEGER PRIMARY KEY,
    salt TEXT NOT NULL,
    probe TEXT,               -- the SHA-256 of the probe that the entry is about
    details TEXT NOT NULL     -- JSON
);
CREATE INDEX audit_details_by_probe ON audit_details (probe);

CREATE TABLE cases (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE drafts (
    case_id TEXT NOT NULL REFERENCES cases,
    examiner TEXT NOT NULL,
    candidate TEXT NOT NULL,
    opinion TEXT NOT NULL,    -- JSON
    PRIMARY KEY (case_id, examiner, candidate)
)
"""


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._connections: dict[int, sqlite3.Connection] = {}
        version = self.value("PRAGMA user_version")
        if version > FORMAT_VERSION:
            self.close()
            raise FileError(
                path,
                f"this workspace is from a newer facetool (format {version}; this release reads "
                f"up to {FORMAT_VERSION}). Upgrade facetool to open it",
            )
        if version == 0:
            self._create()

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self._naming_errors():
            return self._connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.rows(sql, *parameters)), None)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that holds the workspace's one write lock, which covers its files too.

        One inside another is part of it.
        """
        if self._connection.in_transaction:
            yield
            return
        self.rows("BEGIN IMMEDIATE")
        try:
            yield
            self.rows("COMMIT")
        finally:
            self._connection.rollback()

    def setting(self, key: str) -> str | None:
        return self.value("SELECT value FROM settings WHERE key = ?", key)

    def set_setting(self, key: str, value: str) -> None:
        self.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, value)

    def forget_settings(self, prefix: str) -> None:
        self.rows("DELETE FROM settings WHERE substr(key, 1, ?) = ?", len(prefix), prefix)

    def erase_deleted(self) -> None:
        """Leave no copy of a deleted row in a page's unused space, or in the write-ahead log."""
        self.rows("VACUUM")
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    @property
    def _connection(self) -> sqlite3.Connection:
        thread = threading.get_ident()
        if thread not in self._connections:
            connection = sqlite3.connect(
                self._path,
                timeout=_WAIT_FOR_LOCK_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA secure_delete = ON")
            # SQLite folds the case of ASCII letters only.
            connection.create_function("casefold", 1, str.casefold, deterministic=True)
            self._connections[thread] = connection
        return self._connections[thread]

    def _create(self) -> None:
        self.rows("PRAGMA journal_mode = WAL")
        with self.writing():
            if self.value("PRAGMA user_version") == 0:  # Another process may have got here first.
                for statement in _SCHEMA.split(";"):
                    self.rows(statement)
                self.rows(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise FileError(self._path, f"the workspace cannot be used: {error}") from None
