"""The compiled inner loop of the scan."""

import os
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

_CORES = os.cpu_count() or 1
_pool = ThreadPoolExecutor(_CORES)


def compiled_dot_products(vectors: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """(vectors, gallery) float32, on every core, reading each int8 template once."""
    dots = np.empty((len(vectors), len(gallery)), np.float32)
    edges = np.linspace(0, len(gallery), _CORES + 1).astype(int).tolist()
    vectors = np.ascontiguousarray(vectors, np.float32)
    list(
        _pool.map(lambda start, stop: _fill(vectors, gallery, dots, start, stop), edges, edges[1:])
    )
    return dots


@numba.njit(nogil=True, fastmath=True, cache=True)
def _fill(
    vectors: np.ndarray, gallery: np.ndarray, dots: np.ndarray, start: int, stop: int
) -> None:
    for row in range(start, stop):
        template = gallery[row]
        for number in range(len(vectors)):
            vector, total = vectors[number], np.float32(0)
            for column in range(len(template)):
                total += vector[column] * np.float32(template[column])
            dots[number, row] = total
