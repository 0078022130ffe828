"""A matcher's scores in a form that averages: a vector and a bias for each face.

A pair scores `dot(vectors[a], vectors[b]) + bias[a] + bias[b]`. So the mean score between two
groups is the score of their means, however large they are.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from facetool.errors import FacetoolError
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.matching.scorer import FoldedScorer, in_blocks
from facetool.matching.subspaces import label_means

JOIN = 4.0
"""The mean score at which groups are joined, on the standard scale."""

PAIR = JOIN + 0.3
"""The score at which two faces are a group with no third."""

_MOST_DIMENSIONS = 4096


@dataclass(frozen=True, eq=False)
class Space:
    """Faces, or the means of groups of them, as a vector and a bias each."""

    vectors: np.ndarray  # (faces, dimensions) float32
    bias: np.ndarray  # (faces,) float32

    def __len__(self) -> int:
        return len(self.bias)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.vectors[rows], self.bias[rows])

    def scores(self, other: Self) -> np.ndarray:
        """Score every row against every row of `other`: (self, other) float32."""
        scores = self.vectors @ other.vectors.T
        scores += self.bias[:, None]
        scores += other.bias
        return scores

    def paired_scores(self, other: Self) -> np.ndarray:
        """Score each row against the same row of `other`."""
        return np.einsum("ij,ij->i", self.vectors, other.vectors) + self.bias + other.bias

    def means(self, labels: np.ndarray) -> Self:
        """Return the mean face of each label, where labels run from 0 with no gaps."""
        return type(self)(label_means(self.vectors, labels), label_means(self.bias, labels))

    def beside(self, other: Self) -> Self:
        """Return these faces followed by `other`."""
        vectors = np.vstack([self.vectors, other.vectors])
        return type(self)(vectors, np.append(self.bias, other.bias))

    def standardised(self, limits: np.ndarray, span: float) -> Self:
        """Move from negated distances to the standard scale.

        There a pair scores `JOIN` at the mean of its two `limits`, and 0 at `span` further apart.
        """
        gain = JOIN / float(span)
        bias = (self.bias + limits / 2) * gain + JOIN / 2
        return type(self)(self.vectors * gain**0.5, bias.astype(np.float32))


def check_can_group(matcher: Matcher) -> FoldedScorer:
    """Return the matcher's scorer, or refuse a family whose templates are too large to group."""
    scorer = matcher.scorer
    if not isinstance(scorer, FoldedScorer) or len(scorer.step) > _MOST_DIMENSIONS:
        raise FacetoolError(
            f"{matcher.family} cannot group faces, since it has no compact template. "
            "Use 4sf or a deep family."
        )
    return scorer


def distances_of(scorer: FoldedScorer, templates: np.ndarray, job: Job) -> Space:
    """Place templates so that a pair scores half its squared distance, negated."""
    blocks = []
    for block in in_blocks(templates):
        job.check()
        blocks.append(scorer.vectors(block))
    vectors = np.concatenate(blocks, dtype=np.float32)
    return Space(vectors, -np.einsum("ij,ij->i", vectors, vectors) / 2)
