"""Rule out most of many pairs with an 8-bit matrix product, and never one that matters.

Each query is rounded to 7 bits. What the rounding loses of a product is at most the remainder's
length times the template's (Cauchy-Schwarz), so adding that gives a score that cannot be too low.
"""

import functools
from typing import Any

import numpy as np

from facetool.gallery.probe_batch import FoldedBatch
from facetool.imaging import onnx_messages as onnx
from facetool.imaging.onnx_session import open_session

# Without VNNI, x86 adds two products of a byte and a signed byte in 16 bits, and saturates.
# 2 * 255 * 64 fits, and so every processor gives the exact product.
LARGEST_WEIGHT = 64
WIDEST = 2**31 // (255 * LARGEST_WEIGHT)
_PAIRS_A_TILE = 2**18  # So that the products are still in the cache when they are compared.
_TINY = 1e-12
_FLOAT_SLACK = 1e-4  # Of a product's greatest size, for the rounding of float32 sums.


class Sieve:
    """Finds the pairs of these probes and some gallery rows that may score above a floor.

    The rest of the folded form is moved to the floor's side, where it is a product of a few factors
    of the row and of the probe. So the first family's integers are compared as they come.
    """

    def __init__(self, batch: FoldedBatch) -> None:
        self._batch = batch
        self._feeds: dict[str, np.ndarray] = {}
        self._constants = np.zeros(len(batch), np.float32)
        factors, all_units = [], []
        for number, it in enumerate(batch.parts):
            share = np.float32(it.gain / len(batch.parts))
            units = np.maximum(np.abs(it.vectors).max(axis=1), _TINY) / LARGEST_WEIGHT
            weights = np.rint(it.vectors / units[:, None])
            lost = _lengths(it.vectors - weights * units[:, None])
            lost += _FLOAT_SLACK * _lengths(it.vectors)
            all_units.append(units * share)
            self._feeds[f"weights{number}"] = np.ascontiguousarray(weights.astype(np.int8).T)
            if number:
                self._feeds[f"units{number}"] = all_units[number] / all_units[0]
            factors += [it.centring * share, -lost * share, np.full_like(lost, -share)]
            self._constants += it.constants * share
        self._units = all_units[0]
        self._factors = np.array([*factors, self._constants], np.float32) / self._units

    def pairs(
        self, templates: np.ndarray, terms: np.ndarray, floors: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the probes and the rows of every pair above its probe's floor, and a few more."""
        of_rows, factors = {}, []
        first_scale = np.maximum(terms[:, :1], _TINY)  # An expunged row's is zero.
        for number, (_, own, scale, bias) in enumerate(self._batch.sides(templates, terms)):
            of_rows[f"bytes{number}"] = own.view(np.uint8) ^ np.uint8(128)
            if number:
                of_rows[f"scales{number}"] = scale[:, None] / first_scale
            factors += [scale, scale * _lengths(own.astype(np.float32)), bias]
        of_rows["of_rows"] = np.column_stack([*factors, np.ones_like(bias)]) / first_scale
        self._factors[-1] = (floors - self._constants) / self._units
        of_probes = self._feeds | {"of_probes": self._factors}

        session, step = _session(len(self._batch.parts)), max(_PAIRS_A_TILE // len(floors), 1)
        may_be_above = np.empty((len(templates), len(floors)), bool)
        for start in range(0, len(templates), step):
            tile = {name: it[start : start + step] for name, it in of_rows.items()}
            products, needed = session.run(None, of_probes | tile)
            np.greater(products, needed, out=may_be_above[start : start + step])
        rows, probes = np.divmod(np.flatnonzero(may_be_above), len(floors))
        return probes, rows


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(vectors, vectors))


@functools.cache
def _session(families: int) -> Any:
    """Gives the sum of the families' products, in the first's units, and `of_rows @ of_probes`."""
    node, real = onnx.node, onnx.FLOAT
    inputs = {"of_rows": real, "of_probes": real}
    nodes, total = [node("MatMul", ["of_rows", "of_probes"], "needed")], "floats0"
    for n in range(families):
        inputs |= {f"bytes{n}": onnx.UINT8, f"weights{n}": onnx.INT8}
        nodes += [
            node("MatMulInteger", [f"bytes{n}", f"weights{n}", "zero"], f"integers{n}"),
            node("Cast", [f"integers{n}"], f"floats{n}", to=real),
        ]
        if n:
            inputs |= {f"units{n}": real, f"scales{n}": real}
            nodes += [
                node("Mul", [f"floats{n}", f"units{n}"], f"dots{n}"),
                node("Mul", [f"dots{n}", f"scales{n}"], f"scaled{n}"),
                node("Add", [total, f"scaled{n}"], total := f"sum{n}"),
            ]
    graph = {
        "name": "sieve",
        "node": nodes,
        "input": [onnx.value(name, kind) for name, kind in inputs.items()],
        "output": [onnx.value(name, real) for name in (total, "needed")],
        "initializer": [onnx.tensor(np.array(128, np.uint8), "zero")],
    }
    return open_session(onnx.model(graph))
