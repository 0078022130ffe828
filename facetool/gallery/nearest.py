"""The best subjects of many probes at once: exact, on every core, and in bounded memory."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facetool.gallery.cores import CORES, spare_cores
from facetool.gallery.probe_batch import FoldedBatch, ProbeBatch
from facetool.gallery.sieve import WIDEST, Sieve
from facetool.gallery.templates import Snapshot
from facetool.job import Job

# Starting onnxruntime takes as long as this many multiplications in floats.
SIEVE_FROM_PRODUCTS = 2**28
_FEWEST_TO_SIEVE = 16
# Large enough that the threads seldom wait for each other's turn in the interpreter.
_PROBES_A_BLOCK, _PAIRS_A_BLOCK, _BYTES_A_BLOCK = 1024, 2**21, 2**20
_FIRST_ROWS = 64
_PAIR_COST = 32  # A pair that is scored alone costs about as much as this many in a block.


class Nearest(NamedTuple):
    """Each probe's best subjects, best first, by the row and the score of their best photo.

    Both are (probes, count). Places that no subject fills hold -1 and -inf.
    """

    rows: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True)
class Limits:
    """Which rows each probe is compared with. Each is (probes,), or one value for all."""

    floors: np.ndarray | float = -np.inf
    """Only scores above it count. The higher it is, the quicker the search."""

    before: np.ndarray | float = np.inf
    """Only earlier rows count."""

    own_subjects: np.ndarray | int = 0
    """This subject does not count."""


def nearest(
    probes: ProbeBatch,
    gallery: Snapshot,
    terms: np.ndarray,
    count: int,
    job: Job,
    limits: Limits | None = None,
) -> Nearest:
    """Find each probe's `count` best subjects, given the matcher's `terms` for the gallery."""
    total = len(probes)
    each = [np.broadcast_to(it, total) for it in vars(limits or Limits()).values()]
    found = Nearest(np.full((total, count), -1), np.full((total, count), -np.inf, np.float32))
    is_sieved = _is_worth_sieving(probes, len(gallery.subjects))
    # Floats are multiplied on every core already.
    size = max(min(_PROBES_A_BLOCK, -(-total // CORES) if is_sieved else total), 1)
    blocks = [slice(start, start + size) for start in range(0, total, size)]

    def search(block: slice) -> None:
        own = probes.take(block)
        best = _Best(gallery.subjects, count, *(it[block] for it in each))
        sieve = Sieve(own) if is_sieved and isinstance(own, FoldedBatch) else None
        _scan(own, sieve, gallery, terms, best, job)
        best.write(found.rows[block], found.scores[block])

    list((spare_cores().map if is_sieved else map)(search, blocks))
    return found


def _is_worth_sieving(probes: ProbeBatch, rows: int) -> bool:
    if not isinstance(probes, FoldedBatch) or len(probes) < _FEWEST_TO_SIEVE:
        return False
    width = sum(it.vectors.shape[1] for it in probes.parts)
    return width <= WIDEST and len(probes) * rows * width >= SIEVE_FROM_PRODUCTS


class _Best:
    """The best subjects so far. Each probe's floor rises to the last of a full list."""

    def __init__(
        self,
        subjects: np.ndarray,
        count: int,
        floors: np.ndarray,
        before: np.ndarray,
        own_subjects: np.ndarray,
    ) -> None:
        self.floors, self.before = floors.astype(np.float32), before
        self._subjects, self._count, self._own_subjects = subjects, count, own_subjects
        self._found = [(np.empty(0, int), np.empty(0, int), np.empty(0, np.float32))]
        self._unsorted = 0

    def offer(self, probes: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> None:
        subjects = self._subjects[rows]
        counts = (scores > self.floors[probes]) & (rows < self.before[probes])
        counts &= (subjects > 0) & (subjects != self._own_subjects[probes])
        self._found.append((probes[counts], rows[counts], scores[counts]))
        self._unsorted += int(np.count_nonzero(counts))
        if 2 * self._unsorted >= self._count * len(self.floors):
            self._sort()

    def write(self, rows_out: np.ndarray, scores_out: np.ndarray) -> None:
        places = self._sort()
        ((probes, rows, scores),) = self._found
        rows_out[probes, places], scores_out[probes, places] = rows, scores

    def _sort(self) -> np.ndarray:
        """Keep each probe's best subjects, and return the place of each on its list."""
        probes, rows, scores = map(np.concatenate, zip(*self._found, strict=True))
        order = np.lexsort([-scores, probes.astype(np.uint16)])
        pairs = probes[order] << 40 | self._subjects[rows[order]]
        order = order[np.sort(np.unique(pairs, return_index=True)[1])]
        sizes = np.bincount(probes[order])
        places = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        order, places = order[places < self._count], places[places < self._count]
        last = order[places == self._count - 1]
        self.floors[probes[last]] = scores[last]
        self._found, self._unsorted = [(probes[order], rows[order], scores[order])], 0
        return places


def _scan(
    batch: ProbeBatch,
    sieve: Sieve | None,
    gallery: Snapshot,
    terms: np.ndarray,
    best: _Best,
    job: Job,
) -> None:
    start, end = 0, int(min(len(gallery.subjects), best.before.max()))
    width = gallery.templates[:0].shape[1]
    most = max(min(_PAIRS_A_BLOCK // len(batch), _BYTES_A_BLOCK // width), _FIRST_ROWS)
    # With no floor every pair is kept, so the blocks start small, and grow as the floors rise.
    least = most if np.isfinite(best.floors).all() else _FIRST_ROWS
    while start < end:
        job.check()
        size = min(max(start, least), most)
        block = slice(start, min(start + size, end))
        templates, own_terms = np.asarray(gallery.templates[block]), np.asarray(terms[block])
        if sieve:
            probes, rows = sieve.pairs(templates, own_terms, best.floors)
        if sieve and len(rows) * _PAIR_COST < len(batch) * len(templates):
            scores = batch.pair_scores(probes, templates[rows], own_terms[rows])
        else:
            every = batch.scores(templates, own_terms)
            probes, rows = np.divmod(np.flatnonzero(every > best.floors[:, None]), len(templates))
            scores = every[probes, rows]
        best.offer(probes, rows + start, scores)
        start = block.stop
