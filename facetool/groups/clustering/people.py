"""Who is in a collection, roughly, so that its faces can be searched against impostors.

The collection's pairs cannot be taken for impostors, since most of them may be one person. So it is
first grouped at a loose threshold, and each rough group then counts once.
"""

from dataclasses import dataclass

import numpy as np

from facetool.groups.clustering.impostors import NOBODY
from facetool.groups.clustering.linkage import link
from facetool.groups.clustering.space import JOIN, Space
from facetool.job import Job
from facetool.matching.calibration import probit

_OUTNUMBERED = 5
_STRAY_RATE_A_PHOTO, _HIGHEST_STRAY_RATE = 1e-4, 0.02


@dataclass(frozen=True, eq=False)
class People:
    """A rough grouping of faces, with one face to stand for each person."""

    firsts: np.ndarray
    """The row of one face of each person."""

    own: np.ndarray
    """Each face's person, as a place in `firsts`. `NOBODY` for a stray photo of one of them."""

    def __len__(self) -> int:
        return len(self.firsts)

    @property
    def share_alone(self) -> float:
        """The share of the faces that are a person's only one."""
        sizes = np.bincount(self.own[self.own != NOBODY])
        return np.count_nonzero(sizes == 1) / max(len(self.own), 1)


def rough_people(faces: Space, job: Job) -> People:
    """Group faces that are on the standard scale, setting aside stray photos of large groups."""
    if not len(faces):
        return People(np.empty(0, int), np.empty(0, int))
    labels = link(faces, JOIN, JOIN, job)
    means, sizes = faces.means(labels), np.bincount(labels)
    is_stray = np.zeros(len(sizes), bool)
    # The more photos a person has, the likelier it is that a face near them is one more.
    for large in np.flatnonzero(sizes >= _OUTNUMBERED):
        near = probit(min(_STRAY_RATE_A_PHOTO * sizes[large], _HIGHEST_STRAY_RATE))
        is_near = means[large : large + 1].scores(means)[0] > near
        is_stray |= is_near & (sizes * _OUTNUMBERED <= sizes[large])
    places = np.where(is_stray, NOBODY, np.cumsum(~is_stray) - 1)
    return People(np.unique(labels, return_index=True)[1][~is_stray], places[labels])
