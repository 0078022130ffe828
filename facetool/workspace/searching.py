"""Searching the gallery with a probe, and verifying a pair."""

import math
from dataclasses import replace

import numpy as np

from facetool.casework.search_log import SearchLog
from facetool.errors import FacetoolError, FileError
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.gallery.scan import Hit, Ranking, scan
from facetool.gallery.templates import Snapshot, families_in_use
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.matching.reference import FEWEST_PEOPLE
from facetool.matching.standing_out import FEWEST_SUBJECTS, UnrelatedScores
from facetool.tags import Tags
from facetool.workspace.families import BUILT_IN_FAMILIES
from facetool.workspace.frozen import GALLERY_SOURCE, freeze_reference, gallery_rates, rates_prefix
from facetool.workspace.index import Index
from facetool.workspace.meaning import Meaning
from facetool.workspace.models import Models
from facetool.workspace.probe import Probe
from facetool.workspace.results import Candidate, RankChanges, SearchResult, Verification

MAX_CANDIDATES = 10_000
_MOST_BINS = 60
_REFRESH = "Refresh it from the Models screen or with `facetool models refresh`."


class Searcher:
    def __init__(self, gallery: Gallery, models: Models, log: SearchLog) -> None:
        self._gallery, self._models, self._log = gallery, models, log

    def search(self, probe: Probe, tags: Tags, name: str, top: int, job: Job) -> SearchResult:
        if not 1 <= top <= MAX_CANDIDATES:
            raise FacetoolError(f"A list holds from 1 to {MAX_CANDIDATES:,} candidates, not {top}.")
        index = self._index(name)
        template = index.pipeline.extractor.template(probe.photo.pixels, probe.required_face())
        self._models.select(name, tags)  # Refuse a wrong name before anything is stored.
        snapshot, notes = self._ready_snapshot(index, job)
        selection = self._models.select(name, tags)
        matcher = selection.matcher
        (ranking,) = self._rank(index, snapshot, [matcher], template, job)
        subjects, photos = len(ranking.subject_scores), len(snapshot.photos)
        meaning, cautions = self._meaning(index, snapshot, matcher, tags, subjects)

        populations = meaning.cautions if subjects >= FEWEST_SUBJECTS else ()
        unrelated = [UnrelatedScores(c, ranking.subject_scores, photos) for c in populations]
        hits = ranking.top(top)
        candidates = [
            Candidate(
                rank,
                photo,
                hit.score,
                meaning.rate(hit.score),
                max((u.expected_subjects(hit.score, rank) for u in unrelated), default=None),
            )
            for rank, (hit, photo) in enumerate(zip(hits, self._photos(hits), strict=True), 1)
        ]
        result = SearchResult(
            *(probe, tags, matcher, selection.reason, meaning, (*notes, *cautions)),
            candidates=candidates,
            chance_without_mate=max(
                (u.chance_of_any(hits[0].score) for u in unrelated), default=None
            ),
            histogram=np.histogram(
                ranking.subject_scores, min(4 + math.isqrt(2 * subjects), _MOST_BINS)
            ),
            gallery_subjects=subjects,
            gallery_photos=photos,
            templates_key=index.store.key,
            template=template,
        )
        job.report("Searching", 1, 1)  # A search that was cancelled is never shown, nor recorded.
        self._log.add(probe.photo.sha256, result.to_dict())
        return replace(result, history=self._log.history(probe.photo.sha256))

    def rank_changes(self, result: SearchResult, job: Job) -> RankChanges:
        """Under the search's own family, and any other that the gallery has been searched with."""
        own = result.matcher.family
        in_use = families_in_use(self._gallery.database)
        rankings: dict[str, Ranking] = {}
        for family in (own, *(f for f in self._models.families() if f != own and f in in_use)):
            index = self._index(family)
            snapshot, _ = self._ready_snapshot(index, job)
            matchers = self._models.matchers(family)
            template = result.template
            if family != own:
                probe = result.probe
                template = index.pipeline.extractor.template(
                    probe.photo.pixels, probe.required_face()
                )
            found = self._rank(index, snapshot, matchers, template, job)
            rankings |= {m.name: ranking for m, ranking in zip(matchers, found, strict=True)}
        if result.matcher.name not in rankings:
            raise FacetoolError("The matchers have changed since this search. Search again.")

        listed: dict[int, Hit] = {}
        for ranking in (rankings[result.matcher.name], *rankings.values()):
            for hit in ranking.top(len(result.candidates)):
                listed.setdefault(hit.subject, hit)
        photos = {photo.subject: photo for photo in self._photos(list(listed.values()))}
        ranks = {
            name: {s: rank for s, rank in zip(photos, r.ranks(list(listed)), strict=True) if rank}
            for name, r in rankings.items()
        }
        job.report("Searching", 1, 1)
        self._log.mark_all_ranks_viewed(result.history[-1].id)
        return RankChanges(result.matcher.name, own, ranks, photos)

    def verify(self, probe: Probe, other: Probe, tags: Tags, name: str, job: Job) -> Verification:
        index = self._index(name)
        first, second = (
            index.pipeline.extractor.template(side.photo.pixels, side.required_face())[None]
            for side in (probe, other)
        )
        self._models.select(name, tags)
        # The gallery's rates are worth having, but not worth reading a whole gallery for.
        is_in_use = index.pipeline.family in families_in_use(self._gallery.database)
        snapshot = self._ready_snapshot(index, job)[0] if is_in_use else index.store.snapshot()
        selection = self._models.select(name, tags)
        scorer = selection.matcher.scorer
        score = float(scorer.scores(first, second, scorer.terms(second))[0, 0])
        subjects = int(np.count_nonzero(np.bincount(snapshot.subjects)))
        meaning, notes = self._meaning(index, snapshot, selection.matcher, tags, subjects)
        if probe.photo.sha256 == other.photo.sha256:
            notes.append("Both faces come from the same file.")
        basis = (probe, tags, selection.matcher, selection.reason, meaning, tuple(notes))
        return Verification(*basis, other, score)

    def refresh(self, family: str | None, job: Job) -> list[Matcher]:
        """Freeze the reference set and the rates anew from the gallery as it is now."""
        index = Index(self._gallery, self._models.pipeline(family))
        snapshot, _ = self._ready_snapshot(index, job)
        family = index.pipeline.family
        source = self._models.matchers(family)[0].card.get("training_data")
        if family not in BUILT_IN_FAMILIES and source in (None, GALLERY_SOURCE):
            freeze_reference(self._models, index, snapshot)
        self._gallery.database.forget_settings(rates_prefix(index))
        matchers = self._models.matchers(family)
        for done, matcher in enumerate(matchers):
            job.report("Measuring false match rates", done, len(matchers))
            gallery_rates(self._models, index, snapshot, matcher, len(np.unique(snapshot.subjects)))
        return matchers

    def _index(self, matcher_name: str) -> Index:
        return Index(self._gallery, self._models.pipeline(self._models.family_of(matcher_name)))

    def _ready_snapshot(self, index: Index, job: Job) -> tuple[Snapshot, list[str]]:
        if self._gallery.is_empty():
            reason = "the gallery is empty. Enrol some photos first"
            raise FileError(self._gallery.originals.parent, reason)
        unread, snapshot = index.update(job), index.store.snapshot()
        if not len(snapshot.photos):
            raise FileError(unread[0].path, f"{unread[0].reason}; no gallery photo could be read")
        if self._models.is_first_use(index.pipeline.family):
            freeze_reference(self._models, index, snapshot)
        notes = [
            f"{len(unread):,} gallery photos were not searched, because they could not be read. "
            f"The first is {failure.path}: {failure.reason}."
            for failure in unread[:1]
        ]
        return snapshot, notes

    def _rank(
        self, index: Index, snapshot: Snapshot, matchers: list[Matcher], probe: np.ndarray, job: Job
    ) -> list[Ranking]:
        terms = [index.store.terms(matcher, snapshot, job) for matcher in matchers]
        scores = scan([matcher.scorer for matcher in matchers], terms, probe, snapshot.templates)
        return [Ranking(row, snapshot) for row in scores]

    def _meaning(
        self, index: Index, snapshot: Snapshot, matcher: Matcher, tags: Tags, subjects: int
    ) -> tuple[Meaning, list[str]]:
        rates = gallery_rates(self._models, index, snapshot, matcher, subjects)
        meaning = Meaning.of(matcher, tags, rates)
        notes = [meaning.note] if meaning.note else []
        is_native_embedding = (
            matcher.family not in BUILT_IN_FAMILIES and "training_data" not in matcher.card
        )
        if is_native_embedding and subjects >= FEWEST_PEOPLE:
            notes.append(
                f"{matcher.name} was set up on a gallery too small for its best. {_REFRESH}"
            )
        elif rates and subjects >= 2 * rates.gallery_subjects:
            size = f"{rates.gallery_subjects:,} subjects"
            notes.append(f"The gallery's calibration dates from when it had {size}. {_REFRESH}")
        return meaning, notes

    def _photos(self, hits: list[Hit]) -> list[GalleryPhoto]:
        return self._gallery.photos([hit.photo for hit in hits])
