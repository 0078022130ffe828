"""The compiled scan: one pass over the templates for all matchers, on every core."""

import functools
from collections.abc import Callable, Sequence

import numba
import numpy as np

from facetool.gallery.cores import CORES, spare_cores
from facetool.gallery.tile import COLUMNS, ROWS, fill_tile
from facetool.matching.scorer import Queries, as_integers

_ROWS_A_PIECE = 2**16
_WIDEST = 2048


def rows_it_can_scan(templates: np.ndarray) -> int:
    """Return how many leading rows of (rows, dimensions) templates the compiled scan can take."""
    rows, width = templates.shape
    return 0 if width % COLUMNS or width > _WIDEST else rows - rows % ROWS


def compiled_scan(
    queries: Sequence[Queries],
    terms: Sequence[np.ndarray],
    templates: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Score (rows, dimensions) int8 templates into the first columns of `scores`.

    `scores` is (matchers, rows or more) float32. `queries` and `terms` have one entry for each
    matcher.
    """
    vectors, units = as_integers(np.vstack([query.vectors for query in queries]))
    multiply, dots = _multiplier(templates.shape[1]), scores.view(np.int32)
    folds = [
        np.array([unit, query.centring[0], query.constants[0], query.gain], np.float32)
        for unit, query in zip(units, queries, strict=True)
    ]
    starts = iter(range(0, len(templates), _ROWS_A_PIECE))

    def work() -> None:
        for start in starts:
            piece = slice(start, min(start + _ROWS_A_PIECE, len(templates)))
            multiply(vectors, templates, dots, start, piece.stop)
            for own_scores, own_terms, fold in zip(scores, terms, folds, strict=True):
                _finish(own_scores[piece], own_terms[piece].ravel(), fold)

    count = min(CORES - 1, len(templates) // _ROWS_A_PIECE)
    helpers = [spare_cores().submit(work) for _ in range(count)]
    work()
    for helper in helpers:
        helper.result()


@functools.cache
def _multiplier(width: int) -> Callable[..., None]:
    @numba.njit(nogil=True, cache=True)
    def multiply(
        vectors: np.ndarray, templates: np.ndarray, dots: np.ndarray, start: int, stop: int
    ) -> None:
        for row in range(start, stop, ROWS):
            for matcher in range(len(vectors)):
                fill_tile(vectors[matcher], templates, row, width, dots[matcher, row:])

    return multiply


@numba.njit(nogil=True, cache=True)
def _finish(scores: np.ndarray, terms: np.ndarray, fold: np.ndarray) -> None:
    """Apply `FoldedScorer.finish` in place to `scores`, which holds the int32 products."""
    unit, centring, constant, gain = fold
    for row in range(len(scores)):
        centred = np.float32(np.float32(scores[row]).view(np.int32)) * unit - centring
        scores[row] = (centred * terms[2 * row] + terms[2 * row + 1] + constant) * gain
