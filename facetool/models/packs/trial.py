"""Accept an ONNX file as a face embedding only after running it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError, Message

from facetool.errors import FacetoolError, FileError
from facetool.features.embedding import EmbeddingSettings, OnnxEmbedding
from facetool.imaging.onnx_messages import schema

DIMENSIONS = range(16, 4097)


def try_embedding(origin: str, name: str, model: bytes, settings: EmbeddingSettings) -> int:
    """Run a model on test crops and return its dimensions, or refuse it, naming `origin`."""
    _check_graph(origin, model, settings)
    width, height = settings.size
    ramp = np.linspace(0, 255, height * width * 3).astype(np.uint8).reshape(height, width, 3)
    try:
        extractor = OnnxEmbedding(name, model, settings)
        first, second, repeated = (extractor.embed_crop(c) for c in (ramp, 255 - ramp, ramp))
    except FacetoolError:
        raise FileError(origin, "the model's output is all zeros, or is not finite") from None
    except Exception as error:  # onnxruntime's errors share no base class.
        reason = " ".join(str(error).split())[:300]
        raise FileError(origin, f"the model does not run as a face embedding: {reason}") from error
    if len(first) not in DIMENSIONS:
        raise FileError(
            origin,
            f"the model gives {len(first)} numbers a face, but an embedding has from "
            f"{DIMENSIONS[0]} to {DIMENSIONS[-1]}",
        )
    if not np.array_equal(first, repeated):
        raise FileError(origin, "the model gives different outputs for the same picture")
    if np.array_equal(first, second):
        raise FileError(origin, "the model gives the same output for different pictures")
    if np.mean(np.abs(first) > 127 * extractor.step) > 0.05:
        raise FileError(
            origin,
            f"the model's output reaches {np.abs(first).max():.3g}, which a template would cut "
            "off. Give a larger 'limit' in its descriptor",
        )
    return len(first)


def _check_graph(origin: str, model: bytes, settings: EmbeddingSettings) -> None:
    try:
        parsed = schema().ModelProto.FromString(model)
    except DecodeError:
        raise FileError(origin, "this is not an ONNX model, or it is damaged") from None
    # Such a tensor names another file to read, which the model's hash would not cover.
    if any(tensor.data_location == tensor.EXTERNAL for tensor in _tensors(parsed)):
        raise FileError(origin, "the model keeps weights in other files. Export it as one file")
    constants = {tensor.name for tensor in parsed.graph.initializer}
    inputs = [value for value in parsed.graph.input if value.name not in constants]
    if len(inputs) != 1:
        raise FileError(origin, f"the model has {len(inputs)} inputs, but an embedding has one")
    width, height = settings.size
    fed = [1, 3, height, width] if settings.layout == "NCHW" else [1, height, width, 3]
    declared = [max(axis.dim_value, 0) for axis in inputs[0].type.tensor_type.shape.dim]
    if len(declared) != 4 or any(d not in (0, f) for d, f in zip(declared, fed, strict=True)):
        taken = " x ".join(str(length or "any") for length in declared)
        raise FileError(
            origin,
            f"the model's input has the shape {taken or 'of one number'}, but it would be given "
            f"{' x '.join(map(str, fed))}",
        )


def _tensors(message: Any) -> Iterator[Any]:
    """Yield every tensor, including those in subgraphs, functions and sparse tensors."""
    if isinstance(message, schema().TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if isinstance(value, Message) else value:
                yield from _tensors(child)
