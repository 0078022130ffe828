"""Zeroing the unused space in an SQLite file's pages (sqlite.org/fileformat2.html, 1.5 and 1.6).

`secure_delete` zeroes a row where it lies, and each page that is freed. But when SQLite balances
a b-tree it leaves earlier copies of the rows that it moves, between a page's cell pointers and its
cells. Only that gap is written here, and nothing ever reads it.
"""

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from facetool.files import sync

_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By a b-tree page's first byte, which gives its kind."""

# Any other page starts with a page number. From here on, that could pass for a b-tree page's kind.
_MOST_PAGES = 2**25
_LOCK_BYTE = 2**30  # Its page holds nothing, and Windows may refuse to read it.
_FILE_HEADER = struct.Struct(">16xH2xB11xI16xI")
_PAGE_HEADER = struct.Struct(">xHHH")
_LOG_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24


class UnexpectedPageError(Exception):
    """The file is not as facetool's connections leave it, so only SQLite may rewrite it."""


class Pages:
    """The pages of an unbuffered database file, to which no checkpoint may write meanwhile."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        file.seek(0)
        size, reserved, self._first_trunk, auto_vacuum = _FILE_HEADER.unpack(
            file.read(_FILE_HEADER.size)
        )
        if reserved or auto_vacuum or size < 512:
            raise UnexpectedPageError
        self._size, self._zeros = size, bytes(size)
        self.count: int = file.seek(0, 2) // size
        if self.count >= _MOST_PAGES:
            raise UnexpectedPageError

    def require_free_pages_blank(self) -> None:
        """Refuse a file from which another program has deleted without `secure_delete`."""
        trunk, seen = self._first_trunk, set[int]()
        while trunk:
            page = self._read(trunk)
            following, count = struct.unpack_from(">II", page)
            if trunk in seen or 8 + 4 * count > self._size:
                raise UnexpectedPageError
            seen.add(trunk)
            leaves = struct.unpack_from(f">{count}I", page, 8)
            # The rest of a trunk holds zeros, or the numbers of leaves that were taken from it.
            if max(struct.unpack(f">{self._size // 4}I", page)) >= _MOST_PAGES or any(
                self._read(leaf) != self._zeros for leaf in leaves
            ):
                raise UnexpectedPageError
            trunk = following

    def zero_gaps(self, numbers: Iterable[int]) -> None:
        """Zero the gap in each of these pages, durably. Page 1 has only the schema."""
        for number in numbers:
            if 1 < number <= self.count and number != _LOCK_BYTE // self._size + 1:
                self._zero_gap(number)
        sync(self._file.fileno())

    def _zero_gap(self, number: int) -> None:
        page = self._read(number)
        if not (header := _HEADER_BYTES.get(page[0])):
            return
        free_block, cells, end = _PAGE_HEADER.unpack_from(page)
        start = header + 2 * cells
        if not start <= end <= self._size:
            raise UnexpectedPageError
        self._require_blocks_blank(page, free_block)
        if page[start:end] != self._zeros[start:end]:
            # A damaged header must not cost the cells too.
            if min(struct.unpack_from(f">{cells}H", page, header), default=end) < end:
                raise UnexpectedPageError
            self._file.seek((number - 1) * self._size + start)
            if self._file.write(self._zeros[start:end]) != end - start:
                raise UnexpectedPageError

    def _require_blocks_blank(self, page: bytes, block: int) -> None:
        while block:
            following, size = struct.unpack(">HH", page[block : block + 4].ljust(4, b"\0"))
            if 0 < following <= block or any(page[block + 4 : block + size]):
                raise UnexpectedPageError
            block = following

    def _read(self, number: int) -> bytes:
        if not 0 < number <= self.count:
            raise UnexpectedPageError
        self._file.seek((number - 1) * self._size)
        return self._file.read(self._size)


def pages_in_log(log: Path) -> Iterator[int]:
    """Yield the page number of each frame in a write-ahead log, be it current or not."""
    with log.open("rb", buffering=0) as file:
        page_size = int.from_bytes(file.read(_LOG_HEADER_BYTES)[8:12])
        for frame in range(_LOG_HEADER_BYTES, file.seek(0, 2), _FRAME_HEADER_BYTES + page_size):
            file.seek(frame)
            yield int.from_bytes(file.read(4))
