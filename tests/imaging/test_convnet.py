import numpy as np
import pytest

from facetool.imaging.convnet import ConvNet
from tools.convnet_fitting import fit, gradients, untrained

LAYERS = ((4, 2, 5), (3, 2, 6), (1, 1, 2))


def test_a_layer_is_a_strided_correlation():
    rng = np.random.default_rng(0)
    image, kernel = rng.normal(size=(7, 9, 3)), rng.normal(size=(3, 3, 3, 2))
    windows = [image[y : y + 3, x : x + 3] for y in (0, 2, 4) for x in (0, 2, 4, 6)]
    expected = np.mean([np.tensordot(window, kernel, 3) for window in windows], axis=0) + 1
    assert ConvNet([kernel], [np.ones(2)], [2])(image[None])[0] == pytest.approx(expected)


def test_a_network_survives_being_stored():
    rng = np.random.default_rng(0)
    network, images = untrained(LAYERS, rng), rng.standard_normal((2, 14, 14, 3), np.float32)
    restored = ConvNet.from_arrays("net", network.to_arrays("net"))
    assert restored(images) == pytest.approx(network(images), abs=1e-3)


def test_gradients_agree_with_finite_differences():
    rng = np.random.default_rng(0)
    network, images = untrained(LAYERS, rng), rng.normal(size=(3, 14, 14, 3))
    targets = rng.normal(size=(3, 2))
    slopes = gradients(network, images, targets, np.subtract)
    for array, slope in zip([*network.kernels, *network.biases], slopes, strict=True):
        losses = []
        for nudge in (1e-4, -2e-4):
            array.flat[1] += nudge
            losses.append(((network(images) - targets) ** 2).sum() / 2)
        array.flat[1] += 1e-4
        assert slope.flat[1] == pytest.approx((losses[0] - losses[1]) / 2e-4, rel=0.02, abs=1e-5)


def test_fitting_learns_a_simple_rule():
    rng = np.random.default_rng(0)

    def examples(count):
        colours = rng.standard_normal((count, 1, 1, 3), np.float32)
        return np.tile(colours, (1, 8, 8, 1)), colours[:, 0, 0, :2]

    network = untrained(LAYERS, rng)
    fit(network, examples, np.subtract, 200)
    images, targets = examples(100)
    assert np.abs(network(images) - targets).mean() < 0.15
