"""A photo at several sizes, so that drawing it costs the same however large it is."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QImage, QPainter

Tone = Callable[[np.ndarray], np.ndarray]
"""Changes RGB pixels for viewing, each on its own."""

_SMALLEST_SIDE = 64


def halvings(pixels: np.ndarray) -> list[np.ndarray]:
    """Return a (height, width, 3) photo, then copies that are each half the size of the last."""
    levels = [pixels]
    while min(levels[-1].shape[:2]) >= 2 * _SMALLEST_SIDE:
        height, width = (side // 2 for side in levels[-1].shape[:2])
        even = levels[-1][: 2 * height, : 2 * width]
        levels.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
    return levels


def draw_levels(
    painter: QPainter, levels: list[np.ndarray], area: QRectF, tone: Tone | None
) -> None:
    """Draw what falls in `area` of the screen. The painter's transform leads from the photo.

    A face's points put pixel centres at whole numbers, so the photo starts at -0.5.
    """
    to_screen = painter.transform()
    scale = math.sqrt(abs(to_screen.determinant())) * painter.device().devicePixelRatio()
    level = min(max(int(-math.log2(scale)), 0), len(levels) - 1)
    pixels, step = levels[level], 2**level
    seen = to_screen.inverted()[0].mapRect(area)
    part = QRectF(seen.topLeft() / step, seen.size() / step).adjusted(-2, -2, 2, 2)
    box = part.intersected(QRectF(QRect(0, 0, *pixels.shape[1::-1]))).toAlignedRect()
    if box.isEmpty():
        return
    shown = pixels[box.top() : box.bottom() + 1, box.left() : box.right() + 1]
    shown = np.ascontiguousarray(tone(shown) if tone else shown)
    image = QImage(shown.data, *box.size().toTuple(), shown.strides[0], QImage.Format.Format_RGB888)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(QRectF(box.topLeft() * step, box.size() * step).translated(-0.5, -0.5), image)
