"""The impostors that each face of a collection is searched against, like a probe's gallery."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from facetool.groups.clustering.space import Space
from facetool.job import Job
from facetool.rates.impostor_model import (
    FPIR_LIMIT,
    NEAREST,
    ImpostorModel,
    closeness,
    threshold,
)

NOBODY = -1
_OWN_SEARCHES = 500
_FACES_AT_ONCE = 2048
_LEAST_EXPECTED, _MOST_EXPECTED = 0.02, 0.28
_FEWEST_ALONE, _SWAMPED_BELOW = 5, 0.1


@dataclass(frozen=True, eq=False)
class ImpostorSet:
    """Faces of different people, and the impostor model fitted to them."""

    faces: Space
    """One for each person: first those of the collection, then the background."""

    from_collection: int
    model: ImpostorModel
    typical_distance: float

    @classmethod
    def of(cls, from_collection: Space, background: Space, job: Job) -> Self:
        """Fit the model to a face of each of the collection's people, and the background."""
        faces = from_collection.beside(background)
        rows = np.random.default_rng(0).permutation(len(faces))[:_OWN_SEARCHES]
        model = ImpostorModel.fit(_nearest(faces[rows], faces, rows, job), len(faces) - 1)
        typical = -float(np.median(faces[rows].scores(faces[rows])))
        return cls(faces, len(from_collection), model, typical)

    @property
    def typical_limit(self) -> float:
        """The distance within which a typical face's neighbour stands out."""
        return math.exp(-self.model.look_alike_limit)

    def limits(
        self, probes: Space, own: np.ndarray, rate: float, loosening: float, job: Job
    ) -> np.ndarray:
        """Return the (probes,) distances that `rate` of the set, times `loosening`, comes within.

        `own` is the row of each probe's own person in the set, or `NOBODY`.
        """
        nearest, people = _nearest(probes, self.faces, own, job), len(self.faces)
        mate_from = threshold(self.model.tails(nearest, people), FPIR_LIMIT)
        tails = self.model.tails(_mate_first(nearest, mate_from), people)
        least = threshold(tails, _expected(rate, people) * loosening)
        if _FEWEST_ALONE <= self.from_collection < _SWAMPED_BELOW * people:
            # A few people of one kind are lost in the background, so they are searched alone too.
            nearest = _nearest(probes, self.faces[: self.from_collection], own, job)
            tail = self.model.tail_among_few(_mate_first(nearest, mate_from), self.from_collection)
            least = np.maximum(least, threshold([tail], _expected(rate, tail.people) * loosening))
        return np.exp(-least)


def _expected(rate: float, people: int) -> float:
    """Turn a rate into a number of impostors, within the range that so many people can show."""
    return min(max(rate * people, _LEAST_EXPECTED), _MOST_EXPECTED)


def _mate_first(nearest: np.ndarray, mate_from: np.ndarray) -> np.ndarray:
    """Repeat a first neighbour who is no mate, as the model passes over the first."""
    shifted = np.column_stack([nearest[:, 0], nearest[:, :-1]])
    return np.where((nearest[:, 0] >= mate_from)[:, None], nearest, shifted)


def _nearest(probes: Space, impostors: Space, own: np.ndarray, job: Job) -> np.ndarray:
    """Return the (probes, 10 at most) closeness of other people, descending."""
    count = min(NEAREST, len(impostors) - 1)
    nearest = np.empty((len(probes), count))
    for start in range(0, len(probes), _FACES_AT_ONCE):
        job.check()
        block = slice(start, start + _FACES_AT_ONCE)
        scores = probes[block].scores(impostors)
        known = np.flatnonzero(own[block] != NOBODY)
        scores[known, own[block][known]] = -np.inf
        scores.partition(-count, axis=1)
        nearest[block] = closeness(0, np.sort(scores[:, -count:])[:, ::-1])
    return nearest
