import csv
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data

from facetool.imaging.decode import read_photo
from facetool.imaging.detector import EmbeddedDetector, overlooked_faces
from facetool.imaging.face import Face
from facetool.imaging.landmarks import shipped_model
from tools.landmark_labels import read_eyes, read_rows
from tools.landmark_report import measure

# The pupils, the nose tip and the mouth corners among the London set's own 189 points.
LONDON_POINTS = [0, 1, 55, 87, 93]


@pytest.fixture(scope="module")
def detector():
    return EmbeddedDetector()


@pytest.fixture(scope="module")
def portraits(shared):
    """(pixels, five true points) of a few people whom the model was not trained on."""
    london = shared / "data/london"
    with (london / "landmarks.csv").open() as file:
        rows = list(csv.reader(file))[1::17]
    return [
        (read_photo(london / path).pixels, np.array(values, float).reshape(-1, 2)[LONDON_POINTS])
        for path, *values in rows
    ]


def errors(points, truth):
    return np.linalg.norm(points - truth, axis=1) / np.linalg.norm(truth[1] - truth[0])


def assert_found(faces, *truths):
    assert len(faces) == len(truths)
    for face, truth in zip(faces, truths, strict=True):
        assert errors(face.points, truth)[:2].max() < 0.12
        assert errors(face.points, truth).max() < 0.3


def shrunk(pixels, points, factor):
    small = cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return small, (points + 0.5) * factor - 0.5


def test_lfw_enrols_with_accurate_eyes(detector, shared):
    lfw = shared / "data/lfw"
    rows = read_rows(lfw / "test.csv")[::4]
    figures = measure(detector, lfw, rows, read_eyes(lfw / "landmarks.csv"))
    assert figures["no_face"] + figures["wrong_face"] <= 0.01 * len(rows)
    assert figures["median_eye_error"] <= 0.03


def test_every_london_portrait_has_exactly_one_face(detector, shared):
    london = shared / "data/london"
    rows = read_rows(london / "frontal.csv")
    figures = measure(detector, london, rows, read_eyes(london / "landmarks.csv"))
    assert figures["no_face"] == figures["several_faces"] == figures["wrong_face"] == 0
    assert figures["p95_eye_error"] < 0.08


def test_most_turned_heads_are_found(detector, shared):
    london = shared / "data/london"
    figures = measure(detector, london, read_rows(london / "three_quarter.csv")[::5], {})
    assert figures["no_face"] + figures["several_faces"] <= 0.05 * figures["photos"]


@pytest.mark.parametrize("degrees", [-45, -20, 33, 45, 90, 180, 270])
def test_tilted_and_sideways_heads(detector, portraits, degrees):
    turn = cv2.getRotationMatrix2D((337, 337), degrees, 1)
    for pixels, points in portraits[:3]:
        turned = cv2.warpAffine(pixels, turn, (675, 675))
        assert_found(detector.find(turned), cv2.transform(points[None], turn)[0])


def test_a_face_that_fills_the_frame(detector, portraits):
    for pixels, points in portraits:
        left, top = (points.min(axis=0) - 45).astype(int)
        right, bottom = (points.max(axis=0) + 45).astype(int)
        assert_found(detector.find(pixels[top:bottom, left:right]), points - (left, top))


def test_dark_grey_and_tiny_photos(detector, portraits):
    for pixels, points in portraits:
        assert_found(detector.find(pixels[..., 1] // 10), points)
        small, small_points = shrunk(pixels, points, 0.16)
        assert_found(detector.find(small), small_points)


@pytest.mark.parametrize("side", [48, 500])
def test_a_crop_from_brow_to_lip(detector, portraits, side):
    for pixels, points in portraits:
        width = int(1.5 * np.linalg.norm(points[1] - points[0]))
        left, top = corner = (points.mean(axis=0) - width / 2).astype(int)
        crop = pixels[top : top + width, left : left + width]
        crop, points = shrunk(crop, points - corner, side / width)
        assert_found(detector.find(crop), points)


def test_soft_stills(detector, portraits):
    for pixels, points in portraits:
        still, points = shrunk(cv2.GaussianBlur(pixels, (0, 0), 13), points, 0.15)
        (face,) = detector.find(still)
        assert errors(face.points, points).max() < 0.3


def test_people_moving_across_an_interlaced_frame(detector, portraits):
    (one, left), (other, right) = (shrunk(*it, 0.12) for it in portraits[:2])
    frame = np.full((288, 352, 3), 200, np.uint8)
    frame[:81, :81], frame[150:231, 210:291] = one, other
    frame[1::2] = np.roll(frame[1::2], 3, axis=1)
    for face, points in zip(
        detector.find(frame), (left, right + np.array([210, 150])), strict=True
    ):
        # Either field may be followed, and they are a quarter of an eye distance apart.
        assert errors(face.points, points).max() < 0.3


def test_a_second_look_takes_no_faint_pattern_for_a_face(portraits):
    pixels, points = portraits[0]
    grey, place = pixels[..., 1], [Face(points, 0)]
    assert_found(overlooked_faces(shipped_model(), grey, place), points)
    assert overlooked_faces(shipped_model(), grey // 16 + 100, place) == []


def test_a_photo_with_a_face_gets_no_second_look(detector, portraits, monkeypatch):
    monkeypatch.delattr("facetool.imaging.detector.second_look")
    pixels, points = portraits[0]
    assert_found(detector.find(np.hstack([pixels, np.zeros_like(pixels)])), points)


def test_a_huge_face(detector, portraits):
    pixels, points = portraits[0]
    assert_found(detector.find(cv2.resize(pixels, None, fx=6, fy=6)), points * 6 + 2.5)


def test_a_small_face_in_a_big_photo(detector, portraits):
    small, points = shrunk(*portraits[1], 0.2)
    photo = np.full((2000, 3000, 3), 200, np.uint8)
    photo[300:435, 2500:2635] = small
    assert_found(detector.find(photo), points + np.array([2500, 300]))


def test_people_side_by_side_are_listed_from_the_left(detector, portraits):
    photo = np.hstack([pixels for pixels, _ in portraits[:3]])
    truths = [points + np.array([675 * i, 0]) for i, (_, points) in enumerate(portraits[:3])]
    assert_found(detector.find(photo), *truths)
    assert_found(detector.find(photo[:, :1350]), *truths[:2])


def test_a_tilted_subject_is_not_lost_to_an_upright_bystander(detector, portraits):
    (pixels, points), bystander = portraits[0], shrunk(*portraits[1], 0.4)
    turn = cv2.getRotationMatrix2D((337, 337), 40, 1)
    turn[:, 2] += 150, 0
    photo = cv2.warpAffine(pixels, turn, (975, 675))
    photo[:270, :270] = bystander[0]
    assert_found(detector.find(photo), bystander[1], cv2.transform(points[None], turn)[0])


@pytest.mark.parametrize("name", ["brick", "grass", "gravel", "coins", "page", "coffee", "rocket"])
def test_things_are_not_faces(detector, name):
    assert detector.find(getattr(skimage.data, name)()) == []


def test_real_files_have_a_face_only_where_one_is_shown(detector, shared):
    paths = [path for path in (shared / "data/formats").iterdir() if path.suffix != ".heif"]
    counts = {path.name: len(detector.find(read_photo(path).pixels)) for path in paths}
    assert counts == {name: int(name.startswith("hopper")) for name in counts}


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (40_000, 30), (19, 19), (300, 400)])
def test_noise_and_blanks_of_any_shape_have_no_face(detector, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for pixels in (noise, cv2.GaussianBlur(noise, (0, 0), 2), np.zeros_like(noise)):
        assert detector.find(pixels) == []


def test_threads_get_the_same_points(detector, portraits):
    photos = [pixels for pixels, _ in portraits] * 4
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(detector.find, photos))
    for pixels, (face,) in zip(photos, results, strict=True):
        np.testing.assert_array_equal(face.points, detector.find(pixels)[0].points)


def test_rough_points_are_refined_and_a_wall_is_doubted(portraits):
    rng = np.random.default_rng(0)
    for pixels, truth in portraits:
        points, confidence = shipped_model().refine(
            pixels, truth + rng.normal(0, 10, (5, 2)) + (20, -15)
        )
        assert errors(points, truth)[:2].max() < 0.1
        assert confidence > 0.9
        assert shipped_model().refine(pixels, truth * 0.3 - 30)[1] < 0.5


@pytest.mark.parametrize("is_inverted", [False, True])
def test_marked_eyes_are_kept_in_either_order(detector, portraits, is_inverted):
    pixels, points = portraits[0]
    if is_inverted:
        pixels, points = pixels[::-1, ::-1], 674 - points
    for eyes in (points[:2], points[1::-1]):
        face = detector.from_eyes(pixels, eyes)
        assert face.manual
        np.testing.assert_array_equal(face.eyes, points[:2])
        assert_found([face], points)


def test_eyes_marked_where_the_model_sees_nothing_get_an_upright_face(detector):
    face = detector.from_eyes(np.zeros((99, 99, 3), np.uint8), np.array([[70, 30], [30, 30]]))
    assert face.eyes.tolist() == [[30, 30], [70, 30]]
    assert 30 < face.points[2, 1] < face.points[3, 1]
    assert face.confidence < 0.5


@pytest.mark.parametrize(
    ("eyes", "reason"),
    [
        ([[10, 10], [120, 10]], "inside the photo"),
        ([[-3, 10], [40, 10]], "inside the photo"),
        ([[10, 10], [np.nan, 10]], "finite"),
        ([[10, 10]], "two points"),
        ([[10, 10], [15, 10]], "8 pixels apart"),
    ],
)
def test_impossible_eyes_are_refused(detector, eyes, reason):
    with pytest.raises(ValueError, match=reason):
        detector.from_eyes(np.zeros((200, 100, 3), np.uint8), np.array(eyes))


def test_the_key_follows_the_model_and_the_settings(detector, monkeypatch):
    assert EmbeddedDetector().key == detector.key
    assert EmbeddedDetector(replace(shipped_model(), version="other")).key != detector.key
    monkeypatch.setattr("facetool.imaging.detector.MIN_CONFIDENCE", 0.123)
    assert EmbeddedDetector().key != detector.key


def test_finding_faces_imports_no_heavy_library(pytestconfig):
    code = "import sys, facetool.imaging.detector as f; f.EmbeddedDetector(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath)
    assert not {b"scipy", b"sklearn", b"numba", b"PySide6"} & set(loaded.split())
