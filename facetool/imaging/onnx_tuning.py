"""Restate an ONNX model so that onnxruntime runs it faster. The numbers stay, up to rounding.

onnxruntime keeps a network's channels in blocks that suit the processor, but has no PReLU for that
layout, so it converts to and fro around each one. That is two thirds of MobileFaceNet's time.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from facetool.imaging.onnx_messages import node, schema, tensor

# From this version of the format, a weight that is also listed as an input is not a constant.
_OVERRIDABLE_FROM = 4


def tuned(model: bytes) -> bytes:
    """Return a model that computes the same, with each PReLU of a feature map as convolutions."""
    if b"PRelu" not in model:
        return model
    parsed = schema().ModelProto.FromString(model)
    graph, nodes, maps = parsed.graph, list[Any](), set[str]()
    shapes = {it.name: list(it.dims) for it in graph.initializer if it.data_type == it.FLOAT}
    for step in graph.node:
        first, second = [*step.input, "", ""][:2]
        operator, shape = None if step.domain else step.op_type, shapes.get(second, [])
        if (operator, len(shape)) == ("Conv", 4) or (
            operator == "BatchNormalization" and first in maps
        ):
            maps.add(step.output[0])
        if operator == "PRelu" and first in maps and (channels := _channels(shape)) > 1:
            nodes += _as_convolutions(first, second, step.output[0], channels)
        else:
            nodes.append(step)
    _replace(graph.node, nodes)
    if parsed.ir_version >= _OVERRIDABLE_FROM:
        _replace(graph.input, [it for it in graph.input if it.name not in shapes])
    # Joined messages merge. Writing a large model in one call would stall the window.
    weights = [
        schema().ModelProto(graph={"initializer": [it]}).SerializeToString()
        for it in graph.initializer
    ]
    del graph.initializer[:]
    return b"".join([parsed.SerializeToString(), *weights])


def for_any_size(model: bytes) -> bytes:
    """Free a convolutional model from the size of picture that it was exported at."""
    parsed = schema().ModelProto.FromString(model)
    del parsed.graph.value_info[:]
    for value in (*parsed.graph.input, *parsed.graph.output):
        for axis in value.type.tensor_type.shape.dim[1:]:
            axis.Clear()
    return bytes(parsed.SerializeToString())


def _channels(slopes: list[int]) -> int:
    """Count the channels, if this shape gives one slope to each channel of a feature map."""
    return slopes[-3] if slopes[-2:] == [1, 1] and slopes[:-3] in ([], [1]) and slopes[2:] else 0


def _as_convolutions(source: str, slopes: str, result: str, channels: int) -> Iterator[Any]:
    """Yield the nodes of `slope * x + (1 - slope) * relu(x)`, with 1 x 1 filters as the factors."""
    shape, one, slope, rest, positive, low, high = (f"{result} part {n}" for n in range(7))
    yield node("Constant", [], shape, value=tensor(np.array([channels, 1, 1, 1], np.int64)))
    yield node("Constant", [], one, value=tensor(np.array(1, np.float32)))
    yield node("Reshape", [slopes, shape], slope)
    yield node("Sub", [one, slope], rest)
    yield node("Relu", [source], positive)
    yield node("Conv", [source, slope], low, group=channels)
    yield node("Conv", [positive, rest], high, group=channels)
    yield node("Add", [low, high], result)


def _replace(field: Any, messages: list[Any]) -> None:
    del field[:]
    field.extend(messages)
