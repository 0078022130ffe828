"""Read a delimited table as people save it, and find its columns by any of their usual names."""

import csv
import io
import itertools
import locale
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from facetool.errors import FileError, naming_file
from facetool.tags import slug

MAX_TABLE_BYTES = 1_000_000_000
# What spreadsheets write. Among all encodings, a few accented names are too little to tell by.
_ENCODINGS = ["utf_8", "utf_16", locale.getencoding(), "cp1252"]
_DELIMITERS = ",;\t|"
_MOST_LINES_ABOVE_HEADER = 50


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """Keyed by the caller's name for a known column, and by its own header for any other."""

    problem: str | None = None


def read_table(
    path: Path,
    columns: Mapping[str, str],
    required: Collection[str],
    stand_ins: Mapping[str, str],
) -> Iterator[Row]:
    """The rows that are not empty.

    `columns` gives each known column's other headers, separated by spaces, and `stand_ins` the
    headers that mean a column only where it is absent. The header is the first line that has all
    of `required`, so a title may stand above it.
    """
    text = _read_text(path)
    column_of_header = {
        header.replace("-", ""): column
        for column, others in columns.items()
        for header in (slug(column), *others.split())
    }
    closest: set[str] = set()
    for delimiter in _DELIMITERS:
        top = itertools.islice(_lines(path, text, delimiter, False), _MOST_LINES_ABOVE_HEADER)
        for header_line, headers in top:
            names = [column_of_header.get(slug(h).replace("-", ""), slug(h)) for h in headers]
            names = [n if stand_ins.get(n, n) in names else stand_ins[n] for n in names]
            if set(required) <= set(names):
                _refuse_repeated(path, names, headers)
                # Strictly, or an unclosed quotation mark would swallow the rows after it.
                lines = _lines(path, text, delimiter, True)
                body = (line for line in lines if line[0] > header_line and line[1] != headers)
                return _rows(body, names)
            closest = max(closest, set(names) & set(required), key=len)
    missing = " or ".join(f"'{name}'" for name in required if name not in closest)
    raise FileError(path, f"no {missing} column was found. The header needs: {', '.join(required)}")


def _read_text(path: Path) -> str:
    with naming_file(path):
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise FileError(path, f"a table may hold at most {MAX_TABLE_BYTES // 10**6} MB")
        decoded = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS).best()
    if decoded is None:
        raise FileError(path, "this is not a text table. Save it as CSV in UTF-8")
    return str(decoded)


def _lines(path: Path, text: str, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield reader.line_num, stripped
    except csv.Error as error:
        raise FileError(path, f"line {reader.line_num} cannot be read: {error}") from None


def _refuse_repeated(path: Path, names: list[str], headers: list[str]) -> None:
    for position, name in enumerate(names):
        if name and (first := names.index(name)) != position:
            both = f"'{headers[first]}' and '{headers[position]}'"
            raise FileError(path, f"the columns {both} both mean '{name}'. Rename or remove one")


def _rows(lines: Iterator[tuple[int, list[str]]], names: list[str]) -> Iterator[Row]:
    for line, cells in lines:
        problem = None
        if any(cells[len(names) :]):
            problem = "it has more cells than the header; put quotes round a cell with a separator"
        padded = itertools.zip_longest(names, cells, fillvalue="")
        yield Row(line, {name: cell for name, cell in padded if name}, problem)
