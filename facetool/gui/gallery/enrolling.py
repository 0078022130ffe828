"""Enrolling from the window, and the list of what the last run did not enrol."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QFrame

from facetool.enrolment.outcome import Enrolment
from facetool.extraction.probe import Probe
from facetool.extraction.request import Request
from facetool.gui.gallery.alerts import EnrolmentAlerts
from facetool.gui.gallery.changes_dialog import ChangesDialog
from facetool.gui.session import Session
from facetool.gui.tasks import Result
from facetool.gui.widgets.controls import button, check_box, face_choice_combo, label
from facetool.gui.widgets.face_picker import FaceDialog
from facetool.gui.widgets.layouts import column, grow, row
from facetool.gui.widgets.mapping_preview import preview_manifest
from facetool.gui.widgets.tables import LongTable
from facetool.intake.manifest import MappedManifest
from facetool.intake.record import Failure, Record
from facetool.intake.sources import Source, is_manifest
from facetool.job import Job

_HEADERS = ("Result", "File", "Reason")
_MOST_ROWS = 4  # More would push the gallery off a small screen.


class Problems(Sequence[tuple[str, str, str]]):
    """A row for every failure, flag and skipped file of one run, read as each comes into view."""

    def __init__(self, result: Enrolment) -> None:
        self._failed = result.failed
        self._kinds = {"Failed": result.failed, "Check": result.flagged, "Skipped": result.skipped}
        self._mended: dict[int, tuple[str, Failure]] = {}
        self._reviewed: dict[tuple[Path, str], str] = {}
        self.changed: Container[str] = ()
        """The files whose held-back change has since been applied."""

    def mend(self, number: int, result: Enrolment) -> None:
        """Update a row with the result of enrolling its photo again."""
        if result.failed or result.flagged:
            kind = "Failed" if result.failed else "Check"
            self._mended[number] = kind, (result.failed or result.flagged)[0]
        elif not result.cancelled:
            path = self.at(number)[1].path
            self._mended[number] = "Enrolled", Failure(path, "with the face that you chose")

    def note_review(self, record: Record, outcome: str) -> None:
        """Note what became of a failed photo in the review queue."""
        self._reviewed[record.path.absolute(), record.subject] = outcome

    def at(self, number: int) -> tuple[str, Failure]:
        """Return the word in a row's Result column, and its failure."""
        if number in self._mended:
            return self._mended[number]
        for kind, failures in self._kinds.items():
            if number < len(failures):
                failure = failures[number]
                record = failure.record if failures is self._failed else None
                if record and (it := self._reviewed.get((record.path.absolute(), record.subject))):
                    return it, Failure(failure.path, "when you reviewed it")
                if failures is self._failed and not record and failure.path in self.changed:
                    return "Changed", Failure(failure.path, "with your consent")
                return kind, failure
            number -= len(failures)
        raise IndexError(number)

    def __len__(self) -> int:
        return sum(map(len, self._kinds.values()))

    def __getitem__(self, number: int) -> tuple[str, str, str]:  # type: ignore[override]
        kind, failure = self.at(number)
        return kind, failure.path, failure.reason


class EnrolmentPanel(QFrame):
    """The report of the last enrolment. The screen lays out its `face` and `link` options."""

    stale = Signal()
    """What the screen shows may be out of date, though no search is known to be."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._enrolling, self._opening = session.tasks.lane(), session.tasks.lane()
        self.face_dialog = FaceDialog(session, self, can_stretch=False)
        self.face = face_choice_combo()
        self.face.setItemText(0, "Queue for review")
        self.link = check_box(
            "&Link, do not copy", "Leave the originals where they are; do not copy them in"
        )

        self.summary, self.problems = label(role="heading"), Problems(Enrolment())
        self.table = LongTable("What was not enrolled", _HEADERS, widths=(80, 340))
        tip = "Pick the face or mark the eyes, and enrol the photo"
        self.fix = button("Choose the f&ace…", tip, self._fix)
        self.dismiss = button("Hide", "Hide this list", self._forget)
        self._held_back: tuple[Enrolment, bool] | None = None
        """The last run that held changes back, and whether it linked its photos."""

        tip = "See what would be overwritten, and apply it if it is right"
        self.preview = button("&Preview the changes…", tip, self._preview, "primary")
        heading = row(grow(self.summary), self.preview, self.fix, self.dismiss)
        self.alerts = EnrolmentAlerts(session)
        self.setLayout(column(heading, self.alerts, self.table))
        self.hide()
        self.table.selectionModel().selectionChanged.connect(self._enable_fix)
        self.table.activated.connect(self._fix)
        session.subject_expunged.connect(self._forget)

    def enrol(self, *sources: Source) -> None:
        """Enrol the sources, after a preview of each manifest. Cancelling one cancels the run."""
        for position, source in enumerate(sources):
            if not isinstance(source, MappedManifest | Record) and is_manifest(source):
                if self._is_free():
                    go_on = partial(self._enrol_mapped, sources, position)
                    preview_manifest(self, self._session, "Enrol", go_on, Path(source))
                return
        if sources:
            self._start(sources, None)

    @property
    def is_running(self) -> bool:
        return self._enrolling.is_busy

    def note_review(self, record: Record, outcome: str) -> None:
        """Show what became of a failed photo in the review queue."""
        self.problems.note_review(record, outcome)
        self.table.viewport().update()
        self._enable_fix()

    def _enrol_mapped(self, sources: Sequence[Source], position: int, mapped: Source) -> None:
        self.enrol(*sources[:position], mapped, *sources[position + 1 :])

    def _is_free(self) -> bool:
        if self._enrolling.is_busy:
            self._session.refuse("An enrolment is running. Wait for it, or cancel it.")
        return not self._enrolling.is_busy

    def _start(self, sources: Sequence[Source], mending: int | None) -> None:
        if self._is_free():
            face, link = self.face.currentData(), self.link.isChecked()
            self._run(
                lambda job: self._session.workspace.enroll(*sources, face=face, link=link, job=job),
                lambda result: self._show_run(result, mending, link),
            )

    def _run(self, work: Callable[[Job], Result], show: Callable[[Result], object]) -> None:
        self._enrolling.start("Enrolling", work, show, self._show_refusal)
        self.stale.emit()

    def _show_run(self, result: Enrolment, mended: int | None, link: bool) -> None:
        if mended is None or result.held_back:
            self._held_back = (result, link) if result.held_back else None
        self._show(result, mended)
        # On another screen, or over another dialog, it would interrupt other work.
        if result.held_back and self.isVisible() and not QApplication.activeModalWidget():
            self._preview()

    def _preview(self) -> None:
        if self._held_back and self._is_free():
            result, link = self._held_back
            dialog = ChangesDialog(self, result.changes, partial(self._apply, result, link))
            dialog.open()

    def _apply(self, previewed: Enrolment, link: bool) -> None:
        def apply(job: Job) -> tuple[Enrolment, set[str]]:
            rows, enroll = previewed.previewed(), self._session.workspace.enroll
            result = enroll(*rows, accept_changes=True, link=link, job=job)
            return result, {str(row.path) for row in rows}

        def show(done: tuple[Enrolment, set[str]]) -> None:
            result, paths = done
            self._held_back = (previewed, link) if result.cancelled else None
            if result.cancelled or len(result.failed) > result.waiting:
                self._show(result, None)
                return
            # The list stays, since the first run's other failures still need attention.
            self.problems.changed = paths
            self.summary.setText(f"Changes applied: {len(previewed.changes):,}.")
            self.table.viewport().update()
            self.preview.hide()
            self._session.gallery_changed.emit()

        if self._is_free():
            self._run(apply, show)

    def _show(self, result: Enrolment, mended: int | None) -> None:
        if mended is None or result.alerts():
            self.alerts.show_result(result)
        if mended is None:
            self.problems = Problems(result)
            self.table.fill(self.problems)
            self._fit_table()
            self.summary.setText(f"Last enrolment: {result.summary()}")
        else:
            self.problems.mend(mended, result)
            self.table.viewport().update()
        for widget in (self.table, self.fix):
            widget.setVisible(bool(self.problems))
        self.preview.setVisible(self._held_back is not None)
        self._enable_fix()
        self.show()
        if result.enrolled or result.updated:
            self._session.gallery_changed.emit()
        else:
            self.stale.emit()

    def _fit_table(self) -> None:
        table = self.table
        rows = min(len(self.problems), _MOST_ROWS) * table.verticalHeader().defaultSectionSize()
        edges = table.horizontalHeader().sizeHint().height() + 2 * table.frameWidth()
        table.setFixedHeight(rows + edges)

    def _show_refusal(self, problem: str) -> None:
        """What was committed before a disk filled up is in the gallery all the same."""
        self._session.refuse(problem)
        self.stale.emit()

    def _forget(self) -> None:
        self.problems, self._held_back = Problems(Enrolment()), None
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
