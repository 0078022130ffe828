"""Coverings, compression and squeezing, judged on the points found in the flawed picture."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from facetool.imaging.decode import read_photo
from facetool.imaging.detector import EmbeddedDetector
from facetool.imaging.face import Face
from facetool.imaging.quality import assess
from facetool.imaging.yunet import YuNetDetector
from facetool.intake.video import sample_frames
from tests.faces import FACES
from tools import check_coverings


def located(detector, pictures):
    return [(pixels, face) for pixels in pictures for face in detector.find(pixels)]


def assessed(pictures, detector=None):
    return [assess(*it) for it in located(detector or EmbeddedDetector(), pictures)]


def zoomed(pixels, across, down):
    how = cv2.INTER_AREA if across * down < 1 else cv2.INTER_CUBIC
    return cv2.resize(pixels, None, fx=across, fy=down, interpolation=how)


def jpeg(pixels, quality):
    data = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)


@pytest.fixture(scope="module")
def portraits():
    paths = sorted((FACES / "gallery").iterdir())[::20]
    return located(EmbeddedDetector(), (read_photo(path).pixels for path in paths))


@pytest.fixture(params=["embedded", "yunet"])
def either_detector(request, shared):
    if request.param == "embedded":
        return EmbeddedDetector()
    return YuNetDetector(shared / "models/face_detection_yunet_2023mar.onnx")


def test_clear_portraits_have_no_flaw_in_colour_or_in_grey(portraits):
    assert len(portraits) == 8
    for pixels, face in portraits:
        grey = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        assert assess(pixels, face).flaws == assess(grey, face).flaws == {}
        assert assess(pixels, face).stretch is None


@pytest.mark.parametrize(
    ("part", "sprite"),
    [("mouth", it) for it in check_coverings.MOUTH] + [("eyes", it) for it in check_coverings.EYES],
)
def test_a_covering_that_was_not_trained_on_is_named(portraits, part, sprite):
    rng, detector = np.random.default_rng(0), EmbeddedDetector()
    found = []
    for pixels, face in portraits[:4]:
        covered = check_coverings.wearing(sprite, pixels, face, rng)
        # Where the covering hides the face from the detector, the analyst marks the eyes.
        faces = detector.find(covered) or [detector.from_eyes(covered, face.eyes)]
        found.append(assess(covered, faces[0]))
    assert {quality.faults for quality in found} == {f"{part} covered"}


def test_a_covering_is_named_when_the_eyes_are_marked_by_hand(portraits):
    pixels, face = portraits[0]
    masked = check_coverings.wearing(
        check_coverings.duckbill, pixels, face, np.random.default_rng(0)
    )
    assert (
        "mouth covered" in assess(masked, EmbeddedDetector().from_eyes(masked, face.eyes)).summary
    )


@pytest.mark.parametrize("enlargement", [1, 3])
def test_heavy_compression_is_seen_in_the_pixels(portraits, enlargement):
    small = (jpeg(zoomed(pixels, 0.3, 0.3), 6) for pixels, _ in portraits)
    found = assessed(zoomed(pixels, enlargement, enlargement) for pixels in small)
    assert {quality.flaws.get("compression") for quality in found} == {"poor"}


def test_strong_compression_does_little_to_a_large_face(portraits):
    found = assessed(jpeg(zoomed(pixels, 2, 2), 20) for pixels, _ in portraits[:3])
    assert [quality.flaws for quality in found] == [{}] * 3


@pytest.mark.parametrize(("width", "words"), [(0.55, "squeezed"), (1.7, "stretched")])
def test_a_wrong_width_is_named_and_its_factor_undoes_it(portraits, width, words):
    found = located(EmbeddedDetector(), (zoomed(pixels, width, 1) for pixels, _ in portraits))
    assert len(found) >= 4
    for pixels, face in found:
        quality = assess(pixels, face)
        assert f"{words} sideways" in quality.faults
        assert quality.stretch == pytest.approx(1 / width, rel=0.25)
        assert f"about {quality.stretch:g} times" in quality.warning
        assert [it.stretch for it in assessed([zoomed(pixels, quality.stretch, 1)])] == [None]


def test_the_factor_is_for_the_pictures_width_when_the_face_lies_on_its_side(portraits):
    pixels, face = portraits[0]
    narrow, points = zoomed(pixels, 0.5, 1), face.points * (0.5, 1)
    on_its_side = Face([(y, narrow.shape[1] - 1 - x) for x, y in points], 1)
    assert assess(np.rot90(narrow), on_its_side).stretch == pytest.approx(0.5, rel=0.25)


def test_threads_agree(portraits):
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda it: assess(*it), portraits * 5))
    assert together == [assess(*it) for it in portraits] * 5


@pytest.mark.parametrize(
    ("pattern", "faults"),
    [
        ("01*/**/*same*.jpg", "mouth covered"),
        ("01*/**/*varied*.jpg", "mouth covered"),
        ("01*/varied/*", "mouth covered"),
        ("01*/shades/*", "eyes covered"),
        ("02*/mask/*", "mouth covered"),
        ("02*/shades/*", "eyes covered"),
        ("02*/blur/*", "blurred or enlarged"),
        ("02*/dim_black/*", "too dark"),
        ("02*/dim_white/*", "too dark"),
        ("02*/lit_black/*", ""),
    ],
)
def test_reported_photos_get_the_right_words(shared, either_detector, pattern, faults):
    pictures = (read_photo(path).pixels for path in (shared / "data/reported").glob(pattern))
    assert {quality.faults for quality in assessed(pictures, either_detector)} == {faults}


def test_half_width_video_is_noticed_and_its_control_is_not(shared, either_detector):
    pytest.importorskip("av")

    def stretches(name):
        frames = sample_frames(shared / "data/reported/07-half-width-cctv" / name, lambda: None)
        return [it.stretch for it in assessed([it for _, it in frames][::3], either_detector)]

    assert np.median(stretches("1080n.mp4")) == pytest.approx(2, rel=0.15)
    assert set(stretches("control.mp4")) == {None}


def test_a_turned_head_is_not_a_squeeze(shared, either_detector):
    paths = sorted((shared / "data/london/images").glob("*3quarter*"))[::7]
    found = assessed((read_photo(path).pixels for path in paths), either_detector)
    assert {quality.stretch for quality in found} == {None}
