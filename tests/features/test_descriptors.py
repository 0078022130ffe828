import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.feature import local_binary_pattern
from skimage.filters import gabor, gabor_kernel

from facetool.features.gabor import gabor_response, phase_bins
from facetool.features.lbp import BINS, MIRRORED_BIN, lbp_bins
from facetool.features.mlbp import MlbpExtractor
from facetool.features.paper import GaborExtractor, LbpExtractor
from facetool.features.patches import patch_histograms
from facetool.features.tan_triggs import tan_triggs
from facetool.imaging.decode import read_photo
from facetool.imaging.detector import EmbeddedDetector
from facetool.imaging.face import Face
from tests.faces import FACES


@pytest.fixture(scope="module")
def portrait():
    pixels = read_photo(FACES / "gallery/D-002.jpg").pixels
    return pixels, EmbeddedDetector().find(pixels)[0]


@pytest.fixture(scope="module")
def filtered(portrait):
    return tan_triggs(portrait[0][130:258, 96:224, 1], (1, 2))


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
@pytest.mark.parametrize("radius", [1, 2, 3, 4, 7, 8])
def test_lbp_sorts_pixels_into_the_same_59_classes_as_scikit_image(filtered, radius):
    inner = (slice(radius + 1, -radius - 1),) * 2
    theirs = local_binary_pattern(filtered.astype(float), 8, radius, "nri_uniform")[inner].astype(
        int
    )
    table = np.zeros((BINS, BINS), int)
    np.add.at(table, (lbp_bins(filtered, radius)[inner], theirs), 1)
    used = table.sum(axis=1) > 0
    assert table.max(axis=1).sum() / table.sum() > 0.999
    assert len(set(table.argmax(axis=1)[used])) == used.sum() > 50


def test_mirroring_an_image_permutes_its_bins(filtered):
    flipped = lbp_bins(np.ascontiguousarray(filtered[:, ::-1]), 2)[:, ::-1]
    assert np.mean(flipped == MIRRORED_BIN[lbp_bins(filtered, 2)]) > 0.999


@pytest.mark.parametrize("wavelength", [10, 20])
@pytest.mark.parametrize("angle", np.arange(4) * np.pi / 4)
def test_gabor_responses_and_phases_match_scikit_image(filtered, wavelength, angle):
    # scikit-image cuts a diagonal kernel shorter; give it the same reach.
    reach = 3 / max(abs(np.cos(angle)), abs(np.sin(angle))) - 1e-9
    assert gabor_kernel(1 / wavelength, angle, n_stds=reach).shape[0] > 3 * wavelength
    real, imaginary = gabor(filtered.astype(float), 1 / wavelength, angle, n_stds=reach)
    ours = gabor_response(filtered, wavelength, angle)
    np.testing.assert_allclose(ours, real + 1j * imaginary, atol=1e-4)
    expected = np.floor(np.arctan2(imaginary, real) % (2 * np.pi) / (2 * np.pi) * 24)
    assert np.mean(phase_bins(ours) == expected) > 0.999


def test_tan_triggs_follows_the_published_steps(portrait):
    grey = portrait[0][..., 0]
    image = (grey + 1.0) ** 0.2
    image = ndimage.gaussian_filter(image, 1, mode="mirror") - ndimage.gaussian_filter(
        image, 2, mode="mirror"
    )
    image /= np.mean(np.abs(image) ** 0.1) ** 10
    image /= np.mean(np.minimum(np.abs(image), 10) ** 0.1) ** 10
    np.testing.assert_allclose(tan_triggs(grey, (1, 2)), 10 * np.tanh(image / 10), atol=0.1)


@given(st.integers(2, 8), st.integers(1, 3), st.integers(0, 1000))
def test_patch_histograms_count_what_each_patch_holds(cell, span, seed):
    codes = np.random.default_rng(seed).integers(0, 5, (cell * 4,) * 2)
    found = patch_histograms(codes, 5, cell, span)
    assert found.shape == (5 - span, 5 - span, 5)
    for row, column in np.ndindex(found.shape[:2]):
        patch = codes[row * cell : (row + span) * cell, column * cell : (column + span) * cell]
        assert found[row, column].tolist() == np.bincount(patch.ravel(), minlength=5).tolist()


def test_a_mirrored_photo_gives_nearly_the_same_4sf_template(portrait):
    pixels, face = portrait
    points = face.points[[1, 0, 2, 4, 3]] * [-1, 1] + [pixels.shape[1] - 1, 0]
    extractor = MlbpExtractor()
    mirrored = extractor.template(np.ascontiguousarray(pixels[:, ::-1]), Face(points, 1))
    assert np.corrcoef(mirrored, extractor.template(pixels, face))[0, 1] > 0.97


@pytest.mark.parametrize("make", [MlbpExtractor, LbpExtractor, GaborExtractor])
def test_every_extractor_gives_int8_of_its_stated_length_even_for_a_blank(portrait, make):
    extractor, (pixels, face) = make(), portrait
    for image in (pixels, np.zeros_like(pixels)):
        template = extractor.template(image, face)
        assert (template.dtype, template.shape) == (np.int8, extractor.step.shape)
