"""Fit a `ConvNet` by backpropagation, with orthogonalised momentum (Muon) for its kernels."""

from collections.abc import Callable, Sequence

import numpy as np

from facetool.imaging.convnet import ConvNet

BATCH = 96
PEAK_RATE = 0.02
WEIGHT_DECAY = 0.03
# A whole batch's windows would not stay in the processor's cache.
_CHUNK = 16

Layer = tuple[int, int, int]
"""The kernel's side, its stride and the channels out."""
Examples = Callable[[int], tuple[np.ndarray, np.ndarray]]
"""Draws that many images, and their targets."""
LossGradient = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""The loss's slope at each output, given the outputs and the targets."""


def untrained(layers: Sequence[Layer], rng: np.random.Generator) -> ConvNet:
    """A network for RGB images, with random kernels."""
    kernels, channels = [], 3
    for side, _, out in layers:
        spread = (2 / (side * side * channels)) ** 0.5
        kernels.append(rng.standard_normal((side, side, channels, out), np.float32) * spread)
        channels = out
    kernels[-1] *= 0.1
    biases = [np.zeros(out, np.float32) for _, _, out in layers]
    return ConvNet(kernels, biases, [stride for _, stride, _ in layers])


def fit(network: ConvNet, examples: Examples, loss_gradient: LossGradient, steps: int) -> None:
    """Train `network` in place."""
    parameters = [*network.kernels, *network.biases]
    momenta, energies = ([np.zeros_like(array) for array in parameters] for _ in range(2))
    for step in range(1, steps + 1):
        chunks = [
            gradients(network, *examples(_CHUNK), loss_gradient) for _ in range(BATCH // _CHUNK)
        ]
        rate = PEAK_RATE * min(step / 30, 1, 1.4 * (1 - step / steps))
        for number, array in enumerate(parameters):
            slope, momentum = np.sum([chunk[number] for chunk in chunks], axis=0), momenta[number]
            slope += 1e-12  # A dead unit's averages would otherwise decay into slow subnormals.
            momentum += 0.08 * (slope - momentum)
            if number < len(network.kernels) - 1:
                array *= 1 - rate * WEIGHT_DECAY
                array -= rate * _orthogonalised(0.92 * momentum + 0.08 * slope)
            else:  # Adam, for the last kernel and the biases.
                energies[number] += max(0.01, 1 / step) * (slope * slope - energies[number])
                array -= 0.15 * rate * momentum / (np.sqrt(energies[number]) + 1e-6)


def gradients(
    network: ConvNet, images: np.ndarray, targets: np.ndarray, loss_gradient: LossGradient
) -> list[np.ndarray]:
    """The summed loss's slope at each kernel, and then at each bias."""
    values, windows = [images], []
    for layer in range(len(network.kernels)):
        windows.append(network.windows(layer, values[-1]))
        values.append(network.apply(layer, windows[-1]))
    at_outputs = loss_gradient(values[-1].mean(axis=(1, 2)), targets).astype(np.float32)
    error = np.broadcast_to(
        at_outputs[:, None, None] / values[-1][0, ..., 0].size, values[-1].shape
    )

    at_kernels, at_biases = [], []
    for layer, kernel in reversed(list(enumerate(network.kernels))):
        flat = error.reshape(-1, kernel.shape[3])
        at_kernels.append((windows[layer].reshape(len(flat), -1).T @ flat).reshape(kernel.shape))
        at_biases.append(np.ones(len(flat), np.float32) @ flat)
        if layer:
            stride, (count, rows, columns, _) = network.strides[layer], error.shape
            error = np.zeros_like(values[layer])
            for down, across in np.ndindex(kernel.shape[:2]):
                covered = error[:, down::stride, across::stride][:, :rows, :columns]
                covered += (flat @ kernel[down, across].T).reshape(count, rows, columns, -1)
            error *= values[layer] > 0
    return at_kernels[::-1] + at_biases[::-1]


def _orthogonalised(update: np.ndarray) -> np.ndarray:
    """The update with all its singular values near 1, by Newton-Schulz iteration."""
    matrix = update.reshape(-1, update.shape[3]).T
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix.T.reshape(update.shape)
