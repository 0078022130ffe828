"""Score a probe against every gallery face, for many matchers in one pass."""

from collections.abc import Sequence

import numpy as np

from facetool.gallery.ranking import Ranking
from facetool.gallery.templates import Snapshot
from facetool.gallery.together import with_photos_together
from facetool.imaging.blas import one_blas_thread
from facetool.matching.scorer import FoldedScorer, Queries, Scorer, dot_products

# The compiled loop is several times faster, but loading it takes as long as scanning this much.
COMPILED_AFTER_BYTES = 2_000_000_000
_bytes_scanned = 0


@one_blas_thread()
def scan(
    scorers: Sequence[Scorer],
    terms: Sequence[np.ndarray],
    probes: np.ndarray,
    gallery: Snapshot,
    weights: np.ndarray | None = None,
) -> list[Ranking]:
    """Return a ranking for each scorer, by the weighted mean score of (faces, dimensions) `probes`.

    `terms` has each scorer's terms for the gallery's rows. Every face is scored: there is no
    approximate index.
    """
    templates = gallery.templates
    scores = np.empty((len(scorers), len(templates)), np.float32)
    folded = [it for it in scorers if isinstance(it, FoldedScorer) and it.is_linear]
    if len(folded) == len(scorers):
        queries = [scorer.queries(probes).pooled(weights) for scorer in folded]
        _scan_folded(folded, terms, queries, templates, scores)
    else:
        for row, scorer, own_terms in zip(scores, scorers, terms, strict=True):
            row[:] = np.average(scorer.scores(probes, templates, own_terms), 0, weights)
    scores[:, gallery.expunged_rows] = np.nan
    rankings = zip((Ranking(row, gallery) for row in scores), scorers, strict=True)
    return [with_photos_together(it, scorer, probes, weights) for it, scorer in rankings]


def _scan_folded(
    scorers: Sequence[FoldedScorer],
    terms: Sequence[np.ndarray],
    queries: Sequence[Queries],
    templates: np.ndarray,
    scores: np.ndarray,
) -> None:
    done = 0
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
