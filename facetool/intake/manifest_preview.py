"""How a manifest would be read, for the user to check before anything is enrolled."""

import itertools
import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from facetool.errors import FileError
from facetool.intake.manifest import COLUMNS, LAYOUT, RowReader
from facetool.intake.sheet import Formatted
from facetool.intake.table import FURTHER_TAG, IGNORE, Row, Table, TableMapping, open_table
from facetool.job import Job
from facetool.tags import Tags, is_doubtful
from facetool.wording import qualified

MEANINGS = {
    **{column: column.replace("_", " ").capitalize() for column in COLUMNS},
    "path": "Photo file",
    "subject": "Subject ID",
    "hispanic": "Hispanic, yes or no",
    FURTHER_TAG: "Further tag",
    IGNORE: "Ignore",
}
"""What a column can be, with the words to show for it."""

_SAMPLE_ROWS, _MOST_PROBLEMS, _MOST_VALUES = 3, 100, 200
_ROWS_A_REPORT = 500
# Enough to show what is wrong, and few enough to read again after each change.
MOST_CHECKED_ROWS = 20_000
_SOURCE_COLUMNS = {"gender": ("gender",), "race": ("race", "ethnicity", "hispanic")}


@dataclass(frozen=True)
class ColumnPreview:
    """A column's header, the key in `MEANINGS` that it was given, and its first cells."""

    header: str
    meaning: str
    samples: list[str]


@dataclass(frozen=True)
class ValuePreview:
    """A gender, race or age as the table writes it, and the cohort that it becomes."""

    demographic: str
    written: str
    cohort: str | None

    @property
    def fits_no_cohort(self) -> bool:
        return bool(self.cohort and is_doubtful(self.demographic, self.cohort))

    @property
    def outcome(self) -> str:
        return qualified(self.cohort or "unknown", {"no usual cohort": self.fits_no_cohort})


@dataclass
class ManifestPreview:
    """What enrolling a manifest would do: its columns, counts of rows, and problems."""

    table: Table
    columns: list[ColumnPreview]
    refusal: str | None = None
    """What must be settled before any row can be read."""

    rows: int = 0
    """How many rows were checked, of `all_rows`."""

    all_rows: int = 0
    refused_rows: int = 0
    ambiguous_dates: int = 0
    """The refused rows whose age depends on how a date is read."""

    missing_photos: int = 0
    day_orders: frozenset[bool] = frozenset()
    values: Counter[ValuePreview] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    """The first rows that would fail."""

    notes: list[str] = field(default_factory=list)

    @property
    def can_enrol(self) -> bool:
        return not self.refusal and (self.usable_rows > 0 or self.rows < self.all_rows)

    @property
    def cohorts(self) -> list[tuple[ValuePreview, int]]:
        """The values with their rows, those that need a look first."""
        return sorted(
            self.values.items(),
            key=lambda it: (not it[0].fits_no_cohort, it[0].demographic, it[0].outcome),
        )

    @property
    def usable_rows(self) -> int:
        return self.rows - self.refused_rows - self.missing_photos

    @property
    def summary(self) -> str:
        if self.refusal:
            return f"{self.refusal[0].upper()}{self.refusal[1:]}."
        unusual = sum(rows for value, rows in self.values.items() if value.fits_no_cohort)
        counts = {
            "Photos not found": self.missing_photos,
            "Ambiguous dates": self.ambiguous_dates,
            "Other faulty rows": self.refused_rows - self.ambiguous_dates,
            "Values that fit no usual cohort": unusual,
        }
        troubles = "".join(f" {name}: {count:,}." for name, count in counts.items() if count)
        if self.rows < self.all_rows:
            troubles += f" The other {self.all_rows - self.rows:,} rows were not checked."
        return f"{self.usable_rows:,} of {self.rows:,} rows can be enrolled.{troubles}"


def describe_manifest(
    path: Path, mapping: TableMapping | None = None, job: Job | None = None
) -> ManifestPreview:
    """Preview a manifest. Unrecognised headers are no error, since the user can assign them."""
    table, job = open_table(path, LAYOUT, mapping), job or Job()
    preview = ManifestPreview(table, _columns(table), table.problem)
    if not preview.refusal:
        try:
            _read_rows(table, preview, job)
        except FileError as error:
            preview.refusal = error.reason
    return preview


def _columns(table: Table) -> list[ColumnPreview]:
    below = (cells for line, cells in table.sheet.top() if line > table.header_line)
    samples = list(itertools.islice(below, _SAMPLE_ROWS))
    return [
        ColumnPreview(
            header,
            name if name in COLUMNS else FURTHER_TAG if name else IGNORE,
            [
                _sample(it[position], name in table.as_shown)
                for it in samples
                if any(it[position:][:1])
            ],
        )
        for position, (header, name) in enumerate(zip(table.headers, table.names, strict=True))
    ]


def _sample(cell: str, as_shown: bool) -> str:
    return (as_shown and isinstance(cell, Formatted) and cell.shown) or str(cell)


def _read_rows(table: Table, preview: ManifestPreview, job: Job) -> None:
    reader = RowReader(table, job=job)
    preview.day_orders, preview.all_rows = reader.day_orders, reader.row_count
    checked = min(reader.row_count, MOST_CHECKED_ROWS)
    for row in itertools.islice(table.rows(), checked):
        if preview.rows % _ROWS_A_REPORT == 0:
            job.report("Checking the manifest", preview.rows, checked)
        preview.rows += 1
        record = reader.record(row)
        preview.notes += record.notes
        problem = record.problem
        if not (problem or record.subject):
            problem = f"{reader.where(row)}: its subject is empty"
        if problem:
            preview.refused_rows += 1
            preview.ambiguous_dates = reader.ambiguous_dates
        else:
            _count_values(row, record.tags, preview.values)
            if not os.path.isfile(record.path):  # noqa: PTH113
                preview.missing_photos += 1
                problem = f"{reader.where(row)}: there is no file {record.path}"
        if problem and len(preview.problems) < _MOST_PROBLEMS:
            preview.problems.append(problem)


def _count_values(row: Row, tags: Tags, values: Counter[ValuePreview]) -> None:
    labels = tags.labels
    found = [
        ValuePreview(it, " + ".join(filter(None, map(row.cells.get, columns))), labels.get(it))
        for it, columns in _SOURCE_COLUMNS.items()
    ]
    found.append(ValuePreview("age", "", labels.get("age")))
    values.update(it for it in found if it in values or len(values) < _MOST_VALUES)
