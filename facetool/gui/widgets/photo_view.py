"""A photo that zooms with the wheel and pans by dragging."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QSinglePointEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsScene, QGraphicsView

from facetool.gui.tasks import Tasks
from facetool.gui.widgets.pyramid import Tone, draw_levels, halvings

_MOST_ZOOM, _LEAST_ZOOM = 40.0, 0.2
_ZOOM_STEP, _PAN_PIXELS = 1.25, 15
ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
AIMING_KEYS = "By keyboard: arrows move the cross (finely with Shift), and Space places it."
_MOST_PIXELS_SHRUNK_AT_ONCE = 4_000_000


class PhotoView(QGraphicsView):
    """A photo that zooms and pans. Its home is the part of the scene in view at zoom 1."""

    moved = Signal()
    aimed = Signal(QPointF)
    """While `is_aiming`, the place in the scene of the cross when Space is pressed."""

    def __init__(self, name: str, tasks: Tasks) -> None:
        super().__init__()
        self._lane = tasks.lane()
        self.setScene(QGraphicsScene(self))
        self.setAccessibleName(name)
        self.setProperty("role", "photo")
        self.setRenderHints(QPainter.RenderHint.Antialiasing)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setAcceptDrops(False)  # A drop goes to the screen around the view.
        self.setMinimumSize(120, 120)
        self.picture = self.scene().addRect(QRectF(), Qt.PenStyle.NoPen)
        """Unseen: it gives the photo's place in the scene."""

        self._levels: list[np.ndarray] = []
        self._tone: Tone | None = None
        self.is_aiming = False
        self.zoom, self.centre = 1.0, QPointF()
        self._home = QRectF(0, 0, 1, 1)
        self._is_placing = self._is_aiming_by_key = False

    def sizeHint(self) -> QSize:
        return QSize(200, 150)  # Qt would ask for the size of the whole scene.

    def show_pixels(self, pixels: np.ndarray | None) -> None:
        """Show an RGB photo of shape (height, width, 3), or nothing."""
        height, width = (0, 0) if pixels is None else pixels.shape[:2]
        self.picture.setRect(-0.5, -0.5, width, height)
        self._lane.abandon()
        self._show_levels([])
        if pixels is not None and height * width > _MOST_PIXELS_SHRUNK_AT_ONCE:
            self._lane.start("Opening the photo", lambda _: halvings(pixels), self._show_levels)
        elif pixels is not None:
            self._show_levels(halvings(pixels))

    def set_tone(self, tone: Tone | None) -> None:
        """Set the adjustment that pixels pass through on their way to the screen."""
        self._tone = tone
        self.viewport().update()

    def draw_photo(self, painter: QPainter, to_screen: QTransform, area: QRectF) -> None:
        """Draw the part of the photo that `to_screen` puts in `area`."""
        if self._levels:
            painter.save()
            painter.setTransform(to_screen)
            draw_levels(painter, self._levels, area, self._tone)
            painter.restore()

    def to_screen(self) -> QTransform:
        """Return the transform from the photo's pixels to the view's."""
        return self.picture.sceneTransform() * self.viewportTransform()

    def place_of(self, event: QSinglePointEvent) -> QPointF:
        """Return the pointer's place in the scene."""
        return self.mapToScene(event.position().toPoint())

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:  # type: ignore[override]
        self.draw_photo(painter, self.to_screen(), QRectF(self.viewport().rect()))

    def set_aiming(self, is_aiming: bool) -> None:
        """Start or stop offering a cross to place with the mouse or keyboard."""
        if is_aiming and not self.is_aiming:
            self.setFocus()
        self.is_aiming, self._is_aiming_by_key = is_aiming, is_aiming and self._is_aiming_by_key
        shape = Qt.CursorShape.CrossCursor if is_aiming else Qt.CursorShape.OpenHandCursor
        self.viewport().setCursor(shape)
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._is_aiming_by_key:
            with QPainter(self.viewport()) as painter:
                centre = self.viewportTransform().map(self.centre)
                for pen in (QPen(Qt.GlobalColor.black, 3), QPen(Qt.GlobalColor.white, 1)):
                    painter.setPen(pen)
                    for arm in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
                        painter.drawLine(centre + arm * 4, centre + arm * 16)

    def set_home(self, home: QRectF) -> None:
        """Set the part of the scene that fills the view at zoom 1, and go there."""
        self._home = home
        reach = 20 * max(home.width(), home.height())
        self.setSceneRect(home.adjusted(-reach, -reach, reach, reach))
        self.go_home()

    def go_home(self) -> None:
        """Return to zoom 1, centred on the home."""
        self.look_at(1.0, self._home.center())
        self.moved.emit()

    def look_at(self, zoom: float, centre: QPointF) -> None:
        """Set the zoom and the place in the scene at the centre, without emitting `moved`."""
        self.zoom, self.centre, self._is_placing = zoom, centre, True
        port = self.viewport().size()
        scale = zoom * min(port.width() / self._home.width(), port.height() / self._home.height())
        self.setTransform(QTransform.fromScale(scale, scale))
        self.centerOn(centre)
        self._is_placing = False

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Multiply the zoom, holding still the place `about`, or else the centre."""
        about = self.centre if about is None else about
        zoom = min(max(self.zoom * factor, _LEAST_ZOOM), _MOST_ZOOM)
        self.look_at(zoom, about + (self.centre - about) * (self.zoom / zoom))
        self.moved.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(_ZOOM_STEP ** (event.angleDelta().y() / 120), self.place_of(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        was_cross_shown, self._is_aiming_by_key = self._is_aiming_by_key, self.is_aiming
        self.viewport().update()
        if self.is_aiming and event.key() == Qt.Key.Key_Space:
            if was_cross_shown:
                self.aimed.emit(self.centre)
        elif way := ARROWS.get(Qt.Key(event.key())):
            is_fine = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            step = (1 if is_fine else _PAN_PIXELS) / self.transform().m11()
            self.look_at(self.zoom, self.centre + QPointF(*way) * step)
            self.moved.emit()
        elif event.text() in ("+", "=", "-"):
            self.zoom_by(1 / _ZOOM_STEP if event.text() == "-" else _ZOOM_STEP)
        elif event.text() == "0":
            self.go_home()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._is_placing = True
        super().resizeEvent(event)
        self.look_at(self.zoom, self.centre)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        if not self._is_placing:
            self.centre = self.mapToScene(self.viewport().rect().center())
            self.moved.emit()

    def _show_levels(self, levels: list[np.ndarray]) -> None:
        self._levels = levels
        self.viewport().update()
