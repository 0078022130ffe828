"""The examiner's own findings on a pair: the checklist, the marks and the conclusion."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import (
    QButtonGroup,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QRadioButton,
    QWidget,
)

from facetool.audit.events.opinion import (
    COMPONENTS,
    CONCLUSIONS,
    FINDINGS,
    Mark,
    Observation,
    Point,
)
from facetool.gui.compare.adjudication import Adjudication
from facetool.gui.compare.pair_view import PairView, Side
from facetool.gui.widgets.controls import button, label, named, text_field
from facetool.gui.widgets.layouts import banner, column, grow, row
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
    """Numbered points with a note each: on both photos, or on one where the other lacks it."""

    def __init__(self, model: Adjudication, pair: PairView) -> None:
        super().__init__()
        self._model, self._pair = model, pair
        self.is_active = False
        self._due: list[Side] = []
        """The sides still to be clicked for a new mark."""

        self._placed: dict[Side, Point] = {}
        self.table, self.note = TextTable("Marks"), text_field("Note on the selected mark")
        self._adders: list[QPushButton] = []
        self.add = self._adder("&Mark both", "on the probe, then on the candidate", *pair.sides)
        self.probe_only = self._adder("&Probe only", "that the candidate lacks", pair.left)
        self.candidate_only = self._adder("&Candidate only", "that the probe lacks", pair.right)
        self.remove = button("Remove", "Remove the selected mark", lambda: self._replace(None))
        self.setLayout(
            column(grow(self.table), row(*self._adders), row(grow(self.note), self.remove))
        )
        self.table.itemSelectionChanged.connect(self.show_opinion)
        self.note.textEdited.connect(self._replace)
        for side in pair.sides:
            side.view.clicked.connect(partial(self._place, side))
        pair.right.changed.connect(self.stop)

    def show_opinion(self) -> None:
        """List the current candidate's marks, and draw those made on the photo on show."""
        marks, shown = self._model.opinion.marks, self._pair.right.probe
        numbered = dict(enumerate(marks, 1))
        rows = [(n, it.sides, it.note) for n, it in numbered.items()]
        self.table.refill(("Mark", "On", "Note"), rows, ("", "candidate only"))
        _show_text(self.note, marks[self.table.currentRow()].note if marks else "")
        for control in (self.note, self.remove):
            control.setEnabled(bool(marks))
        photo = shown.photo.sha256 if self.is_active and shown else None
        here = {n: it for n, it in numbered.items() if photo and it.photo == photo}
        one_sided = {n for n, it in here.items() if it.is_one_sided}
        for which, side in enumerate(self._pair.sides):
            points = {n: (it.on_probe, it.on_candidate)[which] for n, it in here.items()}
            points[len(marks) + 1] = self._placed.get(side)
            drawn = {n: point for n, point in points.items() if point}
            side.view.show_marks(drawn, one_sided, self._due[:1] == [side])

    def stop(self) -> None:
        """Give up a mark that is being placed."""
        self._begin(None, [])

    def _adder(self, text: str, feature: str, *sides: Side) -> QPushButton:
        def toggle() -> None:
            self._begin(adder, list(sides)) if adder.isChecked() else self.stop()

        adder = button(text, f"Click a feature {feature}. {AIMING_KEYS}", toggle)
        adder.setCheckable(True)
        self._adders.append(adder)
        return adder

    def _begin(self, adder: QPushButton | None, sides: list[Side]) -> None:
        self._due, self._placed = sides, {}
        for each in self._adders:
            each.setChecked(each is adder)
        self.show_opinion()

    def _place(self, side: Side, point: Point) -> None:
        self._placed[side], self._due = point, self._due[1:]
        left, right = self._pair.sides
        if self._due:
            self.show_opinion()
            return
        if right.probe:
            mark = Mark(self._placed.get(left), self._placed.get(right), right.probe.photo.sha256)
            self._model.change(marks=(*self._model.opinion.marks, mark))
        self.stop()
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
        self.note = named(QPlainTextEdit(tabChangesFocus=True), "Your reasons")
        self.note.setPlaceholderText("Your reasons (R)")
        self.note.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 12)
        self.note.textChanged.connect(lambda: model.change("note", note=self.note.toPlainText()))
        self.no_reason = banner("caution", label("No reason is given, so this makes no lead."))
        choices = column(*self.choices.values(), gap=0)
        self.setLayout(column(choices, self.note, self.no_reason, gap=4))

    def show_opinion(self) -> None:
        """Show the conclusion on the current candidate."""
        opinion = self._model.opinion
        self._group.setExclusive(False)  # An exclusive group cannot be left with no choice.
        for level, choice in self.choices.items():
            choice.setChecked(level == opinion.conclusion)
        self._group.setExclusive(True)
        self.no_reason.setVisible(opinion.lacks_reason)
        if self.note.toPlainText() != opinion.note:
            with QSignalBlocker(self.note):
                self.note.setPlainText(opinion.note)
