"""A grid of a collection's faces, beside the photo or frame that the current one comes from."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QPen, QShowEvent
from PySide6.QtWidgets import QWidget

from facetool.groups.collection import CollectedFace, MediaCollection
from facetool.gui.groups.views import FaceGrid, Tile
from facetool.gui.session import Session
from facetool.gui.tasks import timer
from facetool.gui.widgets.controls import label
from facetool.gui.widgets.layouts import Part, column, frame, grow, splitter
from facetool.gui.widgets.photo_view import PhotoView
from facetool.gui.widgets.theme import MARK_COLOUR
from facetool.imaging.quality import describe_flaws
from facetool.job import Job

_Found = tuple[np.ndarray, tuple[float, float, float, float], str]
_PAUSE_MS = 80


def face_ribbon(face: CollectedFace) -> str:
    """Return the ribbon for a face that is shown within its group."""
    return "confirmed" if face.is_confirmed else ""


def group_ribbon(face: CollectedFace) -> str:
    """Return the ribbon for a face that is shown among several groups."""
    return f"group {face.group}" if face.group else "ungrouped"


class FaceBrowser(QWidget):
    """A grid of faces, and the current one's photo."""

    selected = Signal()

    def __init__(self, session: Session, name: str, *beside: Part) -> None:
        """`beside` goes under the photo."""
        super().__init__()
        self._groups, self._lane = session.workspace.groups, session.tasks.lane()
        self._collection: MediaCollection | None = None
        self._shown: CollectedFace | None = None
        self.faces: Sequence[int] = ()
        self.grid = FaceGrid(name, self._groups.thumbnail)
        self.photo = PhotoView("The selected face's photo", session.tasks)
        self.about = label(role="muted")
        outline = QPen(MARK_COLOUR, 2 * self.devicePixelRatioF())
        outline.setCosmetic(True)
        self._box = self.photo.scene().addRect(QRectF(), outline)
        side = frame(column(grow(self.photo), self.about, *beside))
        self.setLayout(column(splitter(name, {self.grid: 730, side: 320})))
        # Holding an arrow key down must not read every photo on the way.
        self._pause = timer(self, _PAUSE_MS, self._load_photo)
        self.grid.selected.connect(self._follow)
        self.grid.activated.connect(self._zoom_to_face)

    def show_faces(
        self,
        collection: MediaCollection | None,
        faces: Sequence[int],
        ribbon: Callable[[CollectedFace], str],
    ) -> None:
        """Show the faces with these IDs, each with the words that `ribbon` gives it."""

        def tile(row: int) -> Tile:
            assert collection
            face = collection.face(faces[row])
            score = "" if face.certainty is None else f"score {face.certainty:.2f}"
            name = face.moment.timestamp if face.moment else face.file.path.name
            name = f"{face.page} of {name}" if face.page else name
            flaws = describe_flaws(face.flaws)
            return Tile([face.id], (name, score), ribbon(face), str(face.file.path), flaws)

        self._collection, self.faces = collection, faces
        self.grid.show_tiles(len(faces), tile)
        self._follow()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._box.isVisible():
            self._pause.start()

    def chosen(self) -> list[int]:
        """Return the IDs of the selected faces."""
        return [self.faces[row] for row in self.grid.selected_rows()]

    @property
    def current(self) -> CollectedFace | None:
        if not (self._collection and self.faces):
            return None
        return self._collection.face(self.faces[max(self.grid.currentIndex().row(), 0)])

    def _follow(self) -> None:
        face, shown = self.current, self._shown
        if not (face and shown and (face.id, face.file) == (shown.id, shown.file)):
            self._lane.abandon()
            self.photo.show_pixels(None)
            self._box.hide()
            self.about.setText(f"Face {face.id}: {face.title}" if face else "")
            self._pause.start()
        self._shown = face
        self.selected.emit()

    def _load_photo(self) -> None:
        if not ((face := self._shown) and self.isVisible()):
            return

        def work(job: Job) -> _Found:
            probe = self._groups.open_face(face, job)
            about = f"Face {face.id}: {face.title}\n{probe.describe()}"
            return probe.photo.pixels, probe.required_face().box, about

        self._lane.start("Opening the photo", work, self._show_photo, self.about.setText)

    def _show_photo(self, found: _Found) -> None:
        pixels, place, text = found
        box = QRectF(*place)
        self.photo.show_pixels(pixels)
        self.photo.set_home(self.photo.picture.boundingRect())
        self._box.setRect(box.adjusted(*(box.width() * it for it in (-0.1, -0.2, 0.1, 0.1))))
        self._box.show()
        self.about.setText(text)

    def _zoom_to_face(self) -> None:
        whole, box = self.photo.picture.boundingRect(), self._box.rect()
        if self.photo.zoom != 1 or not self._box.isVisible():
            self.photo.go_home()
        else:
            zoom = max(whole.width(), whole.height()) / (1.4 * box.height())
            self.photo.look_at(zoom, box.center())
