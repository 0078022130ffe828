"""Tables with a row for each photo and the document that it is checked against."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from facetool.errors import FileError
from facetool.intake.dates import age_between, possible_day_orders
from facetool.intake.manifest import COLUMNS, STAND_INS, row_record
from facetool.intake.record import Eyes
from facetool.intake.table import Row, read_table
from facetool.tags import NO_TAGS, Tags

_PHOTO_HEADERS = "probe selfie live livephoto liveimage"
_DOCUMENT_HEADERS = (
    "doc documentphoto documentimage documentpath documentfile idphoto passportphoto"
)
_NUMBER_HEADERS = "documentnumber documentno documentid passportnumber passportno"
_PAIR_COLUMNS = {
    "photo": f"path {COLUMNS['path']} {_PHOTO_HEADERS}",
    "document": _DOCUMENT_HEADERS,
    "number": _NUMBER_HEADERS,
    **{column: headers for column, headers in COLUMNS.items() if column != "path"},
}


@dataclass(frozen=True)
class Pair:
    photo: Path
    document: Path
    tags: Tags = NO_TAGS
    eyes: Eyes | None = None
    """In the photo."""

    line: int | None = None
    reference: str = ""
    """The row's subject, document number or name, to find it again by."""

    problem: str | None = None


def with_age(tags: Tags, birth_date: str | None, photo_date: str | None = None) -> Tags:
    """The age on the photo's date, or else today. As in a manifest, a stated age comes first."""
    if tags.age is not None or not birth_date:
        return tags
    dates = birth_date, photo_date or date.today().isoformat()
    age = age_between(*dates, possible_day_orders(dates))
    return Tags(tags.gender, tags.race, age, dict(tags.other))


def read_pairs(path: Path) -> list[Pair]:
    """A pair for every row, in order. A row that cannot be used carries its `problem`."""
    rows = list(read_table(path, _PAIR_COLUMNS, ("photo", "document"), STAND_INS))
    if not rows:
        raise FileError(path, "the table has a header but no rows")
    dates = (row.cells.get(column, "") for row in rows for column in ("birth_date", "photo_date"))
    day_orders, today = possible_day_orders(dates), date.today().isoformat()
    return [_pair(path, row, day_orders, today) for row in rows]


def _pair(table: Path, row: Row, day_orders: set[bool], today: str) -> Pair:
    """Each side is read as the manifest row that it would be."""
    cells = {"subject": "", **row.cells, "photo_date": row.cells.get("photo_date") or today}
    paths, number = (cells.pop("photo"), cells.pop("document")), cells.pop("number", "")
    photo, document = (
        row_record(table, replace(row, cells=cells | {"path": path}), day_orders) for path in paths
    )
    reference = cells["subject"] or number or cells.get("name", "")
    problem = photo.problem or document.problem
    return Pair(photo.path, document.path, photo.tags, photo.eyes, row.line, reference, problem)
