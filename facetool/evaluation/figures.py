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


Item = Table | Chart | Pictures


@dataclass(frozen=True)
class Section:
    """One heading of the report, and what stands under it."""

    title: str
    items: list[Item]
