"""The nearest-neighbour graph: exact, in tiles, and in memory that grows as the faces do."""

import numpy as np

from facetool.groups.clustering.space import Space
from facetool.job import Job

NEIGHBOURS = 8
_ROWS, _COLUMNS = 512, 2048
_WORTH_REPORTING = 5000


def neighbour_pairs(space: Space, floor: float, job: Job) -> np.ndarray:
    """Pair each face with its best few earlier faces above `floor`, as (pairs, 2) rows.

    Looking only backwards halves the work, and keeps a run of near copies from filling one
    another's lists and so losing touch with the person's other photos.
    """
    ones = np.ones(len(space), np.float32)
    left = np.column_stack([space.vectors, space.bias, ones])
    right = np.column_stack([space.vectors, ones, space.bias])
    pairs = [np.empty((0, 2), int)]
    for start in range(0, len(space), _ROWS):
        job.check()
        if len(space) > _WORTH_REPORTING:
            job.report("Grouping faces", start**2 // len(space), len(space))
        pairs.append(_best_earlier(left[start : start + _ROWS], right, start, floor))
    return np.concatenate(pairs)


def _best_earlier(block: np.ndarray, right: np.ndarray, start: int, floor: float) -> np.ndarray:
    stop = start + len(block)
    floors = np.full(len(block), floor, np.float32)
    found = []
    for first in range(0, stop, _COLUMNS):
        scores = block @ right[first : min(first + _COLUMNS, stop)].T
        if first + _COLUMNS > start:
            scores[~np.tri(len(block), scores.shape[1], start - first - 1, bool)] = -np.inf
        live = np.flatnonzero(scores.max(axis=1) > floors)
        scores = scores[live]
        is_kept = scores > floors[live, None]
        overfull = np.flatnonzero(np.count_nonzero(is_kept, axis=1) > NEIGHBOURS)
        if len(overfull):
            best = np.argpartition(scores[overfull], -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:]
            floors[live[overfull]] = scores[overfull, best[:, 0]]
            is_kept[overfull] = False
            is_kept[overfull[:, None], best] = True
        rows, columns = np.divmod(np.flatnonzero(is_kept), scores.shape[1])
        found.append((live[rows], columns + first, scores[rows, columns]))
    rows, columns, values = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort([-values, rows])
    rows, columns = rows[order], columns[order]
    is_best = np.arange(len(rows)) - np.searchsorted(rows, rows) < NEIGHBOURS
    return np.column_stack([rows + start, columns])[is_best]
