"""Where each part of the summary's chart goes, so that the window and the report draw one chart."""

import textwrap
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from facetool.axes import Axis
from facetool.evaluation.figures import IntervalChart, Mark

_NAMES_SHARE, _PANEL_GAP = 0.2, 38
_TITLES, _TICKS = 40, 22
_ROW, _GROUP_GAP = 30, 8
_TITLE_LETTERS = 16
_CHARACTER = 6.5  # About the width of one, in pixels.


@dataclass(frozen=True)
class Words:
    """One line of text. `y` is its baseline."""

    text: str
    x: float
    y: float
    anchor: str = "middle"
    """Or `start`, or `end`."""

    role: str = ""
    """Or `muted`, `heading` or `worse`."""


@dataclass
class IntervalLayout:
    """The chart's parts, in pixels from the top left."""

    width: float
    height: float = 0
    words: list[Words] = field(default_factory=list)
    rules: list[tuple[float, float, float, float]] = field(default_factory=list)
    marks: list[tuple[Mark, float, float, float, float]] = field(default_factory=list)
    """Each with the x of its low end, its value and its high end, and its y."""


def lay_out(chart: IntervalChart, width: float) -> IntervalLayout:
    """Place a chart's names, axes and marks in this width. Every axis starts at zero."""
    found, names = IntervalLayout(width), _NAMES_SHARE * width
    groups = np.cumsum([False, *(a != b for a, b in pairwise(chart.groups))])
    levels = (_TITLES + _ROW * (np.arange(len(chart.rows)) + 0.7) + _GROUP_GAP * groups).tolist()
    bottom = levels[-1] + _ROW / 2
    found.height = bottom + _TICKS
    for name, y in zip(chart.rows, levels, strict=True):
        found.words.append(Words(_shortened(name, names), names - 6, y + 4, "end"))
    step = (width - names) / len(chart.panels)
    for number, (title, marks) in enumerate(chart.panels.items()):
        left = names + number * step + 6
        right = left + step - _PANEL_GAP
        for line, part in enumerate(textwrap.wrap(title, _TITLE_LETTERS)):
            found.words.append(Words(part, left, 14 + 16 * line, "start", "heading"))
        highest = max((it.high for it in marks if it), default=1)
        axis = Axis(np.array([0, 100 * highest]), False, left, right)
        ticks = axis.ticks()
        found.rules += [(x, _TITLES, x, bottom) for x, _ in ticks]
        found.words += [
            Words(f"{it}%", x, bottom + 15, role="muted") for x, it in (ticks[0], ticks[-1])
        ]
        for mark, y in zip(marks, levels, strict=True):
            if mark is None:
                found.words.append(Words("no pairs", left + 4, y + 4, "start", "muted"))
                continue
            low, x, high = axis.places(100 * np.array([mark.low, mark.value, mark.high])).tolist()
            found.marks.append((mark, low, x, high, y))
            middle = max(x, left + _CHARACTER * len(mark.text) / 2 + 2)
            found.words.append(
                Words(mark.text, middle, y - 8, role="worse" if mark.is_worse else "")
            )
    return found


def _shortened(name: str, room: float) -> str:
    most = max(int(room / _CHARACTER), 8)
    return name if len(name) <= most else f"{name[: most - 8]}…{name[-7:]}"
