"""Many probes, ready to be scored by one matcher."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from facetool.matching.fusion import FusedScorer
from facetool.matching.scorer import FoldedScorer, Queries, Scorer, dot_products, in_blocks

_PAIRS_A_BLOCK = 64  # A plain scorer scores all against all, so each block's diagonal is kept.


@dataclass(frozen=True, eq=False)
class FoldedBatch:
    """Probes in the folded form. A score is the mean over the matcher's families."""

    parts: Sequence[Queries]
    """One for each family. Their templates, and their pairs of terms, lie side by side."""

    def __len__(self) -> int:
        return len(self.parts[0].vectors)

    def take(self, chosen: slice) -> Self:
        """Return only these probes."""
        return type(self)(
            [
                Queries(it.vectors[chosen], it.centring[chosen], it.constants[chosen], it.gain)
                for it in self.parts
            ]
        )

    def sides(
        self, templates: np.ndarray, terms: np.ndarray
    ) -> list[tuple[Queries, np.ndarray, np.ndarray, np.ndarray]]:
        """Return each family's queries, with its own templates, scales and biases of these rows."""
        sides, start = [], 0
        for number, part in enumerate(self.parts):
            own = templates[:, start : (start := start + part.vectors.shape[1])]
            sides.append((part, own, terms[:, 2 * number], terms[:, 2 * number + 1]))
        return sides

    def scores(self, templates: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Return (probes, rows) float32 scores."""
        total = np.zeros((len(self), len(templates)), np.float32)
        for it, own, scale, bias in self.sides(templates, terms):
            dots = dot_products(it.vectors, own) - it.centring[:, None]
            total += (dots * scale + bias + it.constants[:, None]) * it.gain
        return total / len(self.parts)

    def pair_scores(
        self, probes: np.ndarray, templates: np.ndarray, terms: np.ndarray
    ) -> np.ndarray:
        """Score each of these probes against the row in the same place: (pairs,) float32."""
        total = np.zeros(len(probes), np.float32)
        for it, own, scale, bias in self.sides(templates, terms):
            dots = np.vecdot(it.vectors[probes], own.astype(np.float32)) - it.centring[probes]
            total += (dots * scale + bias + it.constants[probes]) * it.gain
        return total / len(self.parts)


@dataclass(frozen=True, eq=False)
class PlainBatch:
    """Probes of a matcher that has no folded form."""

    scorer: Scorer
    faces: np.ndarray
    shares: np.ndarray
    starts: np.ndarray
    """(probes + 1,) where each probe's faces start, and where the last one's end."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, chosen: slice | np.ndarray) -> Self:
        """Return only these probes."""
        firsts, counts = self.starts[:-1][chosen], np.diff(self.starts)[chosen]
        starts = np.concatenate([[0], np.cumsum(counts)])
        own = np.repeat(firsts - starts[:-1], counts) + np.arange(starts[-1])
        return type(self)(self.scorer, self.faces[own], self.shares[own], starts)

    def scores(self, templates: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Return (probes, rows) float32 scores."""
        return self.pooled(self.scorer.scores(self.faces, templates, terms))

    def pair_scores(
        self, probes: np.ndarray, templates: np.ndarray, terms: np.ndarray
    ) -> np.ndarray:
        """Score each of these probes against the row in the same place: (pairs,) float32."""
        found = []
        for pairs in in_blocks(np.arange(len(probes)), _PAIRS_A_BLOCK) if len(probes) else ():
            own = self.take(probes[pairs])
            found += own.scores(templates[pairs], terms[pairs]).diagonal().tolist()
        return np.array(found, np.float32)

    def pooled(self, values: np.ndarray) -> np.ndarray:
        """Turn (faces, ...) values into each probe's weighted mean."""
        if len(values) == len(self):
            return values
        return np.add.reduceat((values.T * self.shares).T, self.starts[:-1])


ProbeBatch = FoldedBatch | PlainBatch


def probe_batch(
    scorer: Scorer, faces: np.ndarray, weights: Sequence[np.ndarray] | None = None
) -> ProbeBatch:
    """Prepare (faces, dimensions) int8 templates, each of which is a probe.

    With `weights`, each probe is a run of faces, and these are their shares of its score.
    """
    if weights is None:
        shares, starts = np.ones(len(faces), np.float32), np.arange(len(faces) + 1)
    else:
        shares = np.concatenate(weights, dtype=np.float32)
        starts = np.cumsum([0, *map(len, weights)])
    plain = PlainBatch(scorer, faces, shares, starts)
    scorers = scorer.parts if isinstance(scorer, FusedScorer) else [scorer]
    folded = [it for it in scorers if isinstance(it, FoldedScorer) and it.is_linear]
    if len(folded) < len(scorers):
        return plain
    parts = []
    for part, own in zip(
        folded, np.hsplit(faces, np.cumsum([len(it.step) for it in folded])[:-1]), strict=True
    ):
        blocks = [part.queries(block) for block in in_blocks(own)]
        columns = zip(*((it.vectors, it.centring, it.constants) for it in blocks), strict=True)
        vectors, centring, constants = (
            plain.pooled(np.concatenate(it, dtype=np.float32)) for it in columns
        )
        parts.append(Queries(vectors, centring, constants, part.gain))
    return FoldedBatch(parts)
