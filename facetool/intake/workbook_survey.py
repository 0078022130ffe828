"""Look through an XLSX file in little memory, before calamine loads it whole.

calamine holds every cell between a sheet's corners and a copy of a shared text for each use, so
a tiny file can ask for more memory than there is. It also gives 7 for a cell shown as 007 or VA007.
"""

import functools
import zipfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath
from xml.parsers import expat

from facetool.errors import FileError, naming_file
from facetool.intake.cell_format import adds_to_cells
from facetool.intake.sheet import MAX_COLUMNS

MAX_UNPACKED_BYTES = 600_000_000
MAX_CELLS = 20_000_000
MAX_PARTS = 100_000
DAMAGED = "this is not an XLSX workbook, or it is damaged"

Place = tuple[int, int]
"""A cell's row and column, from 1."""

_TOO_LARGE = f"a workbook may unpack to at most {MAX_UNPACKED_BYTES // 10**6} MB. Save it as CSV"
_TOO_WIDE = (
    f"a workbook may span at most {MAX_CELLS // 10**6} million cells and {MAX_COLUMNS:,} columns. "
    "Delete any stray cell far from the table, or save it as CSV"
)
# zipfile reports an encrypted part, or an unknown compression, as a RuntimeError.
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_BLOCK_BYTES = 1 << 20
_DEEPEST_NESTING = 100


def survey(path: Path) -> dict[str, dict[Place, str]]:
    """Refuse a workbook past a limit, and return each sheet's formats that add to their cells."""
    found = _Survey(path)
    try:
        with naming_file(path), zipfile.ZipFile(path) as archive:
            parts = archive.infolist()
            if len(parts) > MAX_PARTS or sum(it.file_size for it in parts) > MAX_UNPACKED_BYTES:
                raise FileError(path, _TOO_LARGE)
            # The styles and shared texts come first, since cells refer to them.
            for part in sorted(parts, key=lambda it: "worksheets/" in it.filename):
                found.read(archive, part)
    except (*_BAD_ZIP, expat.ExpatError, LookupError, ValueError):
        raise FileError(path, DAMAGED) from None
    if not found.sheets:
        raise FileError(path, DAMAGED)
    return {name: found.formats[found.targets.get(link, "")] for name, link in found.sheets.items()}


class _Survey:
    """Streams a workbook's XML, counting its cells and bytes and noting their formats."""

    def __init__(self, path: Path) -> None:
        self.sheets: dict[str, str] = {}
        self.targets: dict[str, str] = {}
        self.formats: dict[str, dict[Place, str]] = defaultdict(dict)
        self._path = path
        self._codes: dict[str, str] = {}
        self._code_of_style: list[str] = []
        self._shared_lengths: Counter[int] = Counter()
        self._open: list[str] = []
        self._cell: dict[str, str] = {}
        self._part = self._value = ""
        self._bytes = self._shared = self._earlier_cells = 0
        self._row = self._column = self._height = self._width = 0

    def read(self, archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> None:
        self._part = PurePosixPath(part.filename).name
        self._earlier_cells += self._height * self._width
        self._row = self._column = self._height = self._width = 0
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.buffer_text = self._text, True
        # calamine does not stop at the size that a part states, so neither may this.
        part.file_size = 2 * MAX_UNPACKED_BYTES
        with archive.open(part) as file:
            while block := file.read(_BLOCK_BYTES):
                self._count(len(block))
                if self._part.lower().endswith((".xml", ".rels")):
                    parser.Parse(block)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append(tag := tag.rpartition(":")[2])
        if len(self._open) > _DEEPEST_NESTING:
            raise FileError(self._path, DAMAGED)
        match self._open[-2:]:
            case ["row", "c"]:
                self._cell, self._value, self._column = attributes, "", self._column + 1
                if reference := attributes.get("r"):
                    letters = reference.rstrip("0123456789")
                    self._row, self._column = int(reference[len(letters) :]), _column_of(letters)
            case ["c", "v" | "is"]:
                self._add_cell()
            case ["sheetData", "row"]:
                self._row, self._column = int(attributes.get("r", self._row + 1)), 0
            case ["sst", "si"]:
                self._shared += 1
            case ["numFmts", "numFmt"] if adds_to_cells(attributes["formatCode"]):
                self._codes[attributes["numFmtId"]] = attributes["formatCode"]
            case ["cellXfs", "xf"]:
                self._code_of_style.append(self._codes.get(attributes.get("numFmtId", ""), ""))
            case ["sheets", "sheet"]:
                links = [value for name, value in attributes.items() if name.endswith(":id")]
                self.sheets[attributes["name"]] = links[0]
            case [_, "Relationship"] if self._part == "workbook.xml.rels":
                self.targets[attributes["Id"]] = PurePosixPath(attributes["Target"]).name

    def _add_cell(self) -> None:
        if self._row > self._height or self._column > self._width:
            self._height, self._width = max(self._height, self._row), max(self._width, self._column)
            cells = self._earlier_cells + self._height * self._width
            if cells > MAX_CELLS or self._width > MAX_COLUMNS:
                raise FileError(self._path, _TOO_WIDE)
        if self._codes and (code := self._code_of_style[int(self._cell.get("s", 0))]):
            self.formats[self._part][self._row, self._column] = code

    def _text(self, text: str) -> None:
        if self._open[-1] == "v":
            self._value += text
        elif self._open[0] == "sst":
            self._shared_lengths[self._shared - 1] += len(text)

    def _end(self, _: str) -> None:
        if self._open.pop() == "c" and self._value and self._cell.get("t") == "s":
            self._count(self._shared_lengths[int(self._value)])

    def _count(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_UNPACKED_BYTES:
            raise FileError(self._path, _TOO_LARGE)


@functools.lru_cache(MAX_COLUMNS)
def _column_of(letters: str) -> int:
    """Number a column from its letters: A is 1, and AA is 27."""
    return functools.reduce(lambda high, letter: 26 * high + int(letter, 36) - 9, letters[:4], 0)
