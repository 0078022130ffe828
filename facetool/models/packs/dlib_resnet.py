"""Rewrite dlib's face recognition ResNet as an ONNX graph, exactly or in 8-bit arithmetic.

This reads one file, which the caller has recognised by its hash; it is no general dlib parser.
"""

import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from facetool.imaging import onnx_messages as onnx
from facetool.modelfile import load_model
from facetool.models.packs.int8 import to_int8
from facetool.shipped import MODELS

RANGES_KIND, RANGES_STEM = "ranges", MODELS / "dlib-ranges"
SIDE = 150
DIMENSIONS = 128
# Each stage's channels and residual blocks. All but the first begin by halving the picture.
_STAGES = ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1))


def convert(dat: bytes) -> bytes:
    """Build the exact ONNX model: (n, 3, 150, 150) normalised RGB in, (n, 128) out."""
    graph = _Graph(_parameters(dat))
    stem = graph.relu(graph.convolve(_Map("faces", 3, SIDE), 32, kernel=7, stride=2))
    features = graph.pool("MaxPool", stem, kernel=3)
    for stage, (channels, blocks) in enumerate(_STAGES):
        for block in range(blocks):
            features = graph.residual_block(features, channels, halves=stage > 0 and block == 0)
    pooled = graph.node("Flatten", graph.node("GlobalAveragePool", features.name))
    projection = graph.constant(next(graph.parameters).reshape(features.channels, DIMENSIONS))
    result = graph.node("MatMul", pooled, projection)
    faces = onnx.value("faces", onnx.FLOAT, ["n", 3, SIDE, SIDE])
    ends = {"input": [faces], "output": [onnx.value(result, onnx.FLOAT, ["n", DIMENSIONS])]}
    parts = {"node": graph.nodes, "initializer": graph.constants}
    return onnx.model({"name": "dlib_resnet", **parts, **ends})


def quantised(exact: bytes) -> bytes:
    """Return the model that `convert` built in 8-bit arithmetic, within the shipped ranges."""
    return to_int8(exact, load_model(RANGES_STEM, RANGES_KIND).arrays)


@dataclass(frozen=True)
class _Map:
    """A square feature map in the graph."""

    name: str
    channels: int
    side: int


class _Graph:
    """The nodes and constants of an ONNX graph, added layer by layer."""

    def __init__(self, parameters: Iterator[np.ndarray]) -> None:
        self.parameters = parameters
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(onnx.node(operator, inputs, output, **attributes))
        return output

    def constant(self, array: np.ndarray) -> str:
        self.constants.append(onnx.tensor(array, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def residual_block(self, source: _Map, channels: int, halves: bool) -> _Map:
        inner = self.relu(self.convolve(source, channels, kernel=3, stride=2 if halves else 1))
        branch = self.convolve(inner, channels, kernel=3, stride=1)
        shortcut = self.pool("AveragePool", source, kernel=2) if halves else source
        side = max(branch.side, shortcut.side)
        terms = [self.padded(term, channels, side) for term in (branch, shortcut)]
        return self.relu(_Map(self.node("Add", *terms), channels, side))

    def convolve(self, source: _Map, channels: int, kernel: int, stride: int) -> _Map:
        """Add a convolution with the affine layer that follows it folded in."""
        filters, bias = np.split(next(self.parameters), [-channels])
        gain, offset = next(self.parameters).reshape(2, channels)
        filters = filters.reshape(channels, -1, kernel, kernel) * gain[:, None, None, None]
        padding = kernel // 2 if stride == 1 else 0
        weights = self.constant(filters), self.constant(bias * gain + offset)
        name = self.node("Conv", source.name, *weights, strides=[stride] * 2, pads=[padding] * 4)
        return _Map(name, channels, (source.side + 2 * padding - kernel) // stride + 1)

    def pool(self, operator: str, source: _Map, kernel: int) -> _Map:
        name = self.node(operator, source.name, kernel_shape=[kernel] * 2, strides=[2, 2])
        return _Map(name, source.channels, (source.side - kernel) // 2 + 1)

    def relu(self, source: _Map) -> _Map:
        return _Map(self.node("Relu", source.name), source.channels, source.side)

    def padded(self, source: _Map, channels: int, side: int) -> str:
        """Pad a map with zeros at its ends, as dlib does to add maps of unequal shape."""
        missing = [0, channels - source.channels, side - source.side, side - source.side]
        if not any(missing):
            return source.name
        return self.node("Pad", source.name, self.constant(np.array([0] * 4 + missing, np.int64)))


def _parameters(dat: bytes) -> Iterator[np.ndarray]:
    """Yield the flat float32 tensor of each layer that has one, from the input onwards."""
    stream = io.BytesIO(dat)
    for layer in re.finditer(rb"\x01\x05con_4|\x01\x07affine_|\x01\x04fc_2", dat):
        stream.seek(layer.end())
        # The tensor's version comes first; in the last layer, its two sizes come before that.
        for _ in range(3 if layer.group().endswith(b"fc_2") else 1):
            _read_integer(stream)
        count = math.prod(_read_integer(stream) for _ in range(4))
        yield np.frombuffer(dat, "<f4", count, stream.tell())


def _read_integer(stream: io.BytesIO) -> int:
    return int.from_bytes(stream.read(stream.read(1)[0]), "little")
