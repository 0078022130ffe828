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
                file.seek(count * self._width * self._dtype.itemsize)
                file.write(rows.astype(self._dtype).reshape(len(rows), self._width).tobytes())
                file.flush()
                os.fsync(file.fileno())
        self._database.rows(
            "INSERT OR REPLACE INTO row_files VALUES (?, ?)", self._name, count + len(rows)
        )

    def _require(self, rows: int) -> None:
        if self._path.stat().st_size < rows * self._width * self._dtype.itemsize:
            raise FileError(self._path, "the file is damaged: it is shorter than the records say")
