"""Faces as a grid of cards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPen, QPixmap, QPixmapCache, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.gui.widgets.controls import pixmap_of, plain_tip
from facetool.gui.widgets.tables import Index
from facetool.gui.widgets.theme import colours

_PICTURE = QSize(120, 150)
_PADDING = 6


@dataclass(frozen=True)
class Card:
    photo: GalleryPhoto
    lines: tuple[str, ...]
    badge: str = ""
    ribbon: str = ""


def thumbnail_of(gallery: Gallery, photo: GalleryPhoto) -> QPixmap:
    key, pixmap = f"{photo.sha256}/{photo.id}", QPixmap()
    if not QPixmapCache.find(key, pixmap):
        pixmap = pixmap_of(gallery.thumbnail(photo.id))
        QPixmapCache.insert(key, pixmap)
    return pixmap


class CardModel(QAbstractListModel):
    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.cards: list[Card] = []
        self.load_more: Callable[[], None] | None = None
        """Set while there is another page, which the view asks for as it scrolls to the end."""

    def replace(self, cards: Sequence[Card]) -> None:
        self.beginResetModel()
        self.cards, self.load_more = list(cards), None
        self.endResetModel()

    def extend(self, cards: Sequence[Card]) -> None:
        if cards:
            self.beginInsertRows(QModelIndex(), len(self.cards), len(self.cards) + len(cards) - 1)
            self.cards += cards
            self.endInsertRows()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.cards)

    def canFetchMore(self, parent: Index) -> bool:
        return self.load_more is not None

    def fetchMore(self, parent: Index) -> None:
        load, self.load_more = self.load_more, None
        if load:
            load()

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        card = self.cards[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip("\n".join([*filter(None, card.lines), str(card.photo.source)]))
        return ", ".join(filter(None, [card.badge, *card.lines, card.ribbon]))


class CardGrid(QListView):
    """Emits `chosen` when the selection moves, and `opened` on Enter or a double click."""

    chosen = Signal(object)
    opened = Signal(object)

    def __init__(self, name: str, gallery: Gallery, lines: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._lines = lines
        self.cards = CardModel(self)
        self.setModel(self.cards)
        self.setItemDelegate(_CardPainter(self, gallery))
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setSelectionRectVisible(False)
        self.verticalScrollBar().setSingleStep(30)
        self.selectionModel().selectionChanged.connect(self._announce)
        self.activated.connect(lambda index: self.opened.emit(self.cards.cards[index.row()].photo))

    def card_size(self) -> QSize:
        text_height = self._lines * self.fontMetrics().height() + 3
        return _PICTURE + QSize(2 * _PADDING, 2 * _PADDING + text_height)

    def select_subject(self, subject: str | None) -> None:
        subjects = [card.photo.subject for card in self.cards.cards]
        if subject in subjects:
            self.setCurrentIndex(self.cards.index(subjects.index(subject)))
        else:
            self.clearSelection()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Share the spare width among the columns."""
        card = self.card_size() + QSize(2, 2)
        width = self.maximumViewportSize().width() - self.verticalScrollBar().sizeHint().width() - 2
        self.setGridSize(QSize(width // max(width // card.width(), 1), card.height()))
        super().resizeEvent(event)

    def _announce(self) -> None:
        for index in self.selectedIndexes():
            self.chosen.emit(self.cards.cards[index.row()].photo)


class _CardPainter(QStyledItemDelegate):
    def __init__(self, grid: CardGrid, gallery: Gallery) -> None:
        super().__init__(grid)
        self._grid, self._gallery = grid, gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._grid.card_size()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        card, theme = self._grid.cards.cards[index.row()], colours()
        line_height, centred = option.fontMetrics.height(), Qt.AlignmentFlag.AlignCenter
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(QColor(theme.accent), 2))
            painter.setBrush(QColor(theme.selected))
            painter.drawRoundedRect(option.rect.adjusted(1, 1, -1, -1), 6, 6)
        picture = QRect(option.rect.topLeft(), _PICTURE).translated(_PADDING, _PADDING)
        painter.drawPixmap(picture, thumbnail_of(self._gallery, card.photo))

        bold = QFont(option.font)
        bold.setWeight(QFont.Weight.DemiBold)
        painter.setFont(bold)
        badge_width = painter.fontMetrics().horizontalAdvance(card.badge) + 12
        for text, place in (
            (card.badge, QRect(picture.left(), picture.top(), badge_width, line_height + 4)),
            (card.ribbon, picture.adjusted(0, picture.height() - line_height - 2, 0, 0)),
        ):
            if text:
                painter.fillRect(place, QColor(20, 26, 34, 215))
                painter.setPen(QColor("white"))
                painter.drawText(place, centred, text)
        for number, text in enumerate(card.lines):
            painter.setFont(option.font if number else bold)
            painter.setPen(QColor(theme.muted if number else theme.text))
            top = picture.bottom() + 4 + number * line_height
            place = QRect(option.rect.left() + 2, top, option.rect.width() - 4, line_height)
            shown = painter.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, place.width()
            )
            painter.drawText(place, centred | Qt.TextFlag.TextSingleLine, shown)
        painter.restore()
