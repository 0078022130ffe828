"""Scoring with several families at once. Their templates and terms lie side by side."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from facetool.matching.card import Card, Gain
from facetool.matching.held_out import HeldOut
from facetool.matching.matcher import Matcher
from facetool.matching.scorer import FoldedScorer
from facetool.tags import EVERYONE

JOINER = "+"
_ROWS_A_BLOCK = 2**15


@dataclass(frozen=True, eq=False)
class FusedScorer:
    """The mean of several scorers' scores, each on the standard scale."""

    parts: tuple[FoldedScorer, ...]

    @property
    def gain(self) -> float:
        return 1

    @property
    def is_normalised(self) -> bool:
        return all(it.is_normalised for it in self.parts)

    @property
    def among_probes(self) -> Self:
        return replace(self, parts=tuple(it.among_probes for it in self.parts))

    def terms(self, templates: np.ndarray) -> np.ndarray:
        """Return each part's terms, side by side."""
        return np.hstack([part.terms(templates[:, own]) for part, own in self._columns()])

    def scores(self, probes: np.ndarray, gallery: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Return (probes, gallery) float32 scores. The gallery is read in blocks of rows."""
        total = np.zeros((len(probes), len(gallery)), np.float32)
        for start in range(0, len(gallery), _ROWS_A_BLOCK):
            rows = slice(start, start + _ROWS_A_BLOCK)
            block, each_terms = gallery[rows], np.hsplit(terms[rows], len(self.parts))
            for (part, own), own_terms in zip(self._columns(), each_terms, strict=True):
                total[:, rows] += part.scores(probes[:, own], block[:, own], own_terms)
        return total / len(self.parts)

    def _columns(self) -> Iterator[tuple[FoldedScorer, slice]]:
        ends = np.cumsum([len(part.step) for part in self.parts]).tolist()
        return (
            (it, slice(end - len(it.step), end)) for it, end in zip(self.parts, ends, strict=True)
        )


def fused(parts: Sequence[Matcher], gain: Gain | None, best_alone: str | None) -> Matcher:
    """Join one matcher of each family. Its version follows from theirs."""
    if len(parts) == 1:
        return parts[0]
    versions = {it.name: it.version for it in parts}
    family = JOINER.join(it.family for it in parts)
    cohort = max((it.cohort for it in parts), key=lambda it: len(it.labels), default=EVERYONE)
    card = Card(
        family=family,
        version=hashlib.sha256(" ".join(["mean of", *versions.values()]).encode()).hexdigest(),
        training_data="nothing of its own: it is the mean of its parts' scores",
        is_from_gallery=True,
        condition=max(it.card.condition for it in parts),
        parts={
            name: own
            for it in parts
            for name, own in (it.card.parts or {it.name: it.version}).items()
        },
        gain=gain,
        baseline=best_alone,
    )
    scorers = tuple(it.scorer for it in parts if isinstance(it.scorer, FoldedScorer))
    return Matcher(family, cohort, FusedScorer(scorers), None, card)


def choose_families(held_out: Mapping[str, HeldOut]) -> tuple[list[str], Gain | None]:
    """Take the best family, and add each other one that gains. Returns the gain over the best."""
    first = next(iter(held_out.values()))
    everyone = np.ones(len(first.scores), bool)
    best, *others = sorted(held_out, key=lambda it: -held_out[it].gain_over(first, everyone).mean)
    chosen, together = [best], held_out[best]
    for family in others:
        if (joined := together + held_out[family]).gain_over(together, everyone).interval[0] > 0:
            chosen, together = [*chosen, family], joined
    return chosen, together.gain_over(held_out[best], everyone) if len(chosen) > 1 else None
