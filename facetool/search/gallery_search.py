"""Searching the gallery with a probe, and verifying a pair."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from facetool.audit.log import AuditLog, Details
from facetool.cases.unblinding import record_scoring, search_history
from facetool.errors import FacetoolError, FileError
from facetool.extraction.index import Index, all_photos
from facetool.extraction.probe import Probe
from facetool.gallery.ranking import Hit, Ranking, ranks_under
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.gallery.row_file import DAMAGED
from facetool.gallery.scan import scan
from facetool.gallery.templates import SAMPLE_PHOTOS, Snapshot, families_in_use
from facetool.imaging.quality import Flaws
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.matching.reference import FEWEST_PEOPLE
from facetool.models.families import BUILT_IN_FAMILIES
from facetool.models.registry import Models
from facetool.rates.confounding import are_confounded
from facetool.rates.frozen import (
    GALLERY_SOURCE,
    GalleryRates,
    freeze_reference,
    gallery_rates,
    rates_prefix,
)
from facetool.rates.probe_rates import SCORES_NEEDED
from facetool.search.rating import TOO_FEW, Rating, unrated
from facetool.search.results import (
    Candidate,
    OtherFaces,
    RankChanges,
    SearchResult,
    Verification,
)
from facetool.tags import Tags

DEFAULT_TOP = 20
MAX_CANDIDATES = 10_000
PREPARE_FROM_FACES = 10_000
_REFRESH = "Refresh it from the Models screen or with `facetool models refresh`."


class Searcher:
    def __init__(self, gallery: Gallery, models: Models, audit: AuditLog) -> None:
        self._gallery, self._models, self._audit = gallery, models, audit

    def search(
        self, probe: Probe, tags: Tags, name: str, top: int, job: Job, others: OtherFaces = ()
    ) -> SearchResult:
        """The caller must `record` the result before anyone sees it.

        With `others`, each score is the mean over the probe and those faces.
        """
        if not 1 <= top <= MAX_CANDIDATES:
            raise FacetoolError(f"A list holds from 1 to {MAX_CANDIDATES:,} candidates, not {top}.")
        index = self._index(name)
        templates, flaws = _read_faces(index, probe, others, job)
        self._models.select(name, tags)  # Refuse a wrong name before anything is stored.
        snapshot, notes = self._ready_snapshot(index, job)
        selection = self._models.select(name, tags)
        matcher = selection.matcher
        terms = index.store.terms(matcher, snapshot, job)
        frozen = gallery_rates(self._models, index, matcher, snapshot, terms, job)

        (ranking,) = scan([matcher.scorer], [terms], templates, snapshot)
        hits, histogram = ranking.top_and_histogram(max(top, SCORES_NEEDED))
        subjects = snapshot.subject_count
        rating = Rating.of(frozen, matcher, templates, flaws, hits, subjects) if frozen else None
        hits = hits[: max(top, rating.rates.standing_out if rating else 0)]
        index.store.require_sound([hit.row for hit in hits], matcher, snapshot)
        candidates = self._candidates(index, hits, rating, job)
        notes += self._outdated(matcher, subjects) + _confounded(flaws, candidates[:top])
        result = SearchResult(
            *(probe, tags, matcher, selection.reason, tuple(notes)),
            rates_version=frozen.version if frozen else None,
            curves=rating.search_curves(histogram) if rating else [],
            candidates=candidates[:top],
            standing_out=sum(candidate.stands_out for candidate in candidates),
            histogram=histogram,
            gallery_subjects=subjects,
            gallery_photos=snapshot.photo_count,
            gallery_rows=len(snapshot.photos),
            templates_key=index.store.key,
            templates=templates,
            others=others,
        )
        job.report("Searching", 1, 1)  # A search that was cancelled is never shown, nor recorded.
        return result

    def record(
        self,
        result: SearchResult,
        details: Details,
        case_id: str | None = None,
        facts: Details | None = None,
    ) -> SearchResult:
        sha256 = result.probe.photo.sha256
        facts = {"matcher_version": result.matcher.version, **(facts or {})}
        with self._audit.database.writing():
            if not all(self._gallery.has_subject(it.subject) for it in result.candidates):
                raise FacetoolError("A candidate was expunged during the search. Search again.")
            record_scoring(self._audit, "search", facts, details, [sha256], case_id)
            history = search_history(self._audit, sha256, result.probe.face_in_original())
        return replace(result, history=history)

    def rank_changes(self, result: SearchResult, job: Job) -> RankChanges:
        """Under the search's own family, and any other that the gallery has been searched with."""
        own = result.matcher.family
        in_use = families_in_use(self._gallery.database)
        rankings: dict[str, Ranking] = {}
        for family in (own, *(f for f in self._models.families() if f != own and f in in_use)):
            index = self._index(family)
            snapshot, _ = self._ready_snapshot(index, job)
            matchers = self._models.matchers(family)
            templates = result.templates
            if family == own:
                snapshot = snapshot.first(result.gallery_rows)  # Others may have enrolled since.
                if index.store.key != result.templates_key or result.matcher.version not in {
                    m.version for m in matchers
                }:
                    raise FacetoolError(
                        "The matchers have changed since this search. Search again."
                    )
            else:
                templates, _ = _read_faces(index, result.probe, result.others, job)
            found = self._rank(index, snapshot, matchers, templates, job)
            rankings |= {m.name: ranking for m, ranking in zip(matchers, found, strict=True)}

        listed: dict[int, Hit] = {}
        for ranking in (rankings[result.matcher.name], *rankings.values()):
            for hit in ranking.top(len(result.candidates)):
                listed.setdefault(hit.subject, hit)
        photos = {photo.subject: photo for photo in self._photos(list(listed.values()))}
        label = dict(zip(listed, photos, strict=True))
        ranks = {
            name: {label[subject]: own[subject] for subject in listed if subject in own}
            for name, own in zip(
                rankings, ranks_under([*rankings.values()], [*listed]), strict=True
            )
        }
        job.report("Searching", 1, 1)
        if any(candidate.subject not in photos for candidate in result.candidates):
            raise FacetoolError("A candidate has been expunged since this search. Search again.")
        search = result.history[-1]
        about = {"probe": {"sha256": result.probe.photo.sha256}}
        self._audit.record("view-ranks", {"search": search.uid}, about, search.case_id)
        return RankChanges(result.matcher.name, own, ranks, photos)

    def verify(self, probe: Probe, other: Probe, tags: Tags, name: str, job: Job) -> Verification:
        index = self._index(name)
        first, flaws = _read_faces(index, probe, (), job)
        second, other_flaws = _read_faces(index, other, (), job)
        selection = self._models.select(name, tags)
        matcher, scorer = selection.matcher, selection.matcher.scorer
        score = float(scorer.scores(first, second, scorer.terms(second))[0, 0])

        # The gallery's rates are worth having, but not worth reading a whole gallery for.
        if matcher.family in families_in_use(self._gallery.database):
            index.update(job)
        sample, terms, frozen = self._sample_for_pairs(index, matcher, job)
        if frozen:
            hits = scan([scorer], [terms], first, sample)[0].top(SAMPLE_PHOTOS)
            rating = Rating.of(frozen, matcher, first, flaws, hits, len(hits))
            meaning, share = rating.pair(score, other_flaws), rating.rates.surely_common(score)
            curves = rating.pair_curves() if meaning.rate else []
        else:
            meaning = unrated(flaws, other_flaws, self._gallery.counts()[0], matcher.family)
            curves, share = [], None
        notes = self._outdated(matcher, sample.subject_count)
        if probe.photo.sha256 == other.photo.sha256:
            notes.append("Both faces come from the same file.")
        basis = (probe, tags, matcher, selection.reason, tuple(notes))
        version = frozen.version if frozen else None
        result = Verification(*basis, version, curves, other, score, meaning, share)
        hashes = [probe.photo.sha256, other.photo.sha256]
        record_scoring(
            self._audit,
            "verify",
            {"matcher_version": result.matcher.version},
            result.to_dict(),
            hashes,
        )
        return result

    def refresh(self, family: str | None, job: Job) -> list[Matcher]:
        """Freeze the reference set and the rates anew from the gallery as it is now."""
        index = Index(self._gallery, self._models.pipeline(family))
        index.store.discard_if_damaged()
        snapshot, _ = self._ready_snapshot(index, job)
        family = index.pipeline.family
        source = self._models.matchers(family)[0].card.get("training_data")
        if family not in BUILT_IN_FAMILIES and source in (None, GALLERY_SOURCE):
            freeze_reference(self._models, index, snapshot)
        self._gallery.database.forget_settings(rates_prefix(index))
        return self._prepare_matchers(index, snapshot, job)

    def prepare(self, family: str, faces: int, job: Job) -> None:
        """After a long job on this many faces, do the work that would make a first search wait.

        Whatever stops it leaves that work to the search, and the finished job's result stands.
        """
        if faces >= PREPARE_FROM_FACES and not self._models.is_first_use(family):
            with suppress(FacetoolError):
                index = self._index(family)
                self._prepare_matchers(index, index.store.snapshot(), job)

    def _prepare_matchers(self, index: Index, snapshot: Snapshot, job: Job) -> list[Matcher]:
        matchers = self._models.matchers(index.pipeline.family)
        for matcher in matchers:
            terms = index.store.terms(matcher, snapshot, job)
            gallery_rates(self._models, index, matcher, snapshot, terms, job)
        return matchers

    def _index(self, matcher_name: str) -> Index:
        return Index(self._gallery, self._models.pipeline(self._models.family_of(matcher_name)))

    def _ready_snapshot(self, index: Index, job: Job) -> tuple[Snapshot, list[str]]:
        if self._gallery.is_empty():
            reason = "the gallery is empty. Enrol some photos first"
            raise FileError(self._gallery.folder, reason)
        unread, snapshot = index.update(job), index.store.snapshot()
        if not snapshot.photo_count:
            if not unread:
                raise FileError(self._gallery.templates, DAMAGED)
            raise FileError(
                unread[0].path,
                f"{unread[0].reason}. No gallery photo could be read, and a new model or "
                "detector needs the originals",
            )
        notes = [
            f"{len(unread):,} gallery photos were not searched, because they could not be read. "
            f"The first is {failure.path}: {failure.reason}."
            for failure in unread[:1]
        ]
        if self._models.is_first_use(family := index.pipeline.family):
            freeze_reference(self._models, index, snapshot)
            if self._models.matcher_folder(family):
                notes.append(
                    f"{family} now has a reference set from this gallery, and a new score scale."
                )
        return snapshot, notes

    def _rank(
        self,
        index: Index,
        snapshot: Snapshot,
        matchers: list[Matcher],
        probes: np.ndarray,
        job: Job,
    ) -> list[Ranking]:
        terms = [index.store.terms(matcher, snapshot, job) for matcher in matchers]
        return scan([matcher.scorer for matcher in matchers], terms, probes, snapshot)

    def _candidates(
        self, index: Index, hits: list[Hit], rating: Rating | None, job: Job
    ) -> list[Candidate]:
        photos = self._photos(hits)
        flaws = index.flaws(photos, job)
        if rating:
            return rating.candidates(hits, photos, flaws)
        listed = enumerate(zip(hits, photos, flaws, strict=True), 1)
        return [Candidate(n, photo, hit.score, own, TOO_FEW) for n, (hit, photo, own) in listed]

    def _sample_for_pairs(
        self, index: Index, matcher: Matcher, job: Job
    ) -> tuple[Snapshot, np.ndarray, GalleryRates | None]:
        """The photos that a pair is rated against, their terms, and their impostor model.

        A pair's rate must not grow with the gallery, so a large one is sampled.
        """
        gallery, whole = index.store.snapshot(), None
        terms = index.store.terms(matcher, gallery, job)
        if gallery.photo_count > SAMPLE_PHOTOS:
            rows = gallery.sample_rows
            gallery, terms, whole = gallery.take(rows), terms[rows], gallery
        frozen = gallery_rates(self._models, index, matcher, gallery, terms, job, whole)
        return gallery, terms, frozen

    def _outdated(self, matcher: Matcher, subjects: int) -> list[str]:
        is_native_embedding = (
            matcher.family not in BUILT_IN_FAMILIES and "training_data" not in matcher.card
        )
        if (
            is_native_embedding
            and subjects >= FEWEST_PEOPLE
            and not self._models.is_first_use(matcher.family)
        ):
            return [f"{matcher.name} was set up on a gallery too small for its best. {_REFRESH}"]
        return []

    def _photos(self, hits: list[Hit]) -> list[GalleryPhoto]:
        return all_photos(self._gallery, [hit.photo for hit in hits])


def _read_faces(
    index: Index, probe: Probe, others: OtherFaces, job: Job
) -> tuple[np.ndarray, Flaws]:
    """A template of each face, and the worst of their flaws."""
    extractor = index.pipeline.extractor
    templates = [extractor.template(probe.photo.pixels, probe.required_face())]
    flaws = dict(probe.quality.flaws)
    for done, open_face in enumerate(others):
        job.report("Reading the group's faces", done, len(others))
        other = open_face()
        templates.append(extractor.template(other.photo.pixels, other.required_face()))
        flaws |= {k: level for k, level in other.quality.flaws.items() if flaws.get(k) != "poor"}
    return np.array(templates), flaws


def _confounded(flaws: Flaws, candidates: list[Candidate]) -> list[str]:
    """It names only ranks, so that an expunge need not rewrite it."""
    ranks = ", ".join(str(it.rank) for it in candidates if are_confounded(flaws, it.flaws))
    return (
        [f"Covered or degraded like the probe, and given no rate: rank {ranks}."] if ranks else []
    )
