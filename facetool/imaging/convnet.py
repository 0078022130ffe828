"""A small convolutional network in NumPy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import as_strided


@dataclass(frozen=True)
class ConvNet:
    """Unpadded convolutions, rectified but for the last, which is averaged over its positions.

    Each kernel is (side, side, channels in, channels out).
    """

    kernels: Sequence[np.ndarray]
    biases: Sequence[np.ndarray]
    strides: Sequence[int]

    def __call__(self, images: np.ndarray) -> np.ndarray:
        """Return (n, outputs) for (n, height, width, channels) float32 images."""
        values = images
        for layer in range(len(self.kernels)):
            values = self.apply(layer, self.windows(layer, values))
        return values.mean(axis=(1, 2))

    def windows(self, layer: int, values: np.ndarray) -> np.ndarray:
        """Gather what the kernel covers at each position: (n, rows, columns, kernel inputs)."""
        side, stride = len(self.kernels[layer]), self.strides[layer]
        count, height, width, channels = values.shape
        positions = count, (height - side) // stride + 1, (width - side) // stride + 1
        by_image, by_row, by_column, by_channel = values.strides
        steps = by_image, by_row * stride, by_column * stride, by_row, by_column, by_channel
        return as_strided(values, (*positions, side, side, channels), steps).reshape(*positions, -1)

    def apply(self, layer: int, windows: np.ndarray) -> np.ndarray:
        """Run one layer on its `windows`, giving (n, rows, columns, channels out)."""
        inputs = windows.shape[-1]
        values = windows.reshape(-1, inputs) @ self.kernels[layer].reshape(inputs, -1)
        values += self.biases[layer]
        if layer < len(self.kernels) - 1:
            np.maximum(values, 0, out=values)
        return values.reshape(*windows.shape[:3], -1)

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        """Return the arrays to save, each named `name.*`, with the kernels in float16."""
        arrays = {f"{name}.strides": np.array(self.strides, np.int32)}
        for layer, (kernel, bias) in enumerate(zip(self.kernels, self.biases, strict=True)):
            arrays[f"{name}.kernel{layer}"] = kernel.astype(np.float16)
            arrays[f"{name}.bias{layer}"] = bias
        return arrays

    @classmethod
    def from_arrays(cls, name: str, arrays: Mapping[str, np.ndarray]) -> Self:
        """Rebuild the network that `to_arrays` saved under `name`."""
        strides = arrays[f"{name}.strides"].tolist()
        return cls(
            [arrays[f"{name}.kernel{layer}"].astype(np.float32) for layer in range(len(strides))],
            [arrays[f"{name}.bias{layer}"] for layer in range(len(strides))],
            strides,
        )
