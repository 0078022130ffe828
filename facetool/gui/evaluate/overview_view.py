"""The summary of a study: its sentences, beside the chart of the cohorts."""

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from facetool.evaluation.figures import IntervalChart, Overview
from facetool.evaluation.interval_layout import lay_out
from facetool.gui.widgets.controls import label
from facetool.gui.widgets.layouts import column, frame, grow, panel, row
from facetool.gui.widgets.theme import colours

_LEAST_WIDTH = 480
_ANCHORS = {"start": 0, "middle": 0.5, "end": 1}
_DIAMOND = ((-6, 0), (0, -6), (6, 0), (0, 6))


class IntervalView(QWidget):
    """Each cohort's rates as points on their intervals."""

    def __init__(self, chart: IntervalChart) -> None:
        super().__init__()
        self._chart = chart
        self.setAccessibleName(chart.title)
        self.setMinimumWidth(_LEAST_WIDTH)
        self.setFixedHeight(round(lay_out(chart, _LEAST_WIDTH).height))

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, parts = colours(), lay_out(self._chart, self.width())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.border), 0.6))
            painter.drawLines([QLineF(*rule) for rule in parts.rules])
            for mark, low, x, high, y in parts.marks:
                colour = QColor(theme.impostor if mark.is_worse else theme.accent)
                painter.setPen(QPen(colour, 2))
                painter.drawLine(QLineF(low, y, high, y))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour)
                if mark.is_worse:
                    painter.drawPolygon([QPointF(x + across, y + up) for across, up in _DIAMOND])
                else:
                    painter.drawEllipse(QPointF(x, y), 4, 4)
            inks, font = {"muted": theme.muted, "worse": theme.impostor}, QFont(self.font())
            for words in parts.words:
                font.setBold(words.role in ("heading", "worse"))
                painter.setFont(font)
                painter.setPen(QColor(inks.get(words.role, theme.text)))
                shift = _ANCHORS[words.anchor] * painter.fontMetrics().horizontalAdvance(words.text)
                painter.drawText(QPointF(words.x - shift, words.y), words.text)


def overview_view(overview: Overview) -> QWidget:
    """Put the findings on the left, and the chart on the right."""
    findings = [
        column(label(it.question, "heading"), label(it.answer), gap=2) for it in overview.findings
    ]
    words = column(label(overview.caption, "muted"), *findings, None, gap=12)
    chart = overview.chart
    figure = panel(
        label(chart.title, "heading"), IntervalView(chart), label(chart.caption, "muted"), None
    )
    return frame(row(grow(panel(words), 4), grow(figure, 5)))
