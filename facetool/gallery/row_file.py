"""An append-only array on disk, read through a memory map."""

import os
from pathlib import Path

import numpy as np

from facetool.errors import FileError, naming_file
from facetool.gallery.database import Database


class RowFile:
    """The database holds the number of rows, so an append counts only once its transaction commits.

    Whatever an interrupted append left beyond that is overwritten by the next.
    """

    def __init__(self, database: Database, path: Path, dtype: str, width: int) -> None:
        self._database, self._path = database, path
        self._name = f"{path.parent.name}/{path.name}"
        self._dtype, self._width = np.dtype(dtype), width
        self._row_bytes = width * self._dtype.itemsize

    def __len__(self) -> int:
        return self._database.value("SELECT rows FROM row_files WHERE name = ?", self._name) or 0

    def read(self, rows: int) -> np.ndarray:
        if not rows:
            return np.empty((0, self._width), self._dtype)
        with naming_file(self._path):
            self._require(rows)
            return np.asarray(np.memmap(self._path, self._dtype, "r", shape=(rows, self._width)))

    def append(self, rows: np.ndarray) -> None:
        """Call inside `Database.writing`."""
        count = len(self)
        with naming_file(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch()
            self._require(count)
            with self._path.open("r+b") as file:
                file.seek(count * self._row_bytes)
                file.write(rows.astype(self._dtype).reshape(len(rows), self._width).tobytes())
                file.flush()
                os.fsync(file.fileno())
        query = "INSERT OR REPLACE INTO row_files VALUES (?, ?, ?)"
        self._database.rows(query, self._name, count + len(rows), self._row_bytes)

    def erase(self, rows: np.ndarray) -> None:
        """Zero these rows, and drop whatever an interrupted append left."""
        with naming_file(self._path), self._path.open("r+b") as file:
            for row in rows[rows < len(self)].tolist():
                file.seek(row * self._row_bytes)
                file.write(bytes(self._row_bytes))
            file.truncate(min(len(self) * self._row_bytes, self._path.stat().st_size))
            file.flush()
            os.fsync(file.fileno())

    def _require(self, rows: int) -> None:
        if not self._path.exists() or self._path.stat().st_size < rows * self._row_bytes:
            reason = "the file is damaged or missing. `facetool models refresh` rebuilds it"
            raise FileError(self._path, reason)
