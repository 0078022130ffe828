"""From templates to groups, and how well each face fits its group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facetool.groups.clustering.constraints import NO_DECISIONS, Appearance, Constraints, Decisions
from facetool.groups.clustering.linkage import link
from facetool.groups.clustering.repeats import repeats
from facetool.groups.clustering.space import JOIN, PAIR, Space, check_can_group
from facetool.groups.clustering.standard import Standard, standardise
from facetool.job import Job
from facetool.matching.matcher import Matcher

UNGROUPED = -1


@dataclass(frozen=True, eq=False)
class Clustering:
    """The group of each face, and how well it fits there."""

    labels: np.ndarray
    """Each face's group, from 0 by falling size, or -1 for one that is ungrouped."""

    certainty: np.ndarray
    """Each face's mean score against the rest of its group, or NaN where it has no group."""

    basis: str
    """A sentence on what the thresholds rest on."""


def cluster_faces(
    matcher: Matcher,
    templates: np.ndarray,
    appearances: Sequence[Appearance] | None = None,
    decisions: Decisions = NO_DECISIONS,
    job: Job | None = None,
) -> Clustering:
    """Group (faces, dimensions) int8 templates. With no `appearances`, each has its own photo."""
    check_can_group(matcher)
    if not len(templates):
        return Clustering(np.empty(0, int), np.empty(0), "There are no faces to group.")
    job, constraints = job or Job(), Constraints(len(templates), appearances, decisions)
    standard = standardise(matcher, templates, constraints, job)
    linked = _linked(standard, constraints, job)
    placed = {*decisions.alone, *(row for rows in decisions.fixed for row in rows)}
    if standard.source and (extra := repeats(standard.space, linked, appearances or (), placed)):
        decisions = replace(decisions, alone=[*decisions.alone, *extra])
        linked = _linked(standard, Constraints(len(templates), appearances, decisions), job)
    labels, certainty = _by_size(linked), _certainty(standard.space, linked, constraints.units)
    return Clustering(labels, certainty, _describe(matcher, standard, constraints))


def member_certainty(
    matcher: Matcher,
    templates: np.ndarray,
    labels: np.ndarray,
    appearances: Sequence[Appearance] | None = None,
) -> np.ndarray:
    """Return each face's mean score against the rest of its group, or NaN if it has no group.

    Scores are on the standard scale, and are no probabilities. `templates` is the whole collection.
    """
    certainty, rows = np.full(len(labels), np.nan), np.flatnonzero(labels != UNGROUPED)
    if len(rows):
        constraints = Constraints(len(templates), appearances)
        faces = standardise(matcher, templates, constraints, Job(), rows).space
        certainty[rows] = _certainty(faces, labels[rows], constraints.units[rows])
    return certainty


def _linked(standard: Standard, constraints: Constraints, job: Job) -> np.ndarray:
    units = standard.space.means(constraints.units)
    join, pair = (JOIN, PAIR) if standard.source else (np.inf, np.inf)
    return link(units, join, pair, job, constraints)[constraints.units]


def _certainty(faces: Space, labels: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Score each face against its group's other tracks and photos, or else its own track."""

    def totals(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sum of each face's scores against all who share its key, and how many they are."""
        sets = np.unique(keys, return_inverse=True)[1]
        sizes = np.bincount(sets)[sets]
        return faces.paired_scores(faces.means(sets)[sets]).astype(float) * sizes, sizes

    group, group_size = totals(labels)
    unit, unit_size = totals(labels.astype(np.int64) * (units.max() + 1) + units)
    is_one_unit = group_size == unit_size
    others = group_size - np.where(is_one_unit, 1, unit_size)
    total = group - np.where(is_one_unit, faces.paired_scores(faces), unit)
    return np.where(others, total / np.maximum(others, 1), np.nan)


def _by_size(linked: np.ndarray) -> np.ndarray:
    _, firsts, sizes = np.unique(linked, return_index=True, return_counts=True)
    ranks = np.argsort(np.lexsort([firsts, -sizes]))
    return np.where(sizes > 1, ranks, UNGROUPED)[linked]


def _describe(matcher: Matcher, standard: Standard, constraints: Constraints) -> str:
    if constraints.is_unreliable.all():
        return (
            "Every face is covered or degraded, which makes strangers look alike, so only copies "
            "and the frames of a track are grouped. Add a clear photo of each person."
        )
    if standard.source is None:
        return (
            f"These faces are too few to show how alike {matcher.name} finds strangers, so only "
            "copies and the frames of a track are grouped. Add files, or train it."
        )
    return (
        f"Faces are grouped by {matcher.name} where they are nearer than a stranger is likely to "
        f"come, going by {standard.source}."
    )
