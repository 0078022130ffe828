import numpy as np
import pytest
from PIL import Image, ImageOps

from facetool import FacetoolError
from facetool.audit.events.photos import EditRecord
from facetool.imaging import edit as editing
from facetool.imaging.align import transform_points
from facetool.imaging.decode import Photo
from facetool.imaging.edit import Edit, total_stretch
from facetool.imaging.face import Face

EDITS = [
    Edit(crop, turns, stretch, mirror)
    for crop in (None, (7, 5, 80, 56))
    for turns in range(4)
    for stretch, mirror in ((0.5, False), (1.33, False), (1.33, True), (2, False))
]


@pytest.fixture(scope="module")
def photo():
    """A blob, whose centre can be found to a fraction of a pixel."""
    down, across = np.mgrid[:61, :90]
    blob = 255 * np.exp(-((across - 30) ** 2 + (down - 22) ** 2) / 18)
    return Photo("blob.png", b"", "", np.dstack([blob.astype(np.uint8)] * 3), ".png")


@pytest.mark.parametrize("edit", EDITS, ids=str)
def test_points_map_back_to_the_original(photo, edit):
    weights = edit.apply(photo).pixels[..., 0].astype(float)
    centre = (np.indices(weights.shape)[::-1] * weights).sum(axis=(1, 2)) / weights.sum()
    assert transform_points(edit.to_original(photo), centre) == pytest.approx((30, 22), abs=0.03)
    forwards = transform_points(edit.from_original(photo), np.array([30, 22]))
    assert forwards == pytest.approx(centre, abs=0.06)


@pytest.mark.parametrize("edit", EDITS, ids=str)
def test_a_turn_keeps_the_shape_and_unsqueezing_has_that_shape(photo, edit):
    assert edit.turned().apply(photo).pixels.shape[:2] == edit.apply(photo).pixels.shape[1::-1]
    across, down = np.linalg.norm(
        (edit.unsqueezing[:2, :2] @ edit.to_original(photo)[:, :2]), axis=0
    )
    assert across == pytest.approx(down, rel=0.01)


@pytest.mark.parametrize(("stretch", "shape"), [(2, (61, 180)), (0.5, (122, 90))])
def test_a_stretch_loses_no_pixel(photo, stretch, shape):
    assert Edit(stretch=stretch).apply(photo).pixels.shape[:2] == shape


def test_a_crop_drawn_on_a_stretched_picture_is_in_the_original(photo):
    cropped = Edit(stretch=2).cropped(photo, np.array([(19.5, 9.5), (119.5, 49.5)]))
    assert cropped == Edit((10, 10, 60, 50), stretch=2)


@pytest.mark.parametrize("stretch", [0, -2, 0.2, 4.5, float("nan"), float("inf")])
def test_an_unlikely_stretch_is_refused(stretch):
    with pytest.raises(FacetoolError, match=r"from 0\.25 to 4"):
        Edit(stretch=stretch)


def test_a_stretch_keeps_to_the_limit_of_pixels(photo, monkeypatch):
    monkeypatch.setattr(editing, "MAX_PIXELS", 10_000)
    with pytest.raises(FacetoolError, match=r"blob\.png: stretched, it would pass the limit"):
        Edit(stretch=2).apply(photo)


def test_an_older_record_has_no_stretch():
    stored = EditRecord.model_validate({"crop": [1, 2, 30, 40], "turns": 1})
    assert Edit(**vars(stored)) == Edit((1, 2, 30, 40), 1, 1.0)


def test_a_proposal_counts_what_was_applied_and_keeps_to_the_limits():
    assert [total_stretch(*it) for it in ((1.5, 1.333), (3, 2), (0.3, 0.5))] == [2, 4, 0.25]


@pytest.mark.parametrize("turns", range(4))
def test_a_mirror_and_a_turn_act_on_the_picture_as_it_is_shown(photo, turns):
    edit = Edit((7, 5, 80, 56), turns)
    mirrored = ImageOps.mirror(Image.fromarray(edit.apply(photo).pixels))
    np.testing.assert_array_equal(edit.mirrored().apply(photo).pixels, mirrored)
    turned = mirrored.transpose(Image.Transpose.ROTATE_270)
    np.testing.assert_array_equal(edit.mirrored().turned().apply(photo).pixels, turned)


@pytest.mark.parametrize(
    ("edit", "levels"),
    [
        (Edit(gamma=2), [0, 128, 226, 255]),
        (Edit(contrast=3), [0, 0, 255, 255]),
        (Edit(brightness=-70), [0, 0, 130, 185]),
        (Edit(gamma=2, contrast=0.5, brightness=10), [74, 138, 187, 201]),
    ],
    ids=str,
)
def test_tones_are_the_stated_sums(edit, levels):
    assert edit.toned(np.array([[0, 64, 200, 255]], np.uint8)).tolist() == [levels]


@pytest.mark.parametrize("tone", [{"gamma": 0}, {"contrast": 9}, {"brightness": float("nan")}])
def test_an_unlikely_tone_is_refused_and_cannot_be_recorded(tone):
    with pytest.raises(FacetoolError, match=next(iter(tone))):
        Edit(**tone)
    with pytest.raises(ValueError, match=next(iter(tone))):
        EditRecord(**tone)


def test_a_face_comes_back_from_the_original_to_the_last_bit(photo):
    luck = np.random.default_rng(0)
    for edit in EDITS:
        face = Face(luck.uniform(1, 50, (5, 2)), 1)
        stored = face.moved_losslessly(edit.to_original(photo)).to_dict()["points"]
        back = Face(stored, 1, unrounded=np.array(stored)).moved(edit.from_original(photo))
        np.testing.assert_array_equal(back.points, face.points)
