"""Read a table as people save it, and find its columns by any of their usual names."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from facetool.errors import FileError, naming_file
from facetool.files import ordinary_size
from facetool.intake.delimited import delimited_sheets
from facetool.intake.sheet import Formatted, Sheet
from facetool.tags import slug

MAX_TABLE_BYTES = 1_000_000_000
MOST_LINES_ABOVE_HEADER = 50
IGNORE, FURTHER_TAG = "ignore", "tag"

_TOO_MANY_CELLS = "it has more cells than the header; put quotes round a cell with a separator"
_OF_IDS = ("subject", "path")
_ZIP_START, _OLD_OFFICE_START = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class TableMapping:
    """What the user has settled about a table. The rest is read from the table itself."""

    columns: Mapping[str | int, str] = field(default_factory=dict)
    """By header, or by position from 1: a known column's name, `tag` or `ignore`."""

    day_first: bool | None = None
    """Whether 01/02/1990 is in February."""

    sheet: str | None = None
    header_line: int | None = None
    """0 for a table that has no header."""


@dataclass(frozen=True)
class Layout:
    """The columns that a kind of table may have."""

    columns: Mapping[str, str]
    """Each known column's other headers, separated by spaces."""

    required: tuple[str, ...]
    stand_ins: Mapping[str, str]
    """Headers that mean a column only where it is absent."""


@dataclass(frozen=True)
class Row:
    """A line below the header, with its number in the file."""

    line: int
    cells: dict[str, str]
    """Keyed by the caller's name for a known column, and by its own header for any other."""

    problem: str | None = None


@dataclass(frozen=True)
class Table:
    """A table whose sheet and header have been found, and whose columns have been named."""

    path: Path
    mapping: TableMapping
    sheet: Sheet
    sheet_names: list[str]
    header_line: int
    headers: list[str]
    names: list[str]
    """What each column's cells are keyed by, or empty if it is ignored."""

    has_rival_sheets: bool
    problem: str | None
    """What the user must settle before the rows can be used."""

    as_shown: frozenset[str] = frozenset()
    """The columns of IDs, paths and further tags, which take what a cell's format adds to it."""

    def usable(self) -> Self:
        """Return the table, or refuse it if it has a `problem`."""
        if self.problem:
            raise FileError(self.path, self.problem)
        return self

    def rows(self) -> Iterator[Row]:
        """Yield the rows that are not empty, reading the file afresh."""
        for line, cells in self.sheet.lines():
            if line <= self.header_line or cells == self.headers:
                continue
            problem = _TOO_MANY_CELLS if any(cells[len(self.names) :]) else None
            padded = itertools.zip_longest(self.names, cells, fillvalue="")
            named = {name: cell for name, cell in padded if name}
            for name in self.as_shown:
                if isinstance(cell := named[name], Formatted):
                    named[name] = cell.shown or str(cell)
                    if cell.shown is None and name.startswith(_OF_IDS):
                        problem = f"its format shows {cell} as something else. Enter it as text"
            yield Row(line, named, problem)


def open_table(path: Path, layout: Layout, mapping: TableMapping | None = None) -> Table:
    """Open a CSV or XLSX table.

    Its header is the line that names most of the layout's columns, so a title may precede it.
    """
    mapping = mapping or TableMapping()
    sheets = sheets_of(path)
    sheet_names = [sheet.name for sheet in sheets if sheet.name]
    if mapping.sheet is not None and sheet_names:
        sheets = [sheet for sheet in sheets if sheet.name == mapping.sheet]
        if not sheets:
            raise FileError(path, f"it has no sheet '{mapping.sheet}': {_listed(sheet_names)}")
    namer = _Namer(layout, mapping)
    tops = [(*_header(sheet, namer, mapping.header_line), sheet) for sheet in sheets]
    line, headers, sheet = max(tops, key=lambda top: namer.fit(top[1]))
    if not line:
        headers = [f"Column {number}" for number in range(1, len(headers) + 1)]
    names = namer.names(headers, by_position=True)
    problem = namer.problem(headers, names)
    rivals = [it.name for _, top, it in tops if it.name and not namer.missing(namer.names(top))]
    if len(rivals) > 1:
        problem = f"the sheets {_listed(rivals)} each hold such a table. Choose one (--sheet)"
    as_shown = frozenset(
        it for it in names if it and (it not in layout.columns or it.startswith(_OF_IDS))
    )
    found = (sheet, sheet_names, line, headers, names, len(rivals) > 1)
    return Table(path, mapping, *found, problem, as_shown)


def sheets_of(path: Path) -> list[Sheet]:
    """Return a workbook's sheets, or each way to divide a text file."""
    if ordinary_size(path) > MAX_TABLE_BYTES:
        raise FileError(path, f"a table may hold at most {MAX_TABLE_BYTES // 10**6} MB")
    with naming_file(path), path.open("rb") as file:
        start = file.read(len(_ZIP_START))
    if start == _OLD_OFFICE_START:
        raise FileError(path, "this is an XLS file, or has a password. Save it as XLSX or CSV")
    if start != _ZIP_START:
        return delimited_sheets(path)
    from facetool.intake.workbook import workbook_sheets  # Most commands never need calamine.

    if not (sheets := workbook_sheets(path)):
        raise FileError(path, "the workbook has no visible sheet with anything in it")
    return sheets


def _header(sheet: Sheet, namer: "_Namer", chosen: int | None) -> tuple[int, list[str]]:
    """Return the header's line number and cells: the `chosen` line, or the best fit."""
    top = list(itertools.islice(sheet.top(), MOST_LINES_ABOVE_HEADER))
    if chosen:
        return chosen, dict(top).get(chosen, [])
    line, cells = max(top, key=lambda it: namer.fit(it[1]), default=(0, []))
    return line if chosen is None else 0, cells


class _Namer:
    """Matches a line's headers to the columns of a layout, as the user's mapping directs."""

    def __init__(self, layout: Layout, mapping: TableMapping) -> None:
        self._layout, self._chosen = layout, mapping.columns
        self._column_of_header = {
            header_key(header): column
            for column, others in layout.columns.items()
            for header in (column, *others.split())
        }
        self._meaning_of_header = {
            header_key(h): m for h, m in self._chosen.items() if isinstance(h, str)
        }

    def names(self, headers: list[str], by_position: bool = False) -> list[str]:
        """Name each column. Positions would fit any line, so they count only for the header."""
        positions = self._chosen if by_position else {}
        meanings = [
            positions.get(position) or self._meaning_of_header.get(header_key(header))
            for position, header in enumerate(headers, 1)
        ]
        names = list(map(self._name, headers, meanings))
        for position, name in enumerate(names):
            absent = self._layout.stand_ins.get(name)
            if absent and absent not in names and not meanings[position]:
                names[position] = absent
        return names

    def fit(self, headers: list[str]) -> tuple[int, int, int]:
        """Score a line as the header: by required columns, then known ones, then width."""
        names = self.names(headers)
        known = len(self._layout.columns.keys() & names)
        width = max((position for position, header in enumerate(headers) if header), default=-1)
        return -len(self.missing(names)), known, width

    def missing(self, names: list[str]) -> list[str]:
        return [name for name in self._layout.required if name not in names]

    def problem(self, headers: list[str], names: list[str]) -> str | None:
        """Say what the user must settle about these columns, if anything."""
        meanings = [*self._layout.columns, FURTHER_TAG, IGNORE]
        present = {*map(header_key, headers), *range(1, len(headers) + 1)}
        for column, meaning in self._chosen.items():
            if (header_key(column) if isinstance(column, str) else column) not in present:
                return f"it has no column '{column}'"
            if meaning not in meanings:
                return f"a column cannot mean '{meaning}'. Choose from {', '.join(meanings)}"
        if missing := self.missing(names):
            needs = ", ".join(self._layout.required)
            return f"no {_listed(missing, ' or ')} column was found. The header needs: {needs}"
        for position, name in enumerate(names):
            if name and (first := names.index(name)) != position:
                both = _listed([headers[first], headers[position]], " and ")
                return f"the columns {both} both mean '{name}'. Rename or remove one"
        return None

    def _name(self, header: str, meaning: str | None) -> str:
        if meaning is None:
            return self._column_of_header.get(header_key(header), slug(header))
        if meaning == FURTHER_TAG:
            own = slug(header)
            is_taken = not own or own in self._layout.columns
            return f"other-{own}".rstrip("-") if is_taken else own
        return "" if meaning == IGNORE else meaning


def header_key(header: str) -> str:
    """Reduce a header to what two spellings of it share."""
    return slug(header).replace("-", "")


def _listed(names: list[str], between: str = ", ") -> str:
    return between.join(f"'{name}'" for name in names)
