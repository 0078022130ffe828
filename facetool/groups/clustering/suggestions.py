"""A second opinion on one group, from the matcher of the cohort that the analyst has tagged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from facetool.groups.clustering.constraints import (
    NO_DECISIONS,
    Appearance,
    Constraints,
    Decisions,
    Ties,
)
from facetool.groups.clustering.grouping import UNGROUPED
from facetool.groups.clustering.linkage import link
from facetool.groups.clustering.space import JOIN
from facetool.groups.clustering.standard import Standard, standardise
from facetool.job import Job
from facetool.matching.matcher import Matcher

MOST_MERGES = 10
MERGE_MARGIN = 0.25
"""A merge is suggested from this far below the threshold, since the analyst will judge it."""


@dataclass(frozen=True)
class Suggestion:
    """A split or a merge that the analyst may accept for a group."""

    kind: Literal["split", "merge"]
    rows: tuple[int, ...]
    """The faces to take out of the group, or to add to it."""

    other: int | None
    """For a merge, the group that the faces are in. None if they are ungrouped."""

    score: float
    """Their mean score against the group, on the standard scale."""


def suggest(
    matcher: Matcher,
    templates: np.ndarray,
    labels: np.ndarray,
    group: int,
    appearances: Sequence[Appearance] | None = None,
    decisions: Decisions = NO_DECISIONS,
    job: Job | None = None,
) -> list[Suggestion]:
    """Suggest splits of a group, the least alike first, then merges, the most alike first.

    `templates` is the whole collection. A fixed group is open to both, since nothing is changed
    here.
    """
    job = job or Job()
    constraints = Constraints(len(templates), appearances, replace(decisions, fixed=()))
    standard = standardise(matcher, templates, constraints, job)
    return suggestions_in(standard, constraints, labels, group, job)


def suggestions_in(
    standard: Standard, constraints: Constraints, labels: np.ndarray, group: int, job: Job
) -> list[Suggestion]:
    """Suggest splits and merges among faces that are already on the standard scale."""
    if standard.source is None or group == UNGROUPED or group not in labels:
        return []
    splits = _splits(standard, constraints, np.flatnonzero(labels == group), job)
    merges = _merges(standard, constraints, labels, group)
    return [*sorted(splits, key=lambda split: split.score), *merges]


def _splits(
    standard: Standard, constraints: Constraints, rows: np.ndarray, job: Job
) -> Iterator[Suggestion]:
    """Yield the parts that this matcher would not have joined to the group's largest."""
    faces, units = standard.space[rows], np.unique(constraints.units[rows], return_inverse=True)[1]
    parts = link(faces.means(units), JOIN, JOIN, job)[units]
    means, largest = faces.means(parts), int(np.bincount(parts).argmax())
    for part, score in enumerate(means[largest : largest + 1].scores(means)[0].tolist()):
        if part != largest:
            yield Suggestion("split", tuple(rows[parts == part].tolist()), None, score)


def _merges(
    standard: Standard, constraints: Constraints, labels: np.ndarray, group: int
) -> list[Suggestion]:
    keys = np.where(labels == UNGROUPED, -1 - constraints.units, labels)
    names, sets = np.unique(keys, return_inverse=True)
    means, own = standard.space.means(sets), int(np.searchsorted(names, group))
    scores = means[own : own + 1].scores(means)[0]
    ties = _ties(constraints, labels == group)
    is_unreliable = constraints.is_unreliable[constraints.units]
    merges: list[Suggestion] = []
    for other in np.argsort(-scores):
        if scores[other] < JOIN - MERGE_MARGIN or len(merges) == MOST_MERGES:
            break
        is_confounded = is_unreliable[(sets == own) | (sets == other)].all()
        if not (other == own or is_confounded or ties.bars(_ties(constraints, sets == other))):
            rows, name = tuple(np.flatnonzero(sets == other).tolist()), int(names[other])
            merges.append(
                Suggestion("merge", rows, name if name >= 0 else None, float(scores[other]))
            )
    return merges


def _ties(constraints: Constraints, is_member: np.ndarray) -> Ties:
    ties = Ties()
    for unit in np.unique(constraints.units[is_member]):
        ties.absorb(constraints.ties(unit))
    return ties
