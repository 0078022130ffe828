import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import transform

from facetool.imaging.align import align, similarity_transform

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
TARGET_EYES = np.array([[20.0, 24.0], [44.0, 24.0]])


@quick
@given(seed=st.integers(0, 10**6), count=st.sampled_from([2, 5]))
def test_the_transform_agrees_with_scikit_image(seed, count):
    source, target = np.random.default_rng(seed).uniform(-500, 500, (2, count, 2))
    expected = transform.estimate_transform("similarity", source, target).params[:2]
    np.testing.assert_allclose(similarity_transform(source, target), expected, atol=1e-6)


@pytest.mark.parametrize("source", [[[3, 3], [3, 3]], [[np.nan, 0], [1, 1]]])
def test_points_that_fix_no_transform_are_refused(source):
    with pytest.raises(ValueError, match="coincide"):
        similarity_transform(np.array(source), TARGET_EYES)


@pytest.mark.parametrize("degrees", [0, 33, 180])
@pytest.mark.parametrize("shrink", [0.7, 1, 1.6, 3.3, 7, 13])
def test_a_spot_lands_on_its_target(shrink, degrees):
    direction = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    eyes = np.array([400.3, 390.6]) + np.outer([0, 24 * shrink], direction)
    y, x = np.mgrid[:800, :900]
    spot = 255 * np.exp(-((x - eyes[0, 0]) ** 2 + (y - eyes[0, 1]) ** 2) / (3 * shrink) ** 2)
    crop = align(np.rint(spot).astype(np.uint8), eyes, TARGET_EYES, (64, 72))
    assert crop.shape == (72, 64)
    centroid = [np.average(axis, weights=crop) for axis in np.mgrid[:72, :64][::-1]]
    np.testing.assert_allclose(centroid, TARGET_EYES[0], atol=0.06)


@pytest.mark.parametrize("shrink", [3.1, 6.3, 14.2])
def test_detail_too_fine_for_the_crop_is_averaged_away(shrink):
    noise = np.random.default_rng(0).integers(0, 256, (1000, 1000), np.uint8)
    crop = align(noise, TARGET_EYES * shrink, TARGET_EYES, (64, 64))
    assert crop.std() < 1.3 * noise.std() / shrink


def test_colour_and_edges_match_scikit_image():
    rgb = np.random.default_rng(0).integers(0, 256, (50, 60, 3), np.uint8)
    eyes = np.array([[8.0, 9.0], [30.0, 15.0]])
    to_photo = transform.estimate_transform("similarity", TARGET_EYES, eyes)
    expected = transform.warp(
        rgb, to_photo, output_shape=(64, 64), order=1, mode="edge", preserve_range=True
    )
    np.testing.assert_allclose(align(rgb, eyes, TARGET_EYES, (64, 64)), expected, atol=8)


@pytest.mark.parametrize("shrink", [1, 20])
def test_a_crop_wholly_outside_repeats_the_corner(shrink):
    grey = np.zeros((40, 40), np.uint8)
    grey[-1, -1] = 77
    assert (align(grey, TARGET_EYES * shrink + 900, TARGET_EYES, (64, 64)) == 77).all()
