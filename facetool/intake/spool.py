"""Lists that move to a temporary file as they grow, so that any number of photos fits in memory."""

import json
import operator
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar, overload

from facetool.errors import FacetoolError
from facetool.intake.record import Failure, Record

Item = TypeVar("Item", Record, Failure)


class Scratch:
    """A nameless SQLite database: in memory up to 2 MB, and gone with its process."""

    def __init__(self, table: str) -> None:
        self._connection = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._connection.close)
        self.run("PRAGMA journal_mode = OFF")
        self.run(f"CREATE TABLE {table}")

    def run(self, sql: str, *parameters: object) -> list[Any]:
        """Execute a statement, and return all its rows."""
        return list(self.rows(sql, *parameters))

    def rows(self, sql: str, *parameters: object) -> Iterator[Any]:
        """Yield a query's rows, holding one at a time."""
        try:
            # Not the cursor itself: closing it would fail once its database has gone.
            yield from iter(self._connection.execute(sql, parameters).fetchone, None)
        except sqlite3.OperationalError as error:
            raise FacetoolError(
                f"The list of files cannot be kept in the temporary folder: {error}."
            ) from None


class _Spool(Sequence[Item]):
    """A list that only grows, with each item as a row of JSON and image bytes in a `Scratch`."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._scratch, self._length = Scratch("items (fields, data)"), 0
        self.extend(items)

    def append(self, item: Item) -> None:
        fields, data = self._packed(item)
        self._scratch.run("INSERT INTO items VALUES (?, ?)", json.dumps(fields), data)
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
        if isinstance(chosen, range):
            return [self[number] for number in chosen]
        return next(self._between(chosen, chosen + 1))

    def __iter__(self) -> Iterator[Item]:
        return self._between(0, self._length)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence):
            return False
        return len(other) == len(self) and all(map(operator.eq, self, other))

    def __repr__(self) -> str:
        return f"<{self._length:,} spooled, from {self[:3]}>"

    def _between(self, start: int, stop: int) -> Iterator[Item]:
        query = "SELECT fields, data FROM items WHERE rowid > ? AND rowid <= ?"  # rowid is from 1.
        for fields, data in self._scratch.rows(query, start, stop):
            yield self._unpacked(json.loads(fields), data)

    def _packed(self, item: Item) -> tuple[Any, bytes | None]:
        raise NotImplementedError

    def _unpacked(self, fields: Any, data: bytes | None) -> Item:
        raise NotImplementedError


class Records(_Spool[Record]):
    """A list of records that spills to disk."""

    def _packed(self, item: Record) -> tuple[Any, bytes | None]:
        return item.to_dict(), item.data

    def _unpacked(self, fields: Any, data: bytes | None) -> Record:
        return Record.from_dict(fields, data)


class Failures(_Spool[Failure]):
    """A list of failures that spills to disk."""

    def _packed(self, item: Failure) -> tuple[Any, bytes | None]:
        record = item.record
        fields = item.path, item.reason, record and record.to_dict()
        return fields, record.data if record else None

    def _unpacked(self, fields: Any, data: bytes | None) -> Failure:
        path, reason, record = fields
        return Failure(path, reason, record and Record.from_dict(record, data))
