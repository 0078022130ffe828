"""CSV and its kin, read a line at a time."""

import csv
import locale
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TextIO

from facetool.errors import FileError, naming_file
from facetool.intake.sheet import MAX_COLUMNS, Line, Sheet

# What spreadsheets write. Among all encodings, a few accented names are too little to tell by.
_ENCODINGS = ["utf_16", locale.getencoding(), "cp1252"]
_DELIMITERS = ",;\t|"
_SAMPLE_BYTES = 1 << 18
_LONGEST_LINE = 100_000
_NOT_TEXT = "this is not a text table in one known encoding. Save it as CSV in UTF-8, or as XLSX"


def delimited_sheets(path: Path) -> list[Sheet]:
    """Return one sheet for each separator; the caller keeps the one whose header fits best."""
    read = partial(_lines, path, _encoding(path))
    return [Sheet("", partial(read, it, False), partial(read, it, True)) for it in _DELIMITERS]


def _encoding(path: Path) -> str:
    """Name the encoding of the first block that is not plain ASCII, wherever that lies."""
    with naming_file(path), path.open("rb") as file:
        while (sample := file.read(_SAMPLE_BYTES)) and sample.isascii():
            pass
        if b"\0" not in sample:  # End on a whole character, as UTF-16 does already.
            sample += file.readline(_SAMPLE_BYTES)
    with suppress(UnicodeError):  # Left to choose, the library takes some UTF-8 for Windows-1252.
        sample.decode()
        return "utf_8_sig"
    import charset_normalizer  # Imported on use, so that the window opens sooner.

    match = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise FileError(path, _NOT_TEXT)
    return match.encoding


def _lines(path: Path, encoding: str, delimiter: str, strict: bool) -> Iterator[Line]:
    """Yield the non-empty lines. Unless `strict`, an unclosed quote swallows the later ones."""
    with naming_file(path), path.open(encoding=encoding, newline="") as file:
        text = _bounded_lines(path, file)
        reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)
        try:
            for cells in reader:
                if any(stripped := [_plain(cell.strip()) for cell in cells]):
                    if any(stripped[MAX_COLUMNS:]):
                        raise csv.Error(f"a table may have at most {MAX_COLUMNS:,} columns")
                    yield reader.line_num, stripped[:MAX_COLUMNS]
        except csv.Error as error:
            raise FileError(path, f"line {reader.line_num} cannot be read: {error}") from None
        except UnicodeError:
            raise FileError(path, _NOT_TEXT) from None


def _bounded_lines(path: Path, file: TextIO) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE + 1):
        if len(line) > _LONGEST_LINE:
            raise FileError(path, f"a line may hold at most {_LONGEST_LINE:,} characters")
        yield line


def _plain(cell: str) -> str:
    """Unwrap ="007", which exporters write so that a spreadsheet keeps the zeros."""
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell
