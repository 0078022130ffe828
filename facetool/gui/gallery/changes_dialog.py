"""The preview of an enrolment's changes to the names, tags, dates and eyes that are on record."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from facetool.gui.widgets.controls import button, label
from facetool.gui.widgets.dialogs import Dialog, fit_on_screen, make_default
from facetool.gui.widgets.layouts import column, grow, row
from facetool.gui.widgets.tables import ReadableTable
from facetool.intake.record import Failure
from facetool.wording import counted

_ADVICE = (
    "None of these has been applied. If many look wrong, a column of the spreadsheet may have "
    "slipped by a row. Each change that you apply is logged with both its values."
)


class _ChangeRows(Sequence[tuple[str, str]]):
    def __init__(self, changes: Sequence[Failure]) -> None:
        self._changes = changes

    def __len__(self) -> int:
        return len(self._changes)

    def __getitem__(self, number: int) -> tuple[str, str]:  # type: ignore[override]
        change = self._changes[number]
        return change.path, change.reason


class ChangesDialog(Dialog):
    """List the changes with both their values. Only the Apply button calls `apply`."""

    def __init__(
        self, parent: QWidget, changes: Sequence[Failure], apply: Callable[[], object]
    ) -> None:
        super().__init__(parent, "Changes to the records")
        rows = counted(len(changes), "row")
        heading = label(f"{rows} would change what is on record", "title")
        self.changes = ReadableTable("Changes", ("File", "Change"), (260,))
        self.changes.fill(_ChangeRows(changes))
        tip = "Overwrite what is on record"
        self.go = button(f"&Apply {counted(len(changes), 'change')}", tip, self.accept)
        keep = button("Keep the records as they are", "Escape", self.reject, "primary")
        footer = row(None, self.go, keep)
        self.setLayout(column(heading, label(_ADVICE), grow(self.changes), footer, margin=10))
        make_default(self, keep)
        self.accepted.connect(apply)
        fit_on_screen(self, 1000, 600)
        self.changes.table.setFocus()
        self.changes.table.selectRow(0)
