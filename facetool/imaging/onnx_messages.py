"""Read and build ONNX models without the onnx package.

Importing that package holds the interpreter's lock for 0.4 s, which would stall the window.
"""

import functools
import importlib.machinery
import importlib.util
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

# Fixed, so that a newer onnx package does not write a file that onnxruntime cannot read yet.
_IR_VERSION, _OPSET = 8, 13
_TYPES = {1: "<f4", 2: "|u1", 3: "|i1", 6: "<i4", 7: "<i8"}
FLOAT, UINT8, INT8 = 1, 2, 3


@functools.cache
def schema() -> Any:
    """Load the module that has `ModelProto`, `TensorProto` and the other messages."""
    package = importlib.util.find_spec("onnx")
    assert package
    folders = package.submodule_search_locations
    spec = importlib.machinery.PathFinder.find_spec("onnx.onnx_ml_pb2", folders)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def node(
    operator: str, inputs: Iterable[str], output: str, domain: str | None = None, **options: Any
) -> Any:
    """Make a node. Each option is an integer, a list of them or a tensor."""
    onnx = schema()
    made = onnx.NodeProto(op_type=operator, input=inputs, output=[output], domain=domain)
    for name, option in sorted(options.items()):
        if isinstance(option, int):
            made.attribute.add(name=name, type=onnx.AttributeProto.INT, i=option)
        elif isinstance(option, list):
            made.attribute.add(name=name, type=onnx.AttributeProto.INTS, ints=option)
        else:
            made.attribute.add(name=name, type=onnx.AttributeProto.TENSOR, t=option)
    return made


def options_of(made: Any) -> dict[str, Any]:
    """Return the integer options that `node` was given."""
    return {it.name: list(it.ints) if it.type == it.INTS else it.i for it in made.attribute}


def tensor(array: np.ndarray, name: str | None = None) -> Any:
    """Make a constant."""
    (kind,) = (number for number, dtype in _TYPES.items() if array.dtype == dtype)
    content = array.tobytes()
    return schema().TensorProto(name=name, dims=array.shape, data_type=kind, raw_data=content)


def array_of(made: Any) -> np.ndarray:
    """Return the array that `tensor` was given."""
    return np.frombuffer(made.raw_data, _TYPES[made.data_type]).reshape(made.dims)


def value(name: str, kind: int, shape: Sequence[int | str] = ()) -> Any:
    """Declare an input or output. A word stands for any length, and no shape for any shape."""
    axes = [{"dim_param": it} if isinstance(it, str) else {"dim_value": it} for it in shape]
    described = {"elem_type": kind, "shape": {"dim": axes} if axes else None}
    return schema().ValueInfoProto(name=name, type={"tensor_type": described})


def model(graph: Mapping[str, Any], *domains: str) -> bytes:
    """Make a model of a graph's fields, with the standard operators and those of `domains`."""
    versions = {"": _OPSET} | dict.fromkeys(domains, 1)
    opsets = [{"domain": domain, "version": version} for domain, version in versions.items()]
    made = schema().ModelProto(ir_version=_IR_VERSION, graph=graph, opset_import=opsets)
    return bytes(made.SerializeToString())
