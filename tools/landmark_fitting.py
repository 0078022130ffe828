"""Fit the small networks of the landmark model, by AdamW with a cosine schedule."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from facetool.imaging.landmarks import Network

HIDDEN_SIZES = (160, 96)
BATCH = 256
PEAK_RATE = 1.5e-3
WEIGHT_DECAY = 0.3

LossGradient = Callable[[np.ndarray, np.ndarray], np.ndarray]


def fit_regressor(
    features: np.ndarray, offsets: np.ndarray, epochs: int, rng: np.random.Generator
) -> Network:
    """Minimise the points' distances, not their squares, so that lost faces do not dominate."""

    def gradient(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        misses = (outputs - targets).reshape(-1, 5, 2)
        directions = misses / np.sqrt((misses**2).sum(axis=2, keepdims=True) + 0.05)
        directions[:, :2] *= 2  # The eyes matter most, and their labels are the better ones.
        return directions.reshape(-1, 10)

    spread = np.abs(offsets).mean()
    network = _fit(features, offsets / spread, gradient, epochs, rng)
    for array in (network.weights[-1], network.biases[-1]):
        array *= spread
    return network


def fit_classifier(
    features: np.ndarray, labels: np.ndarray, epochs: int, rng: np.random.Generator
) -> Network:
    """A network whose one output is the log odds that the label is 1."""

    def gradient(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return (1 + np.tanh(outputs / 2)) / 2 - targets

    return _fit(features, labels[:, None], gradient, epochs, rng)


def _fit(
    features: np.ndarray,
    targets: np.ndarray,
    loss_gradient: LossGradient,
    epochs: int,
    rng: np.random.Generator,
) -> Network:
    sizes = (features.shape[1], *HIDDEN_SIZES, targets.shape[1])
    weights = [
        rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in pairwise(sizes)
    ]
    biases = [np.zeros(size, np.float32) for size in sizes[1:]]
    parameters = weights + biases
    momenta, energies = ([np.zeros_like(array) for array in parameters] for _ in range(2))
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    gain = np.float32(4)

    order = np.concatenate([rng.permutation(len(features)) for _ in range(epochs)])
    batches = order[: len(order) // BATCH * BATCH].reshape(-1, BATCH)
    for step, batch in enumerate(batches, 1):
        layers = [(features[batch] - mean) * gain]
        for weight, bias in zip(weights[:-1], biases, strict=False):
            layers.append(np.maximum(layers[-1] @ weight + bias, 0))
        outputs = layers[-1] @ weights[-1] + biases[-1]
        errors = [loss_gradient(outputs, targets[batch]).astype(np.float32)]
        for weight, layer in zip(weights[:0:-1], layers[:0:-1], strict=True):
            errors.insert(0, errors[0] @ weight.T * (layer > 0))
        gradients = [layer.T @ error for layer, error in zip(layers, errors, strict=True)]
        gradients += [error.sum(axis=0) for error in errors]

        rate = PEAK_RATE * min(step / 50, 1) * float(1 + np.cos(np.pi * step / len(batches))) / 2
        for array, slope, momentum, energy in zip(
            parameters, gradients, momenta, energies, strict=True
        ):
            slope += 1e-12  # A dead unit's averages would otherwise decay into slow subnormals.
            momentum += 0.1 * (slope - momentum)
            energy += max(0.01, 1 / step) * (slope * slope - energy)
            array *= 1 - rate * WEIGHT_DECAY
            array -= rate * momentum / (np.sqrt(energy) + 1e-6)

    weights[0] *= gain
    biases[0] -= mean @ weights[0]
    return Network(weights, biases)
