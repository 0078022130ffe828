"""Working through the review queue: choose each photo's face, mark its eyes, or dismiss it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QWidget

from facetool.enrolment.outcome import Enrolment
from facetool.extraction.probe import Probe
from facetool.gallery.waiting import WaitingPhoto
from facetool.gui.session import Session
from facetool.gui.tasks import Result
from facetool.gui.widgets.cards import Card, CardGrid
from facetool.gui.widgets.controls import button, label
from facetool.gui.widgets.dialogs import confirm, fit_on_screen
from facetool.gui.widgets.face_picker import FacePicker
from facetool.gui.widgets.layouts import OrEmpty, column, frame, grow, row
from facetool.gui.widgets.tables import TextTable
from facetool.job import Job

_MOST_LISTED, _MOST_KNOWN = 100, 2


class ReviewDialog(QDialog):
    """The dialog that lists the waiting photos, beside the faces of the selected one."""

    settled = Signal(object, str)
    """A photo's record, and what became of it."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Review queue")
        self._session, self._queue = session, session.workspace.review_queue
        self._gallery = session.workspace.gallery
        self._listing, self._opening = session.tasks.lane(), session.tasks.lane()
        self._saving = session.tasks.lane(is_queue=True)
        self._entries: list[WaitingPhoto] = []
        self._entry: WaitingPhoto | None = None

        self.table, self.count = TextTable("Photos that wait"), label(role="muted")
        self.known = CardGrid("This subject's enrolled photos", self._gallery, 1)
        self.known.setFixedHeight(self.known.tile_size().height() + 12)
        self.subject, self.about = label(role="heading"), label(role="muted")
        self.picker, self.message = FacePicker(session, can_stretch=False), label()
        tip = "Enrol the photo with the chosen face"
        self.use = button("&Use this face", tip, self._use, "primary")
        self.dismiss = button("&Dismiss…", "Do not enrol this photo", self._ask_to_dismiss)
        close = button("Close", "The rest go on waiting", self.reject)
        waiting = frame(column(grow(self.table), self.count, self.known))
        waiting.setFixedWidth(300)
        actions = row(None, self.dismiss, self.use)
        photo = column(self.subject, self.about, grow(self.picker), actions)
        self.content = OrEmpty(frame(row(waiting, grow(photo))))
        footer = row(grow(self.message), close)
        self.setLayout(column(grow(self.content), footer, margin=10))
        for each in self.findChildren(type(close)):
            each.setAutoDefault(False)
        self.use.setDefault(True)

        self.table.itemSelectionChanged.connect(self._open_selected)
        self.picker.picked.connect(self._enable)
        self.finished.connect(self._forget)

    def review(self) -> None:
        """Open the dialog at the oldest photo."""
        self.message.clear()
        self.content.show_content()
        self._reload(0)
        fit_on_screen(self, 1200, 800)
        self.open()

    def _reload(self, position: int) -> None:
        self._forget()
        self._listing.start(
            "Reading the review queue",
            lambda _: (self._queue.entries(_MOST_LISTED), self._queue.count()),
            lambda found: self._show_entries(*found, position),
            self.message.setText,
        )

    def _forget(self) -> None:
        self._listing.abandon()
        self._entries = []
        self.table.setRowCount(0)
        self._open_selected()

    def _show_entries(self, entries: list[WaitingPhoto], count: int, position: int) -> None:
        self._entries = entries
        rows = [(it.id, it.record.subject, it.record.path.name) for it in entries]
        self.table.fill(("No.", "Subject", "File"), rows)
        self.table.setColumnWidth(1, min(self.table.columnWidth(1), 130))
        oldest = f" The oldest {len(entries)} are listed." if count > len(entries) else ""
        self.count.setText(f"{count:,} waiting.{oldest}")
        if entries:
            self.table.selectRow(min(position, len(entries) - 1))
        else:
            advice = "A photo with several faces waits here, until you choose the one to enrol."
            self.content.show_empty("No photo waits for review", advice)

    def _open_selected(self) -> None:
        """The last photo goes at once, so that its face is never taken for this subject's."""
        position = self.table.selected_row() if self._entries else None
        self._entry = entry = None if position is None else self._entries[position]
        self._opening.abandon()
        self._show_probe(None)
        self.subject.clear()
        self.about.clear()
        owner = self._gallery.particulars(*entry.record.ids) if entry else None
        known = self._gallery.photos_of(owner.subject, _MOST_KNOWN) if owner else []
        self.known.cards.replace([Card(photo, ("Enrolled",)) for photo in known])
        self.known.setVisible(bool(known))
        if entry:
            record = entry.record
            self.subject.setText(f"Which face is {record.subject} {record.name}".strip() + "?")
            self.about.setText(f"From {record.path} ({record.tags})")
            show, fail = self._show_probe, partial(self._show_probe, None)
            self._opening.start("Finding faces", lambda _: self._queue.open(entry.id), show, fail)

    def _show_probe(self, probe: Probe | None, problem: str | None = None) -> None:
        self.picker.show_probe(probe, problem)
        self._enable()
        if probe and not self.table.hasFocus():
            self.picker.faces.setFocus()

    def _enable(self) -> None:
        probe, is_free = self.picker.view.probe, not self._saving.is_busy
        self.use.setEnabled(is_free and bool(probe and probe.face))
        self.dismiss.setEnabled(is_free and self._entry is not None)

    def _use(self) -> None:
        entry, probe = self._entry, self.picker.view.probe
        if not (entry and probe):
            return

        def done(result: Enrolment) -> None:
            checks = "".join(
                f" Check: {flag.reason}." for flag in (*result.flagged, *result.failed)
            )
            checks += "".join(f" {line}" for line in result.alerts())
            record = entry.record
            self.message.setText(f"Enrolled {record.path.name} as {record.subject}.{checks}")
            self.settled.emit(record, "Enrolled")
            self._session.gallery_changed.emit()

        self._save(lambda job: self._queue.resolve(entry.id, probe, job), done)

    def _ask_to_dismiss(self) -> None:
        if not (entry := self._entry):
            return

        def done(_: object) -> None:
            self.message.setText(f"Dismissed {entry.record.path.name}.")
            self.settled.emit(entry.record, "Dismissed")

        question = f"Take {entry.record.path.name} out of the queue without enrolling it?"
        dismiss = partial(self._save, lambda _: self._queue.dismiss(entry.id), done)
        confirm(self, question, "Dismiss", dismiss)

    def _save(self, work: Callable[[Job], Result], on_done: Callable[[Result], object]) -> None:
        position = self.table.currentRow()

        def land(show: Callable[[Any], object], outcome: object) -> None:
            show(outcome)
            if self.isVisible():
                self._reload(position)

        # A refusal that arrives after the dialog has closed must still be seen.
        def fail(problem: str) -> None:
            (self.message.setText if self.isVisible() else self._session.refuse)(problem)

        self._saving.start("Saving", work, partial(land, on_done), partial(land, fail))
        self._enable()
