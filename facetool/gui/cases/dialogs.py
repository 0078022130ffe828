"""Editing a case's details, and deleting a case."""

from collections.abc import Callable

from PySide6.QtWidgets import QFormLayout, QWidget

from facetool.cases.case import Case
from facetool.cases.details import LABELS, changed
from facetool.errors import FacetoolError
from facetool.gui.widgets.controls import label, named, text_field
from facetool.gui.widgets.dialogs import Dialog, answer_row, fit_on_screen
from facetool.gui.widgets.layouts import banner, column

_HINTS = {
    "reference": "The requester's own number",
    "requester": "Who asked for the work",
    "authority": "Such as a warrant or a section of law",
    "assignee": "The examiner in charge",
    "review_by": "A date, such as 2027-03-25",
}


class DetailsDialog(Dialog):
    """Ask for a case's details, and stay open while one of them is refused."""

    def __init__(self, parent: QWidget, case: Case, save: Callable[[dict], object]) -> None:
        super().__init__(parent, f"Details of case {case.name}")
        self._details, self._save, form = case.details, save, QFormLayout()
        self.fields = {name: named(text_field(_HINTS[name]), LABELS[name]) for name in LABELS}
        for name, field in self.fields.items():
            field.setText(getattr(case.details, name) or "")
            form.addRow(LABELS[name], field)
        self.problem = label()
        self._refusal = banner("error", self.problem)
        self._refusal.hide()
        self.go, answers = answer_row(self, "Save")
        self.setLayout(column(form, self._refusal, None, answers, margin=12))
        fit_on_screen(self, 480, 0)

    def accept(self) -> None:
        typed: dict = {name: field.text() for name, field in self.fields.items()}
        try:
            changed(self._details, typed)
        except FacetoolError as error:
            self.problem.setText(str(error))
            self._refusal.show()
            return
        # Another examiner may have changed one of the others meanwhile.
        self._save(
            {name: it for name, it in typed.items() if it != (vars(self._details)[name] or "")}
        )
        super().accept()


class DeletionDialog(Dialog):
    """Say what deleting a case does, and ask why."""

    def __init__(self, parent: QWidget, case: Case, delete: Callable[[str], object]) -> None:
        super().__init__(parent, "Delete the case")
        words = label(
            f"Case {case.name} goes for good, with its notes, decisions and the photos that only "
            "it keeps. The audit log keeps who worked on it and when, and that you deleted it. "
            "Backups and exported files are not touched."
        )
        self.reason = text_field("Why, for the audit log")
        self.go, answers = answer_row(self, "Delete for good")
        self.go.setEnabled(False)
        self.reason.textChanged.connect(lambda text: self.go.setEnabled(bool(text.strip())))
        self.accepted.connect(lambda: delete(self.reason.text()))
        self.setLayout(column(words, self.reason, None, answers, margin=12))
        fit_on_screen(self, 480, 190)
