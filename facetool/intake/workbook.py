"""The visible sheets of an XLSX workbook, with each cell as the text that a CSV would hold."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, time
from functools import partial
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from facetool.errors import FileError, naming_file
from facetool.intake.cell_format import shown
from facetool.intake.sheet import Formatted, Line, Sheet
from facetool.intake.workbook_survey import DAMAGED, Place, survey

# A spreadsheet keeps 15 digits of a number, and makes the rest zeros.
_FIRST_INEXACT_NUMBER = 1e15


def workbook_sheets(path: Path) -> list[Sheet]:
    """Return the visible worksheets that are not empty, refusing a workbook past the limits."""
    formats = survey(path)
    try:
        with (
            naming_file(path),
            path.open("rb") as file,  # Given a path, calamine would go by its extension.
            CalamineWorkbook.from_filelike(file) as book,
        ):
            visible = [
                book.get_sheet_by_name(it.name, load_merged_cells=True)
                for it in book.sheets_metadata
                if it.typ == SheetTypeEnum.WorkSheet and it.visible == SheetVisibleEnum.Visible
            ]
    except CalamineError:
        raise FileError(path, DAMAGED) from None
    readers = {it.name: partial(_lines, it, formats.get(it.name, {})) for it in visible if it.start}
    return [Sheet(name, read, read) for name, read in readers.items()]


def _lines(sheet: CalamineSheet, formats: Mapping[Place, str]) -> Iterator[Line]:
    # calamine gives the empty rows above the cells, but not the empty columns to their left.
    _, left = sheet.start or (0, 0)
    # A subject's cell that is merged down the rows of their photos holds for each of them.
    merged = defaultdict(list)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        merged[top + 1].append((column - left, bottom + 1))
    held: dict[int, tuple[str, int]] = {}
    for row, cells in enumerate(sheet.iter_rows(), 1):
        texts = [_text(cell, formats.get((row, n))) for n, cell in enumerate(cells, left + 1)]
        held |= {n: (texts[n], last) for n, last in merged.get(row, ()) if 0 <= n < len(texts)}
        if any(texts):
            for position, (text, last) in held.items():
                if row <= last:
                    texts[position] = text
            yield row, texts


def _text(cell: object, code: str | None) -> str:
    if isinstance(cell, int | float) and abs(cell) >= _FIRST_INEXACT_NUMBER:
        return f"{cell:.14E}"
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    value = int(cell) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()
    if not code or value == "" or (isinstance(value, int) and value < 0):
        return str(value)
    text = shown(value, code)
    if text and text.isdecimal():  # Leading zeros change no number, so any column may have them.
        return text
    formatted = Formatted(value)
    formatted.shown = text
    return formatted
