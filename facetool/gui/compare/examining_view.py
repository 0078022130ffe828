"""A photo view for close examination: a loupe, numbered marks, and adjustments for viewing only.

It has no wipe, blend or measuring overlay, because those were found to raise false matches.
"""

from collections.abc import Collection

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPen, QTransform
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from facetool.gui.tasks import Tasks
from facetool.gui.widgets.controls import label, named
from facetool.gui.widgets.layouts import column, row
from facetool.gui.widgets.photo_view import PhotoView
from facetool.gui.widgets.theme import MARK_COLOUR

_LOUPE_RADIUS, _LOUPE_POWER = 80, 3


class ExaminingView(PhotoView):
    """A photo view that also draws numbered marks and a loupe."""

    pointed = Signal(object)
    """The pointer's place in the scene, or None when it leaves."""

    clicked = Signal(object)
    """While `is_aiming`, a click's place in the photo's pixels."""

    def __init__(self, name: str, tasks: Tasks) -> None:
        super().__init__(name, tasks)
        self.setMouseTracking(True)
        self.marks: dict[int, tuple[float, float]] = {}
        self._one_sided: Collection[int] = ()
        self.loupe: QPointF | None = None
        self.aimed.connect(self._mark)

    def show_marks(
        self, marks: dict[int, tuple[float, float]], one_sided: Collection[int], is_marking: bool
    ) -> None:
        """Draw marks by number, at places in the photo's pixels, and take a click or not."""
        self.marks, self._one_sided = marks, one_sided
        self.set_aiming(is_marking)

    def show_loupe(self, place: QPointF | None) -> None:
        """Magnify around a place in the scene, or nowhere."""
        self.loupe = place
        self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not (self.is_aiming and self._mark(self.place_of(event))):
            super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        self.pointed.emit(self.centre)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self.pointed.emit(self.place_of(event))

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:  # type: ignore[override]
        to_screen = self.to_screen()
        painter.resetTransform()
        for number, point in self.marks.items():
            centre = to_screen.map(QPointF(*point))
            painter.setPen(QPen(MARK_COLOUR, 1.5))
            # A ring, so that the feature stays in sight. A square has no partner to look for.
            draw = painter.drawRect if number in self._one_sided else painter.drawEllipse
            draw(QRectF(centre.x() - 9, centre.y() - 9, 18, 18))
            tag = QRectF(centre.x() + 9, centre.y() - 24, 22, 17)
            painter.fillRect(tag, QColor(0, 0, 0, 190))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, str(number))
        if self.loupe is not None:
            self._draw_loupe(painter, self.viewportTransform().map(self.loupe), to_screen)

    def _mark(self, place: QPointF) -> bool:
        point = self.picture.mapFromScene(place)
        if is_on_photo := self.picture.contains(point):
            self.clicked.emit((round(point.x(), 1), round(point.y(), 1)))
        return is_on_photo

    def _draw_loupe(self, painter: QPainter, centre: QPointF, to_screen: QTransform) -> None:
        glass = QPainterPath()
        glass.addEllipse(centre, _LOUPE_RADIUS, _LOUPE_RADIUS)
        enlarge = QTransform().translate(centre.x(), centre.y()).scale(_LOUPE_POWER, _LOUPE_POWER)
        painter.save()
        painter.fillPath(glass, self.palette().base())
        painter.setClipPath(glass)
        enlarge.translate(-centre.x(), -centre.y())
        self.draw_photo(painter, to_screen * enlarge, glass.boundingRect())
        painter.restore()
        painter.strokePath(glass, QPen(MARK_COLOUR, 1.5))


class Adjustments(QWidget):
    """Sliders that change what one view shows, and never the photo or a score."""

    def __init__(self, view: PhotoView) -> None:
        super().__init__()
        self._view = view
        self.sliders: dict[str, QSlider] = {}
        self.grey = QCheckBox("Grey")
        self.grey.toggled.connect(self._apply)
        layout = row()
        for name in ("Brightness", "Contrast", "Gamma"):
            slider = self.sliders[name] = QSlider(Qt.Orientation.Horizontal)
            slider.setRange(-100, 100)
            slider.setSingleStep(5)
            spoken = f"{name} of the {view.accessibleName().lower()}"
            named(slider, spoken, f"{name}, for viewing only")
            slider.valueChanged.connect(self._apply)
            layout.addLayout(column(label(name, "muted", wrap=False), slider, gap=0))
        layout.addWidget(self.grey)
        self.setLayout(layout)

    def reset(self) -> None:
        """Show the photo as it is."""
        for slider in self.sliders.values():
            slider.setValue(0)
        self.grey.setChecked(False)

    def _apply(self) -> None:
        brightness, contrast, gamma = (slider.value() / 100 for slider in self.sliders.values())
        is_grey = self.grey.isChecked()
        curve = (np.linspace(0, 1, 256) ** 3.0**-gamma - 0.5) * 3.0**contrast + 0.5 + brightness / 2
        table = np.rint(255 * curve.clip(0, 1)).astype(np.uint8)

        def tone(pixels: np.ndarray) -> np.ndarray:
            if is_grey:
                grey = cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), table)
                return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
            return cv2.LUT(pixels, table)

        self._view.set_tone(tone if is_grey or brightness or contrast or gamma else None)
