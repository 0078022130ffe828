"""A photo with its faces drawn on it, where eyes are placed and crops are drawn."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from facetool.extraction.probe import Probe
from facetool.gui.tasks import Tasks
from facetool.gui.widgets.photo_view import PhotoView
from facetool.gui.widgets.theme import MARK_COLOUR
from facetool.imaging.face import Face, is_same_place

_GRAB_RADIUS = 11
_SMALL_SHARE, _ZOOMED_SHARE = 0.3, 0.5  # of the view's shorter side, that a face's box takes
_LEAST_EYE_GAP_MARKED = 20  # in screen pixels
_BOX_MARGIN = 4
_OTHER_PEN = QPen(QColor("#ffffff"), 1.5, Qt.PenStyle.DashLine)
_CENTRED = Qt.AlignmentFlag.AlignCenter


class FaceView(PhotoView):
    """A probe's photo and faces. Its signals give places in the edited photo's pixels."""

    face_clicked = Signal(int)
    eyes_placed = Signal(list)
    crop_drawn = Signal(object)

    def __init__(self, tasks: Tasks) -> None:
        super().__init__("Photo with the faces found", tasks)
        self.setToolTip(
            "Click a face to choose it. Drag an eye to correct it. Scroll to zoom, and "
            "double-click to go between the face and the whole picture."
        )
        self.probe: Probe | None = None
        self.eyes: list[QPointF] = []
        self.is_marking = False
        self._dragged: int | None = None
        self._crop_corner: QPointF | None = None
        self.aimed.connect(self._place)

    def show_probe(self, probe: Probe | None) -> None:
        """Show a probe, and zoom to its face if that is small. A corrected face keeps the zoom."""
        before = self.probe.face if self.probe else None
        if not (probe and self.probe and probe.photo is self.probe.photo):
            before = None
            self.show_pixels(probe.photo.pixels if probe else None)
            self.set_home(self.picture.boundingRect() if probe else QRectF(0, 0, 1, 1))
        self.probe, face = probe, probe.face if probe else None
        if face and not (before and is_same_place(before, face)):
            self.go_home()
            if self._share_of(face) < _SMALL_SHARE:
                self._zoom_to(face)
        self.set_marking(False)

    def end_preview(self) -> None:
        """Show the probe's own pixels again, after others were shown in their place."""
        self.set_tone(None)
        self.show_pixels(self.probe.photo.pixels if self.probe else None)

    def set_marking(self, is_marking: bool) -> None:
        """Start or stop taking two clicks as the eyes."""
        face = self.probe.face if self.probe and not is_marking else None
        self.eyes = [QPointF(*eye) for eye in face.eyes.tolist()] if face else []
        self.is_marking = is_marking
        self.setDragMode(PhotoView.DragMode.ScrollHandDrag)
        self._crop_corner = None
        self.set_aiming(is_marking)

    def start_crop(self) -> None:
        """Take the next drag, or two aimed places, as a crop."""
        self.set_marking(False)
        self.setDragMode(PhotoView.DragMode.RubberBandDrag)
        self.set_aiming(True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = self.mapToScene(place := event.position().toPoint())
        if self.probe is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if self.dragMode() == PhotoView.DragMode.RubberBandDrag:
            self._crop_corner = point
            super().mousePressEvent(event)
            return
        if self.is_marking:
            self._place(point)
            return
        gaps = [(self.mapFromScene(eye) - place).manhattanLength() for eye in self.eyes]
        if gaps and min(gaps) <= _GRAB_RADIUS:
            self._dragged = int(np.argmin(gaps))
            return
        chosen = self.probe.face
        if not (chosen and QRectF(*chosen.box).contains(point)):
            for number, face in enumerate(self.probe.faces, 1):
                if QRectF(*face.box).contains(point):
                    self.face_clicked.emit(number)
                    return
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.is_aiming or not (self.probe and self.probe.face):
            self.mousePressEvent(event)
        elif self.zoom == 1:
            self._zoom_to(self.probe.face)
        else:
            self.go_home()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged is None:
            super().mouseMoveEvent(event)
        else:
            self.eyes[self._dragged] = self.place_of(event)
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_dragging, self._dragged = self._dragged is not None, None
        eyes = [eye.toTuple() for eye in self.eyes]
        face = self.probe.face if self.probe else None
        if was_dragging and face and not np.allclose(np.array(eyes), face.eyes):
            self.eyes_placed.emit(eyes)
        super().mouseReleaseEvent(event)
        if self._crop_corner is not None:
            self._place(self.place_of(event))

    def _share_of(self, face: Face) -> float:
        return face.size * self.transform().m11() / max(min(self.viewport().size().toTuple()), 1)

    def _zoom_to(self, face: Face) -> None:
        zoom = self.zoom * _ZOOMED_SHARE / self._share_of(face)
        self.look_at(zoom, QPointF(*face.centre.tolist()))

    def _place(self, point: QPointF) -> None:
        """An eye, or a corner of the crop."""
        self.viewport().update()
        if self.is_marking:
            self.eyes.append(QPointF(point))
            if len(self.eyes) == 2:
                self.is_marking = False
                self.set_aiming(False)
                self.eyes_placed.emit([eye.toTuple() for eye in self.eyes])
        elif (corner := self._crop_corner) is None:
            self._crop_corner = QPointF(point)
        else:
            self._crop_corner = None
            self.crop_drawn.emit(np.array([corner.toTuple(), point.toTuple()]))

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:  # type: ignore[override]
        """Draw the boxes and eyes in screen pixels, so that they keep their size at any zoom."""
        painter.resetTransform()
        if self.probe is None:
            painter.setPen(self.palette().placeholderText().color())
            painter.drawText(self.viewport().rect(), _CENTRED, "Drop a photo here")
            return
        for number, face in enumerate(self.probe.faces, 1):
            if face is not self.probe.face:
                self._draw_box(painter, face, str(number), _OTHER_PEN)
        if self.probe.face and not self.is_marking:
            self._draw_box(painter, self.probe.face, "", QPen(MARK_COLOUR, 2))
        places = [self.viewportTransform().map(it) for it in self.eyes]
        apart = QLineF(*places).length() if len(places) == 2 else 2 * _LEAST_EYE_GAP_MARKED
        if self._crop_corner is not None:
            places.append(self.viewportTransform().map(self._crop_corner))
        if apart >= _LEAST_EYE_GAP_MARKED or self._dragged is not None or self.is_aiming:
            for place in places:
                _draw_ticks(painter, place, max(0.16 * apart, 4))

    def _draw_box(self, painter: QPainter, face: Face, text: str, pen: QPen) -> None:
        box = self.viewportTransform().mapRect(QRectF(*face.box))
        box.adjust(-_BOX_MARGIN, -_BOX_MARGIN, _BOX_MARGIN, _BOX_MARGIN)
        for each in (QPen(QColor(0, 0, 0, 110), pen.widthF() + 2), pen):
            painter.setPen(each)
            painter.drawRoundedRect(box, 4, 4)
        if text:
            corner = QRectF(box.left(), box.bottom() + 2, 20, 18)
            painter.fillRect(corner, QColor(0, 0, 0, 190))
            painter.drawText(corner, _CENTRED, text)


def _draw_ticks(painter: QPainter, place: QPointF, gap: float) -> None:
    """Point at a place from above and below, leaving the eye itself in view."""
    for pen in (QPen(QColor(0, 0, 0, 140), 2.5), QPen(MARK_COLOUR, 1.2)):
        painter.setPen(pen)
        for way in (QPointF(0, 1), QPointF(0, -1)):
            painter.drawLine(place + way * gap, place + way * (gap + 5))
