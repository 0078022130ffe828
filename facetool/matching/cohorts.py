"""A labelled training set: which cohorts it can support, and how to weigh and fold its subjects."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from facetool.matching.reference import fingerprints
from facetool.tags import EVERYONE, Cohort, Tags

MIN_SUBJECTS = 25
"""Subjects with two photos or more that a matcher needs in order to be validated."""

_MOST_LABELS = 50
_RAKING_ROUNDS = 20


class Population:
    """The subject of each training photo, numbered from 0, and the photos of each cohort."""

    def __init__(
        self, subjects: Sequence[str], tags: Sequence[Tags], hashes: Sequence[str] = ()
    ) -> None:
        self.owners = np.column_stack([fingerprints(subjects), fingerprints(hashes or subjects)])
        names, self.subjects = np.unique(np.array(subjects, dtype=object), return_inverse=True)
        self.size = len(names)
        self.photos = cohort_photos(tags)

    def members(self, cohort: Cohort) -> np.ndarray:
        """Flag the cohort's subjects. One who has aged is in each band that a photo shows."""
        return np.bincount(self.subjects[self.photos[cohort]], minlength=self.size) > 0

    def repeated(self, cohort: Cohort) -> np.ndarray:
        """Flag the subjects with two or more photos in the cohort."""
        return np.bincount(self.subjects[self.photos[cohort]], minlength=self.size) > 1

    def large_cohorts(self) -> list[Cohort]:
        """List the cohorts that are large enough to validate, single labels first."""
        large = (c for c in self.photos if c != EVERYONE and self.repeated(c).sum() >= MIN_SUBJECTS)
        return sorted(large, key=lambda cohort: (len(cohort.labels), cohort.name))

    def balanced_weights(self) -> np.ndarray:
        """Weigh the subjects so that the large cohorts of each demographic have equal totals."""
        demographics = by_demographic(self.large_cohorts()).values()
        rivals = [list(map(self.members, cohorts)) for cohorts in demographics]
        weights = np.ones(self.size)
        for _ in range(_RAKING_ROUNDS):
            for cohorts in rivals:
                fair_total = np.mean([weights[members].sum() for members in cohorts])
                for members in cohorts:
                    weights[members] *= fair_total / weights[members].sum()
        return weights

    def folds(self, count: int, seed: int) -> np.ndarray:
        """Deal each subject a fold, so that every large cohort is spread evenly.

        `StratifiedKFold` spreads the smallest cohort less evenly, and refuses a set in which every
        combination of cohorts is rare.
        """
        largest_first = sorted(self.large_cohorts(), key=lambda c: -len(self.photos[c]))
        strata = [self.repeated(cohort) for cohort in (*largest_first, EVERYONE)]
        order = np.lexsort([np.random.default_rng(seed).random(self.size), *strata])
        folds = np.empty(self.size, int)
        folds[order] = np.arange(self.size) % count
        return folds


def cohort_photos(tags: Sequence[Tags]) -> dict[Cohort, np.ndarray]:
    """Return the positions of each cohort's photos, everyone's first."""
    photos: dict[Cohort, list[int]] = defaultdict(list)
    for position, photo_tags in enumerate(tags):
        for cohort in (EVERYONE, *photo_tags.cohorts()):
            photos[cohort].append(position)
    labels = defaultdict(set)
    for cohort in photos:
        for demographic, label in cohort.labels:
            labels[demographic].add(label)
    # A column with a value for nearly every row, such as a note, names no cohorts.
    return {
        cohort: np.array(positions)
        for cohort, positions in photos.items()
        if len(positions) >= MIN_SUBJECTS
        or all(len(labels[demographic]) <= _MOST_LABELS for demographic, _ in cohort.labels)
    }


def by_demographic(cohorts: Iterable[Cohort]) -> dict[str, list[Cohort]]:
    """Group the cohorts that are compared with one another. Intersections are left out."""
    rivals = defaultdict(list)
    for cohort in cohorts:
        if len(cohort.labels) == 1:
            rivals[cohort.labels[0][0]].append(cohort)
    return dict(rivals)


def shrunk_weights(balanced: np.ndarray, members: np.ndarray, cohort_share: float) -> np.ndarray:
    """Return subject weights that lie `cohort_share` of the way from balanced to the cohort's."""
    own = balanced * members
    return (1 - cohort_share) * balanced / balanced.sum() + cohort_share * own / own.sum()
