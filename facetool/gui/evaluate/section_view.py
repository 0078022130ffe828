"""One part of an evaluation, with its tables, charts and pictures."""

from collections import deque

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from facetool.evaluation.figures import Chart, Item, Overview, Pictures, Section, Table
from facetool.gui.evaluate.overview_view import overview_view
from facetool.gui.widgets.chart_view import chart_panel, figure_panel
from facetool.gui.widgets.controls import label, named, pixmap_of
from facetool.gui.widgets.layouts import column, frame, scrolling
from facetool.gui.widgets.tables import TextTable

_PAINTING_PAUSE_MS = 25
_ROWS_AROUND_A_TABLE, _FEWEST_ROWS = 6, 5  # Its title, caption and header are that tall.
_PICTURES_A_ROW = 6


class SectionView(QWidget):
    """A page on which charts stand two abreast, and anything else takes the whole width.

    Items are built one a turn of the event loop, since a page of charts would stall it.
    """

    def __init__(self, section: Section) -> None:
        super().__init__()
        self._grid, self._cell = QGridLayout(), 0
        for side in (0, 1):
            self._grid.setColumnStretch(side, 1)
        self.setLayout(column(scrolling(column(self._grid, None), section.title)))
        self.waiting = deque(section.items)
        self._add_next()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_tables()

    def _fit_tables(self) -> None:
        """Each table fits on the page with its header in view, and scrolls beyond that."""
        for table in self.findChildren(TextTable):
            room = self.height() // table.verticalHeader().defaultSectionSize()
            table.fit_height(max(room - _ROWS_AROUND_A_TABLE, _FEWEST_ROWS))

    def _add_next(self) -> None:
        if self.waiting:
            item = self.waiting.popleft()
            span = 1 if isinstance(item, Chart) else 2
            self._cell += self._cell % span
            self._grid.addWidget(_item_view(item), *divmod(self._cell, 2), 1, span)
            self._cell += span
            self._fit_tables()
            QTimer.singleShot(_PAINTING_PAUSE_MS, self, self._add_next)


def _item_view(item: Item) -> QWidget:
    if isinstance(item, Chart):
        return chart_panel(item)
    if isinstance(item, Overview):
        return overview_view(item)
    if isinstance(item, Pictures):
        return figure_panel(item, _pictures_view(item))
    return figure_panel(item, *([_table_view(item)] if item.rows else []))


def _table_view(table: Table) -> QWidget:
    view = TextTable(table.title)
    view.fill(table.headers, table.rows)
    return view


def _pictures_view(pictures: Pictures) -> QWidget:
    grid, across = QGridLayout(), pictures.columns or _PICTURES_A_ROW
    for number, (caption, jpeg) in enumerate(pictures.items):
        picture, words = named(QLabel(), caption), label(caption)
        picture.setPixmap(pixmap_of(jpeg))
        words.setFixedWidth(150)
        grid.addLayout(column(picture, words, None), number // across, number % across)
    grid.setColumnStretch(across, 1)
    return frame(grid)
