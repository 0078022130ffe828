"""A grid of any number of subjects, which holds only the cards in view."""

import math

from PySide6.QtCore import QCoreApplication, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QListView, QScrollBar

from facetool.gallery.listing import Listing
from facetool.gallery.records import Gallery, GalleryPhoto, GallerySubject
from facetool.gui.widgets.cards import Card, CardGrid
from facetool.wording import counted

# The bar counts in these and not in pixels, which would overflow it in a very large gallery.
_STEPS_A_ROW = 7


class SubjectGrid(CardGrid):
    """A grid whose model holds one screenful, since Qt lays out every row of a model.

    `bar` scrolls through the whole listing.
    """

    subject_chosen = Signal(object)

    def __init__(self, gallery: Gallery) -> None:
        super().__init__("Subjects", gallery, 3)
        self._listing: Listing | None = None
        self._shown, self._columns = range(0), 1
        self._current: GalleryPhoto | None = None
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setAutoScroll(False)
        self.bar = QScrollBar(self)  # It lies in the width that `CardGrid` leaves for its own.
        self.bar.setAccessibleName("Position among the subjects")
        self.bar.valueChanged.connect(self._follow_bar)
        self.chosen.connect(self._choose)

    def show_listing(self, listing: Listing, keep_place: bool) -> None:
        """Show a listing, from its start or from the same place as the last."""
        self._listing, self._shown = listing, range(0)
        self.cards.replace([])
        with QSignalBlocker(self.bar):
            self.bar.setValue(self.bar.value() if keep_place else 0)
        self._fit_bar()
        position = self._position() if keep_place else 0
        if page := self._gallery.page(listing, min(position, max(len(listing) - 1, 0)), 1):
            self._choose(page[0].photo)
        self._follow_bar()

    def go_to(self, position: int) -> None:
        """Select the subject at this position in the list, and bring them into view."""
        if not self._listing:
            return
        position = min(max(position, 0), len(self._listing) - 1)
        top = position // self._columns * _STEPS_A_ROW
        lowest = top + _STEPS_A_ROW - self.bar.pageStep()
        self.bar.setValue(min(max(self.bar.value(), lowest), top))
        for subject in self._gallery.page(self._listing, position, 1):
            self._choose(subject.photo)
            self._mark_current()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        everyone = len(self._listing or ())
        page = self._columns * max(self.bar.pageStep() // _STEPS_A_ROW, 1)
        steps: dict[int, int] = {
            Qt.Key.Key_Right: 1,
            Qt.Key.Key_Left: -1,
            Qt.Key.Key_Down: self._columns,
            Qt.Key.Key_Up: -self._columns,
            Qt.Key.Key_PageDown: page,
            Qt.Key.Key_PageUp: -page,
            Qt.Key.Key_End: everyone,
            Qt.Key.Key_Home: -everyone,
        }
        if event.key() in steps:
            self.go_to(self._position() + steps[event.key()])
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt's would look only at the cards in view. The filter does this job."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        QCoreApplication.sendEvent(self.bar, event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        first = self.bar.value() // _STEPS_A_ROW * self._columns
        before = self._columns
        super().resizeEvent(event)
        inside, width = self.viewport().geometry(), self.bar.sizeHint().width()
        self.bar.setGeometry(inside.right() - width, inside.top(), width, inside.height())
        self._fit_bar()
        if self._columns != before:
            self.bar.setValue(first // self._columns * _STEPS_A_ROW)
        self._follow_bar()

    def _position(self) -> int:
        if self._listing and self._current:
            return self._listing.position_of(self._current.subject_id)
        return 0

    def _choose(self, photo: GalleryPhoto) -> None:
        self._current = photo
        self.subject_chosen.emit(photo)

    def _fit_bar(self) -> None:
        cell = self.gridSize().expandedTo(self.tile_size())
        self._columns = max(self.viewport().width() // cell.width(), 1)
        rows = math.ceil(len(self._listing or ()) / self._columns)
        in_view = self.viewport().height() * _STEPS_A_ROW // cell.height()
        with QSignalBlocker(self.bar):
            self.bar.setPageStep(in_view)
            self.bar.setMaximum(max(rows * _STEPS_A_ROW - in_view, 0))
        self.bar.setVisible(self.bar.maximum() > 0)

    def _follow_bar(self) -> None:
        if not self._listing:
            return
        row, steps = divmod(self.bar.value(), _STEPS_A_ROW)
        rows = self.bar.pageStep() // _STEPS_A_ROW + 2
        wanted = range(row * self._columns, (row + rows) * self._columns)
        if wanted != self._shown:
            self._shown = wanted
            page = self._gallery.page(self._listing, wanted.start, len(wanted))
            self.cards.replace([_card(subject) for subject in page])
        self.doItemsLayout()
        self._mark_current()
        self.verticalScrollBar().setValue(steps * self.gridSize().height() // _STEPS_A_ROW)

    def _mark_current(self) -> None:
        with QSignalBlocker(self):
            self.select_subject(self._current.subject if self._current else None)


def _card(subject: GallerySubject) -> Card:
    photos = counted(subject.photo_count, "photo")
    return Card(subject.photo, (subject.photo.title, str(subject.photo.tags), photos))
