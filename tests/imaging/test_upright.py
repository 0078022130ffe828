import numpy as np
import pytest

from facetool.imaging.align import transform_points
from facetool.imaging.chip import SHAPE
from facetool.imaging.decode import read_photo
from facetool.imaging.edit import Edit
from facetool.imaging.face import Face
from facetool.imaging.upright import to_upright
from facetool.imaging.yunet import YuNetDetector


@pytest.mark.parametrize("yaw", [0, 30, 60, 88])
@pytest.mark.parametrize("roll", [0, 25, 180])
def test_a_head_keeps_its_height_and_stays_upright_however_it_is_turned(yaw, roll):
    def seen(points):
        places = (points * (np.cos(np.radians(yaw)), 1)) @ [1, 1j]
        places = 80 * places * np.exp(1j * np.radians(roll)) + 300 + 200j
        return np.column_stack([places.real, places.imag])

    crown_and_chin = seen(np.array([(0, -1.7), (0, 1.8)]))
    shown = transform_points(to_upright(Face(seen(SHAPE), 1), Edit()), crown_and_chin)
    np.testing.assert_allclose(shown, np.array([(0, -1.7), (0, 1.8)]) / 1.15, atol=1e-3)


@pytest.mark.parametrize("way", [-1, 1])
def test_a_profile_leaves_room_for_the_ear(way):
    points = SHAPE * (8, 80) + 100
    points[2, 0] += 30 * way
    ((ear, _),) = transform_points(
        to_upright(Face(points, 1), Edit()), np.array([[100 - 150 * way, 120]])
    )
    assert abs(ear) < 1


def test_a_misplaced_far_eye_does_not_tip_a_profile():
    points = SHAPE * (8, 80) + 100
    points[0, 1] -= 6
    (across, _, _), (down, _, _) = to_upright(Face(points, 1), Edit())
    assert abs(np.degrees(np.arctan2(down, across))) < 1


@pytest.mark.parametrize(
    ("folder", "front", "turned"),
    [("london", "neutral_front", "neutral_left_3quarter"), ("cfp", "frontal_01", "profile_01")],
)
def test_real_turned_heads_are_shown_at_the_size_of_frontal_ones(shared, folder, front, turned):
    """Within each set, a head fills the same share of its photo's height in both views."""
    detector = YuNetDetector(shared / "models/face_detection_yunet_2023mar.onnx")

    def shown_heights(path):
        pixels = read_photo(path).pixels
        face = max(detector.find(pixels), key=lambda it: it.size)
        scale = np.hypot(*to_upright(face, Edit())[0, :2])
        return len(pixels) * np.array([scale, 1 / face.eye_distance])

    paths = sorted((shared / "data" / folder / "images").glob(f"*{front}.jpg"))[:9]
    inflation = [
        shown_heights(it.with_name(it.name.replace(front, turned))) / shown_heights(it)
        for it in paths
    ]
    ours, by_the_eyes = np.median(inflation, axis=0)
    assert ours == pytest.approx(1, abs=0.1) and by_the_eyes > 1.25
