"""Reference sets: the faces that cohort score normalisation compares each face with."""

import hashlib
from collections.abc import Iterable

import numpy as np

from facetool.matching.calibration import probit

MOST_PEOPLE = 3000
FEWEST_PEOPLE = 50
PEOPLE_PER_CENTRE = 3


def fingerprints(texts: Iterable[str]) -> np.ndarray:
    """Hash subject IDs or photo hashes to (n,) uint64, by which a model knows whom it holds."""
    digests = b"".join(hashlib.sha256(text.encode()).digest()[:8] for text in texts)
    return np.frombuffer(digests, "<u8")


def reference_people(shuffled: np.ndarray, is_member: np.ndarray) -> np.ndarray:
    """Choose a reference set's subjects, preferring a cohort's members but never only them.

    Against the cohort alone, faces from outside it would look rare, and so rank too high.
    """
    members, others = shuffled[is_member[shuffled]], shuffled[~is_member[shuffled]]
    others = others[: max(MOST_PEOPLE - len(members), MOST_PEOPLE // 3)]
    return np.sort(np.concatenate([members[: MOST_PEOPLE - len(others)], others]))


def look_alike_groups(scores: np.ndarray) -> np.ndarray:
    """Part the rows of a square score matrix into (groups, 3) faces that are alike.

    The groups are disjoint, so their means give away no one's template.
    """
    is_free = np.ones(len(scores), bool)
    groups = []
    # The most isolated faces choose first, while their few look-alikes are still free.
    for seed in np.argsort(np.sort(scores, axis=1)[:, -PEOPLE_PER_CENTRE]):
        if is_free[seed] and is_free.sum() >= PEOPLE_PER_CENTRE:
            group = np.argsort(np.where(is_free, -scores[seed], np.inf))[:PEOPLE_PER_CENTRE]
            is_free[group] = False
            groups.append(group)
    return np.array(groups)


def likely_duplicates(scores: np.ndarray, chance: float) -> np.ndarray:
    """Flag the pairs of a square score matrix that are too alike to be two people.

    `chance` is how often a face would have such a pair by luck, were its scores normal.
    """
    median, high = np.quantile(scores, [0.5, 0.9], axis=1, keepdims=True)
    ceiling = median + (high - median) * probit(chance / len(scores)) / probit(0.1)
    return (scores > ceiling) & (scores > ceiling).T
