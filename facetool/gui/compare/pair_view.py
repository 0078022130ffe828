"""Two faces side by side, upright and at one scale."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QTransform
from PySide6.QtWidgets import QWidget

from facetool.extraction.probe import Probe
from facetool.gallery.records import GalleryPhoto
from facetool.gui.compare.dialogs import SubjectDialog
from facetool.gui.compare.examining_view import Adjustments, ExaminingView
from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, check_box, combo, label
from facetool.gui.widgets.dialogs import PHOTO_FILTER, ask_for_file
from facetool.gui.widgets.face_picker import FaceDialog
from facetool.gui.widgets.layouts import OrEmpty, column, grow, row
from facetool.imaging.upright import to_upright

# Both scenes are in the frame of `to_upright`, so one zoom and one centre serve both views.
_SCENE_UNITS = 100
_HEAD = QRectF(-170, -190, 340, 440)

_ADVICE = "Open or drop one here, or choose Compare on a candidate."
_VEILED = "This case is blind, so you note the questioned photo's own features first."
VIEWING_HINT = "Scroll, or press + and -, to zoom. Drag to pan. Both sides follow."

Album = Sequence[tuple[str | None, Callable[[], Probe]]]
"""A subject's photos, the one that matched first: each one's date, and how to read it."""


class Side(QWidget):
    """One photo of the pair, with its heading and adjustments."""

    changed = Signal()

    def __init__(self, name: str, session: Session, takes_subjects: bool = False) -> None:
        super().__init__()
        self._name, self._session = name, session
        self._lane = session.tasks.lane()
        self._album: Album = ()
        self._takes_subjects, self._is_veiled = takes_subjects, False
        self.probe: Probe | None = None
        self.enrolled: GalleryPhoto | None = None
        """A photo of the gallery subject who is on show, if one is."""

        self.title, self.view = label(name, "heading"), ExaminingView(name, session.tasks)
        self.stretch = label(role="muted", wrap=False)
        self.stretch.setContentsMargins(0, 0, 40, 0)  # Clear of the other side's title.
        self.view.set_home(_HEAD)
        self.adjustments = Adjustments(self.view)
        tip = "The photo that matched, and the subject's others"
        self.photos = combo("The subject's photos", tip)
        self.photos.activated.connect(lambda n: self._load(self._album[n][1]))
        tip = "Choose another face, correct the eyes, or undo a squeeze"
        self._adjust = button("Face…", tip, self._ask_for_face)
        ask = partial(ask_for_file, self, "Open a photo to compare", PHOTO_FILTER, self.open)
        self._opener = button("Open…", f"Open a file as the {name.lower()}", ask)
        self._finding = session.tasks.lane()
        tip = "Choose a gallery subject by ID or name"
        self.subject = button("Subject…", tip, self._ask_for_subject)
        self.content = OrEmpty(self.view)
        self.title.setFixedHeight(self._opener.sizeHint().height())
        buttons = (self._adjust, self.subject, self._opener)
        header = row(grow(self.title), self.stretch, self.photos, *buttons)
        self.setLayout(column(header, grow(self.content), self.adjustments))
        self.set_locked(False)
        self.clear()

    @property
    def is_empty(self) -> bool:
        return not self._album

    def set_locked(self, is_locked: bool) -> None:
        """Hide or show the buttons that change the photo, which in a case is fixed."""
        for control in (self._adjust, self._opener):
            control.setVisible(not is_locked)
        self.subject.setVisible(self._takes_subjects and not is_locked)

    def set_veiled(self, is_veiled: bool) -> None:
        """Keep the chosen face out of sight, or show it."""
        if is_veiled != self._is_veiled:
            self._is_veiled = is_veiled
            self._show_face()

    def clear(self, heading: str = "No photo", advice: str = _ADVICE) -> None:
        """Show these words in place of a photo."""
        self.show_album((), self._name)
        self.content.show_empty(heading, advice)

    def open(self, path: Path) -> None:
        """Show the photo in a file."""
        self.show_album([(None, lambda: self._session.workspace.open_probe(path))], path.name)

    def open_enrolled(self, photo: GalleryPhoto, title: str) -> None:
        """Show an enrolled photo, and offer the subject's others."""
        workspace = self._session.workspace
        others = [it for it in workspace.gallery.photos_of(photo.subject) if it != photo]
        album = [(it.taken, partial(workspace.open_gallery_photo, it)) for it in (photo, *others)]
        self.show_album(album, title, photo)

    def open_subject(self, photo: GalleryPhoto) -> None:
        """Show the latest photo of this photo's subject, which is the one an examination scores."""
        read = partial(self._session.workspace.open_subject, photo.subject)
        self.show_album([(None, read)], photo.title, photo)

    def show_album(self, album: Album, title: str, enrolled: GalleryPhoto | None = None) -> None:
        """Show an album's first photo, and offer the others."""
        self._album, self.enrolled = album, enrolled
        self.title.setText(title)
        self.photos.clear()
        for number, (date, _) in enumerate(album, 1):
            self.photos.addItem(f"{number} of {len(album)}: {date or 'undated'}")
        self.photos.setVisible(len(album) > 1 or any(date for date, _ in album))
        if album:
            self._load(album[0][1])
        else:
            self._show(None)

    def _show(self, probe: Probe | None) -> None:
        self._lane.abandon()
        self.probe = probe
        self.stretch.setText(probe.edit.shape_text if probe else "")
        self.stretch.setVisible(bool(self.stretch.text()))
        # An examination takes a subject's face as it was enrolled.
        self._adjust.setEnabled(bool(probe) and not (self.enrolled and self._session.case_name))
        self.adjustments.reset()
        self._show_face()
        self.changed.emit()

    def _show_face(self) -> None:
        probe = self.probe
        is_shown = probe and probe.face and not self._is_veiled
        self.view.show_pixels(probe.original.pixels if probe and is_shown else None)
        if probe and is_shown:
            # The view holds the original, so that marks are in its pixels whatever the edit.
            to_scene = _SCENE_UNITS * to_upright(probe.face_in_original(), probe.edit)
            self.view.picture.setTransform(QTransform(*to_scene.T.ravel()))
            self.content.show_content()
        elif probe and probe.face:
            self.content.show_empty("The reference is ready", _VEILED)
        elif probe:
            self.content.show_empty("Which face?", f"{probe.describe()} Use the Face button above.")

    def _ask_for_subject(self) -> None:
        gallery = self._session.workspace.gallery
        SubjectDialog(self, gallery, self._finding, self.open_subject).open()

    def _load(self, read: Callable[[], Probe]) -> None:
        self._show(None)
        self.content.show_empty("Opening…")
        self._lane.start(
            "Opening the photo",
            lambda _: read(),
            self._show,
            partial(self.content.show_empty, "The photo cannot be shown"),
        )

    @cached_property
    def _dialog(self) -> FaceDialog:
        return FaceDialog(self._session, self)

    def _ask_for_face(self) -> None:
        if self.probe:
            self._dialog.ask(self.probe, self._show)


class PairView(QWidget):
    """Two sides that zoom, pan and magnify together."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.left = Side("First photo", session)
        self.right = Side("Second photo", session, takes_subjects=True)
        self.sides = self.left, self.right
        self.loupe = check_box("&Loupe", "Magnify under the pointer, on both faces at once")
        # Equal widths keep the two faces at one scale.
        pair = row(grow(self.left), grow(self.right))
        self.hint = label(role="muted")
        reset = button("&Reset view", "Fit both faces again, and undo the adjustments", self.reset)
        self.setLayout(column(grow(pair), row(grow(self.hint), self.loupe, reset)))
        for side, other in (self.sides, self.sides[::-1]):
            side.view.moved.connect(lambda a=side.view, b=other.view: b.look_at(a.zoom, a.centre))
            side.view.pointed.connect(self._point)

    def reset(self) -> None:
        """Fit both faces again, and undo the adjustments."""
        self.left.view.go_home()
        for side in self.sides:
            side.adjustments.reset()

    def _point(self, place: QPointF | None) -> None:
        for side in self.sides:
            side.view.show_loupe(place if self.loupe.isChecked() else None)
