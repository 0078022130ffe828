"""Lists that move to a temporary file as they grow, so that any number of photos fits in memory."""

import json
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar, overload

from facetool.errors import FacetoolError
from facetool.intake.record import Failure, Record

Item = TypeVar("Item", Record, Failure)
_ROWS_A_FETCH = 16  # A row may hold an image.


class Scratch:
    """A nameless SQLite database: in memory up to 2 MB, and gone with its process."""

    def __init__(self, table: str) -> None:
        self._connection = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._connection.close)
        self.run("PRAGMA journal_mode = OFF")
        self.run(f"CREATE TABLE {table}")

    def run(self, sql: str, *parameters: object) -> list[Any]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.OperationalError as error:
            raise FacetoolError(
                f"The list of files cannot be kept in the temporary folder: {error}."
            ) from None


class _Spool(Sequence[Item], Generic[Item]):
    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._scratch, self._length = Scratch("items (number INTEGER PRIMARY KEY, fields, data)"), 0
        self.extend(items)

    def append(self, item: Item) -> None:
        fields, data = self._packed(item)
        self._scratch.run(
            "INSERT INTO items VALUES (?, ?, ?)", self._length, json.dumps(fields), data
        )
        self._length += 1

    def extend(self, items: Iterable[Item]) -> None:
        for item in items:
            self.append(item)

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Item: ...

    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...

    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        chosen = range(self._length)[index]
        return self._rows(chosen, 1)[0] if isinstance(chosen, int) else [self[n] for n in chosen]

    def __iter__(self) -> Iterator[Item]:
        for start in range(0, self._length, _ROWS_A_FETCH):
            yield from self._rows(start, _ROWS_A_FETCH)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Sequence)
            and len(other) == len(self)
            and all(a == b for a, b in zip(self, other, strict=True))
        )

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<{self._length:,} spooled, from {self[:3]}>"

    def _rows(self, start: int, count: int) -> list[Item]:
        query = "SELECT fields, data FROM items WHERE number >= ? LIMIT ?"
        rows = self._scratch.run(query, start, count)
        return [self._unpacked(json.loads(fields), data) for fields, data in rows]

    def _packed(self, item: Item) -> tuple[Any, bytes | None]:
        raise NotImplementedError

    def _unpacked(self, fields: Any, data: bytes | None) -> Item:
        raise NotImplementedError


class Records(_Spool[Record]):
    def _packed(self, item: Record) -> tuple[Any, bytes | None]:
        return item.to_dict(), item.data

    def _unpacked(self, fields: Any, data: bytes | None) -> Record:
        return Record.from_dict(fields, data)


class Failures(_Spool[Failure]):
    def _packed(self, item: Failure) -> tuple[Any, bytes | None]:
        record = item.record
        fields = item.path, item.reason, record and record.to_dict()
        return fields, record.data if record else None

    def _unpacked(self, fields: Any, data: bytes | None) -> Failure:
        path, reason, record = fields
        return Failure(path, reason, record and Record.from_dict(record, data))
