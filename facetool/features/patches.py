"""Histograms of per-pixel codes in overlapping square patches."""

from functools import cache

import numpy as np


def patch_histograms(codes: np.ndarray, bins: int, cell: int, span: int) -> np.ndarray:
    """Count codes in patches of `span` x `span` cells, one cell apart: (rows, columns, bins).

    `codes` is square, and a cell is `cell` pixels a side. Pixels that do not fill a cell are left
    out, evenly on all sides.
    """
    cells = len(codes) // cell
    margin = (len(codes) - cells * cell) // 2
    inside = slice(margin, margin + cells * cell)
    slots = _first_slots(cells, cell, bins) + codes[inside, inside]
    counts = np.bincount(slots.ravel(), minlength=cells * cells * bins).astype(np.float32)
    counts = counts.reshape(cells, cells, bins)
    patches = cells - span + 1
    tall = np.add.reduce([counts[start : start + patches] for start in range(span)])
    return np.add.reduce([tall[:, start : start + patches] for start in range(span)])


@cache
def _first_slots(cells: int, cell: int, bins: int) -> np.ndarray:
    index = np.arange(cells * cell) // cell
    return (index[:, None] * cells + index) * bins
