"""Deciding, side by side, on the records that are probably one person."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from facetool.enrolment.alerts import Duplicate
from facetool.extraction.probe import Probe
from facetool.gallery.records import GalleryPhoto
from facetool.gui.session import Session
from facetool.gui.widgets.cards import Card, CardGrid
from facetool.gui.widgets.controls import button, combo, label
from facetool.gui.widgets.dialogs import confirm, fit_on_screen
from facetool.gui.widgets.layouts import OrEmpty, banner, captioned, column, frame, grow, row
from facetool.gui.widgets.photo_view import PhotoView
from facetool.gui.widgets.tables import LongTable
from facetool.wording import LEAD_NOTICE, counted

_MOST_PHOTOS = 50
_HEAD = (-1.7, -1.9, 3.4, 4.4)  # About the middle of the eyes, in eye distances.


class RecordSide(QWidget):
    """One record of a pair: a photo to examine, above all its photos."""

    def __init__(self, name: str, session: Session) -> None:
        super().__init__()
        self._workspace, self._lane = session.workspace, session.tasks.lane()
        self.title, self.about = label(role="heading"), label(role="muted")
        self.view = PhotoView(name, session.tasks)
        self.photos = CardGrid(f"{name}'s photos", session.workspace.gallery, 0)
        self.photos.setFixedHeight(self.photos.tile_size().height() + 12)
        self.photos.chosen.connect(self._open)
        self.setLayout(column(self.title, self.about, grow(self.view), self.photos))

    def show_record(self, matched: GalleryPhoto | None) -> None:
        """Show the photo that matched, and offer the subject's others. None clears it."""
        self._open(matched)
        held = self._workspace.gallery.photos_of(matched.subject, _MOST_PHOTOS) if matched else []
        self.title.setText(matched.title if matched else "")
        self.photos.cards.replace([Card(it, ()) for it in held])

    def _open(self, photo: GalleryPhoto | None) -> None:
        """The last photo goes at once, so that it is never taken for this record's."""
        self._lane.abandon()
        self.view.show_pixels(None)
        self.about.clear()
        if photo:
            dates = {"born": photo.born, "photo of": photo.taken}
            known = (f"{what} {date}" for what, date in dates.items() if date)
            self.about.setText(", ".join([str(photo.tags), *known]))
            read = self._workspace.open_gallery_photo
            self._lane.start("Opening", lambda _: read(photo), self._show, self.about.setText)

    def _show(self, opened: Probe) -> None:
        face = opened.required_face()
        head = QRectF(*(face.eye_distance * it for it in _HEAD))
        self.view.show_pixels(opened.photo.pixels)
        self.view.set_home(head.translated(*face.eyes.mean(axis=0).tolist()))


class DuplicatesDialog(QDialog):
    """The dialog that lists the pairs, beside the two records of the selected one."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Duplicate records")
        self._session, self._duplicates = session, session.workspace.duplicates
        self._merge = session.workspace.records.merge
        self._finding, self._saving = session.tasks.lane(), session.tasks.lane(is_queue=True)
        self._pairs: list[Duplicate] = []

        self.table = LongTable("Pairs", ("Older", "Newer", "Score"), widths=(105, 105))
        self.count, self.message = label(role="muted"), label()
        self.sides = RecordSide("Older record", session), RecordSide("Newer record", session)
        self.keep = combo("Keep", "The record that keeps its ID and name in a merge")
        self.keep.setMinimumWidth(140)
        self.same = button("&Same person…", "Merge the two records", self._ask_to_merge)
        tip = "Record that, and never list this pair again"
        self.different = button("&Different people…", tip, self._ask_to_tell_apart)
        pairs = frame(column(grow(self.table), self.count))
        pairs.setFixedWidth(300)
        actions = row(captioned("Keep", self.keep), self.same, None, self.different)
        records = column(grow(row(*map(grow, self.sides))), actions)
        self.content = OrEmpty(frame(row(pairs, grow(records))))
        close = button("Close", "The rest stay on the list", self.reject)
        notice = banner("lead", label(LEAD_NOTICE))
        self.setLayout(
            column(grow(self.content), notice, row(grow(self.message), close), margin=10)
        )
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)

        self.table.selectionModel().selectionChanged.connect(self._show_selected)
        self.finished.connect(self._forget)

    def review(self, flagged: Sequence[Duplicate] = ()) -> None:
        """Open the dialog on the pairs that an enrolment flagged, or else on the whole gallery."""
        self.message.clear()
        self.content.show_busy("Looking for duplicate records…")
        self._finding.start(
            "Looking for duplicate records",
            lambda job: (
                self._duplicates.undecided(flagged) if flagged else self._duplicates.find(job)
            ),
            self._show_pairs,
            partial(self.content.show_empty, "The gallery was not searched"),
        )
        fit_on_screen(self, 1400, 900)
        self.open()

    def _forget(self) -> None:
        self._finding.abandon()
        self._show_pairs([])

    def _show_pairs(self, pairs: list[Duplicate], position: int = 0) -> None:
        self._pairs = pairs
        self.table.fill([(*it.subjects, f"{it.score:.2f}") for it in pairs])
        self.count.setText(f"{counted(len(pairs), 'pair')}, the most alike first.")
        if pairs:
            self.content.show_content()
            self.table.selectRow(min(position, len(pairs) - 1))
        else:
            self._show_selected()
            advice = "Each enrolment looks again, among the photos that it adds."
            self.content.show_empty("No two records stand out as one person", advice)

    def _selected(self) -> Duplicate | None:
        rows = self.table.selectionModel().selectedRows()
        return self._pairs[rows[0].row()] if rows else None

    def _show_selected(self) -> None:
        pair = self._selected()
        for side, photo in zip(self.sides, pair.photos if pair else (None, None), strict=True):
            side.show_record(photo)
        self.keep.clear()
        self.keep.addItems(pair.subjects if pair else [])
        self._enable(bool(pair))

    def _enable(self, is_enabled: bool) -> None:
        for widget in (self.keep, self.same, self.different):
            widget.setEnabled(is_enabled)

    def _ask_to_merge(self) -> None:
        if pair := self._selected():
            keep, other = pair.subjects[:: -1 if self.keep.currentIndex() else 1]
            save = partial(self._save, self._merge, keep, other, f"Merged {other} into {keep}.")
            confirm(self, f"Merge {other} into {keep}? It can be undone.", "Merge", save)

    def _ask_to_tell_apart(self) -> None:
        if pair := self._selected():
            finding = "{} and {} are different people".format(*pair.subjects)
            tell_apart, done = self._duplicates.tell_apart, f"Recorded that {finding}."
            save = partial(self._save, tell_apart, *pair.subjects, done)
            confirm(self, f"Record that {finding}? The pair is never listed again.", "Record", save)

    def _save(self, decide: Callable[[str, str], object], one: str, other: str, done: str) -> None:
        pairs, position = self._pairs, self.table.currentIndex().row()

        def work(_: object) -> list[Duplicate]:
            decide(one, other)
            return self._duplicates.undecided(pairs)

        def show(left: list[Duplicate]) -> None:
            self.message.setText(done)
            if self._pairs is pairs:
                self._show_pairs(left, position)
            if decide is self._merge:
                self._session.gallery_changed.emit()

        # A refusal that arrives after the dialog has closed must still be seen.
        def fail(problem: str) -> None:
            (self.message.setText if self.isVisible() else self._session.refuse)(problem)
            self._enable(bool(self._selected()))

        self._enable(False)
        self._saving.start("Saving", work, show, fail)
