"""The list of a probe's candidates, each with a thumbnail and where the opinion stands."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from facetool.audit.events.photos import CasePhoto
from facetool.gui.session import Session
from facetool.gui.widgets.tables import Index, TextTable

_SIDE = 56
_READ_AT_ONCE = 4


class CandidateList(TextTable):
    """Rows of a few lines. The thumbnails are read in the background, those in view first."""

    def __init__(self, session: Session) -> None:
        super().__init__("Candidates")
        self._cases, self._lane = session.workspace.cases, session.tasks.lane()
        self._photos: Sequence[CasePhoto | None] = ()
        self._icons: dict[object, QIcon] = {}
        self.horizontalHeader().hide()
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.setIconSize(QSize(_SIDE, _SIDE))
        self.setItemDelegate(_WithThumbnail(self))
        metrics = self.fontMetrics()
        self.verticalHeader().setDefaultSectionSize(max(_SIDE, 3 * metrics.lineSpacing()) + 6)
        self.setMinimumWidth(_SIDE + metrics.horizontalAdvance("Inconclusive, disputed") + 40)

    def show_rows(
        self, texts: Sequence[str], photos: Sequence[CasePhoto | None], current: int = 0
    ) -> None:
        """List these candidates, and forget the thumbnails of any others."""
        self.refill(("Candidate",), [(it,) for it in texts])
        self.setColumnWidth(0, _SIDE)  # It stretches to the list's width.
        with QSignalBlocker(self):
            self.selectRow(current)
        if photos != self._photos:
            listed = {_key(it) for it in photos if it}
            self._photos = photos
            self._icons = {key: it for key, it in self._icons.items() if key in listed}
            self._read_more()

    def thumbnail(self, row: int) -> QIcon | None:
        """Return a row's thumbnail, once it has been read. An unreadable photo's is empty."""
        photo = self._photos[row] if row < len(self._photos) else None
        return self._icons.get(_key(photo)) if photo else None

    def _read_more(self) -> None:
        top, side = max(self.rowAt(0), 0), round(_SIDE * min(self.devicePixelRatioF(), 4))
        photos = [*self._photos[top:], *self._photos[:top]]
        due = [it for it in photos if it and _key(it) not in self._icons][:_READ_AT_ONCE]
        self._lane.abandon()
        if due:
            self._lane.start(
                "Reading thumbnails",
                lambda _: [self._cases.thumbnail(it, side) for it in due],
                partial(self._keep, due),
            )

    def _keep(self, photos: list[CasePhoto], squares: list[np.ndarray | None]) -> None:
        for photo, square in zip(photos, squares, strict=True):
            self._icons[_key(photo)] = QIcon() if square is None else _icon_of(square)
        self.viewport().update()
        self._read_more()


def _key(photo: CasePhoto) -> object:
    """Two subjects may be enrolled from one photo."""
    return photo.sha256, *photo.face.points


def _icon_of(square: np.ndarray) -> QIcon:
    side = len(square)
    image = QImage(square.tobytes(), side, side, 3 * side, QImage.Format.Format_RGB888)
    icon, pixmap = QIcon(), QPixmap.fromImage(image)
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):  # Qt would tint the selected face.
        icon.addPixmap(pixmap, mode)
    return icon


class _WithThumbnail(QStyledItemDelegate):
    def __init__(self, table: CandidateList) -> None:
        super().__init__(table)
        self._table = table

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.features |= QStyleOptionViewItem.ViewItemFeature.HasDecoration
        option.icon = self._table.thumbnail(index.row()) or QIcon()
        option.decorationSize = self._table.iconSize()
