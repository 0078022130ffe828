"""Restate an ONNX model so that onnxruntime runs it faster. The numbers stay, up to rounding.

onnxruntime keeps a network's channels in blocks that suit the processor, but has no PReLU for that
layout, so it converts to and fro around each one. That is two thirds of MobileFaceNet's time.
"""

import functools
import importlib.machinery
import importlib.util
from collections.abc import Iterator
from typing import Any

# From this version of the format, a weight that is also listed as an input is not a constant.
_OVERRIDABLE_FROM = 4


def tuned(model: bytes) -> bytes:
    """Return a model that computes the same, with each PReLU of a feature map as convolutions."""
    if b"PRelu" not in model:
        return model
    parsed = _schema().ModelProto.FromString(model)
    graph, nodes, maps = parsed.graph, list[Any](), set[str]()
    shapes = {it.name: list(it.dims) for it in graph.initializer if it.data_type == it.FLOAT}
    for node in graph.node:
        first, second = [*node.input, "", ""][:2]
        operator, shape = None if node.domain else node.op_type, shapes.get(second, [])
        if (operator, len(shape)) == ("Conv", 4) or (
            operator == "BatchNormalization" and first in maps
        ):
            maps.add(node.output[0])
        if operator == "PRelu" and first in maps and (channels := _channels(shape)) > 1:
            nodes += _as_convolutions(first, second, node.output[0], channels)
        else:
            nodes.append(node)
    _replace(graph.node, nodes)
    if parsed.ir_version >= _OVERRIDABLE_FROM:
        _replace(graph.input, [it for it in graph.input if it.name not in shapes])
    return bytes(parsed.SerializeToString())


def for_any_size(model: bytes) -> bytes:
    """Free a convolutional model from the size of picture that it was exported at."""
    parsed = _schema().ModelProto.FromString(model)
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
    onnx = _schema()
    kinds, types = onnx.AttributeProto, onnx.TensorProto

    def node(operator: str, inputs: list[str], output: str, *attributes: dict[str, Any]) -> Any:
        return onnx.NodeProto(op_type=operator, input=inputs, output=[output], attribute=attributes)

    def constant(output: str, **tensor: Any) -> Any:
        return node("Constant", [], output, {"name": "value", "type": kinds.TENSOR, "t": tensor})

    shape, one, slope, rest, positive, low, high = (f"{result} part {n}" for n in range(7))
    each_alone = {"name": "group", "type": kinds.INT, "i": channels}
    yield constant(shape, data_type=types.INT64, dims=[4], int64_data=[channels, 1, 1, 1])
    yield constant(one, data_type=types.FLOAT, float_data=[1])
    yield node("Reshape", [slopes, shape], slope)
    yield node("Sub", [one, slope], rest)
    yield node("Relu", [source], positive)
    yield node("Conv", [source, slope], low, each_alone)
    yield node("Conv", [positive, rest], high, each_alone)
    yield node("Add", [low, high], result)


def _replace(field: Any, messages: list[Any]) -> None:
    del field[:]
    field.extend(messages)


@functools.cache
def _schema() -> Any:
    """Load the onnx package's message classes alone, since the rest takes 0.45 s to import."""
    package = importlib.util.find_spec("onnx")
    assert package
    folders = package.submodule_search_locations
    spec = importlib.machinery.PathFinder.find_spec("onnx.onnx_ml_pb2", folders)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
