"""Check a photo against a document's photo, or a table of such pairs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QBoxLayout, QComboBox, QFormLayout, QLineEdit, QWidget

from facetool.extraction.pipeline import THUMBNAIL_SIZE
from facetool.gui.session import Session
from facetool.gui.widgets.controls import (
    button,
    caption,
    combo,
    face_choice_combo,
    label,
    named,
    pixmap_of,
    set_role,
)
from facetool.gui.widgets.dialogs import PHOTO_FILTER, TABLE_FILTER, ask_for_file, ask_to_save
from facetool.gui.widgets.layouts import (
    OrEmpty,
    column,
    frame,
    grow,
    panel,
    row,
    scrolling,
    splitter,
)
from facetool.gui.widgets.query_form import QueryForm
from facetool.gui.widgets.tables import TextTable
from facetool.job import Job
from facetool.search.documents import DEFAULT_RATES, CheckRates, DocumentCheck, DocumentChecks

_ADVICE = (
    "Choose a photo and a document's photo, give what the document states, and press Check. For "
    "many, choose a CSV or Excel table with the columns photo and document, and any of sex, "
    "birth date, race and subject."
)
_HEADERS = ("Line", "Reference", "Photo", "Document", "Outcome", "False match rate", "Matcher")
_ROLES = {"match": "lead", "no match": "panel", "refer": "caution", "not checked": "error"}
_SIDES = ("Photo", "Document")
_ONE_IN = (10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 1_000_000)


class DocumentsScreen(QWidget):
    """The screen that gives a match, no match or refer for each pair."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._workspace, self._lane = session.workspace, session.tasks.lane()
        self._paths: dict[str, Path] = {}
        self.result: DocumentChecks | None = None

        settings = scrolling(self._controls(session), "The check")
        controls = panel(settings, row(self.check_button, self.table_button), margin=9)
        self.content = OrEmpty(self._outcomes())
        panes = splitter("documents", {controls: 320, self.content: 1020})
        self.setLayout(column(panes, margin=10))
        self._set_pair({})
        self._clear()

    def choose(self, side: str, path: Path) -> None:
        """Set the file of one side, `Photo` or `Document`, and clear the last outcome."""
        self._set_pair(self._paths | {side: path})
        self._clear()

    def check(self) -> None:
        """Check the chosen pair."""
        self.form.commit()
        (tags, matcher), face, rates = self.form.query, self.face.currentData(), self._rates()
        photo, document = (self._paths[side] for side in _SIDES)
        born = self.birth_date.text().strip()
        check = partial(self._workspace.check_document, birth_date=born, matcher=matcher, face=face)

        def work(job: Job) -> DocumentChecks:
            return DocumentChecks([check(photo, document, tags, CheckRates(*rates), job=job)])

        self._run(photo, work)

    def check_table(self, table: Path) -> None:
        """Check each pair in a table, and put aside any pair that was chosen."""
        self._set_pair({})
        matcher, face, rates = self.form.query[1], self.face.currentData(), self._rates()
        check = partial(self._workspace.check_documents, matcher=matcher, face=face)
        self._run(table, lambda job: check(table, CheckRates(*rates), job=job))

    def export(self, path: Path) -> None:
        """Write the outcomes on show as CSV."""
        if result := self.result:
            self._lane.start(
                "Writing the outcomes",
                lambda _: self._workspace.export_checks(result, path),
                lambda _: self.summary.setText(f"{result.summary} Wrote {path}."),
            )

    def _set_pair(self, paths: dict[str, Path]) -> None:
        self._paths = paths
        for side, name in self._names.items():
            name.setText(paths[side].name if side in paths else "None chosen")
        self.check_button.setEnabled(len(paths) == len(_SIDES))

    def _controls(self, session: Session) -> QBoxLayout:
        self._names = {side: label(role="muted") for side in _SIDES}
        self.choosers = {
            "Photo": button("&Photo…", "The photo of the person", lambda: self._ask("Photo")),
            "Document": button("&Document…", "The document's photo", lambda: self._ask("Document")),
        }
        for chooser in self.choosers.values():
            chooser.setMinimumWidth(self.choosers["Document"].sizeHint().width() + 8)
        self.form = QueryForm(session)
        self.birth_date = named(
            QLineEdit(placeholderText="YYYY-MM-DD"),
            "Birth date",
            "It gives the age today, unless an age is set",
        )
        self.match_rate = _rate_box("Match", "or rarer", DEFAULT_RATES.match_fmr)
        self.no_match_rate = _rate_box("No match", "or commoner", DEFAULT_RATES.no_match_fmr)
        self.face = face_choice_combo()
        self.check_button = button("&Check", "Check this pair", self.check, "primary")
        ask = partial(ask_for_file, self, "Check a table of pairs", TABLE_FILTER, self.check_table)
        self.table_button = button("Check a &table…", "Check every row", ask)
        return column(
            label("The pair", "heading"),
            _form(*((self.choosers[side], self._names[side]) for side in _SIDES)),
            label("The document states", "heading"),
            _form(("Birth date", self.birth_date)),
            self.form,
            label("False match rates", "heading"),
            _form(("Match", self.match_rate), ("No match", self.no_match_rate)),
            label("Anything between them is referred to an examiner.", "muted"),
            row(label("Several faces", wrap=False), grow(self.face)),
            None,
        )

    def _outcomes(self) -> QWidget:
        self.pictures = [named(label(wrap=False), side) for side in _SIDES]
        for picture in self.pictures:
            picture.setFixedSize(*THUMBNAIL_SIZE)
        sides = zip(self.pictures, _SIDES, strict=True)
        captioned = (column(it, label(side, wrap=False), None) for it, side in sides)
        self.outcome, self.reason, self.basis = label(role="title"), label(), label()
        words = scrolling(column(self.outcome, self.reason, self.basis, None))
        self._card = frame(row(*captioned, grow(words), margin=12))
        self.table, self.summary = TextTable("Outcomes"), label()
        self.table.currentCellChanged.connect(lambda position, *_: self._show_check(position))
        ask = partial(ask_to_save, self, "Export the outcomes", "checks.csv", self.export)
        self.export_button = button("E&xport CSV…", "Write every outcome", ask)
        footer = row(grow(self.summary), self.export_button)
        return frame(column(self._card, grow(self.table), footer))

    def _rates(self) -> tuple[float, float]:
        return self.match_rate.currentData(), self.no_match_rate.currentData()

    def _ask(self, side: str) -> None:
        ask_for_file(self, f"Choose the {side.lower()}", PHOTO_FILTER, partial(self.choose, side))

    def _clear(
        self, title: str = "Check a photo against a document", advice: str = _ADVICE
    ) -> None:
        """An outcome must never stand beside photos that it is not about."""
        self._lane.abandon()
        self.result = None
        self.content.show_empty(title, advice)

    def _run(self, source: Path, work: Callable[[Job], DocumentChecks]) -> None:
        self._clear(f"Checking {source.name}…", "Progress is shown at the bottom right.")
        self._lane.start("Checking", work, self._show, partial(self._clear, "Nothing was checked"))

    def _show(self, result: DocumentChecks) -> None:
        if not result.checks:
            self._clear("Nothing was checked", result.summary)
            return
        self.result = result
        rows = [_cells(check) for check in result.checks]
        used = [n for n in range(len(_HEADERS)) if any(cells[n] for cells in rows)]
        self.table.fill([_HEADERS[n] for n in used], [[cells[n] for n in used] for cells in rows])
        self.table.setCurrentCell(0, 0)
        self.summary.setText(result.summary)
        self.content.show_content()

    def _show_check(self, position: int) -> None:
        if not self.result or position < 0:
            return
        check = self.result.checks[position]
        for picture, jpeg in zip(self.pictures, check.thumbnails, strict=True):
            picture.setPixmap(pixmap_of(jpeg))
        self.outcome.setText(check.outcome.capitalize())
        self.reason.setText(check.reason)
        self.basis.setText("\n".join(check.basis))
        set_role(self._card, _ROLES[check.outcome])


def _cells(check: DocumentCheck) -> tuple[object, ...]:
    pair, rate = check.pair, check.rate.odds if check.rate else ""
    names = pair.line or "", pair.reference, pair.photo.name, pair.document.name
    return *names, check.outcome.capitalize(), rate, check.matcher or ""


def _rate_box(outcome: str, side: str, rate: float) -> QComboBox:
    choices = [(f"1 in {count:,} {side}", 1 / count) for count in _ONE_IN]
    box = combo(f"{outcome} rate", "How often unrelated people may score as high", choices)
    box.setCurrentIndex(_ONE_IN.index(round(1 / rate)))
    return box


def _form(*rows: tuple[str | QWidget, QWidget]) -> QFormLayout:
    layout = QFormLayout()
    for name, field in rows:
        layout.addRow(caption(name) if isinstance(name, str) else name, field)
    return layout
