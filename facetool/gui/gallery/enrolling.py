"""Enrolling from the window, and the list of what the last run did not enrol."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFrame

from facetool.enrolment.enroller import Enrolment
from facetool.extraction.probe import Probe
from facetool.extraction.request import Request
from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, column, face_choice_combo, label, row
from facetool.gui.widgets.face_picker import FaceDialog
from facetool.gui.widgets.mapping_preview import preview_manifest
from facetool.gui.widgets.tables import LongTable
from facetool.intake.manifest import MappedManifest
from facetool.intake.record import Failure, Record
from facetool.intake.sources import Source, is_manifest

_HEADERS = ("Result", "File", "Reason")


class Problems(Sequence[tuple[str, str, str]]):
    """A row for every failure, flag and skipped file of one run, read as each comes into view."""

    def __init__(self, result: Enrolment) -> None:
        self._kinds = {"Failed": result.failed, "Check": result.flagged, "Skipped": result.skipped}
        self._mended: dict[int, tuple[str, Failure]] = {}
        self._reviewed: dict[tuple[Path, str], str] = {}

    def mend(self, number: int, result: Enrolment) -> None:
        """`result` is that of enrolling this row's photo again."""
        if result.failed or result.flagged:
            kind = "Failed" if result.failed else "Check"
            self._mended[number] = kind, (result.failed or result.flagged)[0]
        elif not result.cancelled:
            path = self.at(number)[1].path
            self._mended[number] = "Enrolled", Failure(path, "with the face that you chose")

    def note_review(self, record: Record, outcome: str) -> None:
        self._reviewed[record.path.absolute(), record.subject] = outcome

    def at(self, number: int) -> tuple[str, Failure]:
        if number in self._mended:
            return self._mended[number]
        for kind, failures in self._kinds.items():
            if number < len(failures):
                failure = failures[number]
                record = failure.record if kind == "Failed" else None
                if record and (it := self._reviewed.get((record.path.absolute(), record.subject))):
                    return it, Failure(failure.path, "when you reviewed it")
                return kind, failure
            number -= len(failures)
        raise IndexError(number)

    def __len__(self) -> int:
        return sum(map(len, self._kinds.values()))

    def __getitem__(self, number: int) -> tuple[str, str, str]:  # type: ignore[override]
        kind, failure = self.at(number)
        return kind, failure.path, failure.reason


class EnrolmentPanel(QFrame):
    """Hidden until there is a run to report. The screen places `face` and `link`."""

    stale = Signal()
    """What the screen shows may be out of date, though no search is known to be."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._enrolling, self._opening = session.tasks.lane(), session.tasks.lane()
        self.face_dialog = FaceDialog(session, self, can_stretch=False)
        self.face = face_choice_combo()
        self.face.setItemText(0, "Queue for review")
        self.link = QCheckBox("&Link, do not copy")
        self.link.setToolTip("Leave the originals where they are; do not copy them in")

        self.summary, self.problems = label(role="heading"), Problems(Enrolment())
        self.table = LongTable("What was not enrolled", _HEADERS, widths=(80, 340))
        self.table.setFixedHeight(130)
        self.fix = button(
            "Choose the f&ace…", "Pick the face or mark the eyes, and enrol the photo", self._fix
        )
        self.dismiss = button("Hide", "Hide this list", self._forget)
        self.setLayout(
            column(row(self.summary, self.fix, self.dismiss, grow=self.summary), self.table)
        )
        self.hide()
        self.table.selectionModel().selectionChanged.connect(self._enable_fix)
        self.table.activated.connect(self._fix)
        session.subject_expunged.connect(self._forget)

    def enrol(self, *sources: Source) -> None:
        """Each manifest's columns are shown first, and cancelling one cancels the run."""
        for position, source in enumerate(sources):
            if not isinstance(source, MappedManifest | Record) and is_manifest(source):
                before, after = sources[:position], sources[position + 1 :]
                if self._is_free():
                    preview_manifest(
                        self.window(),
                        self._session,
                        Path(source),
                        "Enrol",
                        lambda mapped: self.enrol(*before, mapped, *after),  # noqa: B023
                    )
                return
        if sources:
            self._start(sources, None)

    @property
    def is_running(self) -> bool:
        return self._enrolling.is_busy

    def note_review(self, record: Record, outcome: str) -> None:
        self.problems.note_review(record, outcome)
        self.table.viewport().update()
        self._enable_fix()

    def _is_free(self) -> bool:
        if self._enrolling.is_busy:
            self._session.tasks.failed.emit("An enrolment is running. Wait for it, or cancel it.")
        return not self._enrolling.is_busy

    def _start(self, sources: Sequence[Source], mending: int | None) -> None:
        if self._is_free():
            face, link = self.face.currentData(), self.link.isChecked()
            self._enrolling.start(
                "Enrolling",
                lambda job: self._session.workspace.enroll(*sources, face=face, link=link, job=job),
                lambda result: self._show(result, mending),
                self._show_refusal,
            )
            self.stale.emit()

    def _show(self, result: Enrolment, mended: int | None) -> None:
        if mended is None:
            self.problems = Problems(result)
            self.table.fill(self.problems)
            self.summary.setText(f"Last enrolment: {result.summary()}")
        else:
            self.problems.mend(mended, result)
            self.table.viewport().update()
        for widget in (self.table, self.fix):
            widget.setVisible(bool(self.problems))
        self._enable_fix()
        self.show()
        if result.enrolled or result.updated:
            self._session.gallery_changed.emit()
        else:
            self.stale.emit()

    def _show_refusal(self, problem: str) -> None:
        """What was committed before a disk filled up is in the gallery all the same."""
        self._session.tasks.failed.emit(problem)
        self.stale.emit()

    def _forget(self) -> None:
        self.problems = Problems(Enrolment())
        self.table.fill(self.problems)
        self.hide()

    def _enable_fix(self) -> None:
        self.fix.setEnabled(self._fixable() is not None)

    def _fixable(self) -> tuple[int, Record] | None:
        for index in self.table.selectionModel().selectedRows():
            record = self.problems.at(index.row())[1].record
            if record and not record.problem:
                return index.row(), record
        return None

    def _fix(self) -> None:
        if not (fixable := self._fixable()) or not self._is_free():
            return
        number, record = fixable

        def enrol_face(probe: Probe) -> None:
            left, right = map(tuple, probe.face_in_original().eyes.tolist())
            self._start([replace(record, eyes=(left, right))], number)

        request = Request(record.path, data=record.data)
        self._opening.start(
            "Finding faces",
            lambda _: self._session.workspace.open_probe(request.photo()),
            lambda probe: self.face_dialog.ask(probe, enrol_face),
        )
