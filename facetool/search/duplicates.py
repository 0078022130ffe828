"""Finding the gallery's records that are probably one person.

Each pair of photos is scored once, against a floor that hardly any reach. The photos of those that
do are then searched against the whole gallery, and a pair counts if each stands out for the other.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from facetool.audit.events.watching import DuplicatesSought, ToldApart
from facetool.enrolment.alerts import Duplicate
from facetool.errors import FacetoolError
from facetool.extraction.index import all_photos
from facetool.gallery.nearest import Limits, nearest
from facetool.gallery.probe_batch import ProbeBatch, probe_batch
from facetool.gallery.ranking import Hit
from facetool.job import Job
from facetool.matching.scorer import in_blocks
from facetool.rates.confounding import are_confounded
from facetool.rates.many_searches import FEWEST_SUBJECTS, ManySearches, duplicate_allowance
from facetool.rates.probe_rates import MOST_STANDING_OUT, SCORES_NEEDED
from facetool.search.preparation import Prepared, Preparer
from facetool.search.rating import many_searches

_PHOTOS_A_PASS = 2**14
_STAGE = "Looking for duplicate records"


@dataclass(frozen=True)
class _Pair:
    later: int
    earlier: int
    """Both are rows of the snapshot."""

    score: float


class Duplicates:
    """`Workspace.duplicates`."""

    def __init__(self, preparer: Preparer) -> None:
        self._preparer, self._gallery, self._audit = preparer, preparer.gallery, preparer.audit

    def find(self, job: Job | None = None) -> list[Duplicate]:
        """List the pairs that nobody has told apart, the most alike first. It is recorded."""
        job, index = job or Job(), self._preparer.index(None)
        if self._gallery.counts()[0] >= FEWEST_SUBJECTS:
            self._preparer.templates(index, job)
        if (prepared := self._prepared(job)) is None:
            raise FacetoolError(
                f"Finding duplicates takes {FEWEST_SUBJECTS} subjects, to show how alike strangers "
                "are. Compare a pair by eye instead."
            )
        found = self._among(prepared, 0, job)
        self._record(prepared, 0, found)
        return found

    def since(self, photo: int, job: Job) -> list[Duplicate]:
        """List those that hold a photo enrolled after the one with this number."""
        prepared = self._prepared(job)
        if prepared and (found := self._among(prepared, photo, job)):
            self._record(prepared, photo, found)
            return found
        return []

    def undecided(self, pairs: Sequence[Duplicate]) -> list[Duplicate]:
        """Bring a list up to date after merges and decisions, without searching again."""
        held = self._gallery.photos([photo.id for it in pairs for photo in it.photos])
        now, apart = {it.id: it for it in held}, self._told_apart() if pairs else set()
        found: dict[tuple[int, int], Duplicate] = {}
        for it in sorted(pairs, key=lambda it: -it.score):
            photos = [now[photo.id] for photo in it.photos if photo.id in now]
            if len({photo.subject_id for photo in photos}) == 2:
                one, other = sorted(photos, key=lambda photo: photo.subject_id)
                if (subjects := (one.subject_id, other.subject_id)) not in apart:
                    found.setdefault(subjects, Duplicate((one, other), it.score))
        return list(found.values())

    def tell_apart(self, one: str, other: str) -> None:
        """Record that two subjects are different people. They are never listed together again."""
        with self._gallery.database.writing():
            photos = []
            for subject in map(self._gallery.spelling_of, (one, other)):
                photos.append([it.id for it in self._gallery.photos_of(subject)])
                if not photos[-1]:
                    raise FacetoolError(f"There is no subject '{subject}' in the gallery.")
            if photos[0] == photos[1]:
                raise FacetoolError("Name two different subjects.")
            self._audit.record(ToldApart(one=photos[0], other=photos[1]))

    def _prepared(self, job: Job) -> Prepared | None:
        if self._gallery.counts()[0] < FEWEST_SUBJECTS:
            return None
        prepared = self._preparer.as_it_stands(job)
        return prepared if many_searches(prepared) else None

    def _among(self, prepared: Prepared, after: int, job: Job) -> list[Duplicate]:
        snapshot, searches = prepared.snapshot, many_searches(prepared)
        assert searches
        owners = snapshot.subjects
        pairs = list(_above_floors(prepared, searches, after, job))
        out = set(_standing_out(prepared, searches, _rows_of(pairs), job))
        pairs = [
            it
            for it in pairs
            if (it.later, owners[it.earlier]) in out and (it.earlier, owners[it.later]) in out
        ]

        rows = _rows_of(pairs).tolist()
        prepared.require_sound([Hit(owners[it], snapshot.photos[it], 0, it) for it in rows])
        photos = all_photos(self._gallery, snapshot.photos[rows].tolist())
        photo_at = dict(zip(rows, photos, strict=True))
        flaws = dict(zip(rows, prepared.parts[0].index.flaws(photos, job), strict=True))
        found = []
        for it in pairs:
            one, other = photo_at[it.earlier], photo_at[it.later]
            if one.sha256 == other.sha256 or not are_confounded(flaws[it.later], flaws[it.earlier]):
                found.append(Duplicate((one, other), it.score))
        return self.undecided(found)

    def _told_apart(self) -> set[tuple[int, int]]:
        """Return subjects' row IDs, both ways round. A decision follows photos through a merge."""
        query = "SELECT DISTINCT subject FROM photos WHERE id IN (SELECT value FROM json_each(?))"
        apart = set()
        for entry in self._audit.where("case_id IS NULL AND action = ?", ToldApart.action):
            sides = (entry.event.one, entry.event.other)
            ones, others = (self._gallery.database.column(query, json.dumps(it)) for it in sides)
            apart |= {pair for a in ones for b in others for pair in ((a, b), (b, a))}
        return apart

    def _record(self, prepared: Prepared, after: int, found: list[Duplicate]) -> None:
        assert prepared.rates
        self._audit.record(
            DuplicatesSought(
                first_photo=after + 1,
                pairs=len(found),
                matcher_version=prepared.matcher.version,
                gallery_rates_version=prepared.rates.version,
            )
        )


def _rows_of(pairs: list[_Pair]) -> np.ndarray:
    return np.unique(np.array([(it.later, it.earlier) for it in pairs], int))


def _passes(
    prepared: Prepared, rows: np.ndarray, job: Job
) -> Iterator[tuple[np.ndarray, ProbeBatch, np.ndarray]]:
    """Yield some of the rows at a time, with their photos as probes, and their own scores."""
    for number, own in enumerate(in_blocks(rows, _PHOTOS_A_PASS) if len(rows) else ()):
        job.report(_STAGE, number * _PHOTOS_A_PASS, len(rows))
        templates = prepared.snapshot.templates[own]
        batch = probe_batch(prepared.matcher.scorer, templates)
        yield own, batch, batch.pair_scores(np.arange(len(own)), templates, prepared.terms[own])


def _above_floors(
    prepared: Prepared, searches: ManySearches, after: int, job: Job
) -> Iterator[_Pair]:
    snapshot = prepared.snapshot
    allowance, is_new = duplicate_allowance(snapshot.photo_count), snapshot.photos > after
    # A pair of new photos is met from its later row. An older photo may lie in any row.
    old_rows = np.flatnonzero(~is_new & (snapshot.photos > 0)).max(initial=-1) + 1
    for rows, batch, own_scores in _passes(prepared, np.flatnonzero(is_new), job):
        before = np.maximum(rows, old_rows)
        limits = Limits(searches.floors(own_scores, allowance), before, snapshot.subjects[rows])
        best = nearest(batch, snapshot, prepared.terms, MOST_STANDING_OUT, job, limits)
        at = np.nonzero(best.rows >= 0)
        columns = (rows[at[0]], best.rows[at], best.scores[at])
        yield from map(_Pair, *(it.tolist() for it in columns))


def _standing_out(
    prepared: Prepared, searches: ManySearches, chosen: np.ndarray, job: Job
) -> Iterator[tuple[int, int]]:
    """Search with each of these rows. Yields a row with each subject who stands out for it."""
    snapshot = prepared.snapshot
    for rows, batch, own_scores in _passes(prepared, chosen, job):
        limits = Limits(own_subjects=snapshot.subjects[rows])
        best = nearest(batch, snapshot, prepared.terms, SCORES_NEEDED, job, limits)
        expected = searches.expected(own_scores, best.scores, snapshot.subject_count - 1)
        at = np.nonzero(expected <= duplicate_allowance(snapshot.photo_count))
        yield from zip(rows[at[0]].tolist(), snapshot.subjects[best.rows[at]].tolist(), strict=True)
