"""Manifests: tables with a row for each photo."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from facetool.errors import FacetoolError, FileError
from facetool.intake import demographics
from facetool.intake.dates import (
    AmbiguousDateError,
    age_between,
    certain_date,
    possible_day_orders,
)
from facetool.intake.numbers import decimal_mark, parse_number
from facetool.intake.record import Eyes, Record
from facetool.intake.spelling import composed
from facetool.intake.table import Layout, Row, Table, TableMapping, open_table
from facetool.intake.table_paths import TablePaths
from facetool.intake.transaction import is_transaction, transaction_records
from facetool.job import Job
from facetool.tags import Tags, is_unknown

MANIFEST_EXTENSIONS = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xlsm"})
TablePath = str | os.PathLike[str]

_EYE_COLUMNS = ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
DATE_COLUMNS = ("birth_date", "photo_date")
COLUMNS = {
    "path": "file filename filepath image imagepath imagefile imagename photo photopath photofile",
    "subject": "subjectid subjectno subjectnumber person personid identity",
    "name": "fullname subjectname",
    "first_name": "givenname givennames forename forenames",
    "last_name": "surname familyname",
    **demographics.COLUMNS,
    "birth_date": "dob dateofbirth born birthday",
    "photo_date": "datetaken taken capturedate dateofphoto imagedate",
    **dict.fromkeys(_EYE_COLUMNS, ""),
}
STAND_INS = {
    **dict.fromkeys(["id", "sid"], "subject"),
    **dict.fromkeys(["picture", "mugshot"], "path"),
    **dict.fromkeys(["booking-date", "arrest-date"], "photo_date"),
    "ethnicity": "race",
}
LAYOUT = Layout(COLUMNS, ("path", "subject"), STAND_INS)

# What a spreadsheet leaves of a long number or a failed formula. Many people would share it.
_SPOILT_ID = re.compile(r"\d[.,]\d+E\+\d+|#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|#+)")
_MOST_REMEMBERED_NOTES = 1000
_NO_PHOTO_DATE = "a birth date with no photo date gives no age. Add a photo_date or age column"
_AGES_DIFFER = "the stated age differs from the one that the dates give, which was used"


@dataclass(frozen=True)
class MappedManifest:
    """A manifest, with what the user has settled about it."""

    path: Path
    mapping: TableMapping
    is_whole: bool = False
    """Whether the user has seen all of it, so that nothing remembered may be added."""

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__


def open_source(source: TablePath, layout: Layout) -> Table:
    """Open a table, with the mapping that it carries if it is a `MappedManifest`."""
    mapping = source.mapping if isinstance(source, MappedManifest) else None
    return open_table(Path(source), layout, mapping)


def manifest_rows(source: TablePath) -> Iterator[Row]:
    """Return a manifest's rows as they were written."""
    return open_source(source, LAYOUT).usable().rows()


def manifest_records(source: TablePath, *, needs_subject: bool = True) -> Iterator[Record]:
    """Return a record for every row, in order. A row that cannot be used carries its `problem`.

    The call reads the file through, so a bad one is refused before any record is given.
    Without `needs_subject`, only the photos count, and what is said of the people is not read.
    """
    layout = LAYOUT if needs_subject else replace(LAYOUT, required=("path",))
    table = open_source(source, layout).usable()
    rows = table.rows() if needs_subject else map(_photo_alone, table.rows())
    return map(_with_embedded_image, map(RowReader(table).record, rows))


def read_manifest(source: TablePath) -> list[Record]:
    """Return all of `manifest_records` as a list."""
    return list(manifest_records(source))


class RowReader:
    """Turns a table's rows into records.

    It first reads the table through, to learn the order of day and month and where the photos are.
    `ambiguous_dates` counts the rows so far refused because their age depends on that order.
    """

    def __init__(
        self, table: Table, path_columns: tuple[str, ...] = ("path",), job: Job | None = None
    ) -> None:
        self._table, self._paths = table.path, TablePaths(table.path)
        self._noted: set[str] = set()
        self.row_count = self.ambiguous_dates = 0
        dates = self._dates_and_paths(table, path_columns, job or Job())
        self.day_orders = possible_day_orders(dates)
        if not self.row_count:
            raise FileError(table.path, "the table has a header but no rows")
        if table.mapping.day_first is not None:
            self.day_orders = frozenset({table.mapping.day_first})

    def where(self, row: Row) -> str:
        """Name a row for a message: `list.csv, line 7`."""
        return f"{self._table.name}, line {row.line}"

    def record(self, row: Row) -> Record:
        """Return a row's record. Each note is given only for the first row that has it."""
        where = self.where(row)
        written = row.cells["path"]
        path, moved = self._paths.locate(written) if _is_file_name(written) else (self._table, None)
        try:
            record = self._described(path, row)
        except FacetoolError as error:
            self.ambiguous_dates += isinstance(error, AmbiguousDateError)
            return Record(path, row.cells["subject"], problem=f"{where}: {error}")
        notes = [note for note in (moved, *record.notes) if note and self._is_new(note)]
        return replace(record, notes=tuple(f"{where} and any like it: {it}" for it in notes))

    def _dates_and_paths(
        self, table: Table, path_columns: tuple[str, ...], job: Job
    ) -> Iterator[str]:
        """Yield the table's dates, counting its rows and noting their paths in the same pass."""
        for row in table.rows():
            job.report("Reading the table", 0, 0)
            self.row_count += 1
            for column in path_columns:
                self._paths.notice(row.cells[column])
            yield from filter(None, map(row.cells.get, DATE_COLUMNS))

    def _described(self, path: Path, row: Row) -> Record:
        cells = row.cells
        if row.problem:
            raise FacetoolError(row.problem)
        if not _is_file_name(cells["path"]):
            raise FacetoolError("the path is empty or is not a file's name")
        if _SPOILT_ID.fullmatch(subject := _plain(cells["subject"])):
            raise FacetoolError(f"a spreadsheet has spoilt the ID '{subject}'. Enter it as text")
        birth, taken = (_known(cells.get(column, "")) for column in DATE_COLUMNS)
        age, note = self._age(Tags(age=cells.get("age")).age, birth, taken)
        further = {column: cell for column, cell in cells.items() if column not in COLUMNS}
        tags = demographics.row_tags(cells, age, further)
        notes = tuple(filter(None, [note, *demographics.unusual_labels(tags)]))
        in_parts = " ".join(filter(None, map(cells.get, ("first_name", "last_name"))))
        name = _plain(cells.get("name") or in_parts)
        with suppress(FacetoolError):  # One that is in doubt is kept as it was written.
            birth = birth and certain_date(birth, self.day_orders)
        return Record(path, subject, name, tags, _eyes(cells), taken, notes=notes, born=birth)

    def _age(
        self, stated: int | None, birth: str | None, taken: str | None
    ) -> tuple[int | None, str | None]:
        """Return the age and any note. Dates come first: a stated age is often today's."""
        if not (birth and taken):
            return stated, _NO_PHOTO_DATE if birth and stated is None else None
        try:
            age = age_between(birth, taken, self.day_orders)
        except FacetoolError:
            if stated is None:
                raise
            return stated, "the dates give no certain age, so the stated age was used"
        return age, None if stated in (None, age) else _AGES_DIFFER

    def _is_new(self, note: str) -> bool:
        is_new = note not in self._noted
        if len(self._noted) < _MOST_REMEMBERED_NOTES:
            self._noted.add(note)
        return is_new


def _with_embedded_image(record: Record) -> Record:
    """Give a row that names a transaction its most frontal face image."""
    if record.problem or not is_transaction(record.path):
        return record
    try:
        images = (it.data for it in transaction_records(record.path) if it.data)
        return replace(record, data=next(images))
    except FileError as error:
        return replace(record, problem=error.reason)


def _photo_alone(row: Row) -> Row:
    cells = {column: row.cells.get(column, "") for column in ("path", "subject", *_EYE_COLUMNS)}
    return replace(row, cells=cells)


def _is_file_name(text: str) -> bool:
    return bool(text) and "\0" not in text


def _plain(text: str) -> str:
    """Normalise text, so that IDs that look the same are the same subject."""
    return composed(text).replace("\N{NO-BREAK SPACE}", " ")


def _known(text: str) -> str | None:
    return None if is_unknown(text) else text


def _eyes(cells: dict[str, str]) -> Eyes | None:
    texts = [cells.get(column, "") for column in _EYE_COLUMNS]
    if all(map(is_unknown, texts)):
        return None
    mark = decimal_mark(texts) or "."
    left_x, left_y, right_x, right_y = (parse_number(text, mark) for text in texts)
    if math.isfinite(left_x + left_y + right_x + right_y):
        return (left_x, left_y), (right_x, right_y)
    raise FacetoolError(f"the eyes need a number in each of {', '.join(_EYE_COLUMNS)}")
