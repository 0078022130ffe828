"""The dialog that shows how a manifest will be read, and lets the user put that right."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QSpinBox, QWidget

from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, combo, label, named, set_role
from facetool.gui.widgets.dialogs import TABLE_FILTER, Dialog, ask_for_file
from facetool.gui.widgets.layouts import column, grow, row
from facetool.gui.widgets.tables import TextTable
from facetool.intake.manifest import MappedManifest
from facetool.intake.manifest_preview import MEANINGS, ManifestPreview, describe_manifest
from facetool.intake.table import MOST_LINES_ABOVE_HEADER, TableMapping

_DATE_ORDERS = [
    ("As the file shows", None),
    ("Day first (31/12/1990)", True),
    ("Month first (12/31/1990)", False),
]
_DATE_EVIDENCE = {frozenset({True}): " (day first)", frozenset({False}): " (month first)"}


def ask_for_manifest(
    parent: QWidget, session: Session, verb: str, then: Callable[[MappedManifest], object]
) -> None:
    """Ask for a manifest, and go on as `preview_manifest` does."""
    preview = partial(preview_manifest, parent, session, verb, then)
    ask_for_file(parent, f"{verb} on a manifest", TABLE_FILTER, preview)


def preview_manifest(
    parent: QWidget,
    session: Session,
    verb: str,
    then: Callable[[MappedManifest], object],
    path: Path,
) -> "MappingPreview":
    """Show how a manifest will be read, and call `then` if the user presses the `verb` button."""
    dialog = MappingPreview(parent.window(), session, path, verb)
    dialog.accepted.connect(lambda: then(MappedManifest(path, dialog.mapping, is_whole=True)))
    dialog.open()
    return dialog


class MappingPreview(Dialog):
    """A manifest's columns, cohorts and problems under `mapping`, which the user edits."""

    def __init__(self, parent: QWidget, session: Session, path: Path, verb: str) -> None:
        super().__init__(parent, f"Check the columns of {path.name}")
        self.mapping, self._path, self._lane = TableMapping(), path, session.tasks.lane()
        self._preview: ManifestPreview | None = None

        self.sheet = combo("Sheet", "The workbook's sheet to read")
        self.sheet.setPlaceholderText("Choose a sheet")
        self.sheet.setMinimumContentsLength(16)
        self.header_line = named(QSpinBox(maximum=10 * MOST_LINES_ABOVE_HEADER), "Header line")
        self.header_line.setKeyboardTracking(False)
        self.header_line.setSpecialValueText("No header")

        self.dates = combo("Dates", "How a date such as 01/02/1990 is read", _DATE_ORDERS)
        self.dates.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.columns, self.values = TextTable("Columns"), TextTable("Cohorts")
        choices = [(text, meaning) for meaning, text in MEANINGS.items()]
        self.meaning = combo("Meaning of the selected column", "What this column holds", choices)
        self.meaning.setMaxVisibleItems(len(choices))
        self.problems = named(
            QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Problems and notes"
        )
        self.problems.setFixedHeight(100)
        self.summary = label()
        self.go = button(verb, "Go on with the rows that can be used", self.accept, "primary")
        self.go.setDefault(True)
        self._sheet_caption = label("Sheet", wrap=False)
        self._remembered = label("Read as the last table with this header was.", "muted", False)
        self._remembered.hide()
        self._lay_out(button("Cancel", "Change nothing", self.reject))

        self.sheet.textActivated.connect(
            lambda name: self._change(sheet=name, header_line=None, columns=self._by_header())
        )
        self.header_line.valueChanged.connect(lambda line: self._change(header_line=line))
        self.dates.activated.connect(lambda: self._change(day_first=self.dates.currentData()))
        self.meaning.activated.connect(self._assign)
        self.columns.itemSelectionChanged.connect(self._show_meaning)
        self.columns.doubleClicked.connect(lambda: self.meaning.showPopup())
        self.finished.connect(lambda: self._lane.abandon())
        self._show_sheets([], None)
        self.columns.setFocus()
        self._say("Reading the manifest…", role="muted")
        recall = session.workspace.records.mappings.recall
        self._lane.start("Checking the manifest", lambda _: recall(path), self._begin, self._say)

    def _begin(self, remembered: TableMapping) -> None:
        self._remembered.setVisible(remembered != TableMapping())
        self.dates.setCurrentIndex([it for _, it in _DATE_ORDERS].index(remembered.day_first))
        self._change(**vars(remembered))

    def _lay_out(self, cancel: QWidget) -> None:
        caption = partial(label, wrap=False)
        sheet = (self._sheet_caption, self.sheet, caption("Header line"), self.header_line)
        options = row(*sheet, caption("Dates"), self.dates, None, self._remembered)
        meaning = row(caption("The selected column holds"), self.meaning, None)
        columns = column(caption("Columns", "heading"), self.columns, meaning)
        cohorts = column(caption("Cohorts", "heading"), self.values)
        tables = row(grow(columns, 5), grow(cohorts, 4))
        buttons = row(grow(self.summary), cancel, self.go)
        self.setLayout(column(options, grow(tables), self.problems, buttons, margin=14))
        self.resize(1100, 620)

    def _by_header(self) -> dict[str | int, str]:
        """Where the sheets are alike, as a month's each, what was remembered holds for all."""
        is_alike = self._preview and self._preview.table.has_rival_sheets
        return {k: it for k, it in self.mapping.columns.items() if is_alike and isinstance(k, str)}

    def _assign(self) -> None:
        if (position := self.columns.currentRow() + 1) > 0:
            self._change(columns={**self.mapping.columns, position: self.meaning.currentData()})

    def _change(self, **settled: Any) -> None:
        self.mapping = replace(self.mapping, **settled)
        self._say("Reading the manifest…", can_enrol=False, role="muted")
        describe = partial(describe_manifest, self._path, self.mapping)
        self._lane.start("Checking the manifest", describe, self._show, self._say)

    def _say(self, text: str, can_enrol: bool = False, role: str = "heading") -> None:
        self.summary.setText(text)
        set_role(self.summary, role)
        self.go.setEnabled(can_enrol)

    def _show(self, preview: ManifestPreview) -> None:
        self._preview, table = preview, preview.table
        self._show_sheets(table.sheet_names, None if table.has_rival_sheets else table.sheet.name)
        with QSignalBlocker(self.header_line):
            self.header_line.setValue(table.header_line)
        if self.mapping.day_first is None:
            evidence = _DATE_EVIDENCE.get(preview.day_orders, "")
            self.dates.setItemText(0, _DATE_ORDERS[0][0] + evidence)
        selected = max(self.columns.currentRow(), 0)
        self.columns.fill(
            ("Header", "Read as", "First values"),
            [(it.header, MEANINGS[it.meaning], "  |  ".join(it.samples)) for it in preview.columns],
        )
        self.columns.selectRow(min(selected, len(preview.columns) - 1))
        self.values.fill(
            ("Tag", "Written", "Rows", "Cohort"),
            [(it.demographic, it.written, f"{rows:,}", it.outcome) for it, rows in preview.cohorts],
        )
        self.problems.setPlainText("\n".join(preview.notes + preview.problems))
        self.problems.setVisible(bool(preview.notes or preview.problems))
        is_clean = preview.can_enrol and preview.usable_rows == preview.rows
        is_unmapped = not {"path", "subject"} <= {it.meaning for it in preview.columns}
        advice = " Select that column, and choose what it holds." if is_unmapped else ""
        self._say(preview.summary + advice, preview.can_enrol, "" if is_clean else "heading")

    def _show_sheets(self, names: list[str], current: str | None) -> None:
        self.sheet.clear()
        self.sheet.addItems(names)
        self.sheet.setCurrentIndex(names.index(current) if current in names else -1)
        for widget in (self._sheet_caption, self.sheet):
            widget.setVisible(len(names) > 1)

    def _show_meaning(self) -> None:
        if self._preview and 0 <= self.columns.currentRow() < len(self._preview.columns):
            meaning = self._preview.columns[self.columns.currentRow()].meaning
            self.meaning.setCurrentIndex(self.meaning.findData(meaning))
