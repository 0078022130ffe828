"""Choosing subjects: disjoint halves, and cohorts alike in other demographics (paper, III)."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from facetool.matching.cohorts import MIN_SUBJECTS, cohort_photos
from facetool.tags import Cohort, Tags

_MATCHED_ON = ("gender", "race", "age")


def by_demographic(cohorts: Iterable[Cohort]) -> dict[str, list[Cohort]]:
    """Group the cohorts that are compared with one another. Intersections are left out."""
    rivals = defaultdict(list)
    for cohort in cohorts:
        if len(cohort.labels) == 1:
            rivals[cohort.labels[0][0]].append(cohort)
    return dict(rivals)


def in_report_order(cohorts: Iterable[Cohort]) -> list[Cohort]:
    """Sort cohorts: everyone; gender, race, age and further columns; then the intersections."""

    def place(cohort: Cohort) -> tuple[int, list[bool], Cohort]:
        return len(cohort.labels), [d not in dict(cohort.labels) for d in _MATCHED_ON], cohort

    return sorted(cohorts, key=place)


def training_half(
    subjects: np.ndarray, tags: Sequence[Tags], hashes: Mapping[int, str], seed: int
) -> np.ndarray:
    """Flag the photos of half of each cohort's subjects, to train on.

    Subjects who share a file, by the `hashes` of their photos, stay together.
    """
    groups = _joined_by_files(subjects, hashes)
    size, photos = groups.max() + 1, cohort_photos(tags)
    single = [cohort for cohort in in_report_order(photos) if len(cohort.labels) == 1]
    strata = [np.bincount(groups[photos[cohort]], minlength=size) > 0 for cohort in single]
    random = np.random.default_rng(seed)
    order = np.lexsort([random.random(size), np.bincount(groups) > 1, *reversed(strata)])
    return np.isin(groups, order[random.integers(2) :: 2])


def _joined_by_files(subjects: np.ndarray, hashes: Mapping[int, str]) -> np.ndarray:
    """Number each photo's group of subjects, where a shared file links two subjects."""
    from scipy.sparse import coo_array, csgraph

    owner = {sha256: subjects[photo] for photo, sha256 in hashes.items()}
    links = subjects[list(hashes)], [owner[sha256] for sha256 in hashes.values()]
    graph = coo_array((np.ones(len(hashes)), links), shape=(subjects.max() + 1,) * 2)
    return csgraph.connected_components(graph, directed=False)[1][subjects]


def matched_photos(
    subjects: np.ndarray, tags: Sequence[Tags], photos: Mapping[Cohort, np.ndarray], seed: int
) -> dict[Cohort, np.ndarray]:
    """Draw subsamples in which the cohorts of a demographic have the same mix of the others.

    A small cohort takes no part, or it would cut every other one down to its own size.
    """
    random, matched = np.random.default_rng(seed), {}
    for demographic, rivals in by_demographic(photos).items():
        large = [c for c in rivals if len(np.unique(subjects[photos[c]])) >= MIN_SUBJECTS]
        strata = {c: _strata(subjects, tags, photos[c], demographic) for c in large}
        mixes = sorted({mix for people in strata.values() for mix in people})
        if len(large) < 2 or len(mixes) < 2:
            continue
        quotas = {mix: min(len(people[mix]) for people in strata.values()) for mix in mixes}
        if not any(quotas.values()):
            continue
        for cohort, people in strata.items():
            drawn = [random.permutation(people[mix])[:quota] for mix, quota in quotas.items()]
            own = photos[cohort]
            matched[cohort] = own[np.isin(subjects[own], np.concatenate(drawn))]
    return matched


def _strata(
    subjects: np.ndarray, tags: Sequence[Tags], photos: np.ndarray, compared: str
) -> defaultdict[tuple[str, ...], list[int]]:
    """Sort subjects by the other labels of their first photo. Unknown is a label of its own."""
    strata = defaultdict(list)
    for photo in photos[np.unique(subjects[photos], return_index=True)[1]]:
        labels = tags[photo].labels
        mix = tuple(labels.get(other, "") for other in _MATCHED_ON if other != compared)
        strata[mix].append(subjects[photo])
    return strata
