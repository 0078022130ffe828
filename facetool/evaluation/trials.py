"""One matcher's pairs within one cohort, in a form small enough to sort and resample."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from facetool.matching.scorer import in_blocks

_LEAST_KEPT = 20_000
_SAMPLED = 50_000
_LEAST_KEPT_SHARE = 1e-3  # Any less, and the sample could not tell where to cut.
TAIL_MARGIN = 3
"""How far past a false accept rate every pair is kept, since a resample moves the threshold."""

_CELLS_A_BLOCK = 250_000
_PAIR_GROUPS = 2000


@dataclass(frozen=True, eq=False)
class Pairs:
    """Scores, with the two sides of each as positions in `Trials.subjects`."""

    scores: np.ndarray
    probes: np.ndarray
    others: np.ndarray

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Pairs":
        return Pairs(self.scores[chosen], self.probes[chosen], self.others[chosen])

    def best_first(self) -> "Pairs":
        """Sort the pairs by falling score."""
        return self[np.argsort(-self.scores)]

    @classmethod
    def joined(cls, parts: list["Pairs"]) -> Self:
        """Concatenate lists of pairs."""
        sides = zip(*((part.scores, part.probes, part.others) for part in parts), strict=True)
        return cls(*map(np.concatenate, sides))


@dataclass(frozen=True, eq=False)
class Trials:
    """Every genuine pair and every high impostor pair; a sample stands for the low ones."""

    genuine: Pairs
    """Minus infinity where a photo did not enrol, or the pair gave no score."""

    impostor: Pairs
    """The best first."""

    weights: np.ndarray
    """How many pairs each of `impostor` stands for."""

    impostor_count: int
    subjects: np.ndarray
    exposure: np.ndarray
    """How many impostor pairs each subject is in."""

    subject_pairs: int
    """Pairs of different people. More photos of the same people add little evidence."""

    genuine_subjects: int
    knows_subjects: bool = True
    """If not, `subjects` are arbitrary groups of pairs, and both sides of a pair are in one."""

    def threshold(self, far: float) -> float:
        """Return the score to exceed, so that at most `far` of the impostor pairs do."""
        return float(self.thresholds(np.array([far]))[0])

    def thresholds(self, rates: np.ndarray) -> np.ndarray:
        """Return the score to exceed for each of several false accept rates."""
        allowed = np.floor(rates * self.impostor_count)
        passed = np.searchsorted(np.cumsum(self.weights), allowed, "right")
        return self.impostor.scores[np.minimum(passed, len(self.impostor) - 1)]


def listed_trials(scores: np.ndarray, is_genuine: np.ndarray, sides: np.ndarray | None) -> Trials:
    """Make trials of a list of pairs. `sides` is (pairs, 2) subject numbers, if known.

    A pair with no score is NaN: a genuine one is a miss, and an impostor one is left out.
    """
    if sides is None:
        first = second = np.arange(len(scores)) % _PAIR_GROUPS
    else:
        first, second = np.unique(sides, return_inverse=True)[1].reshape(-1, 2).T
    pairs, size = Pairs(scores, first, second), int(max(first.max(), second.max())) + 1
    genuine, impostor = pairs[is_genuine], pairs[~is_genuine & ~np.isnan(scores)].best_first()
    genuine.scores[np.isnan(genuine.scores)] = -np.inf
    ends = np.array([impostor.probes, impostor.others])
    return Trials(
        genuine,
        impostor,
        np.ones(len(impostor)),
        len(impostor),
        np.arange(size),
        np.bincount(ends.ravel(), minlength=size),
        len(impostor) if sides is None else count_subject_pairs(ends.T),
        len(genuine) if sides is None else len(np.unique(genuine.probes)),
        knows_subjects=sides is not None,
    )


def count_subject_pairs(sides: np.ndarray) -> int:
    """Count the distinct pairs of people among (pairs, 2) subject numbers, in either order."""
    low, high = np.sort(sides.T, axis=0).astype(np.int64)
    return len(np.unique(low * (high.max(initial=0) + 1) + high))


def matrix_trials(
    scores: np.ndarray,
    subjects: np.ndarray,
    photos: np.ndarray,
    far: float,
    floor: float = np.inf,
    is_paired: bool = False,
) -> Trials:
    """Make trials of every ordered pair of `photos`, so the matrix need not be symmetric.

    Rates are exact up to `far`, and at any threshold above `floor`. A photo that did not enrol is
    NaN: its genuine pairs are misses, and its impostor pairs are left out. If `is_paired`, the
    genuine pairs are on the diagonal.
    """
    enrolled = photos[~np.isnan(scores[photos, photos])]
    sizes = np.bincount(subjects[enrolled], minlength=subjects.max() + 1)
    exposure = 2 * sizes * (len(enrolled) - sizes)
    count, people = int(exposure.sum()) // 2, int(np.count_nonzero(sizes))

    kept_share = max(TAIL_MARGIN * far, _LEAST_KEPT / max(count, 1), _LEAST_KEPT_SHARE)
    cut, low = -np.inf, Pairs(np.empty(0, scores.dtype), photos[:0], photos[:0])
    if kept_share < 0.25:
        sample = _sampled_impostors(scores, subjects, enrolled)
        cut = min(float(sample.scores[int(kept_share * len(sample))]), floor)
        low = sample[sample.scores <= cut]
    high = _impostors_above(scores, subjects, enrolled, cut)
    stood_for = (count - len(high)) / max(len(low), 1)
    if is_paired:
        genuine = Pairs(scores[photos, photos], photos, photos)
    else:
        genuine = _genuine_pairs(scores, subjects, photos)
    return Trials(
        genuine,
        Pairs.joined([high, low]),
        np.repeat([1, stood_for], [len(high), len(low)]),
        count,
        subjects,
        exposure,
        people * (people - 1) // 2,
        len(np.unique(subjects[genuine.probes])),
    )


def _sampled_impostors(scores: np.ndarray, subjects: np.ndarray, photos: np.ndarray) -> Pairs:
    probes, others = np.random.default_rng(0).choice(photos, (2, _SAMPLED))
    pairs = Pairs(scores[probes, others], probes, others)
    return pairs[subjects[probes] != subjects[others]].best_first()


def _impostors_above(
    scores: np.ndarray, subjects: np.ndarray, photos: np.ndarray, cut: float
) -> Pairs:
    # One comparison both applies the cut and drops the columns outside the cohort.
    cuts = np.full(len(scores), np.inf, scores.dtype)
    cuts[photos] = cut
    found = []
    for rows in row_blocks(photos, len(scores)):
        block = scores[rows]
        cells = np.flatnonzero(block > cuts)
        found.append(Pairs(block.ravel()[cells], rows[cells // len(cuts)], cells % len(cuts)))
    pairs = Pairs.joined(found)
    return pairs[subjects[pairs.probes] != subjects[pairs.others]].best_first()


def row_blocks(rows: np.ndarray, width: int) -> list[np.ndarray]:
    """Split rows of this width into blocks that stay in the processor's cache."""
    return in_blocks(rows, max(_CELLS_A_BLOCK // width, 1))


def _genuine_pairs(scores: np.ndarray, subjects: np.ndarray, photos: np.ndarray) -> Pairs:
    photos = photos[np.argsort(subjects[photos], kind="stable")]
    people = subjects[photos]
    starts = np.searchsorted(people, people)
    sizes = np.searchsorted(people, people, "right") - starts
    # Each photo beside every photo of its subject's run.
    places = np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    probes, others = np.repeat(photos, sizes), photos[places]
    found = np.nan_to_num(scores[probes, others], nan=-np.inf)
    return Pairs(found, probes, others)[probes != others]
