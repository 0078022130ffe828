"""What an evaluation shows, as plain data. The window and the HTML report draw from the same."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Table:
    """A titled table of text."""

    title: str
    caption: str
    headers: list[str]
    rows: list[list[str]]


@dataclass(frozen=True, eq=False)
class Series:
    """One named line of a chart, as (points,) x and y values."""

    name: str
    x: np.ndarray
    y: np.ndarray


@dataclass(frozen=True)
class Chart:
    """A line chart. Every value is finite, and above zero on a logarithmic axis."""

    title: str
    caption: str
    x_label: str
    y_label: str
    series: list[Series]
    log_x: bool = False
    log_y: bool = False
    y_range: tuple[float, float] | None = None
    """Set where charts that stand side by side should share a scale."""


@dataclass(frozen=True)
class Pictures:
    """A titled set of labelled faces."""

    title: str
    caption: str
    items: list[tuple[str, bytes]]
    """A label and a JPEG."""

    columns: int | None = None
    """How many belong in one row, where that has a meaning."""


@dataclass(frozen=True)
class Mark:
    """A rate and its interval, as fractions, with the text to write over it."""

    value: float
    low: float
    high: float
    text: str
    is_worse: bool


@dataclass(frozen=True)
class IntervalChart:
    """Rows of cohorts across panels of rates. Rows of one group stand together."""

    title: str
    caption: str
    rows: list[str]
    groups: list[str]
    panels: dict[str, list[Mark | None]]
    """By title, with a mark for each row that has pairs."""


@dataclass(frozen=True)
class Finding:
    """One question of the summary, and its answer. `key` names it in JSON."""

    key: str
    question: str
    answer: str


@dataclass(frozen=True)
class Overview:
    """What a study found, in words and in one chart."""

    title: str
    caption: str
    findings: list[Finding]
    chart: IntervalChart


Item = Table | Chart | Pictures | Overview


@dataclass(frozen=True)
class Section:
    """One heading of the report, and what stands under it."""

    title: str
    items: list[Item]
