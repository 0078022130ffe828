"""Two faces side by side, eyes level and at one scale, with their score."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData, QRectF, Signal
from PySide6.QtGui import QCursor, QTransform
from PySide6.QtWidgets import QWidget

from facetool.gallery.records import GalleryPhoto
from facetool.gui.face_picker import FaceDialog
from facetool.gui.photo_view import PhotoView
from facetool.gui.plots import ScorePlot
from facetool.gui.query_form import QueryForm
from facetool.gui.session import Session
from facetool.gui.widgets import (
    PHOTO_FILTER,
    OrEmpty,
    ask_for_file,
    button,
    column,
    frame,
    label,
    local_paths,
    row,
    scrolling,
    splitter,
)
from facetool.imaging.align import similarity_transform
from facetool.tags import NO_TAGS, Tags
from facetool.workspace.models import AUTO
from facetool.workspace.probe import Probe
from facetool.workspace.results import LEAD_NOTICE, Verification

# Both scenes put the eyes here, so one zoom and one centre serve both views.
_EYES = np.array([[-50.0, 0.0], [50.0, 0.0]])
_HEAD = QRectF(-170, -190, 340, 440)


class Side(QWidget):
    changed = Signal()

    def __init__(self, name: str, session: Session, dialog: FaceDialog) -> None:
        super().__init__()
        self._name, self._session, self._dialog = name, session, dialog
        self._lane = session.tasks.lane()
        self.probe: Probe | None = None
        self.title, self.view = label(name, "heading"), PhotoView(name)
        self.view.setToolTip(
            "Scroll, or press + and -, to zoom; drag to pan; 0 resets. Both sides follow."
        )
        self.view.set_home(_HEAD)
        self._adjust = button(
            "Face…", "Choose another face, or correct the eyes", self._ask_for_face
        )
        opener = button("Open…", f"Open a file as the {name.lower()}", self.ask_for_photo)
        self.content = OrEmpty(self.view)
        header = row(self.title, self._adjust, opener, grow=self.title)
        self.setLayout(column(header, self.content, grow=self.content))
        self.show_probe(None)

    def ask_for_photo(self) -> None:
        if path := ask_for_file(self, "Open a photo to compare", PHOTO_FILTER):
            self.open(path)

    def open(self, path: Path) -> None:
        self._load(lambda: self._session.workspace.open_probe(path), path.name)

    def open_enrolled(self, photo: GalleryPhoto, title: str) -> None:
        self._load(lambda: self._session.workspace.open_gallery_photo(photo), title)

    def show_probe(self, probe: Probe | None, title: str | None = None) -> None:
        self._lane.abandon()
        self.probe = probe
        self.title.setText(title or self._name)
        self._adjust.setEnabled(probe is not None)
        self.view.show_pixels(probe.photo.pixels if probe and probe.face else None)
        if probe is None:
            self.content.show_empty(
                "No photo", "Open or drop one here, or choose Compare on a candidate."
            )
        elif probe.face is None:
            self.content.show_empty("Which face?", f"{probe.describe()} Use the Face button above.")
        else:
            self.view.picture.setTransform(
                QTransform(*similarity_transform(probe.face.eyes, _EYES).T.ravel())
            )
            self.content.show_content()
        self.changed.emit()

    def _load(self, read: Callable[[], Probe], title: str) -> None:
        self.show_probe(None, title)
        self.content.show_empty("Opening…")
        self._lane.start(
            "Opening the photo",
            lambda _: read(),
            lambda probe: self.show_probe(probe, title),
            lambda problem: self.content.show_empty("The photo cannot be shown", problem),
        )

    def _ask_for_face(self) -> None:
        if self.probe:
            self._dialog.ask(self.probe, lambda probe: self.show_probe(probe, self.title.text()))


class CompareScreen(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._lane = session, session.tasks.lane()
        self._query: tuple[Tags, str] = (NO_TAGS, AUTO)
        self._tagged_photo: str | None = None
        self.result: Verification | None = None
        self.face_dialog = FaceDialog(session, self)
        self.left = Side("First photo", session, self.face_dialog)
        self.right = Side("Second photo", session, self.face_dialog)
        self.form, self.plot = QueryForm(session), ScorePlot()
        self.score, self.details = label(role="title"), label()
        self.notes = label(role="muted")
        words = scrolling(column(self.score, self.details, self.notes, None))
        evidence = column(words, self.plot)
        evidence.setStretch(0, 2)
        evidence.setStretch(1, 3)
        self.evidence = OrEmpty(frame(evidence))
        reset = button("Reset &view", "Fit both faces again (0)", self.left.view.go_home)
        parts = (label("Tags of the first photo", "heading"), self.form, self.evidence, reset)
        panel = frame(column(*parts, grow=self.evidence, margin=10), "panel")
        pair = row(self.left, self.right)
        for position in (0, 1):  # Equal widths keep the two faces at one scale.
            pair.setStretch(position, 1)
        self.setLayout(column(splitter("compare", {frame(pair): 960, panel: 380}), margin=10))

        for side, other in ((self.left, self.right), (self.right, self.left)):
            side.view.moved.connect(lambda a=side.view, b=other.view: b.look_at(a.zoom, a.centre))
            side.changed.connect(self._verify)
        self.form.edited.connect(self._set_query)
        session.models_changed.connect(self._verify)
        self._verify()

    def show_pair(self, photo: GalleryPhoto, title: str) -> None:
        """Put an enrolled photo on the right, and the searched probe, if any, on the left."""
        session = self._session
        self.right.open_enrolled(photo, title)
        if session.probe and session.probe.face:
            self._query, self._tagged_photo = (
                (session.tags, session.matcher),
                session.probe.photo.sha256,
            )
            self.form.show_query(*self._query)
            self.left.show_probe(session.probe, f"Probe: {Path(session.probe.photo.name).name}")
        self.left.view.go_home()

    def take(self, mime: QMimeData) -> None:
        """Two dropped files fill both sides; one goes to the side under the pointer."""
        is_on_right = self.right.rect().contains(self.right.mapFromGlobal(QCursor.pos()))
        paths = local_paths(mime)
        sides = [self.right] if is_on_right and len(paths) == 1 else [self.left, self.right]
        for side, path in zip(sides, paths, strict=False):
            side.open(path)

    def _set_query(self, tags: Tags, matcher: str) -> None:
        self._query = (tags, matcher)
        self._verify()

    def _verify(self) -> None:
        self._lane.abandon()
        self.result, first, second = None, self.left.probe, self.right.probe
        if first and first.photo.sha256 != self._tagged_photo:
            if self._tagged_photo:  # The tags described the photo that was here before.
                self._query = (NO_TAGS, AUTO)
                self.form.show_query(*self._query)
            self._tagged_photo = first.photo.sha256
        if not (first and first.face and second and second.face):
            self.evidence.show_empty("No score yet", "It needs a face on each side.")
            return
        tags, matcher = self._query
        self.evidence.show_empty("Scoring…")
        self._lane.start(
            "Scoring the pair",
            lambda job: self._session.workspace.verify(
                first, second, tags, matcher=matcher, job=job
            ),
            self._show,
            lambda problem: self.evidence.show_empty("No score", problem),
        )

    def _show(self, result: Verification) -> None:
        self.result, meaning = result, result.meaning
        self.score.setText(f"Score {result.score:.2f} with {result.matcher.name}")
        sentences = (
            meaning.describe_rate(result.score),
            meaning.describe_ratio(result.score),
            LEAD_NOTICE,
        )
        self.details.setText(" ".join(filter(None, sentences)))
        self.notes.setText(" ".join([*result.notes, result.reason]))
        self.plot.show_scores(meaning, [result.score])
        self.plot.select(0, "this pair")
        self.evidence.show_content()
