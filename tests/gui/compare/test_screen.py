import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from tests.faces import FACES
from tests.gui.acting import drop


def test_compare_puts_the_eyes_level_at_one_scale_and_links_zoom_and_pan(window, photos, qtbot):
    compare = window.compare
    window.tabs.setCurrentWidget(compare)
    drop(window, photos["probe"], FACES / "gallery/D-016.jpg")

    def eyes_on_screen(side):
        points = (side.view.picture.mapToScene(*eye) for eye in side.probe.face.eyes.tolist())
        return np.array([side.view.mapFromScene(point).toTuple() for point in points])

    before = eyes_on_screen(compare.left)
    assert abs(before[0, 1] - before[1, 1]) <= 1
    np.testing.assert_allclose(eyes_on_screen(compare.right), before, atol=2)
    qtbot.keyClicks(compare.right.view, "+++")
    port = compare.right.view.viewport()
    qtbot.mousePress(port, Qt.MouseButton.LeftButton, pos=QPoint(100, 100))
    qtbot.mouseMove(port, QPoint(160, 190))
    qtbot.mouseRelease(port, Qt.MouseButton.LeftButton, pos=QPoint(160, 190))
    after = eyes_on_screen(compare.left)
    assert np.ptp(after[:, 0]) == pytest.approx(np.ptp(before[:, 0]) * 1.25**3, abs=3)
    assert after[:, 0].mean() == pytest.approx(before[:, 0].mean() + 60, abs=3)
    np.testing.assert_allclose(eyes_on_screen(compare.right), after, atol=3)


def test_adjustments_and_the_loupe_change_only_the_view(window, photos, qtbot):
    compare = window.compare
    window.tabs.setCurrentWidget(compare)
    compare.left.open(photos["probe"])
    compare.right.open(FACES / "gallery/D-016.jpg")
    window.settle()
    side, score = compare.right, compare.result.score
    pixels, colour = (
        side.probe.photo.pixels.copy(),
        lambda: side.view.grab().toImage().pixelColor(side.view.rect().center()),
    )
    before = colour()
    side.adjustments.sliders["Gamma"].setValue(60)
    side.adjustments.grey.setChecked(True)
    qtbot.waitUntil(lambda: colour().saturation() == 0)
    assert colour().lightness() > before.lightness()
    plain = compare.left.view.grab().toImage()
    compare.pair.loupe.setChecked(True)
    side.view.pointed.emit(side.view.mapToScene(QPoint(150, 200)))
    assert compare.left.view.grab().toImage() != plain
    assert (side.probe.photo.pixels == pixels).all() and compare.result.score == score
