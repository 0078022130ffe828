"""Tables with a row for each photo and the document that it is checked against."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from facetool.intake.dates import age_between, possible_day_orders
from facetool.intake.manifest import COLUMNS, STAND_INS, RowReader, TablePath, open_source
from facetool.intake.record import Eyes
from facetool.intake.table import Layout, Row
from facetool.tags import NO_TAGS, Tags, is_unknown

_PAIR_COLUMNS = {
    "photo": f"path {COLUMNS['path']} probe selfie live livephoto liveimage",
    "document": "doc documentphoto documentimage documentpath documentfile idphoto passportphoto",
    "number": "documentnumber documentno documentid passportnumber passportno",
    **{column: headers for column, headers in COLUMNS.items() if column != "path"},
}
# Beside a document, a booking's date need not be the photo's.
_STAND_INS = {header: it for header, it in STAND_INS.items() if it in ("subject", "race")}
_LAYOUT = Layout(_PAIR_COLUMNS, ("photo", "document"), _STAND_INS)


@dataclass(frozen=True)
class Pair:
    """A photo of a person, and the document that it is checked against."""

    photo: Path
    document: Path
    tags: Tags = NO_TAGS
    eyes: Eyes | None = None
    """The eye centres in the photo, in pixels."""

    line: int | None = None
    reference: str = ""
    """The row's subject, document number or name, to find it again by."""

    problem: str | None = None
    image: int | None = None
    """Which of the document's pages or photos to check."""


def with_age(tags: Tags, birth_date: str | None, photo_date: str | None = None) -> Tags:
    """Add the age on the photo's date, or else today, to tags that have no age."""
    if tags.age is not None or not birth_date:
        return tags
    dates = birth_date, photo_date or date.today().isoformat()
    return tags.overridden(age=age_between(*dates, possible_day_orders(dates)))


def read_pairs(path: TablePath) -> list[Pair]:
    """Return a pair for every row, in order. A row that cannot be used carries its `problem`."""
    table = open_source(path, _LAYOUT).usable()
    reader, today = RowReader(table, _LAYOUT.required), date.today().isoformat()
    return [_pair(reader, row, today) for row in table.rows()]


def _pair(reader: RowReader, row: Row, today: str) -> Pair:
    """Read each side of a row as the manifest row that it would be."""
    cells = {"subject": "", **row.cells}
    if all(is_unknown(cells.get(column, "")) for column in ("age", "photo_date")):
        cells["photo_date"] = today
    paths, number = (cells.pop("photo"), cells.pop("document")), cells.pop("number", "")
    photo, document = (reader.record(replace(row, cells=cells | {"path": it})) for it in paths)
    reference = cells["subject"] or number or photo.name or cells.get("name", "")
    problem = photo.problem or document.problem
    return Pair(photo.path, document.path, photo.tags, photo.eyes, row.line, reference, problem)
