"""Fitting a scorer to one photo of each subject, and probes made from it."""

from dataclasses import dataclass, replace

import numpy as np

from facetool.matching.scorer import FoldedScorer

# Each was chosen on LFW's training subjects.
OUTSIDER_WEIGHT = 0.2
_RIDGE_A_DIMENSION, _RESIDUAL_RIDGE = 2.5, 2
_NATIVE_COSINE_RIDGE, _COHORT_RIDGE = 3, 10


@dataclass(frozen=True, eq=False)
class Examples:
    """A sample of the gallery's subjects, in one family's templates."""

    gallery: np.ndarray
    """(subjects, dimensions) int8: each one's first photo."""

    probes: np.ndarray
    """(subjects, k, dimensions) int8: imitation probes, from their other photos where possible."""

    owners: np.ndarray
    """(subjects, 3) fingerprints of the subject and of the photos, for expunging."""

    subjects: np.ndarray
    """(subjects,) row IDs."""

    def __len__(self) -> int:
        return len(self.subjects)

    def __getitem__(self, chosen: np.ndarray) -> "Examples":
        return Examples(*(part[chosen] for part in vars(self).values()))


def for_good_probes(base: FoldedScorer, examples: Examples, weights: np.ndarray) -> FoldedScorer:
    """Centre and whiten by the weighted subjects, with what varies within one counted again.

    The reference set is everyone, or faces from outside the cohort would look rare and rank high.
    """
    shares, start = weights / weights.sum(), _start(base)
    gallery, probes = examples.gallery * base.step, examples.probes * base.step
    mean = shares @ gallery
    total = _scatter(((gallery - mean) @ start)[:, None], shares)
    within = _scatter((probes - gallery[:, None]) @ start, shares)
    is_native_cosine = base.metric == "cosine" and base.projection is None
    ridge = _NATIVE_COSINE_RIDGE if is_native_cosine else _COHORT_RIDGE
    projection = start @ _whitening(total + within, ridge)
    return _scorer(base, examples.gallery, examples, mean=mean, projection=projection)


def for_poor_probes(base: FoldedScorer, examples: Examples, weights: np.ndarray) -> FoldedScorer:
    """Move the gallery to where its probes would lie, and whiten what that leaves unexplained."""
    shares, start = weights / weights.sum(), _start(base)
    gallery, probes = examples.gallery * base.step, examples.probes * base.step
    mean, probe_mean = shares @ gallery, shares @ probes.mean(axis=1)
    clean, poor = (gallery - mean) @ start, (probes - probe_mean) @ start
    among_clean, between = (clean.T * shares) @ clean, (clean.T * shares) @ poor.mean(axis=1)

    # The ridge pulls towards a multiple of the identity: with no evidence, nothing changes.
    width = start.shape[1]
    ridge = _RIDGE_A_DIMENSION * width * float(shares @ shares)
    pull = ridge * np.trace(among_clean) / width * np.eye(width)
    shrinking = np.trace(between) / np.trace(among_clean)
    forward = np.linalg.solve(among_clean + pull, between + pull * shrinking).astype(np.float32)
    residual = _scatter(poor - (clean @ forward)[:, None], shares)
    whitening = _whitening(residual, _RESIDUAL_RIDGE * ridge)
    scorer = _scorer(
        base,
        examples.probes[:, 0],
        examples,
        mean=mean,
        projection=start @ forward @ whitening,
        probe_mean=probe_mean,
        probe_projection=start @ whitening,
    )
    return replace(scorer, reference_subjects=examples.subjects)


def _start(base: FoldedScorer) -> np.ndarray:
    """A trained family goes on from its trained projection."""
    return np.eye(len(base.step), dtype=np.float32) if base.projection is None else base.projection


def _scatter(vectors: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Average the outer products of (subjects, k, width) vectors, by each subject's share."""
    flat = (vectors * np.sqrt(shares / vectors.shape[1])[:, None, None]).reshape(
        -1, vectors.shape[2]
    )
    return flat.T @ flat


def _whitening(covariance: np.ndarray, ridge: float) -> np.ndarray:
    """Return a matrix that whitens, after adding `ridge` times the mean variance."""
    variance = np.trace(covariance) / len(covariance) + 1e-12
    lower = np.linalg.cholesky(covariance / variance + ridge * np.eye(len(covariance)))
    return np.linalg.inv(lower).T.astype(np.float32)


def _scorer(
    base: FoldedScorer, reference: np.ndarray, examples: Examples, **maps: np.ndarray
) -> FoldedScorer:
    arrays: dict = {name: array.astype(np.float32) for name, array in maps.items()}
    # A distance stays one. Seen from the mean, a small minority all lie in one direction, so a
    # cosine would make them look alike.
    return FoldedScorer(
        base.metric, base.step, reference=reference, reference_owners=examples.owners, **arrays
    )
