"""An append-only array on disk, read through a memory map, with a checksum for each row."""

import functools
import hashlib
from pathlib import Path

import numpy as np

from facetool.errors import FileError, naming_file
from facetool.files import delete, durable, make_file
from facetool.matching.scorer import in_blocks
from facetool.store.database import Database

SUMS_SUFFIX = ".sums"
DAMAGED = "the file is damaged or missing. `facetool gallery check` rebuilds it"
_BYTES_A_PASS = 8_000_000


class _Rows:
    """An append-only (rows, width) array in a file, whose length the database holds.

    An append counts only once its transaction commits. Whatever an interrupted one left is
    overwritten by the next.
    """

    def __init__(self, database: Database, path: Path, dtype: str, width: int) -> None:
        self._database, self.path = database, path
        self._name = f"{path.parent.name}/{path.name}"
        self._dtype, self._width = np.dtype(dtype), width
        self._row_bytes = width * self._dtype.itemsize

    def __len__(self) -> int:
        return self._database.value("SELECT rows FROM row_files WHERE name = ?", self._name) or 0

    def read(self, rows: int) -> np.ndarray:
        """Map the first `rows` rows as a read-only (rows, width) array."""
        if not rows:
            return np.empty((0, self._width), self._dtype)
        with naming_file(self.path):
            self._require(rows)
            size, inode = rows * self._row_bytes, self.path.stat().st_ino
            known, mapped = self._database.mappings.get(self.path, (None, np.empty(0)))
            if known != inode or len(mapped) < size:
                mapped = np.asarray(np.memmap(self.path, np.uint8, "r", shape=size))
                self._database.mappings[self.path] = inode, mapped
        return mapped[:size].view(self._dtype).reshape(rows, self._width)

    def surviving(self) -> np.ndarray:
        """Map the rows that are still there, in a file that may be cut short or gone."""
        return self.read(min(len(self), self._rows_on_disk()))

    def append(self, rows: np.ndarray) -> None:
        """Add (rows, width) values durably. Call inside `Database.writing`."""
        count = len(self)
        with naming_file(self.path):
            self._require(count)
            was_sound = not count or self._is_untouched()
            make_file(self.path)
            with durable(self.path, "r+b") as file:
                file.seek(count * self._row_bytes)
                file.write(np.ascontiguousarray(rows, self._dtype).tobytes())
        stamp = stamp_of(self.path) if was_sound else None
        query = "INSERT OR REPLACE INTO row_files VALUES (?, ?, ?, ?)"
        self._database.rows(query, self._name, count + len(rows), self._row_bytes, stamp)

    def erase(self, rows: np.ndarray) -> None:
        """Zero these rows, and drop whatever an interrupted append left."""
        count = len(self)
        if not (count or self.path.exists()):
            return
        self._unmap()
        was_sound = self._is_untouched()
        with naming_file(self.path):
            make_file(self.path)
            with durable(self.path, "r+b") as file:
                for row in rows[rows < count].tolist():
                    file.seek(row * self._row_bytes)
                    file.write(bytes(self._row_bytes))
                file.truncate(min(count * self._row_bytes, file.seek(0, 2)))
        if was_sound:  # Or the next search would check every row.
            query = "UPDATE row_files SET stamp = ? WHERE name = ?"
            self._database.rows(query, stamp_of(self.path), self._name)

    def discard(self) -> None:
        """Delete the file and its count of rows."""
        self._unmap()
        self._database.rows("DELETE FROM row_files WHERE name = ?", self._name)
        delete(self.path)

    def _is_untouched(self) -> bool:
        known = self._database.value("SELECT stamp FROM row_files WHERE name = ?", self._name)
        return bool(known == stamp_of(self.path))

    def _unmap(self) -> None:
        """Drop the file's map and its folder's snapshot: Windows cannot shorten a mapped file."""
        for path in (self.path, self.path.parent):
            self._database.mappings.pop(path, None)

    def _rows_on_disk(self) -> int:
        return self.path.stat().st_size // self._row_bytes if self.path.exists() else 0

    def _require(self, rows: int) -> None:
        if self._rows_on_disk() < rows:
            raise FileError(self.path, DAMAGED)


class RowFile(_Rows):
    """An append-only array on disk, with a checksum for each row in a file beside it.

    A row of zeros has the checksum 0, so erasing can be repeated and vouches for no other row.
    """

    def __init__(self, database: Database, path: Path, dtype: str, width: int) -> None:
        super().__init__(database, path, dtype, width)
        self._sums = _Rows(database, path.with_name(path.name + SUMS_SUFFIX), "<u4", 1)

    def append(self, rows: np.ndarray) -> None:
        """Add (rows, width) values and their checksums. Call inside `Database.writing`."""
        rows = np.ascontiguousarray(rows, self._dtype).reshape(len(rows), self._width)
        super().append(rows)
        self._sums.append(_checksums(rows))

    def erase(self, rows: np.ndarray) -> None:
        """Zero these rows and their checksums."""
        super().erase(rows)
        self._sums.erase(rows)

    def discard(self) -> None:
        """Delete the file and its checksums."""
        super().discard()
        self._sums.discard()

    def damaged_rows(self) -> np.ndarray:
        """Return the numbers of the rows that are gone or altered, or whose checksums are."""
        is_damaged = np.ones(len(self), bool)
        rows, sums = self.surviving(), self._sums.surviving()[:, 0]
        both = min(len(rows), len(sums))
        is_damaged[:both] = _checksums(rows[:both]) != sums[:both]
        return np.flatnonzero(is_damaged)

    def require_sound(self, rows: np.ndarray) -> None:
        """Refuse to go on if any of these rows fails its checksum."""
        count = len(self)
        rows = rows[rows < count]
        if (_checksums(self.read(count)[rows]) != self._sums.read(count)[rows, 0]).any():
            raise FileError(self.path, DAMAGED)


def stamp_of(path: Path) -> str:
    """Return a file's time and length, which any program that writes to it changes."""
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return f"{status.st_mtime_ns} {status.st_size}"


def _checksums(rows: np.ndarray) -> np.ndarray:
    """Return (rows,) uint32 sums of each row's bytes, which any change to one byte alters.

    The weights are odd 32-bit numbers. Unlike a CRC, this needs no Python loop over a million rows.
    """
    data = rows.view(np.uint8)
    weights, step = _weights(data.shape[1]), max(_BYTES_A_PASS // data.shape[1], 1)
    return np.concatenate([np.einsum("rb,b->r", block, weights) for block in in_blocks(data, step)])


@functools.cache
def _weights(count: int) -> np.ndarray:
    return np.frombuffer(hashlib.shake_128(b"facetool rows").digest(4 * count), "<u4") | 1
