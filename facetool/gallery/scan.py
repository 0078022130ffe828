"""Score a probe against every gallery face, for many matchers in one pass."""

from collections.abc import Sequence

import numpy as np

from facetool.gallery.ranking import Ranking
from facetool.gallery.templates import Snapshot
from facetool.matching.scorer import FoldedScorer, Scorer, dot_products

# The compiled loop is several times faster, but loading it takes as long as scanning this much.
COMPILED_AFTER_BYTES = 2_000_000_000
_bytes_scanned = 0


def scan(
    scorers: Sequence[Scorer], terms: Sequence[np.ndarray], probes: np.ndarray, gallery: Snapshot
) -> list[Ranking]:
    """Return a ranking for each scorer, by the mean score of the (faces, dimensions) `probes`.

    `terms` has each scorer's terms for the gallery's rows. Every face is scored: there is no
    approximate index.
    """
    templates = gallery.templates
    scores = np.empty((len(scorers), len(templates)), np.float32)
    folded = [it for it in scorers if isinstance(it, FoldedScorer) and it.is_linear]
    if len(folded) == len(scorers):
        _scan_folded(folded, terms, probes, templates, scores)
    else:
        for row, scorer, own_terms in zip(scores, scorers, terms, strict=True):
            row[:] = scorer.scores(probes, templates, own_terms).mean(axis=0)
    scores[:, gallery.expunged_rows] = np.nan
    return [Ranking(row, gallery) for row in scores]


def _scan_folded(
    scorers: Sequence[FoldedScorer],
    terms: Sequence[np.ndarray],
    probes: np.ndarray,
    templates: np.ndarray,
    scores: np.ndarray,
) -> None:
    queries, done = [scorer.queries(probes).pooled() for scorer in scorers], 0
    if _is_worth_compiling(templates.size * len(scorers)):
        from facetool.gallery.kernel import compiled_scan, rows_it_can_scan

        if done := rows_it_can_scan(templates):
            compiled_scan(queries, terms, templates[:done], scores)
    if done == len(templates):
        return
    dots = dot_products(np.vstack([query.vectors for query in queries]), templates[done:])
    for number, (scorer, query) in enumerate(zip(scorers, queries, strict=True)):
        scores[number, done:] = scorer.finish(dots[number, None], query, terms[number][done:])


def _is_worth_compiling(byte_count: int) -> bool:
    global _bytes_scanned
    _bytes_scanned += byte_count
    return _bytes_scanned >= COMPILED_AFTER_BYTES
