"""Faces as a grid of cards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractListModel, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPixmap, QPixmapCache
from PySide6.QtWidgets import QListView

from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.gui.widgets.controls import pixmap_of, plain_tip
from facetool.gui.widgets.tables import Index
from facetool.gui.widgets.tiles import TileView, paint_band
from facetool.search.rank_changes import movement_text

_PICTURE = QSize(120, 150)
_PADDING = 6
_UP, _DOWN, _LEVEL = QColor("#1d5fbf"), QColor("#8a4b00"), QColor("#555f6b")


@dataclass(frozen=True)
class Card:
    """A photo, the lines below it, and the texts across its top corners and its foot."""

    photo: GalleryPhoto
    lines: tuple[str, ...]
    badge: str = ""
    ribbon: str = ""
    movement: int | None = None
    """The places that it has risen, shown opposite the badge."""

    @property
    def movement_text(self) -> str:
        return "" if self.movement is None else movement_text(self.movement)


def thumbnail_of(gallery: Gallery, photo: GalleryPhoto) -> QPixmap:
    """Return a gallery photo's thumbnail, from Qt's cache where possible."""
    key, pixmap = f"{photo.sha256}/{photo.id}/{photo.face.eyes.tolist()}", QPixmap()
    if not QPixmapCache.find(key, pixmap):
        pixmap = pixmap_of(gallery.thumbnail(photo.id))
        QPixmapCache.insert(key, pixmap)
    return pixmap


class CardModel(QAbstractListModel):
    """The cards of a grid, as a Qt list model."""

    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.cards: list[Card] = []

    def replace(self, cards: Sequence[Card]) -> None:
        """Show these cards in place of the others."""
        self.beginResetModel()
        self.cards = list(cards)
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.cards)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        card = self.cards[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip("\n".join([*filter(None, card.lines), str(card.photo.source)]))
        return ", ".join(filter(None, [card.badge, card.movement_text, *card.lines, card.ribbon]))


class CardGrid(TileView):
    """A grid of cards, which emits a photo when it is `chosen` or `opened`."""

    chosen = Signal(object)
    opened = Signal(object)

    def __init__(self, name: str, gallery: Gallery, lines: int) -> None:
        super().__init__(name)
        self._gallery, self._lines = gallery, lines
        self.cards = CardModel(self)
        self.setModel(self.cards)
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setSelectionRectVisible(False)
        self.selectionModel().selectionChanged.connect(self._announce)
        self.activated.connect(lambda index: self.opened.emit(self.cards.cards[index.row()].photo))

    def tile_size(self) -> QSize:
        """Return the size of a picture with its lines, in pixels."""
        text_height = self._lines * self.fontMetrics().height() + 3
        return _PICTURE + QSize(2 * _PADDING, 2 * _PADDING + text_height)

    def select_subject(self, subject: str | None) -> None:
        """Select the subject's card, or nothing if they have none."""
        subjects = [card.photo.subject for card in self.cards.cards]
        if subject in subjects:
            self.setCurrentIndex(self.cards.index(subjects.index(subject)))
        else:
            self.clearSelection()

    def paint_tile(self, painter: QPainter, place: QRect, row: int) -> None:
        """Paint the photo with its badge and ribbon, and the lines below it."""
        card, height = self.cards.cards[row], self.fontMetrics().height()
        picture = QRect(place.topLeft(), _PICTURE).translated(_PADDING, _PADDING)
        painter.drawPixmap(picture, thumbnail_of(self._gallery, card.photo))
        painter.setFont(self.bold_font())
        badge = QSize(painter.fontMetrics().horizontalAdvance(card.badge) + 12, height + 4)
        paint_band(painter, QRect(picture.topLeft(), badge), card.badge)
        if card.movement is not None:
            width = painter.fontMetrics().horizontalAdvance(card.movement_text) + 8
            corner = QRect(picture.right() + 1 - width, picture.top(), width, badge.height())
            colour = _UP if card.movement > 0 else _DOWN if card.movement else _LEVEL
            paint_band(painter, corner, card.movement_text, colour)
        paint_band(painter, picture.adjusted(0, picture.height() - height - 2, 0, 0), card.ribbon)
        first = QRect(place.left() + 2, picture.bottom() + 4, place.width() - 4, height)
        self.paint_lines(painter, first, card.lines)

    def _announce(self) -> None:
        for index in self.selectedIndexes():
            self.chosen.emit(self.cards.cards[index.row()].photo)
