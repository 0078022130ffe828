"""A line for each candidate, through its ranks under every matcher (paper, Fig. 7)."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter

from facetool.gui.widgets.plots import Plot
from facetool.gui.widgets.theme import colours
from facetool.search.rank_changes import RankChanges

_RANK_TICKS = (1, 2, 3, 5, 10, 20, 50, 100, 1000, 10_000, 100_000, 1_000_000)
_LABELLED_RANKS, _CLICK_PIXELS = 8, 8
_SLANT = 40
_LABEL_HEIGHT = 0.04  # Of the chart's.


class _MatcherAxis(pg.AxisItem):
    """Slants the names, since a dozen of them do not fit side by side."""

    def show_names(self, names: list[str], metrics: QFontMetrics) -> None:
        self.setStyle(hideOverlappingLabels=False)
        self.setTicks([list(enumerate(names))])
        longest = max(map(metrics.horizontalAdvance, names))
        self.setHeight(longest * np.sin(np.radians(_SLANT)) + 2 * metrics.height())

    def drawPicture(self, painter: QPainter, axis: object, ticks: object, texts: list[Any]) -> None:
        super().drawPicture(painter, axis, ticks, [])
        for place, _, name in texts:
            painter.save()
            painter.translate(place.center().x(), place.top() + place.height() / 2)
            painter.rotate(-_SLANT)
            painter.drawText(-painter.fontMetrics().horizontalAdvance(name), 0, name)
            painter.restore()


class RankChart(Plot):
    """The chart of ranks, on a log scale. A click on a line emits its subject."""

    subject_clicked = Signal(str)

    def __init__(self) -> None:
        super().__init__("Ranks under each matcher")
        self.matchers = _MatcherAxis("bottom")
        self.plotItem.setAxisItems({"bottom": self.matchers})
        self.plotItem.invertY()
        self.plotItem.setLabel("left", "Rank")
        self.plotItem.getAxis("left").setTicks([[(np.log10(r), f"{r:,}") for r in _RANK_TICKS]])
        self._changes: RankChanges | None = None
        self._subjects: list[str] = []
        self._selected: str | None = None
        self._heights = np.empty((0, 0))

    def show_changes(self, changes: RankChanges, subjects: list[str], selected: str | None) -> None:
        """Draw a line for each subject, with the selected one picked out."""
        self._changes, self._subjects, self._selected = changes, subjects, selected
        self.redraw()

    def redraw(self) -> None:
        """Draw the lines, and shade the matcher that the search used."""
        super().redraw()
        if self._changes is None:
            return
        theme, ranks = colours(), self._changes.ranks
        names = list(dict.fromkeys([self._changes.balanced, self._changes.chosen, *ranks]))
        self.matchers.show_names(names, self.fontMetrics())
        chosen_at = names.index(self._changes.chosen)
        band = pg.LinearRegionItem((chosen_at - 0.3, chosen_at + 0.3), movable=False)
        band.setBrush(theme.selected)
        band.setZValue(-10)
        for edge in band.lines:
            edge.hide()
        self.plotItem.addItem(band)
        self._heights = heights = np.log10(
            [[ranks[name].get(subject, np.nan) for name in names] for subject in self._subjects]
        )
        is_selected = np.array([subject == self._selected for subject in self._subjects])
        self._draw_lines(heights[~is_selected], theme.bars, width=1.3, dot=6)
        self._draw_lines(heights[is_selected], theme.accent, width=3.5, dot=10)
        lowest, labelled = max(0.5, np.nanmax(heights)), list[float]()
        for number in (*np.flatnonzero(is_selected), *np.argsort(heights[:, 0])):
            height = heights[number, 0]
            is_wanted = is_selected[number] or height <= np.log10(_LABELLED_RANKS)
            if not is_wanted or any(abs(height - it) < _LABEL_HEIGHT * lowest for it in labelled):
                continue
            labelled.append(height)
            colour = theme.accent if is_selected[number] else theme.muted
            text = pg.TextItem(color=colour, anchor=(1, 0.5))
            text.setPlainText(self._subjects[number][:12])
            text.setPos(-0.08, height)
            self.plotItem.addItem(text)
        self.setRange(xRange=(-0.14 * len(names) - 0.2, len(names) - 0.6), yRange=(0, lowest))

    def _draw_lines(self, heights: np.ndarray, colour: str, width: float, dot: int) -> None:
        """Draw log ranks of shape (subjects, matchers) as one broken curve, for speed."""
        y = np.pad(heights, ((0, 0), (0, 1)), constant_values=np.nan)
        x, y = np.indices(y.shape)[1].ravel(), y.ravel()
        self.add_curve(x, y, pen=self.pen(colour, width), connect="finite")
        known = np.isfinite(y)
        self.addItem(pg.ScatterPlotItem(x[known], y[known], size=dot, brush=colour, pen=None))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        box = self.plotItem.vb
        place = box.mapSceneToView(self.mapToScene(event.position().toPoint()))
        here = [np.interp(place.x(), range(len(line)), line) for line in self._heights]
        gaps = np.nan_to_num(np.abs(np.array(here) - place.y()), nan=np.inf)
        if len(gaps) and gaps.min() <= _CLICK_PIXELS * box.viewPixelSize()[1]:
            self.subject_clicked.emit(self._subjects[gaps.argmin()])
