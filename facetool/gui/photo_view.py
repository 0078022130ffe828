"""A photo that zooms with the wheel and pans by dragging."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QImage,
    QKeyEvent,
    QPainter,
    QPixmap,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsPixmapItem, QGraphicsScene, QGraphicsView

_MOST_ZOOM, _LEAST_ZOOM = 40.0, 0.2
_ZOOM_STEP = 1.25


class PhotoView(QGraphicsView):
    """`home` is the part of the scene that fills the view at zoom 1."""

    moved = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self.setAccessibleName(name)
        self.setProperty("role", "photo")
        self.setRenderHints(QPainter.RenderHint.Antialiasing)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAcceptDrops(False)  # A drop goes to the screen around the view.
        self.setMinimumSize(120, 120)
        self.picture = QGraphicsPixmapItem()
        self.picture.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        self.picture.setShapeMode(QGraphicsPixmapItem.ShapeMode.BoundingRectShape)
        self.picture.setOffset(-0.5, -0.5)  # Faces' points put pixel centres at whole numbers.
        self.scene().addItem(self.picture)
        self.zoom, self.centre = 1.0, QPointF()
        self._home = QRectF(0, 0, 1, 1)
        self._is_placing = False

    def show_pixels(self, pixels: np.ndarray | None) -> None:
        if pixels is None:
            self.picture.setPixmap(QPixmap())
            return
        height, width = pixels.shape[:2]
        image = QImage(pixels.data, width, height, pixels.strides[0], QImage.Format.Format_RGB888)
        self.picture.setPixmap(QPixmap.fromImage(image))

    def set_home(self, home: QRectF) -> None:
        self._home = home
        reach = 20 * max(home.width(), home.height())
        self.setSceneRect(home.adjusted(-reach, -reach, reach, reach))
        self.go_home()

    def go_home(self) -> None:
        self.look_at(1.0, self._home.center())
        self.moved.emit()

    def look_at(self, zoom: float, centre: QPointF) -> None:
        self.zoom, self.centre, self._is_placing = zoom, centre, True
        port = self.viewport().size()
        scale = zoom * min(port.width() / self._home.width(), port.height() / self._home.height())
        self.setTransform(QTransform.fromScale(scale, scale))
        self.centerOn(centre)
        self._is_placing = False

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        about = self.centre if about is None else about
        zoom = min(max(self.zoom * factor, _LEAST_ZOOM), _MOST_ZOOM)
        self.look_at(zoom, about + (self.centre - about) * (self.zoom / zoom))
        self.moved.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        about = self.mapToScene(event.position().toPoint())
        self.zoom_by(_ZOOM_STEP ** (event.angleDelta().y() / 120), about)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text() in ("+", "=", "-"):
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
