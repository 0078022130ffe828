import numpy as np
import pytest
from PySide6.QtCore import QObject, QPointF, QRectF
from PySide6.QtGui import QImage, QTransform

from facetool.gui.tasks import Tasks
from facetool.gui.widgets.photo_view import PhotoView


@pytest.fixture
def view(qtbot):
    tasks = Tasks(owner := QObject())
    widget = PhotoView("Photo", tasks)
    qtbot.addWidget(widget)
    widget.resize(300, 300)
    widget.show()

    def show(pixels):
        widget.show_pixels(pixels)
        qtbot.waitUntil(lambda: not tasks.busy_lanes)

    widget.show_and_wait = show
    yield widget
    tasks.shut_down()
    del owner


def seen(view):
    image = view.viewport().grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


@pytest.mark.parametrize("zoom", [1, 3, 11, 40])
def test_a_feature_is_drawn_where_marks_put_it_at_every_zoom(view, zoom):
    pixels = np.zeros((2101, 2303, 3), np.uint8)
    pixels[1380:1421, 880:921, 1] = 255
    view.picture.setTransform(QTransform().rotate(20))
    view.show_and_wait(pixels)
    view.set_home(view.picture.sceneBoundingRect())
    view.look_at(zoom, view.picture.mapToScene(QPointF(905, 1396)))
    shown = seen(view).astype(float)
    green = (shown[..., 1] - shown[..., 0]).clip(0)
    centre = [np.average(axis + 0.5, weights=green) for axis in np.indices(green.shape)[::-1]]
    expected = view.viewportTransform().map(view.picture.mapToScene(QPointF(900, 1400)))
    np.testing.assert_allclose(centre, expected.toTuple(), atol=0.3)


def test_fine_stripes_shrink_to_grey_and_not_to_a_false_pattern(view):
    pixels = np.zeros((2400, 2400, 3), np.uint8)
    pixels[:, ::2] = 254
    view.show_and_wait(pixels)
    view.set_home(QRectF(0, 0, 2400, 2400))
    assert np.abs(seen(view)[50:250, 50:250].astype(int) - 127).max() <= 1
