"""Average linkage along the edges of the neighbour graph, under constraints."""

import heapq
from collections.abc import Iterator

import numpy as np

from facetool.groups.clustering.constraints import Constraints, Ties
from facetool.groups.clustering.graph import neighbour_pairs
from facetool.groups.clustering.space import Space
from facetool.job import Job
from facetool.matching.scorer import in_blocks

# An edge keeps its turn if it has sunk by less than this share of its lead over the threshold, or
# a large group would rescore all its edges each time that it grew.
_SLACK = 0.05
_NEAR_COPY = 0.5  # on the standard scale
_EDGES_AT_ONCE = 20_000

_Edge = tuple[float, int, int]
"""The negated score, and two rows."""


def link(
    space: Space, join: float, pair: float, job: Job, constraints: Constraints | None = None
) -> np.ndarray:
    """Group the rows, which are the units of `constraints`. Returns labels from 0 with no gaps.

    The two groups with the best mean score are merged, for as long as that reaches `join`. Two
    faces that no third one joins must reach `pair`. Fixed groups start merged. An unreliable row
    can join reliable ones, but never speaks for a group that has any.
    """
    constraints = constraints or Constraints(len(space))
    groups = _Groups(space, constraints)
    for one, other in _pairs_of_equals(constraints.fixed):
        if constraints.fixed[one] >= 0:
            groups.merge(groups.root[one], groups.root[other])
    for one, other in _pairs_of_equals(space.vectors):
        one, other = groups.root[one], groups.root[other]
        if one != other and not groups.is_barred(one, other):
            groups.merge(one, other)

    doubtful = _merge_best_first(groups, _edges(space, join, job), join, pair)

    labels = np.array(groups.root)
    for root, second_half in doubtful:
        if groups.root[root] == root and groups.looks[root] == 2:
            labels[second_half] = second_half[0]
    return np.unique(labels, return_inverse=True)[1]


def _edges(space: Space, floor: float, job: Job) -> Iterator[_Edge]:
    """Yield the graph's edges, the best first."""
    pairs = neighbour_pairs(space, floor, job)
    blocks = in_blocks(pairs, _EDGES_AT_ONCE)
    keys = -np.concatenate([space[it[:, 0]].paired_scores(space[it[:, 1]]) for it in blocks])
    for block in in_blocks(np.argsort(keys, kind="stable"), _EDGES_AT_ONCE):
        job.check()
        yield from zip(keys[block].tolist(), *pairs[block].T.tolist(), strict=True)


def _in_turn(edges: Iterator[_Edge], waiting: list[_Edge]) -> Iterator[_Edge]:
    """Yield the edges in order, among them those that are put on the heap meanwhile."""
    for edge in edges:
        while waiting and waiting[0] < edge:
            yield heapq.heappop(waiting)
        yield edge
    while waiting:
        yield heapq.heappop(waiting)


def _merge_best_first(
    groups: "_Groups", edges: Iterator[_Edge], join: float, pair: float
) -> list[tuple[int, list[int]]]:
    """Merge along the edges. Returns the root and added rows of each pair short of `pair`.

    A merged group scores no higher than the better of its parts. So a queued score is an upper
    bound, and needs checking only when its turn comes.
    """
    doubtful = []
    waiting: list[_Edge] = []
    # For two roots: their size when last scored, and the key under which they wait, if they do.
    scored: dict[tuple[int, int], tuple[int, float | None]] = {}
    for key, one, other in _in_turn(edges, waiting):
        one, other = groups.root[one], groups.root[other]
        if one == other or not (groups.reliable[one] or groups.reliable[other]):
            continue
        both = (one, other) if one < other else (other, one)
        size = len(groups.members[one]) + len(groups.members[other])
        last_size, last_key = scored.get(both, (0, None))
        if last_size == size and last_key != key:
            continue  # Another edge between the same two groups has spoken for them.
        score = groups.score(one, other)
        scored[both] = size, None
        if score < join:
            continue
        if -key - score > _SLACK * (score - join):
            scored[both] = size, -score
            heapq.heappush(waiting, (-score, one, other))
        elif not groups.is_barred(one, other):
            root, added = groups.merge(one, other)
            if score < pair and groups.looks[root] == 2:
                doubtful.append((root, added))
    return doubtful


def _pairs_of_equals(values: np.ndarray) -> list[tuple[int, int]]:
    """Pair each row with the first that equals it."""
    firsts: dict[bytes, int] = {}
    pairs = ((firsts.setdefault(value.tobytes(), row), row) for row, value in enumerate(values))
    return [(first, row) for first, row in pairs if first != row]


class _Groups:
    """The groups so far, each held at one of its rows, its root."""

    def __init__(self, space: Space, constraints: Constraints) -> None:
        self.root = list(range(len(space)))
        self.members = [[row] for row in self.root]
        self.looks = [1] * len(space)
        """Faces that are not near copies of each other, since a copy is no further evidence."""

        self.reliable = (~constraints.is_unreliable).astype(int).tolist()
        """How many of each group's faces are neither covered nor degraded."""

        self._vectors, self._bias = space.vectors.copy(), space.bias.tolist()
        self._ties_of = constraints.ties
        self._ties: dict[int, Ties] = {}

    def score(self, one: int, other: int) -> float:
        dot = self._vectors[one].dot(self._vectors[other])
        return float(dot) + self._bias[one] + self._bias[other]

    def is_barred(self, one: int, other: int) -> bool:
        return self._tied(one).bars(self._tied(other))

    def merge(self, one: int, other: int) -> tuple[int, list[int]]:
        """Merge two roots. Returns the root of the whole, and the rows that were added to it."""
        if len(self.members[one]) < len(self.members[other]):
            one, other = other, one
        added, self.members[other] = self.members[other], []
        self.members[one] += added
        for row in added:
            self.root[row] = one
        self.reliable[one] += self.reliable[other]
        share = len(added) / len(self.members[one])
        if self.reliable[one]:
            share = self.reliable[other] / self.reliable[one]
        step = self._vectors[other] - self._vectors[one]
        self._vectors[one] += share * step
        self._bias[one] += share * (self._bias[other] - self._bias[one])
        looks = self.looks[one], self.looks[other]
        self.looks[one] = max(looks) if step.dot(step) / 2 < _NEAR_COPY else sum(looks)
        self._tied(one).absorb(self._tied(other))
        del self._ties[other]
        return one, added

    def _tied(self, root: int) -> Ties:
        if root not in self._ties:
            self._ties[root] = self._ties_of(root)
        return self._ties[root]
