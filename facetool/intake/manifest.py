"""Manifests: tables with a row for each photo."""

import math
from collections.abc import Iterator
from pathlib import Path

from facetool.errors import FacetoolError, FileError
from facetool.intake.dates import age_between, possible_day_orders
from facetool.intake.record import Eyes, Record
from facetool.intake.table import Row, read_table
from facetool.tags import Tags

MANIFEST_EXTENSIONS = frozenset({".csv", ".tsv", ".txt"})

_EYE_COLUMNS = ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
COLUMNS = {
    "path": "file filename filepath image imagepath imagefile photo photopath",
    "subject": "subjectid person personid identity",
    "name": "fullname subjectname",
    "gender": "sex",
    "race": "",
    "age": "ageyears",
    "birth_date": "dob dateofbirth born birthday",
    "photo_date": "datetaken taken capturedate dateofphoto",
    **dict.fromkeys(_EYE_COLUMNS, ""),
}
# These headers stand in for a column that is absent, and are columns of their own otherwise.
STAND_INS = {"id": "subject", "ethnicity": "race"}


def manifest_rows(path: Path) -> Iterator[Row]:
    return read_table(path, COLUMNS, ("path", "subject"), STAND_INS)


def read_manifest(path: Path) -> list[Record]:
    """A record for every row, in order. A row that cannot be used carries its `problem`."""
    rows = list(manifest_rows(path))
    if not rows:
        raise FileError(path, "the manifest has a header but no rows")
    dates = (row.cells.get(column, "") for row in rows for column in ("birth_date", "photo_date"))
    day_orders = possible_day_orders(dates)
    return [row_record(path, row, day_orders) for row in rows]


def row_record(manifest: Path, row: Row, day_orders: set[bool]) -> Record:
    cells = row.cells
    path = manifest.parent / cells["path"].replace("\\", "/") if cells["path"] else manifest
    try:
        if row.problem:
            raise FacetoolError(row.problem)
        if not cells["path"] or "\0" in cells["path"]:
            raise FacetoolError("the path is empty or is not a file's name")
        further = {column: cell for column, cell in cells.items() if column not in COLUMNS}
        tags = Tags(cells.get("gender"), cells.get("race"), _age(cells, day_orders), further)
        taken = cells.get("photo_date") or None
        return Record(path, cells["subject"], cells.get("name", ""), tags, _eyes(cells), taken)
    except FacetoolError as error:
        return Record(path, cells["subject"], problem=f"{manifest.name}, line {row.line}: {error}")


def _age(cells: dict[str, str], day_orders: set[bool]) -> int | str | None:
    if not cells.get("age") and cells.get("birth_date") and cells.get("photo_date"):
        return age_between(cells["birth_date"], cells["photo_date"], day_orders)
    return cells.get("age")


def _eyes(cells: dict[str, str]) -> Eyes | None:
    texts = [cells.get(column, "") for column in _EYE_COLUMNS]
    if not any(texts):
        return None
    try:
        left_x, left_y, right_x, right_y = (float(text.replace(",", ".")) for text in texts)
        if math.isfinite(left_x + left_y + right_x + right_y):
            return (left_x, left_y), (right_x, right_y)
    except ValueError:
        pass
    raise FacetoolError(f"the eyes need a number in each of {', '.join(_EYE_COLUMNS)}")
