"""ONNX's message classes, without the onnx package.

Importing that package holds the interpreter's lock for 0.4 s, which would stall the window.
"""

import functools
import importlib.machinery
import importlib.util
from typing import Any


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
