"""See the faces found in a photo, choose one, or place the eyes by hand."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QMenu, QToolButton, QWidget

from facetool.extraction.probe import Probe
from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, combo, label
from facetool.gui.widgets.dialogs import answer_row
from facetool.gui.widgets.face_view import FaceView
from facetool.gui.widgets.layouts import column, grow, row
from facetool.gui.widgets.photo_view import AIMING_KEYS
from facetool.gui.widgets.stretch_dialog import StretchDialog
from facetool.gui.widgets.tone_dialog import ToneDialog
from facetool.imaging.decode import Photo
from facetool.imaging.edit import Edit


class FacePicker(QWidget):
    """A photo with controls to choose a face, mark the eyes or edit it. Emits `picked`."""

    picked = Signal(object)

    def __init__(self, session: Session, *more_buttons: QWidget, can_stretch: bool = True) -> None:
        """Pass `can_stretch=False` for a gallery photo, which is enrolled as it is."""
        super().__init__()
        self._can_stretch = can_stretch
        self._workspace, self._lane = session.workspace, session.tasks.lane()
        self.view = FaceView(session.tasks)
        self.faces = combo("Face", "Which of the faces to use, counted from the left")
        self.images = combo("Image", "Which of the file's pages or photos to use")
        self.images.activated.connect(self._open_image)
        self.mark = button("Mark &eyes", "Click the centre of each eye yourself", self._toggle_mark)
        self.mark.setCheckable(True)
        # A screen with buttons of its own places this one. The edits never touch the file.
        self.edits, menu = QToolButton(), QMenu(self)
        self.edits.setText("Edit ▾")
        self.edits.setMenu(menu)
        self.edits.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.edits.setStyleSheet("::menu-indicator { image: none; }")
        menu.addAction("Crop", self._start_crop)
        menu.addAction("Turn clockwise", lambda: self.edit(lambda it: it.edit.turned()))
        if can_stretch:
            menu.addAction("Mirror", lambda: self.edit(lambda it: it.edit.mirrored()))
            menu.addAction("Stretch…", self.ask_for_stretch)
            menu.addAction("Brightness, contrast and gamma…", self.ask_for_tones)
        menu.addAction("Back to the original", lambda: self.edit(lambda _: Edit()))
        self.view.crop_drawn.connect(self._crop)
        self.status = label(role="muted")
        self.unsqueeze = button("", "The face looks squeezed or stretched", self.ask_for_stretch)
        status_row = row(grow(self.status), self.images, self.faces)
        buttons = (
            row(*more_buttons, self.mark) if more_buttons else row(self.edits, self.mark, None)
        )
        self._parts = column(grow(self.view), status_row, self.unsqueeze, buttons)
        self.setLayout(self._parts)
        self.view.face_clicked.connect(self._choose)
        self.view.eyes_placed.connect(self._place_eyes)
        self.faces.activated.connect(lambda position: self._choose(position + 1))
        self.show_probe(None)

    def put_below_photo(self, controls: QWidget) -> None:
        """Add a screen's own controls, between the photo and its description."""
        self._parts.insertWidget(1, controls)

    def show_probe(self, probe: Probe | None, problem: str | None = None) -> None:
        """Show a probe, with its description or else `problem` below it."""
        self._lane.abandon()
        self.view.show_probe(probe)
        faces = probe.faces if probe else ()
        self.faces.clear()
        self.faces.setPlaceholderText("Choose")
        self.faces.addItems([f"Face {number + 1}" for number in range(len(faces))])
        self.faces.setCurrentIndex(faces.index(probe.face) if probe and probe.face in faces else -1)
        self.faces.setVisible(len(faces) > 1 or bool(faces and probe and probe.face not in faces))
        page = probe.page if probe else None
        self.images.clear()
        self.images.addItems([f"Image {number}" for number in (page.pages.numbers if page else ())])
        self.images.setCurrentIndex(page.number - 1 if page else -1)
        self.images.setVisible(page is not None)
        for control in (self.mark, self.edits):
            control.setEnabled(probe is not None)
        self.mark.setChecked(False)
        self.status.setText(problem or (probe.describe() if probe else ""))
        needed = probe.needed_stretch if probe and self._can_stretch else None
        self.unsqueeze.setText(f"Stretch by about {needed:g}…" if needed else "")
        self.unsqueeze.setVisible(bool(needed))

    def edit(self, change: Callable[[Probe], Edit]) -> None:
        """Find the faces again under the edit that `change` returns."""
        self._remake(lambda probe: self._workspace.open_probe(probe, edit=change(probe)))

    def ask_for_stretch(self) -> None:
        """Ask by how much to stretch the width, proposing what the face suggests."""
        if not (probe := self.view.probe):
            return

        def stretch(factor: float) -> None:
            self.edit(lambda it: it.edit.stretched(factor))

        if needed := probe.needed_stretch:
            why = f"The face suggests about {needed:g}. Judge it by eye as well."
        else:
            why = "No squeeze was noticed in this picture."
        StretchDialog(self, needed or probe.edit.stretch, why, stretch).open()

    def ask_for_tones(self) -> None:
        """Ask for the tonal edits, which are previewed on the photo meanwhile."""
        if not (probe := self.view.probe):
            return

        def preview(untoned: Photo) -> None:
            dialog = ToneDialog(self, probe.edit, lambda edit: self.view.set_tone(edit.toned))
            self.view.show_pixels(untoned.pixels)
            dialog.finished.connect(lambda: self.view.end_preview())
            dialog.accepted.connect(lambda: finish(dialog.edit))
            dialog.open()

        def finish(edit: Edit) -> None:
            if self.view.probe is probe and edit != probe.edit:
                self.edit(lambda _: edit)

        untoned = probe.edit.untoned
        self._lane.start("Opening the photo", lambda _: untoned.apply(probe.original), preview)

    def _open_image(self, position: int) -> None:
        self._remake(lambda probe: self._workspace.open_probe(probe, image=position + 1))

    def _start_crop(self) -> None:
        self.view.start_crop()
        self.status.setText(f"Drag a box round the part to keep. {AIMING_KEYS}")

    def _crop(self, box: np.ndarray) -> None:
        self.edit(lambda it: it.edit.cropped(it.original, box))

    def _toggle_mark(self) -> None:
        if self.mark.isChecked():
            self.view.set_marking(True)
            self.status.setText(f"Click the centre of each eye. {AIMING_KEYS}")
        else:
            self.show_probe(self.view.probe)

    def _choose(self, number: int) -> None:
        if self.view.probe:
            self._pick(self.view.probe.choose(number))

    def _place_eyes(self, eyes: list[tuple[float, float]]) -> None:
        self._remake(lambda probe: self._workspace.open_probe(probe, eyes=(eyes[0], eyes[1])))

    def _remake(self, change: Callable[[Probe], Probe]) -> None:
        if probe := self.view.probe:
            fail = partial(self.show_probe, probe)
            self._lane.start("Finding the face", lambda _: change(probe), self._pick, fail)

    def _pick(self, probe: Probe) -> None:
        self.show_probe(probe)
        self.picked.emit(probe)


class FaceDialog(QDialog):
    """A dialog that asks which face of a photo is meant. One serves any number of photos."""

    def __init__(self, session: Session, parent: QWidget, can_stretch: bool = True) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose the face")
        self.picker = FacePicker(session, can_stretch=can_stretch)
        self._on_chosen: Callable[[Probe], object] = lambda _: None
        self.use, buttons = answer_row(self, "&Use this face")
        self.picker.picked.connect(lambda probe: self.use.setEnabled(probe.face is not None))
        self.accepted.connect(lambda: (it := self.picker.view.probe) and self._on_chosen(it))
        self.setLayout(column(self.picker, buttons, margin=10))
        self.resize(640, 600)

    def ask(self, probe: Probe, on_chosen: Callable[[Probe], object]) -> None:
        """Open on a photo, and call `on_chosen` with it once a face is chosen."""
        self._on_chosen = on_chosen
        self.picker.show_probe(probe)
        self.use.setEnabled(probe.face is not None)
        self.open()
