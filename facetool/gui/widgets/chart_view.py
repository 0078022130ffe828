"""A chart of an evaluation or a matcher's card, which pans and zooms."""

import html

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QLabel, QWidget

from facetool.evaluation.figures import Chart, Item
from facetool.gui.widgets.controls import label
from facetool.gui.widgets.layouts import panel
from facetool.gui.widgets.photo_view import ARROWS
from facetool.gui.widgets.plots import Plot
from facetool.gui.widgets.theme import colours

_LINES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DashDotLine, Qt.PenStyle.DotLine)
_ZOOM_KEYS = {"+": 0.8, "=": 0.8, "-": 1.25}
_CHART_HEIGHT = 310


class ChartView(Plot):
    """A chart whose values at the pointer are written to `readout`."""

    def __init__(self, chart: Chart, readout: QLabel) -> None:
        super().__init__(chart.title)
        self._chart, self._readout = chart, readout
        self.setToolTip("Drag to pan, Ctrl+scroll or + and - to zoom, double-click or 0 to reset.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFixedHeight(_CHART_HEIGHT)
        self.plotItem.setMouseEnabled(True, True)
        self.plotItem.setLogMode(chart.log_x, chart.log_y)
        self.plotItem.setLabels(bottom=html.escape(chart.x_label), left=html.escape(chart.y_label))
        for side, is_log in (("bottom", chart.log_x), ("left", chart.log_y)):
            if is_log:  # pyqtgraph's own labels between the powers of ten run into each other.
                ticks = [(power, f"{10.0**power:g}") for power in range(-9, 8)]
                self.plotItem.getAxis(side).setTicks([ticks])
        self.plotItem.showGrid(True, True, 0.35)
        self.add_legend(columns=3)
        self.scene().sigMouseMoved.connect(self._read_off)
        self.redraw()
        self._reset()

    def redraw(self) -> None:
        """Draw each series in the theme's colours."""
        super().redraw()
        palette = colours().series
        for number, series in enumerate(self._chart.series):
            pen = self.pen(palette[number % len(palette)], 2, _LINES[number % len(_LINES)])
            self.add_curve(series.x, series.y, pen=pen, name=html.escape(series.name))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
        else:
            event.ignore()  # The page scrolls.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        box = self.plotItem.vb
        if factor := _ZOOM_KEYS.get(event.text()):
            box.scaleBy((factor, factor))
        elif way := ARROWS.get(Qt.Key(event.key())):
            box.translateBy(np.multiply(way, (0.1, -0.1)) * np.ptp(box.viewRange(), axis=1))
        elif event.text() == "0":
            self._reset()
        else:
            event.ignore()

    def mouseDoubleClickEvent(self, event: QEvent) -> None:
        self._reset()

    def _reset(self) -> None:
        self.plotItem.enableAutoRange()
        if limits := self._chart.y_range:
            low, high = np.log10(limits) if self._chart.log_y else limits
            margin = 0.05 * (high - low)  # No zoom or drag may show a share above 1.
            self.plotItem.vb.setLimits(yMin=low - margin, yMax=high + margin)
            self.plotItem.setYRange(low, high)

    def _read_off(self, pointer: QPointF) -> None:
        x = self.plotItem.vb.mapSceneToView(pointer).x()
        x = 10 ** min(x, 30) if self._chart.log_x else x
        values = [
            f"{series.name} {series.y[np.abs(series.x - x).argmin()]:.3g}"
            for series in self._chart.series
            if len(series.x) and series.x.min() <= x <= series.x.max()
        ]
        self._readout.setText(f"Near {x:.3g}: {', '.join(values)}" if values else " ")


def figure_panel(item: Item, *parts: QWidget) -> QWidget:
    """Put a figure's widgets in a panel, under its title and caption."""
    words = label(item.title, "heading"), label(item.caption, "muted")
    return panel(*words, *parts, None)


def chart_panel(chart: Chart) -> QWidget:
    """Show a chart in a panel, over a line that reads off its values at the pointer."""
    readout = label(" ", "muted")
    readout.setFixedHeight(2 * readout.fontMetrics().height())
    return figure_panel(chart, ChartView(chart, readout), readout)
