"""The image in a paste or a drop, as a file's bytes."""

import io
from collections.abc import Callable

from PIL import Image
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage

_FILE_TYPES = ("image/png", "image/tiff", "image/jpeg")
_LAYOUTS = {
    QImage.Format.Format_RGB32: ("RGB", "BGRX"),
    QImage.Format.Format_ARGB32: ("RGBA", "BGRA"),
}


def image_reader(mime: QMimeData) -> Callable[[], bytes] | None:
    """Return a function that gives the image as a file's bytes, or None if there is no image.

    Call it on a worker thread, since encoding a large image takes seconds.
    """
    for kind in _FILE_TYPES:
        if mime.hasFormat(kind) and (content := bytes(mime.data(kind).data())):
            return lambda: content
    image = QImage(mime.imageData()) if mime.hasImage() else QImage()
    if image.isNull():
        return None
    if image.format() not in _LAYOUTS:
        image = image.convertToFormat(QImage.Format.Format_ARGB32)
    size, pixels = image.size().toTuple(), image.constBits()
    mode, layout = _LAYOUTS[image.format()]

    def encode(_owner: QImage = image) -> bytes:  # `pixels` is only a view of its owner.
        file = io.BytesIO()
        Image.frombytes(mode, size, pixels, "raw", layout).save(file, "PNG", compress_level=1)
        return file.getvalue()

    return encode
