"""Rewrite a plain ResNet in 8-bit arithmetic, which a processor runs several times as fast.

It takes the operators that `dlib_resnet` writes, and no others. onnxruntime's own quantiser would
not do: stored templates are keyed on the model's bytes, which must not depend on its version.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from facetool.imaging import onnx_messages as onnx

Ranges = Mapping[str, np.ndarray]
"""The lowest and highest value to keep, for each name that `rounded_values` gives."""

# Without VNNI, x86 sums two products in 16 bits, which weights of a full 8 bits would overflow.
_LARGEST_WEIGHT = 63
_FINE = 2**16
_CONTRIB = "com.microsoft"


def rounded_values(graph: Any) -> list[str]:
    """Name the values that need a range: the input, and each sum after any rectifier."""
    rectified = _rectified(graph)
    sums = [node.output[0] for node in graph.node if node.op_type in ("Conv", "Add")]
    return [graph.input[0].name, *(rectified.get(name, name) for name in sums)]


def to_int8(model: bytes, ranges: Ranges) -> bytes:
    """Return the model with the same input and output, in integers up to its global pooling."""
    graph = onnx.schema().ModelProto.FromString(model).graph
    rewriter = _Rewriter(graph, ranges)
    for node in graph.node:
        rewriter.add(node)
    used = {name for node in rewriter.nodes for name in node.input}
    constants = [onnx.tensor(v, k) for k, v in rewriter.arrays.items() if k in used]
    kept = {"name": graph.name, "input": graph.input, "output": graph.output}
    return onnx.model({"node": rewriter.nodes, "initializer": constants, **kept}, _CONTRIB)


class _Rewriter:
    """The integer graph, built node by node."""

    def __init__(self, graph: Any, ranges: Ranges) -> None:
        self.arrays = {it.name: onnx.array_of(it) for it in graph.initializer}
        self.nodes: list[Any] = []
        self._ranges, self._rectified = ranges, _rectified(graph)
        # For each of the graph's values, the names of its integers, their step and their zero.
        self._coded: dict[str, tuple[str, str, str]] = {}
        source = graph.input[0].name
        coding = self._coding(source)
        self._emit("QuantizeLinear", [source, *coding], source, coding)

    def add(self, node: Any) -> None:
        """Add what stands for one node of the original."""
        (result,), first = node.output, self._coded.get(node.input[0])
        if first is None:
            self.nodes.append(node)
            return
        values, step, zero = first
        options = onnx.options_of(node)
        match node.op_type:
            case "Conv":
                coding = self._coding(result)
                filters, bias = self._weights(node.input[1], node.input[2], self.arrays[step])
                inputs = [*first, *filters, *coding, bias]
                self._emit("QLinearConv", inputs, result, coding, **options)
            case "Add":
                coding = self._coding(result)
                inputs = [*first, *self._coded[node.input[1]], *coding]
                self._emit("QLinearAdd", inputs, result, coding, domain=_CONTRIB)
            case "Relu":  # Its input's range starts at zero, so rounding has already done this.
                self._coded[result] = first
            case "MaxPool":
                self._emit("MaxPool", [values], result, (step, zero), **options)
            case "AveragePool":
                inputs, options = [*first, step, zero], options | {"domain": _CONTRIB}
                self._emit("QLinearAveragePool", inputs, result, (step, zero), **options)
            case "Pad":
                self._emit("Pad", [values, node.input[1], zero], result, (step, zero))
            case _:
                self.nodes += [onnx.node("DequantizeLinear", first, node.input[0]), node]

    def _emit(
        self, operator: str, inputs: list[str], result: str, coding: tuple[str, str], **options: Any
    ) -> None:
        self.nodes.append(onnx.node(operator, inputs, f"{result}.int", **options))
        self._coded[result] = (f"{result}.int", *coding)

    def _coding(self, value: str) -> tuple[str, str]:
        low, high = self._ranges[self._rectified.get(value, value)]
        step = (high - low) / 255
        zero = round(-low / step)
        return self._keep(f"{value}.step", step, "f4"), self._keep(f"{value}.zero", zero, "u1")

    def _weights(self, filters: str, bias: str, input_step: np.ndarray) -> tuple[list[str], str]:
        """Round a convolution's weights, with a step for each output channel."""
        exact = self.arrays[filters]
        steps = np.abs(exact).max(axis=(1, 2, 3)) / _LARGEST_WEIGHT
        rounded = [
            self._keep(f"{filters}.int", _keeping_sums(exact / steps[:, None, None, None]), "i1"),
            self._keep(f"{filters}.step", steps, "f4"),
            self._keep(f"{filters}.zero", 0, "i1"),
        ]
        offsets = np.rint(self.arrays[bias] / (steps * input_step))
        return rounded, self._keep(f"{bias}.int", offsets, "i4")

    def _keep(self, name: str, values: np.ndarray | float, dtype: str) -> str:
        self.arrays[name] = np.array(values, dtype)
        return name


def _keeping_sums(filters: np.ndarray) -> np.ndarray:
    """Round each kernel by largest remainders. Neighbouring values are alike, so errors cancel."""
    kernels = filters.reshape(-1, filters[0, 0].size)
    floors = np.floor(kernels)
    # In integers, so that every machine writes the same bytes.
    remainders = ((kernels - floors) * _FINE).astype(np.int32)
    places = np.argsort(np.argsort(-remainders, kind="stable"))
    rounded_up = (remainders.sum(axis=1, keepdims=True) + _FINE // 2) // _FINE
    return (floors + (places < rounded_up)).reshape(filters.shape)


def _rectified(graph: Any) -> dict[str, str]:
    return {node.input[0]: node.output[0] for node in graph.node if node.op_type == "Relu"}
