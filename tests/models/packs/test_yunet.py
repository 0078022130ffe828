import csv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data

from facetool.imaging.decode import read_photo
from facetool.imaging.detector import EmbeddedDetector
from facetool.imaging.landmarks import shipped_model
from facetool.imaging.yunet import YuNetDetector
from facetool.imaging.yunet_network import YuNetNetwork


@pytest.fixture(scope="module")
def detector(yunet_file):
    return YuNetDetector(yunet_file)


@pytest.fixture(scope="module")
def london(shared):
    return shared / "data/london"


@pytest.fixture(scope="module")
def portraits(london):
    """Photos with the pupils that the set's authors marked."""
    with (london / "landmarks.csv").open() as file:
        rows = list(csv.reader(file))[1:31]
    return [(read_photo(london / r[0]).pixels, np.array(r[1:5], float).reshape(2, 2)) for r in rows]


def eye_error(face, pupils):
    """The worse eye's miss, in eye distances."""
    return np.linalg.norm(face.eyes - pupils, axis=1).max() / np.linalg.norm(pupils[1] - pupils[0])


@pytest.mark.parametrize("size", [(96, 64), (257, 131), (500, 420)])
@pytest.mark.parametrize("is_grey", [False, True])
def test_the_network_gives_what_opencv_does(yunet_file, portraits, size, is_grey):
    group = np.hstack([pixels for pixels, _ in portraits[:2]])
    picture = cv2.resize(group[..., 1] if is_grey else group, size, interpolation=cv2.INTER_AREA)
    oracle = cv2.FaceDetectorYN.create(str(yunet_file), "", size, 0.1)
    to_bgr = cv2.COLOR_GRAY2BGR if is_grey else cv2.COLOR_RGB2BGR
    _, expected = oracle.detect(cv2.cvtColor(picture, to_bgr))
    found = YuNetNetwork(yunet_file.read_bytes()).detect(picture, 0.1)
    assert len(found) >= 2
    rows = [[*points.ravel(), score] for points, score in found]
    np.testing.assert_allclose(rows, expected[:, 4:], atol=1e-3)


@pytest.mark.parametrize("manifest", ["frontal.csv", "three_quarter.csv"])
def test_each_london_photo_has_one_face(detector, london, manifest):
    with (london / manifest).open() as file:
        paths = [london / row["path"] for row in csv.DictReader(file)]
    assert [len(detector.find(read_photo(path).pixels)) for path in paths] == [1] * 204


def test_the_eyes_are_as_precise_as_the_embedded_detectors(detector, portraits):
    errors, embedded = (
        [eye_error(each.find(pixels)[0], pupils) for pixels, pupils in portraits]
        for each in (detector, EmbeddedDetector())
    )
    assert np.median(errors) < 1.15 * np.median(embedded)
    assert max(errors) < 0.1


@pytest.mark.parametrize("degrees", [-25, 45, 90, -90, 135, 180])
def test_a_tilted_head_keeps_its_left_and_right(detector, portraits, degrees):
    turn = cv2.getRotationMatrix2D((337, 337), degrees, 1)
    for pixels, pupils in portraits[:4]:
        (face,) = detector.find(cv2.warpAffine(pixels, turn, (675, 675)))
        assert eye_error(face, cv2.transform(pupils[None], turn)[0]) < 0.1


@pytest.mark.parametrize("side", [64, 400, 3000])
def test_a_face_that_fills_the_frame(detector, portraits, side):
    pixels, pupils = portraits[0]
    left, top = (pupils.mean(axis=0) - (100, 60)).astype(int)
    crop = pixels[top : top + 200, left : left + 200]
    (face,) = detector.find(cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA))
    assert eye_error(face, (pupils - (left, top) + 0.5) * side / 200 - 0.5) < 0.1


def test_a_small_face_moving_across_an_interlaced_still(detector, portraits):
    for pixels, pupils in portraits[:10]:
        still = cv2.resize(pixels[..., 1], (68, 68), interpolation=cv2.INTER_AREA) // 2
        still[1::2] = np.roll(still[1::2], 3, axis=1)
        (face,) = detector.find(still)
        assert eye_error(face, (pupils + 0.5) * 68 / 675 - 0.5) < 0.4


def test_small_faces_in_a_large_photo_come_left_to_right(detector, portraits):
    canvas = np.full((2000, 3000, 3), 200, np.uint8)
    corners = [(100, 1500), (1400, 200), (2700, 900)]
    for (x, y), (pixels, _) in zip(corners, portraits, strict=False):
        canvas[y : y + 135, x : x + 135] = pixels[2::5, 2::5]
    for face, corner, (_, pupils) in zip(
        detector.find(canvas), corners, portraits[:3], strict=True
    ):
        assert eye_error(face, (pupils - 2) / 5 + corner) < 0.15


@pytest.mark.parametrize("name", ["brick", "chelsea", "coffee", "coins", "moon", "page", "rocket"])
def test_no_face_in_a_faceless_photo(detector, name):
    assert detector.find(getattr(skimage.data, name)()) == []


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 9000, 3), (40000, 3), (31, 33, 3)])
def test_odd_shapes_have_no_face(detector, shape):
    assert detector.find(np.random.default_rng(0).integers(0, 256, shape, np.uint8)) == []


def test_results_depend_on_neither_threads_nor_earlier_photos(detector, yunet_file, portraits):
    photos = [pixels[: 675 - 15 * i].copy() for i, (pixels, _) in enumerate(portraits[:12])]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(detector.find, photos))
    for photo, (face,) in zip(photos, together, strict=True):
        np.testing.assert_array_equal(face.points, YuNetDetector(yunet_file).find(photo)[0].points)


def test_marked_eyes_are_kept(detector, portraits):
    pixels, pupils = portraits[0]
    face = detector.from_eyes(pixels, pupils[::-1])
    assert face.manual and eye_error(face, pupils) < 1e-5


def test_the_key_follows_the_landmark_model(detector, yunet_file):
    assert YuNetDetector(yunet_file).key == detector.key
    assert YuNetDetector(yunet_file, replace(shipped_model(), version="other")).key != detector.key
