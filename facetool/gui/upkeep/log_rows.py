"""The audit log as rows of a table, read a page at a time."""

from collections.abc import Sequence
from functools import lru_cache

from facetool.audit.reading import HEADERS
from facetool.errors import FacetoolError
from facetool.workspace.api import Workspace

_PAGE, _PAGES_KEPT = 50, 20
_MOST_ROWS = 50_000_000  # Qt counts a table's pixels in 32 bits.


class UnsoundRow(tuple[object, ...]):
    """The cells of an entry that is altered, missing or unreadable."""


class LogRows(Sequence[tuple[object, ...]]):
    """A row for every number up to `count`, the newest first, so that a lost entry shows too."""

    def __init__(self, workspace: Workspace, count: int) -> None:
        self._workspace, self._count = workspace, count
        self._page = lru_cache(_PAGES_KEPT)(self._read)

    def position_of(self, number: int) -> int:
        """Return the row of the entry with this number."""
        return self._count - number

    def __len__(self) -> int:
        return max(min(self._count, _MOST_ROWS), 0)

    def __getitem__(self, position: int) -> tuple[object, ...]:  # type: ignore[override]
        page, place = divmod(range(len(self))[position], _PAGE)
        return self._page(page)[place]

    def _read(self, page: int) -> list[tuple[object, ...]]:
        newest = self._count - page * _PAGE
        numbers = range(newest, newest - _PAGE, -1)
        try:
            lines = self._workspace.read_log(_PAGE, newest + 1)
        except FacetoolError as error:
            return [_absent(number, f"it cannot be read. {error}") for number in numbers]
        found = {it.number: UnsoundRow(it.cells()) if it.problem else it.cells() for it in lines}
        return [found.get(number) or _absent(number, "it is missing") for number in numbers]


def _absent(number: int, why: str) -> UnsoundRow:
    return UnsoundRow((number, *[""] * (len(HEADERS) - 2), f"NOT SOUND: {why}."))
