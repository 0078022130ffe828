"""What every plot shares, and the plot of scores on their distributions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QResizeEvent

from facetool.audit.events.searches import Curve
from facetool.gui.widgets.controls import plain_tip
from facetool.gui.widgets.theme import colours
from facetool.wording import qualified

_LEGEND_COLUMN_WIDTH = 180
_MOST_POINTS_SMOOTHED = 200  # Qt is slow to smooth a long, thick line.


class _Swatch(pg.ItemSample):
    """A level stroke in the legend, which a click cannot use to hide a curve."""

    def paint(self, painter: QPainter, *_: object) -> None:
        if isinstance(self.item, pg.BarGraphItem):
            painter.fillRect(2, 6, 20, 9, pg.mkBrush(self.item.opts["brush"]))
        else:
            painter.setPen(pg.mkPen(self.item.opts["pen"]))
            painter.drawLine(2, 11, 22, 11)

    def mouseClickEvent(self, event: object) -> None:
        pass


class Plot(pg.PlotWidget):
    """A plot in the theme's colours, which calls `redraw` whenever they change."""

    def __init__(self, name: str) -> None:
        super().__init__(enableMenu=False)
        self.setAccessibleName(name)
        self.setAntialiasing(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # What it shows is in words or a table too.
        self.setMinimumSize(200, 130)
        self.setAcceptDrops(False)
        self.plotItem.hideButtons()
        self.plotItem.setMouseEnabled(False, False)
        self._drawn_in = colours()

    def add_legend(self, columns: int) -> None:
        """Add a legend below the axis, where it can hide no curve."""
        self.plotItem.legend = pg.LegendItem(colCount=columns, verSpacing=-6, sampleType=_Swatch)
        self.plotItem.legend.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.plotItem.legend.setMinimumWidth(1)  # Or it would push the highest scores out of sight.
        self.plotItem.layout.addItem(self.plotItem.legend, 4, 1)
        self._legend_columns = columns

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if most := vars(self).get("_legend_columns"):
            columns = min(max(self.width() // _LEGEND_COLUMN_WIDTH, 1), most)
            self.plotItem.legend.setColumnCount(columns)

    def pen(self, colour: str, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
        """Make a pen whose width is in logical pixels. pyqtgraph's would be halved at 200%."""
        pen: QPen = pg.mkPen(colour, width=width * self.devicePixelRatioF(), style=style)
        return pen

    def add_curve(self, x: np.ndarray, y: np.ndarray, **style: Any) -> None:
        """Draw a line through points, from `x` and `y` of shape (n,)."""
        self.plotItem.plot(x, y, antialias=len(x) <= _MOST_POINTS_SMOOTHED, **style)

    def redraw(self) -> None:
        """Clear the plot and colour its axes. A subclass then draws its data."""
        self._drawn_in = theme = colours()
        self.plotItem.clear()
        self.setBackground(theme.panel)
        for side in ("left", "bottom"):
            axis = self.plotItem.getAxis(side)
            axis.setPen(theme.border)
            axis.setTextPen(theme.muted)
            axis.enableAutoSIPrefix(False)
        if self.plotItem.legend:
            self.plotItem.legend.setLabelTextColor(theme.text)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if vars(self).get("_drawn_in") not in (None, colours()):
            self.redraw()


class ScorePlot(Plot):
    """Marked scores on a matcher's impostor and genuine distributions, and on a gallery's."""

    mark_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Score distributions")
        self.plotItem.hideAxis("left")
        self.plotItem.setLabel("bottom", "Score (higher is more alike)")
        self.add_legend(columns=2)
        self.marks = pg.ScatterPlotItem(symbol="t1", hoverable=True, tip=None)
        self.marks.sigClicked.connect(self._click)
        at_the_top = {"position": 1, "anchors": [(0, 0), (1, 0)]}
        self.pointer = pg.InfiniteLine(label=" ", labelOpts=at_the_top)
        self._curves: Sequence[Curve] = ()
        self._histogram: tuple[np.ndarray, np.ndarray] | None = None
        self._scores: list[float] = []
        self._stands_out_from: float | None = None
        self._selected: tuple[int | None, str] = (None, "")
        self._height = 1.0
        self.redraw()

    def show_scores(
        self,
        curves: Sequence[Curve],
        scores: Sequence[float],
        histogram: tuple[np.ndarray, np.ndarray] | None = None,
        stands_out_from: float | None = None,
    ) -> None:
        """Mark scores on the curves, or on a histogram given as (counts, bin edges)."""
        self._stands_out_from = stands_out_from
        self._curves, self._scores, self._histogram = curves, list(scores), histogram
        self._selected = (None, "")
        self.redraw()

    def select(self, position: int | None, text: str) -> None:
        """Point at the score in this position with a label, or at none."""
        self._selected, theme = (position, text), colours()
        is_selected = [number == position for number in range(len(self._scores))]
        self.marks.setData(
            x=self._scores,
            y=[-0.045 * self._height] * len(self._scores),
            size=[17 if it else 11 for it in is_selected],
            brush=[theme.accent if it else theme.panel for it in is_selected],
            pen=self.pen(theme.accent, 1.3),
        )
        self.pointer.setVisible(position is not None)
        if position is not None:
            self.pointer.setPen(self.pen(theme.accent, 2))
            self.pointer.setValue(self._scores[position])
            self.pointer.label.setColor(theme.accent)
            self.pointer.label.setFormat(text)

    def redraw(self) -> None:
        """Draw the histogram, the curves and the marks."""
        super().redraw()
        if not self._scores:
            return
        theme, heights, extent = colours(), [], list(self._scores)
        if self._histogram:
            counts, edges = self._histogram
            density = counts / counts.sum() / np.diff(edges)
            style = {"brush": theme.bars, "pen": theme.panel, "name": "Gallery photos"}
            self.addItem(pg.BarGraphItem(x0=edges[:-1], x1=edges[1:], height=density, **style))
            heights.append(density.max())
            extent += edges.tolist()
        styles = ((theme.impostor, Qt.PenStyle.SolidLine), (theme.genuine, Qt.PenStyle.DashLine))
        curves = self._curves
        self.setToolTip(plain_tip("\n".join(f"{it.name}: {it.population}" for it in curves)))
        for curve, (colour, line) in zip(curves, styles, strict=False):
            scores, density = np.array(curve.scores), np.array(curve.density)
            fill = QColor(colour)
            fill.setAlpha(28)
            pen = self.pen(colour, 2, line)
            name = qualified(curve.name, {curve.source: curve.source})
            self.add_curve(scores, density, pen=pen, name=name, fillLevel=0, brush=fill)
            heights.append(density.max())
            extent += scores[density > 0].tolist()
        self._height = max(heights, default=1.0)
        if self._stands_out_from is not None:
            extent.append(self._shade_from(self._stands_out_from, extent))
        self.plotItem.addItem(self.pointer)
        self.plotItem.addItem(self.marks)
        self.select(*self._selected)
        span = (min(extent), max(extent))
        self.plotItem.setRange(xRange=span, yRange=(-0.07 * self._height, 1.15 * self._height))

    def _shade_from(self, start: float, extent: Sequence[float]) -> float:
        """Shade the scores that stand out, and return how far the axis must go to show them."""
        end = max(*extent, start) + (start - min(extent)) / 8
        fill = QColor(colours().genuine)
        fill.setAlpha(45)
        style = {"brush": fill, "pen": pg.mkPen(None), "name": "Scores that stand out"}
        # It runs off the top and the side, so that it is not taken for a bar.
        beyond = 2 * end - min(extent)
        self.addItem(pg.BarGraphItem(x0=[start], x1=[beyond], height=[2 * self._height], **style))
        return end

    def _click(self, _item: object, points: Sequence[pg.SpotItem], event: Any) -> None:
        # Marks overlap where scores are close.
        nearest = min(points, key=lambda point: abs(point.pos().x() - event.pos().x()))
        self.mark_clicked.emit(int(nearest.index()))
