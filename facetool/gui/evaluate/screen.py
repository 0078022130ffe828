"""Repeat the paper's study on the gallery, on a manifest, or on another matcher's scores."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QWidget

from facetool.evaluation.figures import Section, Table
from facetool.evaluation.options import StudyOptions
from facetool.evaluation.result import Evaluation
from facetool.evaluation.tables import one_in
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
    "See who is missed more, and who is falsely matched more.\n\n"
    "“Evaluate the gallery” needs only the people who are enrolled.\n\n"
    "“Evaluate a manifest” takes a CSV or Excel table of other photos, with the columns path and "
    "subject and any of gender, race and age. Most subjects need two photos or more.\n\n"
    "“Evaluate scores” takes a table of another product's scores."
)


class EvaluateScreen(QWidget):
    """The screen that runs a study and shows its parts."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._lane = session, session.tasks.lane()
        self.evaluation: Evaluation | None = None
        self._sections: list[Section] = []

        tip = "The family to measure. A manifest is also given to the paper's untrained baselines"
        self.family = family_combo("Family", tip)
        self._picked = ""  # Until the user picks one, it is the one that searches use.
        self.family.textActivated.connect(lambda name: setattr(self, "_picked", name))
        rates = [(f"{one_in(far)} pairs", far) for far in (0.01, 0.001, 0.0001)]
        tip = "How many pairs of different people the threshold lets through: the false accept rate"
        self.far = combo("False matches allowed", tip, [("As the data supports", None), *rates])
        tip = "Degrade the gallery's probes to about 14 pixels between the eyes"
        self.cctv = check_box("&CCTV-grade probes", tip)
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
        tip = "Measure each cohort of the people who are enrolled"
        on_gallery = row(
            captioned("Family", self.family),
            captioned("False matches allowed", self.far),
            *(None, self.cctv),
            button("Evaluate the &gallery", tip, self.evaluate_gallery, "primary"),
        )
        tip = "Measure files of another matcher's scores"
        on_files = row(
            button("Evaluate &scores…", tip, self._ask_for_scores),
            *(None, captioned("Several faces", self.face), self.split, self.keep),
            button("Evaluate a &manifest…", "Measure each cohort of labelled photos", choose),
        )

        self.sections = named(QListWidget(), "Parts of the study")
        self.sections.setWordWrap(True)
        self._page = column()
        self.sections.currentRowChanged.connect(self._show_section)
        self.content = OrEmpty(splitter("evaluate", {self.sections: 180, frame(self._page): 1160}))
        self.content.show_empty("Measure how each cohort fares", _ADVICE)
        self.status = label(role="muted")
        footer = row(grow(self.status), self.export_button)
        self.setLayout(column(on_gallery, on_files, grow(self.content), footer, margin=10))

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
        self._run(Path(manifest).name, partial(self._session.workspace.evaluate, manifest, options))

    def evaluate_gallery(self) -> None:
        """Measure the chosen family on the people who are enrolled."""
        family, cctv = self.family.currentText(), self.cctv.isChecked()
        options = StudyOptions(self.far.currentData(), (family,), cctv=cctv)
        self._run("the gallery", partial(self._session.workspace.evaluate, None, options))

    def evaluate_scores(self, *tables: Path) -> None:
        """Measure another matcher's scores, from one file or several together."""
        workspace, far = self._session.workspace, self.far.currentData()
        names = ", ".join(it.name for it in tables)
        self._run(names, partial(workspace.evaluate_scores, tables, far))

    def show_evaluation(self, evaluation: Evaluation) -> None:
        """Show a finished study, open at its summary."""
        failures = [[failure.path, failure.reason] for failure in evaluation.failed]
        notes = Table("Notes", " ".join(evaluation.notes), ["Not enrolled", "Reason"], failures)
        self.evaluation, self._sections = evaluation, [*evaluation.sections]
        if evaluation.notes or failures:
            self._sections.append(Section("Notes", [notes]))
        self.sections.clear()
        self.sections.addItems([section.title for section in self._sections])
        self.sections.setCurrentRow(0)
        self.status.setText(f"Measured on {evaluation.source}.")
        self.export_button.setEnabled(True)
        self.content.show_content()
        if evaluation.kept:
            self._session.models_changed.emit()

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
            self._run(study[0].name, partial(self._session.workspace.evaluate, *study))

    def _run(self, source: str, study: Callable[[Job], Evaluation]) -> None:
        def work(job: Job) -> Evaluation:
            evaluation = study(job)
            _ = evaluation.sections  # Worked out here, and not on the window's thread.
            return evaluation

        self.evaluation = None
        self.export_button.setEnabled(False)
        self.status.clear()
        self.content.show_busy(f"Evaluating {source}…")
        self._lane.start(
            "Evaluating",
            work,
            self.show_evaluation,
            partial(self.content.show_empty, "Nothing was measured"),
        )

    def _show_section(self, position: int) -> None:
        while (item := self._page.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        if position >= 0:
            self._page.addWidget(SectionView(self._sections[position]))
