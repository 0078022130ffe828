"""Read-only tables of text, which look and work alike on every screen."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QPlainTextEdit,
    QTableView,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from facetool.gui.tasks import timer
from facetool.gui.widgets.controls import named, plain_tip
from facetool.gui.widgets.layouts import column, grow
from facetool.gui.widgets.theme import colours

Index = QModelIndex | QPersistentModelIndex
_DISPLAY, _TIP = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole
_TICK, _BACKGROUND = Qt.ItemDataRole.CheckStateRole, Qt.ItemDataRole.BackgroundRole
IsMarked = Callable[[Sequence[object]], bool]
_ROWS_AT_ONCE = 200


def _show_as_rows(table: QTableView, name: str) -> None:
    table.setAccessibleName(name)
    table.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.setTabKeyNavigation(False)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 8)
    header = table.horizontalHeader()
    header.setHighlightSections(False)
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)


class TextTable(QTableWidget):
    """Read-only rows of text, selected one at a time."""

    def __init__(self, name: str) -> None:
        super().__init__()
        _show_as_rows(self, name)
        self.horizontalHeader().setMaximumSectionSize(2000)
        self.horizontalHeader().setDefaultSectionSize(50)
        self._rows: Sequence[Sequence[object]] = ()
        self._filled = 0
        self._filling = timer(self, 1, lambda: self._fill_from(self._filled))

    def fill(self, headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """Replace the headers and rows, and fit the columns to them."""
        self.setRowCount(0)
        self.setColumnCount(len(headers))
        self.setHorizontalHeaderLabels(list(headers))
        self.setRowCount(len(rows))
        self._set_texts(rows)
        self.horizontalHeader().setStretchLastSection(False)
        for number in range(len(headers)):
            self.resizeColumnToContents(number)
            widest = 420 if number < len(headers) - 1 else 110  # The last also takes what is spare.
            self.setColumnWidth(number, min(self.columnWidth(number) + 12, widest))
        self.horizontalHeader().setStretchLastSection(True)

    def refill(
        self, headers: Sequence[str], rows: Sequence[Sequence[object]], longest: Sequence[str] = ()
    ) -> None:
        """Fill the table, keeping the selection with no signal and room for the `longest` texts."""
        current = self.currentRow()
        with QSignalBlocker(self):
            if self.rowCount() == len(rows) > 0:
                self._set_texts(rows)
                return
            self.fill(headers, rows)
            for number, text in enumerate(longest):
                width = self.fontMetrics().horizontalAdvance(text) + 12
                self.setColumnWidth(number, max(width, self.columnWidth(number) - 12))
            self.selectRow(min(max(current, 0), len(rows) - 1))

    def fill_used(self, headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """Fill the table, and show only the columns in which some row says something."""
        self.setColumnCount(0)  # A hidden column cannot be fitted.
        self.fill(headers, rows)
        for number in range(len(headers)):
            self.setColumnHidden(number, all(cells[number] == "" for cells in rows))

    def fit_height(self, most_rows: int) -> None:
        """Take no more height than the rows need, and scroll beyond `most_rows`."""
        rows = min(self.rowCount(), most_rows) * self.verticalHeader().defaultSectionSize()
        bars = (self.horizontalHeader(), self.horizontalScrollBar())
        self.setFixedHeight(
            rows + sum(it.sizeHint().height() for it in bars) + 2 * self.frameWidth()
        )

    def selected_row(self) -> int | None:
        """Return the number of the selected row, if there is one."""
        return next((index.row() for index in self.selectionModel().selectedRows()), None)

    def _set_texts(self, rows: Sequence[Sequence[object]]) -> None:
        self._rows = rows
        self._fill_from(0)

    def _fill_from(self, start: int) -> None:
        """A long table is filled over several turns of the event loop, so as not to stall it."""
        self._filled = min(start + _ROWS_AT_ONCE, len(self._rows), self.rowCount())
        for row_number in range(start, self._filled):
            for column_number, cell in enumerate(self._rows[row_number]):
                item = QTableWidgetItem(str(cell))
                item.setToolTip(plain_tip(str(cell)))
                self.setItem(row_number, column_number, item)
        if self._filled < min(len(self._rows), self.rowCount()):
            self._filling.start()
        else:
            self._filling.stop()
            self._rows = ()


class _Rows(QAbstractTableModel):
    def __init__(
        self, parent: QTableView, headers: Sequence[str], is_marked: IsMarked | None
    ) -> None:
        super().__init__(parent)
        self._headers, self._is_marked = headers, is_marked
        self.rows: Sequence[Sequence[object]] = ()
        self.ticked: set[int] | None = None

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self._headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        is_wanted = role == _DISPLAY and orientation == Qt.Orientation.Horizontal
        return self._headers[section] if is_wanted else None

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _TICK and self.ticked is not None and index.column() == 0:
            return Qt.CheckState.Checked if index.row() in self.ticked else Qt.CheckState.Unchecked
        if role == _BACKGROUND and self._is_marked and self._is_marked(self.rows[index.row()]):
            return QColor(colours().error)
        if role not in (_DISPLAY, _TIP):
            return None
        text = str(self.rows[index.row()][index.column()])
        return text if role == _DISPLAY else plain_tip(text)

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        has_box = self.ticked is not None and index.column() == 0
        return flags | Qt.ItemFlag.ItemIsUserCheckable if has_box else flags

    def setData(self, index: Index, value: Any, role: int = _TICK) -> bool:
        if role != _TICK or self.ticked is None:
            return False
        is_ticked = Qt.CheckState(value) == Qt.CheckState.Checked
        (self.ticked.add if is_ticked else self.ticked.discard)(index.row())
        self.dataChanged.emit(index, index)
        return True


class LongTable(QTableView):
    """A table of any number of rows, each read as it comes into view."""

    ticks_changed = Signal()

    def __init__(
        self,
        name: str,
        headers: Sequence[str],
        widths: Sequence[int] = (),
        is_marked: IsMarked | None = None,
    ) -> None:
        """The columns after those with `widths` share what is left. A marked row is red."""
        super().__init__()
        self._rows = _Rows(self, headers, is_marked)
        self._rows.dataChanged.connect(self.ticks_changed)
        self.setModel(self._rows)
        _show_as_rows(self, name)
        for number, width in enumerate(widths):
            self.setColumnWidth(number, width)
        for number in range(len(widths), len(headers)):
            self.horizontalHeader().setSectionResizeMode(number, QHeaderView.ResizeMode.Stretch)

    @property
    def rows(self) -> Sequence[Sequence[object]]:
        return self._rows.rows

    def fill(self, rows: Sequence[Sequence[object]]) -> None:
        """Show these rows, without copying them."""
        self._rows.beginResetModel()
        self._rows.rows = rows
        self._rows.endResetModel()

    @property
    def ticked(self) -> set[int]:
        """The numbers of the rows whose box is ticked."""
        return self._rows.ticked or set()

    def add_ticks(self, ticked: set[int]) -> None:
        """Give each row a tick box, and tick those of the rows with these numbers."""
        self._rows.ticked = set(ticked)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._rows.ticked is not None:  # Space ticks the row, whichever cell was clicked.
            self.setCurrentIndex(self.currentIndex().siblingAtColumn(0))
        super().keyPressEvent(event)


class ReadableTable(QWidget):
    """A `LongTable`, above the whole text of its selected row, to read or copy."""

    def __init__(
        self,
        name: str,
        headers: Sequence[str],
        widths: Sequence[int] = (),
        is_marked: IsMarked | None = None,
    ) -> None:
        super().__init__()
        self._headers, self._short = headers, len(widths)
        self.table = LongTable(name, headers, widths, is_marked)
        self.text = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "The selected row")
        self.text.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 12)
        self.setLayout(column(grow(self.table), self.text, gap=4))
        self.table.selectionModel().selectionChanged.connect(self._show_selected)

    def fill(self, rows: Sequence[Sequence[object]]) -> None:
        """Show these rows, without copying them."""
        self.table.fill(rows)
        self.text.clear()

    def _show_selected(self) -> None:
        """The narrow columns share a line, and each wide one has its own."""
        self.text.clear()
        for index in self.table.selectionModel().selectedRows():
            cells = zip(self._headers, self.table.rows[index.row()], strict=True)
            parts = [f"{header}: {cell}" if cell != "" else "" for header, cell in cells]
            first = "   ".join(filter(None, parts[: self._short]))
            self.text.setPlainText("\n".join([first, *parts[self._short :]]))
