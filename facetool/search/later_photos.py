"""Searching, for many probes at once, the photos that were enrolled after each was last searched.

The new photos are scored against a floor that hardly any reach. A probe for which one does is then
searched against the whole gallery, since the new photo may be one of many like it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from facetool.extraction.index import all_photos
from facetool.gallery.nearest import Limits, nearest
from facetool.gallery.probe_batch import ProbeBatch, probe_batch
from facetool.gallery.ranking import Hit
from facetool.imaging.quality import Flaws
from facetool.job import Job
from facetool.matching.scorer import own_scores
from facetool.rates.confounding import are_confounded
from facetool.rates.many_searches import LATER_ENROLMENTS, later_allowance
from facetool.rates.probe_rates import MOST_STANDING_OUT, SCORES_NEEDED
from facetool.search.preparation import Prepared
from facetool.search.rating import many_searches


class StoredProbe(NamedTuple):
    """A probe's (faces, dimensions) templates, and the last photos that it has met, by number."""

    templates: np.ndarray
    weights: np.ndarray
    flaws: Flaws
    first_searched_to: int
    screened_to: int


def standing_out_since(
    prepared: Prepared, probes: Sequence[StoredProbe], last: int, job: Job
) -> Iterator[tuple[int, Hit]]:
    """Yield a probe's place in `probes` with each photo up to `last` that is a new lead for it."""
    snapshot, terms, searches = prepared.snapshot, prepared.terms, many_searches(prepared)
    assert searches
    job.report("Searching for the unsolved probes", 0, 1)
    met = np.array([it.screened_to for it in probes])
    new = np.flatnonzero((snapshot.photos > met.min()) & (snapshot.photos <= last))
    new = new[np.argsort(-snapshot.photos[new])]  # So each probe needs only the first few.
    batch, own = _batch(prepared, probes)
    before = np.searchsorted(-snapshot.photos[new], -met)
    limits = Limits(searches.floors(own, LATER_ENROLMENTS), before)
    reached = nearest(batch, snapshot.take(new), terms[new], 1, job, limits).rows[:, 0] >= 0
    if not (chosen := np.flatnonzero(reached).tolist()):
        return

    batch, own = _batch(prepared, [probes[it] for it in chosen])
    best = nearest(batch, snapshot, terms, SCORES_NEEDED, job)
    expected = searches.expected(own, best.scores, snapshot.subject_count)
    for place, number in enumerate(chosen):
        probe, rows = probes[number], best.rows[place, :MOST_STANDING_OUT]
        photos = snapshot.photos[rows]
        allowed = later_allowance(photos, probe.first_searched_to, snapshot.photo_count)
        is_lead = (expected[place] <= allowed) & (photos > probe.screened_to) & (photos <= last)
        columns = (snapshot.subjects[rows], photos, best.scores[place], rows)
        hits = list(map(Hit, *(it.tolist() for it in columns)))
        hits = hits[: np.flatnonzero(is_lead).max(initial=-1) + 1]
        prepared.require_sound(hits)
        index = prepared.parts[0].index
        flaws = index.flaws(all_photos(index.gallery, [it.photo for it in hits]), job)
        for hit, other, counts in zip(hits, flaws, is_lead, strict=False):
            if are_confounded(probe.flaws, other):  # Nobody stands out from below it either.
                break
            if counts:
                yield number, hit


def _batch(prepared: Prepared, probes: Sequence[StoredProbe]) -> tuple[ProbeBatch, np.ndarray]:
    """Return the probes ready to be scored, and each one's score against itself."""
    scorer, weights = prepared.matcher.scorer, [it.weights for it in probes]
    faces = np.vstack([it.templates for it in probes])
    starts = np.cumsum([0, *map(len, weights)])[:-1]
    own = np.add.reduceat(own_scores(scorer, faces) * np.concatenate(weights), starts)
    return probe_batch(scorer, faces, weights), own
