"""Repeat the paper's study on a manifest, or on another matcher's scores."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QListWidget, QWidget

from facetool.evaluation.figures import Section, Table
from facetool.evaluation.options import DEFAULT_FAR, StudyOptions
from facetool.evaluation.result import Evaluation
from facetool.gui.evaluate.section_view import SectionView
from facetool.gui.session import Session
from facetool.gui.widgets.controls import (
    OrEmpty,
    button,
    captioned,
    column,
    combo,
    face_choice_combo,
    frame,
    label,
    row,
    splitter,
)
from facetool.gui.widgets.dialogs import TABLE_FILTER, ask_for_file, ask_for_folder
from facetool.gui.widgets.mapping_preview import preview_manifest
from facetool.intake.manifest import TablePath
from facetool.job import Job
from facetool.matching.selection import AUTO
from facetool.models.families import BASELINES

_ADVICE = (
    "Choose a CSV or Excel manifest with the columns path and subject, any of gender, race and "
    "age, and two or more photos of most subjects. Its subjects must be new to the matchers, "
    "unless you train on half of them. Another product's scores can be measured too."
)


class EvaluateScreen(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._lane = session, session.tasks.lane()
        self.evaluation: Evaluation | None = None
        self._sections: list[Section] = []

        self.family = combo(
            "Family", "The family to measure, beside the paper's untrained baselines"
        )
        self._picked_family = ""  # Until the user picks one, it is the one that searches use.
        self.family.textActivated.connect(lambda name: setattr(self, "_picked_family", name))
        rates = [(f"{far * 100:g}% FAR", far) for far in (0.01, DEFAULT_FAR, 0.0001)]
        self.far = combo(
            "False accept rate", "The false accept rate at which figures are read", rates
        )
        self.far.setCurrentIndex(self.far.findData(DEFAULT_FAR))
        self.face = face_choice_combo()
        self.split, self.keep = QCheckBox("&Train on half"), QCheckBox("&Keep the matchers")
        self.split.setToolTip(
            "Train cohort matchers on half of the subjects, and test on the others"
        )
        self.keep.setToolTip("Search with the matchers that the study trains")
        self.keep.setEnabled(False)
        self.split.toggled.connect(self.keep.setEnabled)
        self.export_button = button(
            "E&xport…", "Write the HTML report and CSV tables", self._ask_for_folder
        )
        self.export_button.setEnabled(False)
        tools = row(
            captioned("Family", self.family),
            captioned("Read at", self.far),
            captioned("Several faces", self.face),
            *(self.split, self.keep, None),
            button(
                "Evaluate a &manifest…", "Measure each cohort", self._ask_for_manifest, "primary"
            ),
            button(
                "Evaluate &scores…",
                "Measure a CSV of another matcher's scores",
                self._ask_for_scores,
            ),
        )

        self.sections, self._page = QListWidget(), column()
        self.sections.setAccessibleName("Parts of the study")
        self.sections.setWordWrap(True)
        self.sections.currentRowChanged.connect(self._show_section)
        self.content = OrEmpty(splitter("evaluate", {self.sections: 200, frame(self._page): 1140}))
        self.content.show_empty("Measure how each cohort fares", _ADVICE)
        self.status = label(role="muted")
        footer = row(self.status, self.export_button, grow=self.status)
        self.setLayout(column(tools, self.content, footer, grow=self.content, margin=10))

    def showEvent(self, event: QShowEvent) -> None:
        if not self._lane.is_busy:
            self._list_families()

    def evaluate(self, manifest: TablePath) -> None:
        family, split = self.family.currentText(), self.split.isChecked()
        options = StudyOptions(
            far=self.far.currentData(),
            matchers=() if split else (family, f"{family}/{AUTO}", *BASELINES),
            face=self.face.currentData(),
            split=split,
            features=(family,) if split else (),
            keep=split and self.keep.isChecked(),
        )
        self._run(
            Path(manifest), lambda job: self._session.workspace.evaluate(manifest, options, job)
        )

    def evaluate_scores(self, table: Path) -> None:
        far = self.far.currentData()
        self._run(table, lambda job: self._session.workspace.evaluate_scores(table, far, job))

    def export(self, folder: Path) -> None:
        if evaluation := self.evaluation:
            self._lane.start(
                "Writing the report",
                lambda _: evaluation.export(folder),
                lambda report: self.status.setText(f"Wrote {report}."),
            )

    def _list_families(self) -> None:
        models = self._session.workspace.models

        def show(found: tuple[list[str], str]) -> None:
            families, chosen = (
                found[0],
                self._picked_family if self._picked_family in found[0] else found[1],
            )
            self.family.clear()
            self.family.addItems([name for name in families if name not in BASELINES])
            self.family.setCurrentText(chosen)

        self._lane.start(
            "Loading matchers", lambda _: (models.families(), models.preferred_family()), show
        )

    def _ask_for_manifest(self) -> None:
        if path := ask_for_file(self, "Evaluate on a manifest", TABLE_FILTER):
            preview_manifest(self.window(), self._session, path, "Evaluate", self.evaluate)

    def _ask_for_scores(self) -> None:
        if path := ask_for_file(self, "Evaluate a table of scores", TABLE_FILTER):
            self.evaluate_scores(path)

    def _ask_for_folder(self) -> None:
        if folder := ask_for_folder(self, "Export the report into a folder"):
            self.export(folder)

    def _run(self, source: Path, study: Callable[[Job], Evaluation]) -> None:
        def work(job: Job) -> tuple[Evaluation, list[Section]]:
            evaluation = study(job)
            return evaluation, evaluation.sections

        self.evaluation = None
        self.export_button.setEnabled(False)
        self.status.clear()
        self.content.show_busy(f"Evaluating {source.name}…")
        self._lane.start(
            "Evaluating",
            work,
            lambda found: self._show(source, *found),
            lambda problem: self.content.show_empty("Nothing was measured", problem),
        )

    def _show(self, source: Path, evaluation: Evaluation, sections: list[Section]) -> None:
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
