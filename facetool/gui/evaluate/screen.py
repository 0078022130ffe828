"""Repeat the paper's study on a manifest, or on another matcher's scores."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QWidget

from facetool.evaluation.figures import Section, Table
from facetool.evaluation.options import DEFAULT_FAR, StudyOptions
from facetool.evaluation.result import Evaluation
from facetool.gui.evaluate.section_view import SectionView
from facetool.gui.session import Session
from facetool.gui.widgets.controls import (
    button,
    check_box,
    combo,
    face_choice_combo,
    family_combo,
    label,
    named,
)
from facetool.gui.widgets.dialogs import TABLE_FILTER, ask_for_files, ask_for_folder
from facetool.gui.widgets.layouts import OrEmpty, captioned, column, frame, grow, row, splitter
from facetool.gui.widgets.mapping_preview import ask_for_manifest
from facetool.intake.manifest import TablePath
from facetool.job import Job
from facetool.matching.selection import MatcherChoice
from facetool.models.families import BASELINES

_ADVICE = (
    "Choose a CSV or Excel manifest with the columns path and subject, any of gender, race and "
    "age, and two or more photos of most subjects. Its subjects must be new to the matchers, "
    "unless you train on half of them. Another product's scores can be measured too."
)


class EvaluateScreen(QWidget):
    """The screen that runs a study and shows its parts."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._lane = session, session.tasks.lane()
        self.evaluation: Evaluation | None = None
        self._sections: list[Section] = []

        tip = "The family to measure, beside the paper's untrained baselines"
        self.family = family_combo("Family", tip)
        self._picked = ""  # Until the user picks one, it is the one that searches use.
        self.family.textActivated.connect(lambda name: setattr(self, "_picked", name))
        rates = [(f"{far * 100:g}% FAR", far) for far in (0.01, DEFAULT_FAR, 0.0001)]
        tip = "The false accept rate at which figures are read"
        self.far = combo("False accept rate", tip, rates)
        self.far.setCurrentIndex(self.far.findData(DEFAULT_FAR))
        self.face = face_choice_combo()
        tip = "Train cohort matchers on half of the subjects, and test on the others"
        self.split = check_box("&Train on half", tip)
        self.keep = check_box(
            "&Keep the matchers", "Search with the matchers that the study trains"
        )
        self.keep.setEnabled(False)
        self.split.toggled.connect(self.keep.setEnabled)
        ask = partial(ask_for_folder, self, "Export the report into a folder", self.export)
        self.export_button = button("E&xport…", "Write the HTML report and CSV tables", ask)
        self.export_button.setEnabled(False)
        choose = partial(ask_for_manifest, self, session, "Evaluate", self.evaluate)
        tools = row(
            captioned("Family", self.family),
            captioned("Read at", self.far),
            captioned("Several faces", self.face),
            *(self.split, self.keep, None),
            button("Evaluate a &manifest…", "Measure each cohort", choose, "primary"),
            button(
                "Evaluate &scores…",
                "Measure files of another matcher's scores",
                self._ask_for_scores,
            ),
        )

        self.sections = named(QListWidget(), "Parts of the study")
        self.sections.setWordWrap(True)
        self._page = column()
        self.sections.currentRowChanged.connect(self._show_section)
        self.content = OrEmpty(splitter("evaluate", {self.sections: 200, frame(self._page): 1140}))
        self.content.show_empty("Measure how each cohort fares", _ADVICE)
        self.status = label(role="muted")
        footer = row(grow(self.status), self.export_button)
        self.setLayout(column(tools, grow(self.content), footer, margin=10))

    def showEvent(self, event: QShowEvent) -> None:
        models = self._session.workspace.models
        if not self._lane.is_busy:
            self._lane.start(
                "Loading matchers",
                lambda _: (models.families(), models.preferred_family()),
                lambda found: self._show_families(*found),
            )

    def evaluate(self, manifest: TablePath) -> None:
        """Measure the chosen family on a manifest's photos."""
        family, split = self.family.currentText(), self.split.isChecked()
        options = StudyOptions(
            far=self.far.currentData(),
            matchers=() if split else (family, str(MatcherChoice(family)), *BASELINES),
            face=self.face.currentData(),
            split=split,
            features=(family,) if split else (),
            keep=split and self.keep.isChecked(),
        )
        self._run([Path(manifest)], partial(self._session.workspace.evaluate, manifest, options))

    def evaluate_scores(self, *tables: Path) -> None:
        """Measure another matcher's scores, from one file or several together."""
        workspace, far = self._session.workspace, self.far.currentData()
        self._run(tables, partial(workspace.evaluate_scores, tables, far))

    def export(self, folder: Path) -> None:
        """Write the report and tables of the study on show into a folder."""
        if evaluation := self.evaluation:
            self._lane.start(
                "Writing the report",
                lambda _: evaluation.export(folder),
                lambda report: self.status.setText(f"Wrote {report}."),
            )

    def _ask_for_scores(self) -> None:
        if tables := ask_for_files(self, "Evaluate one or more files of scores", TABLE_FILTER):
            self.evaluate_scores(*tables)

    def _show_families(self, families: list[str], preferred: str) -> None:
        self.family.clear()
        self.family.addItems([name for name in families if name not in BASELINES])
        self.family.setCurrentText(self._picked if self._picked in families else preferred)
        if study := self._session.first_study:
            self._session.first_study = None
            self._run([study[0]], partial(self._session.workspace.evaluate, *study))

    def _run(self, sources: Sequence[Path], study: Callable[[Job], Evaluation]) -> None:
        def work(job: Job) -> tuple[Evaluation, list[Section]]:
            evaluation = study(job)
            return evaluation, evaluation.sections

        self.evaluation = None
        self.export_button.setEnabled(False)
        self.status.clear()
        self.content.show_busy(f"Evaluating {', '.join(it.name for it in sources)}…")
        self._lane.start(
            "Evaluating",
            work,
            lambda found: self._show(", ".join(map(str, sources)), *found),
            partial(self.content.show_empty, "Nothing was measured"),
        )

    def _show(self, source: str, evaluation: Evaluation, sections: list[Section]) -> None:
        failures = [[failure.path, failure.reason] for failure in evaluation.failed]
        notes = Table("Notes", " ".join(evaluation.notes), ["Not enrolled", "Reason"], failures)
        self.evaluation, self._sections = evaluation, [*sections, Section("Notes", [notes])]
        self.sections.clear()
        self.sections.addItems([section.title for section in self._sections])
        self.sections.setCurrentRow(0)
        self.status.setText(f"Measured on {source}.")
        self.export_button.setEnabled(True)
        self.content.show_content()
        if evaluation.kept:
            self._session.models_changed.emit()

    def _show_section(self, position: int) -> None:
        while (item := self._page.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        if position >= 0:
            self._page.addWidget(SectionView(self._sections[position]))
