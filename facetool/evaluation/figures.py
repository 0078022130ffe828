"""What an evaluation shows, as plain data. The window and the HTML report draw from the same."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    headers: list[str]
    rows: list[list[str]]


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    x: np.ndarray
    y: np.ndarray


@dataclass(frozen=True)
class Chart:
    """Lines. Every value is finite, and above zero on a logarithmic axis."""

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
    title: str
    caption: str
    items: list[tuple[str, bytes]]
    """A label and a JPEG."""

    columns: int | None = None
    """How many belong in one row, where that has a meaning."""


Item = Table | Chart | Pictures


@dataclass(frozen=True)
class Section:
    title: str
    items: list[Item]
