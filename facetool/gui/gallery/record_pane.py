"""The selected subject's particulars, and the menus that correct their record."""

from collections.abc import Callable
from functools import cached_property, partial

from PySide6.QtWidgets import QFrame, QMenu, QPushButton

from facetool.extraction.probe import Probe
from facetool.gallery.records import GalleryPhoto
from facetool.gallery.subject_record import SubjectRecord
from facetool.gui.gallery.record_dialogs import CorrectionDialog, OtherRecordDialog
from facetool.gui.session import Session
from facetool.gui.widgets.cards import CardGrid
from facetool.gui.widgets.controls import label, named
from facetool.gui.widgets.dialogs import confirm, message_box
from facetool.gui.widgets.face_picker import FaceDialog
from facetool.gui.widgets.layouts import column, row

_MOST_CORRECTIONS_SHOWN = 15


class RecordPane(QFrame):
    """It acts on the photo that is selected in `photos`, or on the only one."""

    def __init__(self, session: Session, photos: CardGrid) -> None:
        super().__init__()
        self._session, self._records, self._photos = session, session.workspace.records, photos
        self._reading, self._opening = session.tasks.lane(), session.tasks.lane()
        self._saving = session.tasks.lane(is_queue=True)
        self._record: SubjectRecord | None = None
        self._merged: list[str] = []
        self.particulars = label()
        self.record_menu, self.photo_menu = QMenu(self), QMenu(self)
        self._record_button = _menu_button("Re&cord", "Correct or merge it", self.record_menu)
        self._photo_button = _menu_button("Pho&to", "Select a photo to correct", self.photo_menu)
        add = self.record_menu.addAction
        add("Correct, or add an alias…", lambda: self._ask(CorrectionDialog, None))
        add("Merge another record into it…", lambda: self._ask(OtherRecordDialog, None))
        self._undo = add("Undo the last merge…", self._ask_to_undo)
        add("Show its corrections", self._show_corrections)
        actions: dict[str, Callable[[GalleryPhoto], object]] = {
            "Correct its tags…": partial(self._ask, CorrectionDialog),
            "Correct its eyes…": self._ask_for_eyes,
            "Move it to another record…": partial(self._ask, OtherRecordDialog),
            "Remove it…": self._ask_to_remove,
        }
        for text, act in actions.items():
            self.photo_menu.addAction(text, partial(self._on_photo, act))
        self.setLayout(column(self.particulars, row(self._record_button, self._photo_button, None)))
        photos.selectionModel().selectionChanged.connect(self._enable)
        self.show_subject(None)

    @cached_property
    def face_dialog(self) -> FaceDialog:
        dialog = FaceDialog(self._session, self, can_stretch=False)
        dialog.setWindowTitle("Correct the eyes")
        return dialog

    def show_subject(self, subject: str | None) -> None:
        """Read and show a subject's record, or nobody's."""
        self._reading.abandon()
        self._show(None, [])
        if subject:
            records = self._records
            self._reading.start(
                "Reading the record",
                lambda _: (records.get(subject), records.merged_into(subject)),
                lambda found: self._show(*found),
                lambda problem: self._show(None, [], problem),
            )

    def _show(self, record: SubjectRecord | None, merged: list[str], problem: str = "") -> None:
        self._record, self._merged = record, merged
        lines = [f"{caption}: {text}" for caption, text in record.lines()] if record else []
        self.particulars.setText(problem or "\n".join(lines))
        self.particulars.setVisible(bool(problem or lines))
        self._enable()

    def _enable(self) -> None:
        self._record_button.setEnabled(self._record is not None)
        self._photo_button.setEnabled(bool(self._record and self._photo()))
        self._undo.setEnabled(bool(self._merged))

    def _photo(self) -> GalleryPhoto | None:
        cards = self._photos.cards.cards
        rows = [0] if len(cards) == 1 else [it.row() for it in self._photos.selectedIndexes()]
        return cards[rows[0]].photo if rows else None

    def _on_photo(self, act: Callable[[GalleryPhoto], object]) -> None:
        if photo := self._photo():
            act(photo)

    def _ask(
        self, dialog: type[CorrectionDialog | OtherRecordDialog], photo: GalleryPhoto | None
    ) -> None:
        if self._record:
            dialog(self, self._session, self._record, photo).open()

    def _ask_to_undo(self) -> None:
        if self._record and self._merged:
            other, kept = self._merged[-1], self._record.subject
            question = f"Give {other} its own record again? What was added since stays with {kept}."
            undo = partial(self._records.undo_merge, other)
            confirm(self, question, "Undo the merge", partial(self._save, undo))

    def _ask_to_remove(self, photo: GalleryPhoto) -> None:
        question = f"Remove {photo.source.name} from {photo.title} for good?"
        remove = partial(self._save, partial(self._records.remove_photo, photo))
        confirm(self, f"{question} A case that lists it keeps its copy.", "Remove", remove)

    def _ask_for_eyes(self, photo: GalleryPhoto) -> None:
        def correct(probe: Probe) -> None:
            left, right = map(tuple, probe.face_in_original().eyes.tolist())
            self._save(partial(self._records.correct_photo, photo, eyes=(left, right)))

        self._opening.start(
            "Opening the photo",
            lambda _: self._session.workspace.open_gallery_photo(photo),
            lambda probe: self.face_dialog.ask(probe, correct),
        )

    def _show_corrections(self) -> None:
        def show(lines: list[str]) -> None:
            if (more := len(lines) - _MOST_CORRECTIONS_SHOWN) > 0:
                lines[:more] = [f"The audit log has {more:,} earlier ones."]
            text = "\n\n".join(lines) or "This record has not been corrected."
            message_box(self, "Corrections", text).open()

        if record := self._record:
            read = self._records.corrections
            self._opening.start("Reading the log", lambda _: read(record.subject), show)

    def _save(self, change: Callable[[], object]) -> None:
        self._saving.start(
            "Saving", lambda _: change(), lambda _: self._session.gallery_changed.emit()
        )


def _menu_button(text: str, tip: str, menu: QMenu) -> QPushButton:
    made = named(QPushButton(f"{text} ▾"), text.replace("&", ""), tip)
    made.setMenu(menu)
    made.setStyleSheet("::menu-indicator { image: none; }")
    return made
