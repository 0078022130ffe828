"""Lists of groups and grids of faces that make and paint only the rows in sight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QMimeData,
    QRect,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QDrag,
    QDragMoveEvent,
    QDropEvent,
    QFont,
    QPainter,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from facetool.gui.widgets.controls import pixmap_of, plain_tip
from facetool.gui.widgets.tables import Index
from facetool.gui.widgets.theme import colours

_FACES_MIME = "application/x-facetool-faces"
_PADDING, _ROWS_A_LAYOUT, _TILES_KEPT = 5, 4000, 400
_RIBBON_BAND, _FLAW_BAND = QColor(20, 26, 34, 215), QColor(138, 75, 0, 235)
_DISPLAY, _TIP = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole


@dataclass(frozen=True)
class Tile:
    faces: Sequence[int]
    """Those to picture."""

    lines: tuple[str, ...]
    ribbon: str = ""
    tip: str = ""
    flaw: str = ""


class _Tiles(QStringListModel):
    """Qt counts the rows itself: laying out asks for that once a row, too often for Python."""

    tile: Callable[[int], Tile]

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TIP):
            return None
        tile = self.tile(index.row())
        words = [*filter(None, [*tile.lines, tile.ribbon, tile.flaw])]
        return (
            ", ".join(words)
            if role == _DISPLAY
            else plain_tip("\n".join([*words, tile.tip]).strip())
        )


class TileView(QListView):
    """Emits `selected` when the selection changes."""

    selected = Signal()
    picture = QSize()

    def __init__(self, name: str, thumbnail: Callable[[int], bytes]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._tiles = _Tiles(self)
        self._pixmap = lru_cache(_TILES_KEPT)(lambda face: pixmap_of(thumbnail(face)))
        self.setModel(self._tiles)
        self.setItemDelegate(_TilePainter(self))
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setUniformItemSizes(True)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(_ROWS_A_LAYOUT)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(30)
        self.selectionModel().selectionChanged.connect(self.selected)

    def show_tiles(self, count: int, tile: Callable[[int], Tile]) -> None:
        self._tiles.setStringList([])
        self._tiles.tile = lru_cache(_TILES_KEPT)(tile)
        self._pixmap.cache_clear()  # A new detector makes new thumbnails.
        self._tiles.setStringList([""] * count)

    def tile(self, row: int) -> Tile:
        return self._tiles.tile(row)

    def selected_rows(self) -> list[int]:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        return sorted({row for it in spans for row in range(it.top(), it.bottom() + 1)})

    def select_rows(self, rows: Sequence[int]) -> None:
        selection, flag = QItemSelection(), QItemSelectionModel.SelectionFlag
        for _, pairs in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            run = [row for _, row in pairs]
            selection.select(self._tiles.index(run[0]), self._tiles.index(run[-1]))
        if rows:
            self.selectionModel().setCurrentIndex(self._tiles.index(rows[0]), flag.NoUpdate)
            if rows[0] >= _ROWS_A_LAYOUT:  # It cannot be scrolled to before it is laid out.
                self.setBatchSize(rows[0] + _ROWS_A_LAYOUT)
                self.doItemsLayout()
                self.setBatchSize(_ROWS_A_LAYOUT)
            self.scrollTo(self.currentIndex())
        self.selectionModel().select(selection, flag.ClearAndSelect)

    def keyboardSearch(self, search: str) -> None:
        """Qt's own would make every row."""

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        self.viewport().update()  # Qt would work out the place of each selected row.

    def tile_size(self) -> QSize:
        raise NotImplementedError

    def paint_tile(self, painter: QPainter, place: QRect, tile: Tile) -> None:
        raise NotImplementedError

    def _paint_lines(
        self, painter: QPainter, first: QRect, tile: Tile, align: Qt.AlignmentFlag
    ) -> None:
        bold, theme = QFont(self.font()), colours()
        bold.setWeight(QFont.Weight.DemiBold)
        for number, text in enumerate(tile.lines):
            painter.setFont(self.font() if number else bold)
            painter.setPen(QColor(theme.muted if number else theme.text))
            shown = painter.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideMiddle, first.width()
            )
            line = first.translated(0, number * first.height())
            painter.drawText(line, align | Qt.TextFlag.TextSingleLine, shown)


class FaceGrid(TileView):
    """Its selection can be dragged to a `GroupList`."""

    picture = QSize(96, 120)

    def __init__(self, name: str, thumbnail: Callable[[int], bytes]) -> None:
        super().__init__(name, thumbnail)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)

    def tile_size(self) -> QSize:
        return self.picture + QSize(
            4 * _PADDING, 2 * _PADDING + 2 * self.fontMetrics().height() + 3
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Share the spare width among the columns."""
        tile = self.tile_size() + QSize(2, 2)
        width = self.maximumViewportSize().width() - self.verticalScrollBar().sizeHint().width() - 2
        self.setGridSize(QSize(width // max(width // tile.width(), 1), tile.height()))
        super().resizeEvent(event)

    def startDrag(self, actions: Qt.DropAction) -> None:
        drag, mime = QDrag(self), QMimeData()
        mime.setData(_FACES_MIME, b"")
        drag.setMimeData(mime)
        first = self._pixmap(self.tile(self.currentIndex().row()).faces[0])
        drag.setPixmap(first.scaled(self.picture / 2))
        drag.exec(Qt.DropAction.MoveAction)

    def paint_tile(self, painter: QPainter, place: QRect, tile: Tile) -> None:
        height, centred = self.fontMetrics().height(), Qt.AlignmentFlag.AlignCenter
        picture = QRect(place.topLeft(), self.picture).translated(2 * _PADDING, _PADDING)
        painter.drawPixmap(picture, self._pixmap(tile.faces[0]))
        band = QRect(picture.topLeft(), QSize(picture.width(), height + 2))
        if tile.flaw:  # Above the brow, and wider than the picture, to fit the words.
            _paint_band(painter, band.adjusted(-_PADDING, 0, _PADDING, 0), tile.flaw, _FLAW_BAND)
        if tile.ribbon:
            band.moveBottom(picture.bottom())
            _paint_band(painter, band, tile.ribbon, _RIBBON_BAND)
        first = QRect(place.left() + 2, picture.bottom() + 4, place.width() - 4, height)
        self._paint_lines(painter, first, tile, centred)


def _paint_band(painter: QPainter, band: QRect, text: str, colour: QColor) -> None:
    painter.fillRect(band, colour)
    painter.setPen(QColor("white"))
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, band.width())
    painter.drawText(band, Qt.AlignmentFlag.AlignCenter, shown)


class GroupList(TileView):
    """Emits `dropped_on` with the row that faces were dragged to."""

    dropped_on = Signal(int)
    picture = QSize(44, 55)
    PICTURES = 2

    def tile_size(self) -> QSize:
        return QSize(1, max(self.picture.height(), 3 * self.fontMetrics().height()) + 2 * _PADDING)

    def dragEnterEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(_FACES_MIME))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(self.indexAt(event.position().toPoint()).isValid())

    def dropEvent(self, event: QDropEvent) -> None:
        if (index := self.indexAt(event.position().toPoint())).isValid():
            event.accept()
            self.dropped_on.emit(index.row())

    def paint_tile(self, painter: QPainter, place: QRect, tile: Tile) -> None:
        step, height = self.picture.width() + 2, self.fontMetrics().height()
        picture = QRect(place.topLeft(), self.picture).translated(_PADDING, _PADDING)
        for number, face in enumerate(tile.faces):
            painter.drawPixmap(picture.translated(number * step, 0), self._pixmap(face))
        left = picture.left() + self.PICTURES * step + _PADDING
        top = place.center().y() + 1 - len(tile.lines) * height // 2
        first = QRect(left, top, place.right() - left - 2, height)
        self._paint_lines(painter, first, tile, Qt.AlignmentFlag.AlignLeft)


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
        elif option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QPen(QColor(theme.accent), 1, Qt.PenStyle.DashLine))
            painter.drawRoundedRect(option.rect.adjusted(1, 1, -1, -1), 6, 6)
        self._view.paint_tile(painter, option.rect, self._view.tile(index.row()))
        painter.restore()
