"""Choosing subjects: disjoint halves, and cohorts alike in other demographics (paper, III)."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from facetool.matching.cohorts import MIN_SUBJECTS, by_demographic, cohort_photos
from facetool.tags import Cohort, Tags

_MATCHED_ON = ("gender", "race", "age")


def in_report_order(cohorts: Iterable[Cohort]) -> list[Cohort]:
    """Sort cohorts: everyone; gender, race, age and further columns; then the intersections."""

    def place(cohort: Cohort) -> tuple[int, list[bool], Cohort]:
        return len(cohort.labels), [d not in dict(cohort.labels) for d in _MATCHED_ON], cohort

    return sorted(cohorts, key=place)


class Sample:
    """The subject of each test photo, and each cohort's photos, in full and as matched."""

    def __init__(
        self, subjects: Sequence[str], tags: Sequence[Tags], seed: int, is_paired: bool = False
    ) -> None:
        """Sort photos into cohorts. `seed` draws the matched subsamples and the training half.

        If `is_paired`, each subject comes once, and stands for both a probe and a gallery photo.
        """
        self.is_paired = is_paired
        self._tags, self._seed = tags, seed
        self.subjects = np.unique(np.array(subjects, dtype=object), return_inverse=True)[1]
        found = cohort_photos(tags)
        self.photos = {cohort: found[cohort] for cohort in in_report_order(found)}
        self.matched = self._matched_photos()

    def count_subjects(self, photos: np.ndarray) -> int:
        """Count the people in the photos at these positions."""
        return len(np.unique(self.subjects[photos]))

    def subject_pairs(self) -> list[int]:
        """Count the pairs of different people among everyone, and under each single label."""
        sizes = (self.count_subjects(it) for c, it in self.photos.items() if len(c.labels) < 2)
        return [size * (size - 1) // 2 for size in sizes]

    def training_half(self, hashes: Mapping[int, str]) -> np.ndarray:
        """Flag the photos of half of each cohort's subjects, to train on.

        Subjects who share a file, by the `hashes` of their photos, stay together.
        """
        groups = _joined_by_files(self.subjects, hashes)
        size = groups.max() + 1
        single = [photos for cohort, photos in self.photos.items() if len(cohort.labels) == 1]
        strata = [np.bincount(groups[photos], minlength=size) > 0 for photos in single]
        random = np.random.default_rng(self._seed)
        order = np.lexsort([random.random(size), np.bincount(groups) > 1, *reversed(strata)])
        return np.isin(groups, order[random.integers(2) :: 2])

    def _matched_photos(self) -> dict[Cohort, np.ndarray]:
        """Draw subsamples in which the cohorts of a demographic have the same mix of the others.

        A small cohort takes no part, or it would cut every other one down to its own size.
        """
        random, matched = np.random.default_rng(self._seed), {}
        for demographic, rivals in by_demographic(self.photos).items():
            large = [c for c in rivals if self.count_subjects(self.photos[c]) >= MIN_SUBJECTS]
            strata = {c: self._strata(self.photos[c], demographic) for c in large}
            mixes = sorted({mix for people in strata.values() for mix in people})
            quotas = {mix: min(len(people[mix]) for people in strata.values()) for mix in mixes}
            if len(large) < 2 or len(mixes) < 2 or not any(quotas.values()):
                continue
            for cohort, people in strata.items():
                drawn = [random.permutation(people[mix])[:quota] for mix, quota in quotas.items()]
                own = self.photos[cohort]
                matched[cohort] = own[np.isin(self.subjects[own], np.concatenate(drawn))]
        return matched

    def _strata(self, photos: np.ndarray, compared: str) -> defaultdict[tuple[str, ...], list]:
        """Sort subjects by the other labels of their first photo. Unknown is a label of its own."""
        strata = defaultdict(list)
        for photo in photos[np.unique(self.subjects[photos], return_index=True)[1]]:
            labels = self._tags[photo].labels
            mix = tuple(labels.get(other, "") for other in _MATCHED_ON if other != compared)
            strata[mix].append(self.subjects[photo])
        return strata


def _joined_by_files(subjects: np.ndarray, hashes: Mapping[int, str]) -> np.ndarray:
    """Number each photo's group of subjects, where a shared file links two subjects."""
    owner = {sha256: subjects[photo] for photo, sha256 in hashes.items()}
    links = subjects[list(hashes)], [owner[sha256] for sha256 in hashes.values()]
    if np.array_equal(*links):
        return subjects
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(hashes)), links), shape=(subjects.max() + 1,) * 2)
    return csgraph.connected_components(graph, directed=False)[1][subjects]
