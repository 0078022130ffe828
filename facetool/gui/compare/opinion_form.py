"""The examiner's own findings on a pair: the checklist, the marks and the conclusion."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QButtonGroup, QLineEdit, QRadioButton, QWidget

from facetool.audit.events.opinion import COMPONENTS, CONCLUSIONS, FINDINGS, Mark, Observation
from facetool.gui.compare.adjudication import Adjudication
from facetool.gui.compare.pair_view import PairView
from facetool.gui.widgets.controls import button, text_field
from facetool.gui.widgets.layouts import column, grow, row
from facetool.gui.widgets.photo_view import AIMING_KEYS
from facetool.gui.widgets.tables import TextTable

_FINDING_KEYS = dict(zip(FINDINGS, "SDV", strict=True))


def _show_text(field: QLineEdit, text: str) -> None:
    if field.text() != text:  # Setting it would move the cursor of someone who is typing.
        field.setText(text)


class Checklist(QWidget):
    """A finding and a note for each morphological component."""

    def __init__(self, model: Adjudication) -> None:
        super().__init__()
        self._model, self.table = model, TextTable("Morphological components")
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.note = text_field("Note on the selected component")
        self._shown_key: object = None
        buttons = []
        for finding, key in _FINDING_KEYS.items():
            find = partial(self._find, finding)
            text = f"{finding.capitalize()} ({key})"
            buttons.append(button(text, "Again to clear it", find))
            QShortcut(key, self.table, find, context=Qt.ShortcutContext.WidgetShortcut)
        self.setLayout(column(grow(self.table), row(*buttons), self.note))
        self.table.itemSelectionChanged.connect(self.show_opinion)
        self.note.textEdited.connect(
            lambda text: self._observe(f"checklist {self.table.currentRow()}", note=text)
        )

    def show_opinion(self) -> None:
        """Show the findings on the current candidate."""
        candidate = self._model.candidate
        if (key := candidate and candidate.key) != self._shown_key:
            self._shown_key = key  # Or S would mark whichever component the last pair ended on.
            self.table.selectRow(0)
        seen = self._observations()
        rows = [(name, it.finding or "-", it.note) for name, it in seen.items()]
        self.table.refill(("Component", "Finding", "Note"), rows, ("", max(FINDINGS, key=len)))
        _show_text(self.note, seen[COMPONENTS[self.table.currentRow()]].note)

    def _observations(self) -> dict[str, Observation]:
        checklist = self._model.opinion.checklist
        return {name: checklist.get(name, Observation()) for name in COMPONENTS}

    def _find(self, finding: str) -> None:
        current = self.table.currentRow()
        is_repeated = self._observations()[COMPONENTS[current]].finding == finding
        self._observe(finding=None if is_repeated else finding)
        self.table.selectRow(min(current + 1, len(COMPONENTS) - 1))

    def _observe(self, typing_in: str = "", **fields: Any) -> None:
        component = COMPONENTS[self.table.currentRow()]
        seen = self._observations()
        seen[component] = replace(seen[component], **fields)
        checklist = {name: it for name, it in seen.items() if it != Observation()}
        self._model.change(typing_in, checklist=checklist)


class Marks(QWidget):
    """Pairs of points, one on each photo, with a note for each pair."""

    def __init__(self, model: Adjudication, pair: PairView) -> None:
        super().__init__()
        self._model, self._pair = model, pair
        self.is_active = False
        self._on_probe: tuple[float, float] | None = None
        self.table, self.note = TextTable("Marks"), text_field("Note on the selected mark")
        tip = f"Click a feature on the probe, then on the candidate. {AIMING_KEYS}"
        self.add = button("Add a &mark", tip, lambda: self._mark_probe(None))
        self.add.setCheckable(True)
        self.remove = button("Remove", "Remove the selected mark", lambda: self._replace(None))
        self.setLayout(column(grow(self.table), row(self.add, self.remove), self.note))
        self.table.itemSelectionChanged.connect(self.show_opinion)
        self.note.textEdited.connect(self._replace)
        pair.left.view.clicked.connect(self._mark_probe)
        pair.right.view.clicked.connect(self._mark_candidate)
        pair.right.changed.connect(self._stop)

    def show_opinion(self) -> None:
        """List the current candidate's marks, and draw those made on the photo on show."""
        marks, shown = self._model.opinion.marks, self._pair.right.probe
        numbered = dict(enumerate(marks, 1))
        self.table.refill(("Mark", "Note"), [(n, it.note) for n, it in numbered.items()])
        _show_text(self.note, marks[self.table.currentRow()].note if marks else "")
        for control in (self.note, self.remove):
            control.setEnabled(bool(marks))
        photo = shown.photo.sha256 if self.is_active and shown else None
        here = {n: it for n, it in numbered.items() if photo and it.photo == photo}
        pending = {len(marks) + 1: self._on_probe} if self._on_probe else {}
        left, right = self._pair.left.view, self._pair.right.view
        left.show_marks({n: it.on_probe for n, it in here.items()} | pending, self.add.isChecked())
        right.show_marks({n: it.on_candidate for n, it in here.items()}, bool(pending))

    def _stop(self) -> None:
        self.add.setChecked(False)
        self._mark_probe(None)

    def _mark_probe(self, point: tuple[float, float] | None) -> None:
        self._on_probe = point
        self.show_opinion()

    def _mark_candidate(self, point: tuple[float, float]) -> None:
        if self._on_probe and (shown := self._pair.right.probe):
            mark = Mark(self._on_probe, point, shown.photo.sha256)
            self._model.change(marks=(*self._model.opinion.marks, mark))
            self._stop()
            self.table.selectRow(self.table.rowCount() - 1)
            self.note.setFocus()

    def _replace(self, note: str | None) -> None:
        marks, current = list(self._model.opinion.marks), self.table.currentRow()
        marks[current : current + 1] = [] if note is None else [replace(marks[current], note=note)]
        self._model.change("" if note is None else f"mark {current}", marks=tuple(marks))


class Conclusion(QWidget):
    """The five conclusions, and the examiner's reasons."""

    def __init__(self, model: Adjudication) -> None:
        super().__init__()
        self._model, self._group = model, QButtonGroup(self)
        self.choices: dict[int, QRadioButton] = {}
        for key, (level, text) in enumerate(CONCLUSIONS.items(), 1):
            choice = self.choices[level] = QRadioButton(f"{key}  {text}")
            self._group.addButton(choice)
            choice.clicked.connect(lambda _=False, it=level: model.change(conclusion=it))
        self.note = text_field("Your reasons")
        self.note.textEdited.connect(lambda text: model.change("note", note=text))
        self.setLayout(column(*self.choices.values(), self.note, gap=2))

    def show_opinion(self) -> None:
        """Show the conclusion on the current candidate."""
        opinion = self._model.opinion
        self._group.setExclusive(False)  # An exclusive group cannot be left with no choice.
        for level, choice in self.choices.items():
            choice.setChecked(level == opinion.conclusion)
        self._group.setExclusive(True)
        _show_text(self.note, opinion.note)
