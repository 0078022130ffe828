import json

import cv2
import numpy as np
import pytest

from facetool.imaging.decode import read_photo
from facetool.imaging.detector import EmbeddedDetector
from facetool.imaging.face import Face, choose_face
from facetool.imaging.quality import Finding, Quality, assess, describe_flaws, measure
from facetool.intake.manifest import read_manifest
from tests.faces import FACES


@pytest.fixture(scope="module")
def located():
    detector = EmbeddedDetector()

    def locate(path):
        photo = read_photo(path)
        return photo.pixels, choose_face(detector.find(photo.pixels), "central", photo)

    return locate


@pytest.fixture(scope="module")
def portrait(located):
    return located(FACES / "gallery/D-002.jpg")


def levels(pixels, face):
    return {finding.aspect: finding.level for finding in assess(pixels, face).findings}


def with_eye_distance(pixels, face, distance):
    zoom = distance / face.eye_distance
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    resized = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=how)
    return resized, Face((face.points + 0.5) * zoom - 0.5, 1)


def test_a_clear_portrait_has_no_fault(portrait):
    facts = json.loads(json.dumps(assess(*portrait).to_dict()))
    assert facts["summary"] == "Large enough to search, sharp enough, well exposed, facing forward."
    assert facts["warning"] is None


def test_a_small_face_gains_nothing_by_being_enlarged(portrait):
    small = with_eye_distance(*portrait, 6)
    assert "too small" in assess(*small).warning
    enlarged = levels(*with_eye_distance(*small, 90))
    assert (enlarged["eye distance"], enlarged["sharpness"]) == ("good", "poor")


def test_a_huge_photo_is_judged_like_a_modest_one(portrait):
    huge, modest = measure(*with_eye_distance(*portrait, 700)), measure(*portrait)
    for name in ("sharpness", "contrast"):
        assert huge[name] == pytest.approx(modest[name], rel=0.05)


@pytest.mark.parametrize(
    ("gain", "shift", "words"),
    [(0.05, 0, "too dark"), (0.05, 120, "very faint"), (3, 0, "burnt out"), (1, -165, "shadow")],
)
def test_lost_tones_are_a_fault_of_exposure(portrait, gain, shift, words):
    pixels, face = portrait
    changed = np.clip(pixels * float(gain) + shift, 0, 255).astype(np.uint8)
    assert words in assess(changed, face).warning
    assert levels(changed, face)["exposure"] == "poor"


def test_a_darker_face_with_its_tones_intact_is_as_good(portrait):
    pixels, face = portrait
    assert assess(pixels // 3, face).summary == assess(pixels, face).summary


def test_a_dim_picture_is_poor_however_light_the_skin(portrait):
    pixels, face = portrait
    dim = pixels // 6
    assert measure(dim, face)["contrast"] > 16
    assert assess(dim, face).faults == "too dark"


def test_a_time_stamp_does_not_light_a_dim_picture(portrait):
    pixels, face = portrait
    dim = cv2.putText(pixels // 6, "23:59:07", (5, 20), 0, 0.5, (255, 255, 255))
    assert assess(dim, face).faults == "too dark"


def test_a_lit_face_in_a_dark_scene_is_well_exposed(portrait):
    pixels, face = portrait
    night = cv2.copyMakeBorder(pixels, 0, 4000, 0, 4000, cv2.BORDER_CONSTANT, value=(9, 9, 9))
    assert assess(night, face).flaws == {}


def test_flaws_leave_out_pose_and_whatever_is_good():
    found = {
        "pose": "poor",
        "eyes": "fair",
        "shape": "good",
        "compression": "poor",
        "mouth": "poor",
    }
    quality = Quality(tuple(Finding(aspect, 0, level, "") for aspect, level in found.items()))
    assert quality.flaws == {"eyes": "fair", "compression": "poor", "mouth": "poor"}
    assert describe_flaws(quality.flaws) == "mouth covered, heavily compressed"
    assert describe_flaws({"eyes": "fair"}) == ""


@pytest.mark.parametrize("shift", [-5000, -400, 900, 5000])
def test_a_huge_face_that_lies_off_the_photo_is_still_judged(portrait, shift):
    pixels, face = portrait
    values = measure(pixels, Face(face.points * 3 + shift, 1))
    assert np.isfinite(list(values.values())).all()


def test_no_studio_portrait_of_a_black_sitter_is_called_badly_exposed(shared, located):
    records = read_manifest(shared / "data/london/frontal.csv")
    found = [levels(*located(it.path))["exposure"] for it in records if it.tags.race == "black"]
    assert found == ["good"] * 26


def test_a_turned_head_is_noticed_and_a_tilted_one_is_not(portrait):
    pixels, face = portrait
    for side in (-1, 1):
        points = face.points.copy()
        points[2, 0] += side * 0.9 * face.eye_distance
        assert levels(pixels, Face(points, 1))["pose"] == "poor"
    on_its_side = Face([(y, pixels.shape[1] - 1 - x) for x, y in face.points], 1)
    assert set(levels(np.rot90(pixels), on_its_side).values()) == {"good"}


def test_eyes_marked_on_a_blank_corner_give_a_warning(portrait):
    face = Face(portrait[1].points - portrait[1].points[0], 1)
    assert assess(np.zeros((50, 80, 3), np.uint8), face).warning
