"""The same photos reach a network thousands of times here, so each output is computed once."""

import hashlib
from contextlib import AbstractContextManager
from unittest import mock

import numpy as np

from facetool.features.embedding import OnnxEmbedding


def remembered_outputs() -> AbstractContextManager[object]:
    """Within this, a network that meets a batch of crops again repeats its first output."""
    run = OnnxEmbedding._run
    outputs: dict[tuple[str, bytes], np.ndarray] = {}

    def remembered(network: OnnxEmbedding, crops: list[np.ndarray]) -> np.ndarray:
        key = network.key, hashlib.sha256(np.array(crops).data).digest()
        if key not in outputs:
            outputs[key] = run(network, crops)
        return outputs[key].copy()

    return mock.patch.object(OnnxEmbedding, "_run", remembered)
