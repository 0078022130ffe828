import io

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage

from facetool.gui.search.pasting import image_reader


@pytest.mark.parametrize("layout", ["RGB888", "RGB32", "ARGB32"])
def test_a_pasted_image_keeps_every_pixel(qapp, layout):
    pixels = np.random.default_rng(0).integers(0, 256, (31, 45, 3), np.uint8)
    image = QImage(pixels.data, 45, 31, 135, QImage.Format.Format_RGB888)
    mime = QMimeData()
    mime.setImageData(image.convertToFormat(getattr(QImage.Format, f"Format_{layout}")).copy())
    read = image_reader(mime)
    mime.clear()
    np.testing.assert_array_equal(Image.open(io.BytesIO(read())).convert("RGB"), pixels)
    assert image_reader(mime) is None
    mime.setData("image/jpeg", b"as it came")
    assert image_reader(mime)() == b"as it came"
