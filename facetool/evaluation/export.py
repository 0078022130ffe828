"""The evaluation as files: one self-contained HTML page, and its tables as CSV."""

import base64
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from facetool.axes import Axis
from facetool.errors import FileError, naming_file
from facetool.evaluation.figures import Chart, Section, Table
from facetool.evaluation.interval_layout import lay_out
from facetool.files import replacing
from facetool.shipped import RESOURCES
from facetool.spreadsheet import csv_bytes

_REPORT, _PREFIX = "report.html", "evaluation-"
# A report lists the files written with it, so that a later one replaces those and no others.
_OWN_FILES = re.compile(rb'<meta name="facetool-files" content="([^"]*)">')
_LONGEST_STEM = 60

Records = Sequence[Mapping[str, Any]]


def check_folder(folder: Path) -> list[Path]:
    """Refuse a folder that cannot take a report. Returns the earlier report's files in it."""
    with naming_file(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise FileError(nearest, "the report needs a folder, and this is a file")
        tempfile.TemporaryFile(dir=nearest).close()
        report = folder / _REPORT
        listed = _OWN_FILES.search(report.read_bytes()) if report.is_file() else None
        own = [_REPORT, *listed[1].decode(errors="replace").split()] if listed else []
        found = [*folder.glob(_REPORT), *folder.glob(f"{_PREFIX}*.csv")]
    for path in found:
        if path.name not in own:
            raise FileError(path, "this is not from an earlier report. Choose another folder")
    return found


def write_report(
    folder: Path,
    heading: Mapping[str, Any],
    sections: Sequence[Section],
    records: Mapping[str, Records],
) -> Path:
    """Write the page and its CSV files in place of an earlier report. Returns the page's path.

    `records` are further CSV files by name, with their numbers unrounded.
    """
    items = [item for section in sections for item in section.items]
    sheets = {name: _sheet(rows) for name, rows in records.items() if rows}
    sheets["curves"] = [["chart", "series", "x", "y"]] + [
        [chart.title, series.name, *point]
        for chart in items
        if isinstance(chart, Chart)
        for series in chart.series
        for point in zip(series.x.tolist(), series.y.tolist(), strict=True)
    ]
    for number, table in enumerate((item for item in items if isinstance(item, Table)), 1):
        stem = "-".join(re.findall("[a-z0-9]+", table.title.lower()))[:_LONGEST_STEM]
        sheets[f"{number:02}-{stem}"] = [table.headers, *table.rows]
    files = {f"{_PREFIX}{name}.csv": rows for name, rows in sheets.items()}

    page = _page(sections=sections, files=list(files), **heading)
    earlier = check_folder(folder)
    with naming_file(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for path in reversed(earlier):  # The report goes last, as it vouches for the others.
            path.unlink()
        contents = {name: csv_bytes(rows) for name, rows in files.items()}
        for name, content in ({_REPORT: page.encode(errors="replace")} | contents).items():
            with replacing(folder / name) as file:
                file.write(content)
    return folder / _REPORT


def _sheet(records: Records) -> list[list[Any]]:
    headers = list(dict.fromkeys(key for record in records for key in record))
    return [headers, *([record.get(header) for header in headers] for record in records)]


def _page(**context: Any) -> str:
    import jinja2  # A search never needs it.

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda jpeg: base64.b64encode(jpeg).decode()
    return environment.get_template("evaluation.html").render(
        context, drawn=_drawn, lay_out=lay_out
    )


def _drawn(chart: Chart, left: int, right: int, top: int, bottom: int) -> dict[str, Any]:
    across = Axis(np.concatenate([s.x for s in chart.series]), chart.log_x, left, right)
    heights = chart.y_range or np.concatenate([s.y for s in chart.series])
    up = Axis(np.array(heights), chart.log_y, bottom, top)
    points = (zip(across.places(s.x), up.places(s.y), strict=True) for s in chart.series)
    lines = [" ".join(f"{x:g},{y:g}" for x, y in line) for line in points]
    return {"x_ticks": across.ticks(), "y_ticks": up.ticks(), "lines": lines}
