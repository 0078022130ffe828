"""What the lists that paint faces have in common."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from facetool.gui.widgets.tables import Index
from facetool.gui.widgets.theme import colours

_DARK_BAND = QColor(20, 26, 34, 215)


class TileView(QListView):
    """A list of equal tiles, which a subclass measures and paints."""

    outlines_focus = False
    elision = Qt.TextElideMode.ElideRight
    alignment = Qt.AlignmentFlag.AlignCenter

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setItemDelegate(_TilePainter(self))
        self.setUniformItemSizes(True)
        self.verticalScrollBar().setSingleStep(30)

    def tile_size(self) -> QSize:
        """Return the size of a tile, in pixels."""
        raise NotImplementedError

    def paint_tile(self, painter: QPainter, place: QRect, row: int) -> None:
        """Paint one row's tile, over its background."""
        raise NotImplementedError

    def bold_font(self) -> QFont:
        """Return the font of a tile's first line."""
        font = QFont(self.font())
        font.setWeight(QFont.Weight.DemiBold)
        return font

    def paint_lines(self, painter: QPainter, first: QRect, lines: Sequence[str]) -> None:
        """Paint a bold line in `first`, and muted ones below it."""
        for number, text in enumerate(lines):
            painter.setFont(self.font() if number else self.bold_font())
            painter.setPen(QColor(colours().muted if number else colours().text))
            shown = painter.fontMetrics().elidedText(text, self.elision, first.width())
            line = first.translated(0, number * first.height())
            painter.drawText(line, self.alignment | Qt.TextFlag.TextSingleLine, shown)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.isWrapping():  # Share the spare width among the columns.
            tile, bar = self.tile_size() + QSize(2, 2), self.verticalScrollBar().sizeHint()
            width = self.maximumViewportSize().width() - bar.width() - 2
            self.setGridSize(QSize(width // max(width // tile.width(), 1), tile.height()))
        super().resizeEvent(event)


def paint_band(painter: QPainter, band: QRect, text: str, colour: QColor = _DARK_BAND) -> None:
    """Paint white text on a band across a picture. With no text, paint nothing."""
    if text:
        painter.fillRect(band, colour)
        painter.setPen(QColor("white"))
        painter.drawText(band, Qt.AlignmentFlag.AlignCenter, text)


class _TilePainter(QStyledItemDelegate):
    def __init__(self, view: TileView) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.tile_size()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        theme, hints = colours(), QPainter.RenderHint
        painter.save()
        painter.setRenderHints(hints.Antialiasing | hints.SmoothPixmapTransform)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(QColor(theme.accent), 2))
            painter.setBrush(QColor(theme.selected))
            painter.drawRoundedRect(option.rect.adjusted(1, 1, -1, -1), 6, 6)
        elif self._view.outlines_focus and option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QPen(QColor(theme.accent), 1, Qt.PenStyle.DashLine))
            painter.drawRoundedRect(option.rect.adjusted(1, 1, -1, -1), 6, 6)
        self._view.paint_tile(painter, option.rect, index.row())
        painter.restore()
