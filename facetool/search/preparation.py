"""The first step of a comparison: bring the gallery's templates, matcher and rates up to date.

On a warm workspace it only reads. Whatever has to be built or frozen first is done here.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from facetool.audit.events.workspace import Repaired
from facetool.audit.log import AuditLog
from facetool.errors import FacetoolError, FileError
from facetool.extraction.index import Index
from facetool.gallery.records import Gallery
from facetool.gallery.row_file import DAMAGED
from facetool.gallery.templates import SAMPLE_PHOTOS, Snapshot, families_in_use
from facetool.intake.record import Failure
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.matching.reference import FEWEST_PEOPLE
from facetool.matching.selection import MatcherChoice
from facetool.models.families import family_named
from facetool.models.gallery_reference import freeze_reference
from facetool.models.registry import Models
from facetool.rates.frozen import GalleryRates, gallery_rates, rates_prefix
from facetool.tags import Tags

PREPARE_FROM_FACES = 10_000


@dataclass(frozen=True, eq=False)
class Prepared:
    """The gallery as one matcher is ready to score it."""

    matcher: Matcher
    reason: str
    snapshot: Snapshot
    terms: np.ndarray
    """(rows, 2) float32: the matcher's own numbers for each row of the snapshot."""

    rates: GalleryRates | None
    """None where the gallery is too small to give any."""

    notes: list[str]
    unread: Sequence[Failure] = ()
    """The gallery's photos that have no template, and so are not in the snapshot."""


@dataclass(frozen=True)
class Preparer:
    """Get a workspace's gallery ready for searches and for pairs."""

    gallery: Gallery
    models: Models
    audit: AuditLog

    def index(self, family: str | None) -> Index:
        """Return a family's view of the gallery. None is the preferred family."""
        return Index(self.gallery, self.models.pipeline(family))

    def matchers(self, index: Index) -> list[Matcher]:
        """List the matchers of an index's family, the balanced one first."""
        return self.models.sets.in_use(index.pipeline.extractor)

    def for_search(self, index: Index, choice: MatcherChoice, tags: Tags, job: Job) -> Prepared:
        """Prepare the whole gallery."""
        choice.select(self.matchers(index), tags)  # Refuse a wrong name before anything is stored.
        snapshot, unread, notes = self.templates(index, job)
        selection = choice.select(self.matchers(index), tags)
        terms = index.store.terms(matcher := selection.matcher, snapshot, job)
        rates = gallery_rates(self.models, index, matcher, snapshot, terms, job)
        notes += self._outdated(index, matcher, snapshot)
        return Prepared(matcher, selection.reason, snapshot, terms, rates, notes, unread)

    def for_pair(self, index: Index, choice: MatcherChoice, tags: Tags, job: Job) -> Prepared:
        """Prepare the photos that a pair is rated against.

        A pair's rate must not grow with the gallery, so a large one is sampled.
        """
        selection = choice.select(self.matchers(index), tags)
        # The gallery's rates are worth having, but not worth reading a whole gallery for.
        if index.pipeline.family in families_in_use(self.gallery.database):
            index.update(job)
        sample, whole = index.store.snapshot(), None
        terms = index.store.terms(matcher := selection.matcher, sample, job)
        if sample.photo_count > SAMPLE_PHOTOS:
            rows = sample.sample_rows
            sample, terms, whole = sample.take(rows), terms[rows], sample
        rates = gallery_rates(self.models, index, matcher, sample, terms, job, whole)
        notes = self._outdated(index, matcher, sample)
        return Prepared(matcher, selection.reason, sample, terms, rates, notes)

    def templates(self, index: Index, job: Job) -> tuple[Snapshot, list[Failure], list[str]]:
        """Make any missing or damaged templates, and a deep family's first reference set.

        Returns the templates, the photos that could not be read, and notes on what was done.
        """
        if self.gallery.is_empty():
            raise FileError(self.gallery.folder, "the gallery is empty. Enrol some photos first")
        notes = []
        if index.store.mend_if_touched():
            self.audit.record(Repaired(templates=1))
            notes.append("Damaged templates were dropped, to be made again from the originals.")
        unread, snapshot = index.update(job), index.store.snapshot()
        if not snapshot.photo_count:
            if not unread:
                raise FileError(self.gallery.templates, DAMAGED)
            raise FileError(
                unread[0].path,
                f"{unread[0].reason}. No gallery photo could be read, and a new model or "
                "detector needs the originals",
            )
        sets, extractor = self.models.sets, index.pipeline.extractor
        if sets.is_first_use(extractor) and freeze_reference(sets, index, snapshot):
            change = "a reference set from this gallery, and a new score scale"
            notes.append(f"{extractor.name} now has {change}.")
        return snapshot, unread, notes

    def refresh(self, family: str | None, job: Job) -> list[Matcher]:
        """Freeze a family's reference set and rates anew from the gallery as it is now."""
        index = self.index(family)
        index.store.discard_if_damaged()
        snapshot, *_ = self.templates(index, job)
        balanced = self.matchers(index)[0]
        if family_named(balanced.family).is_deep and not balanced.card.is_trained:
            freeze_reference(self.models.sets, index, snapshot)
        self.gallery.database.forget_settings(rates_prefix(index))
        return self._every_matcher(index, snapshot, job)

    def ahead_of_time(self, index: Index, faces: int, job: Job) -> None:
        """After a long job on this many faces, do the work that would make a first search wait.

        Whatever stops it leaves that work to the search, and the finished job's result stands.
        """
        is_new = self.models.sets.is_first_use(index.pipeline.extractor)
        if faces >= PREPARE_FROM_FACES and not is_new:
            with suppress(FacetoolError):
                self._every_matcher(index, index.store.snapshot(), job)

    def _every_matcher(self, index: Index, snapshot: Snapshot, job: Job) -> list[Matcher]:
        for matcher in (matchers := self.matchers(index)):
            terms = index.store.terms(matcher, snapshot, job)
            gallery_rates(self.models, index, matcher, snapshot, terms, job)
        return matchers

    def _outdated(self, index: Index, matcher: Matcher, snapshot: Snapshot) -> list[str]:
        is_native = family_named(matcher.family).is_deep and not matcher.card.training_data
        has_grown = is_native and snapshot.subject_count >= FEWEST_PEOPLE
        if not has_grown or self.models.sets.is_first_use(index.pipeline.extractor):
            return []
        return [
            f"{matcher.name} was set up on a gallery too small for its best. Refresh it from the "
            "Models screen or with `facetool models refresh`."
        ]
