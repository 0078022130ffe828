"""Faces that show someone a second time in one photo, as a collage or a mirror does."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence

import numpy as np

from facetool.groups.clustering.constraints import Appearance
from facetool.groups.clustering.space import PAIR, Space


def repeats(
    faces: Space, labels: np.ndarray, appearances: Sequence[Appearance], placed: Collection[int]
) -> list[int]:
    """List the rows to leave ungrouped, because they split one person's other photos in two.

    Two faces of a photo never share a group, so each can gather a part of the rest. That is taken
    to have happened where the two faces would be joined, and so would their groups. The face of
    the smaller group gives way, unless an examiner has `placed` it.
    """
    sizes, photos = np.bincount(labels), defaultdict[Hashable, list[int]](list)
    for row, seen in enumerate(appearances):
        if not seen.track and sizes[labels[row]] > 1:
            photos[seen.picture].append(row)
    if not (shared := [rows for rows in photos.values() if len(rows) > 1]):
        return []
    means, found = faces.means(labels), []
    for rows in shared:
        rows.sort(key=lambda row: (row not in placed, -sizes[labels[row]], labels[row]))
        own, groups = faces[np.array(rows)], means[labels[rows]]
        is_alike = np.minimum(own.scores(own), groups.scores(groups)) >= PAIR
        is_repeat = np.tril(is_alike, -1).any(axis=1)
        found += [row for row in np.array(rows)[is_repeat].tolist() if row not in placed]
    return found
