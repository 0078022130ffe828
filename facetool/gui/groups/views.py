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
from PySide6.QtGui import QColor, QDrag, QDragMoveEvent, QDropEvent, QPainter
from PySide6.QtWidgets import QListView

from facetool.gui.widgets.controls import pixmap_of, plain_tip
from facetool.gui.widgets.tables import Index
from facetool.gui.widgets.tiles import TileView, paint_band

_FACES_MIME = "application/x-facetool-faces"
_PADDING, _ROWS_A_LAYOUT, _TILES_KEPT = 5, 4000, 400
_FLAW_BAND = QColor(138, 75, 0, 235)
_DISPLAY, _TIP = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole


@dataclass(frozen=True)
class Tile:
    """What one row of a list shows: faces, lines of text, bands and a tooltip."""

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
        tip = "\n".join([*words, tile.tip]).strip()
        return ", ".join(words) if role == _DISPLAY else plain_tip(tip)


class _FaceTiles(TileView):
    """A list whose tiles are made as they come into view. Emits `selected` on a change."""

    selected = Signal()
    outlines_focus, elision = True, Qt.TextElideMode.ElideMiddle

    def __init__(self, name: str, thumbnail: Callable[[int], bytes]) -> None:
        super().__init__(name)
        self._tiles = _Tiles(self)
        self._pixmap = lru_cache(_TILES_KEPT)(lambda face: pixmap_of(thumbnail(face)))
        self.setModel(self._tiles)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(_ROWS_A_LAYOUT)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.selectionModel().selectionChanged.connect(self.selected)

    def show_tiles(self, count: int, tile: Callable[[int], Tile]) -> None:
        """Show `count` rows, calling `tile` for a row when it is first needed."""
        self._tiles.setStringList([])
        self._tiles.tile = lru_cache(_TILES_KEPT)(tile)
        self._pixmap.cache_clear()  # A new detector makes new thumbnails.
        self._tiles.setStringList([""] * count)

    def tile(self, row: int) -> Tile:
        """Return one row's tile."""
        return self._tiles.tile(row)

    def selected_rows(self) -> list[int]:
        """Return the selected rows in order, without making their tiles."""
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        return sorted({row for it in spans for row in range(it.top(), it.bottom() + 1)})

    def select_rows(self, rows: Sequence[int]) -> None:
        """Select rows, given in order, and scroll to the first."""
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


class FaceGrid(_FaceTiles):
    """A grid of faces, whose selection can be dragged to a `GroupList`."""

    picture = QSize(96, 120)

    def __init__(self, name: str, thumbnail: Callable[[int], bytes]) -> None:
        super().__init__(name, thumbnail)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)

    def tile_size(self) -> QSize:
        """Return the size of a face with two lines below it, in pixels."""
        text_height = 2 * self.fontMetrics().height() + 3
        return self.picture + QSize(4 * _PADDING, 2 * _PADDING + text_height)

    def startDrag(self, actions: Qt.DropAction) -> None:
        drag, mime = QDrag(self), QMimeData()
        mime.setData(_FACES_MIME, b"")
        drag.setMimeData(mime)
        first = self._pixmap(self.tile(self.currentIndex().row()).faces[0])
        drag.setPixmap(first.scaled(self.picture / 2))
        drag.exec(Qt.DropAction.MoveAction)

    def paint_tile(self, painter: QPainter, place: QRect, row: int) -> None:
        """Paint the face with its flaw and ribbon, and the lines below it."""
        tile, height = self.tile(row), self.fontMetrics().height()
        picture = QRect(place.topLeft(), self.picture).translated(2 * _PADDING, _PADDING)
        painter.drawPixmap(picture, self._pixmap(tile.faces[0]))
        # The flaw goes above the brow, and is wider than the picture to fit the words.
        top = picture.adjusted(-_PADDING, 0, _PADDING, height + 2 - picture.height())
        bottom = picture.adjusted(0, picture.height() - height - 2, 0, 0)
        paint_band(painter, top, self._fitted(tile.flaw, top), _FLAW_BAND)
        paint_band(painter, bottom, self._fitted(tile.ribbon, bottom))
        first = QRect(place.left() + 2, picture.bottom() + 4, place.width() - 4, height)
        self.paint_lines(painter, first, tile.lines)

    def _fitted(self, text: str, band: QRect) -> str:
        return self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, band.width())


class GroupList(_FaceTiles):
    """A list of groups, which emits `dropped_on` with the row that faces are dragged to."""

    dropped_on = Signal(int)
    picture, alignment = QSize(44, 55), Qt.AlignmentFlag.AlignLeft
    PICTURES = 2

    def tile_size(self) -> QSize:
        """Return a row's height in pixels. Its width is the list's."""
        return QSize(1, max(self.picture.height(), 3 * self.fontMetrics().height()) + 2 * _PADDING)

    def dragEnterEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(_FACES_MIME))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(self.indexAt(event.position().toPoint()).isValid())

    def dropEvent(self, event: QDropEvent) -> None:
        if (index := self.indexAt(event.position().toPoint())).isValid():
            event.accept()
            self.dropped_on.emit(index.row())

    def paint_tile(self, painter: QPainter, place: QRect, row: int) -> None:
        """Paint the group's first faces, and the lines beside them."""
        tile, step, height = self.tile(row), self.picture.width() + 2, self.fontMetrics().height()
        picture = QRect(place.topLeft(), self.picture).translated(_PADDING, _PADDING)
        for number, face in enumerate(tile.faces):
            painter.drawPixmap(picture.translated(number * step, 0), self._pixmap(face))
        left = picture.left() + self.PICTURES * step + _PADDING
        top = place.center().y() + 1 - len(tile.lines) * height // 2
        first = QRect(left, top, place.right() - left - 2, height)
        self.paint_lines(painter, first, tile.lines)
