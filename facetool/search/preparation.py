"""The first step of a comparison: bring the gallery's templates, matcher and rates up to date.

On a warm workspace it only reads. Whatever has to be built or frozen first is done here.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from facetool.audit.events.workspace import Repaired
from facetool.audit.log import AuditLog
from facetool.errors import FacetoolError, FileError
from facetool.extraction.index import Index
from facetool.extraction.pipeline import Pipeline
from facetool.gallery.joined import common_rows, joined, joined_snapshot
from facetool.gallery.ranking import Hit
from facetool.gallery.records import Gallery
from facetool.gallery.row_file import DAMAGED
from facetool.gallery.templates import SAMPLE_PHOTOS, Snapshot, families_in_use
from facetool.imaging.conditions import Capture, Condition
from facetool.intake.record import Failure
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.matching.reference import FEWEST_PEOPLE
from facetool.matching.selection import MatcherChoice, Selection
from facetool.models.families import family_named
from facetool.models.gallery_reference import freeze_reference
from facetool.models.registry import Models
from facetool.rates.frozen import GalleryRates, gallery_rates, rates_prefix
from facetool.search.choosing import choose_matcher
from facetool.tags import Tags

PREPARE_FROM_FACES = 10_000


@dataclass(frozen=True, eq=False)
class Part:
    """One family's share of a matcher, with its own templates of the gallery."""

    index: Index
    matcher: Matcher
    snapshot: Snapshot


@dataclass(frozen=True, eq=False)
class Prepared:
    """The gallery as one matcher is ready to score it."""

    matcher: Matcher
    reason: str
    parts: list[Part]
    """One, unless the matcher joins several families."""

    snapshot: Snapshot
    terms: np.ndarray
    """(rows, terms) float32: the matcher's own numbers for each row of the snapshot."""

    rates: GalleryRates | None = None
    """None where the gallery is too small to give any."""

    notes: Sequence[str] = ()
    unread: Sequence[Failure] = ()
    """The gallery's photos that have no template, and so are not in the snapshot."""

    @classmethod
    def of(cls, selection: Selection, parts: list[Part], job: Job) -> Self:
        """Work out any terms that are missing, and set several families side by side."""
        terms = [it.index.store.terms(it.matcher, it.snapshot, job) for it in parts]
        if len(parts) == 1:
            return cls(selection.matcher, selection.reason, parts, parts[0].snapshot, terms[0])
        rows = common_rows(snapshots := [it.snapshot for it in parts])
        snapshot = joined_snapshot(snapshots, rows)
        return cls(selection.matcher, selection.reason, parts, snapshot, joined(terms, rows))

    @property
    def families(self) -> list[tuple[Pipeline, Condition]]:
        """What makes each part of a probe's template."""
        return [(it.index.pipeline, it.matcher.condition) for it in self.parts]

    def require_sound(self, hits: Sequence[Hit]) -> None:
        """Refuse damage in the rows that a search lists."""
        for it in self.parts:
            is_own = it.snapshot is self.snapshot
            rows = (
                [h.row for h in hits]
                if is_own
                else it.snapshot.rows_of([h.photo for h in hits]).tolist()
            )
            it.index.store.require_sound(rows, it.matcher, it.snapshot)


@dataclass(frozen=True)
class Preparer:
    """Get a workspace's gallery ready for searches and for pairs."""

    gallery: Gallery
    models: Models
    audit: AuditLog

    def index(self, family: str | None) -> Index:
        """Return a family's view of the gallery. None is the preferred family."""
        return Index(self.gallery, self.models.pipeline(family))

    def indexes(self, choice: MatcherChoice) -> list[Index]:
        """Return those of the families that a choice names, or that `auto` chooses among."""
        return [
            self.index(it) for it in dict.fromkeys(choice.families or self.models.auto_families())
        ]

    def matchers(self, index: Index) -> list[Matcher]:
        """List the shipped, trained or native matchers of an index's family, the balanced first."""
        return self.models.sets.in_use(index.pipeline.extractor)

    def for_search(
        self, choice: MatcherChoice, tags: Tags, capture: Capture | None, job: Job
    ) -> Prepared:
        """Prepare the whole gallery for a probe with these tags, which was captured so."""
        indexes = {it.pipeline.family: it for it in self.indexes(choice)}
        ready = {family: self.templates(index, job) for family, index in indexes.items()}
        selection, matchers = choose_matcher(
            self.models.sets, [*indexes.values()], choice, tags, capture, job
        )
        parts = [Part(indexes[it.family], it, ready[it.family][0]) for it in matchers]
        prepared = Prepared.of(selection, parts, job)
        unread = {failure.path: failure for it in matchers for failure in ready[it.family][1]}
        notes = [note for *_, own in ready.values() for note in own]
        return replace(self._rated(prepared, job), notes=notes, unread=[*unread.values()])

    def for_pair(
        self, choice: MatcherChoice, tags: Tags, capture: Capture | None, job: Job
    ) -> Prepared:
        """Prepare the photos that a pair is rated against.

        A pair's rate must not grow with the gallery, so a large one is sampled.
        """
        indexes, in_use = self.indexes(choice), families_in_use(self.gallery.database)
        if not choice.families:
            indexes = [it for it in indexes if it.pipeline.family in in_use] or indexes[:1]
        for index in indexes:
            self._catch_up(index, job)
        selection, matchers = choose_matcher(self.models.sets, indexes, choice, tags, capture, job)
        index_of = {it.pipeline.family: it for it in indexes}
        parts = [
            Part(index_of[it.family], it, index_of[it.family].store.snapshot()) for it in matchers
        ]
        prepared = Prepared.of(selection, parts, job)
        if (whole := prepared.snapshot).photo_count <= SAMPLE_PHOTOS:
            return self._rated(prepared, job)
        rows = whole.sample_rows
        return self._rated(
            replace(prepared, snapshot=whole.take(rows), terms=prepared.terms[rows]), job, whole
        )

    def as_it_stands(self, job: Job) -> Prepared:
        """Prepare the preferred family's balanced matcher, with the templates that there are.

        It learns nothing and takes no reference set, since the gallery may be only half enrolled.
        """
        index = self.index(None)
        # A merge leaves a few photos to be read again. A new family leaves them all.
        if 10 * len(index.store.pending_photos()) < self.gallery.counts()[1]:
            index.update(job)
        part = Part(index, self.matchers(index)[0], index.store.snapshot())
        return self._rated(Prepared.of(Selection(part.matcher, ""), [part], job), job)

    def for_cohort(self, index: Index, choice: MatcherChoice, tags: Tags, job: Job) -> Matcher:
        """Return one family's matcher for a good probe, without the gallery's rates."""
        self._catch_up(index, job)
        return choose_matcher(self.models.sets, [index], choice, tags, None, job)[0].matcher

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
        if self._needs_reference(index, snapshot) and freeze_reference(sets, index, snapshot):
            change = "a reference set from this gallery, and a new score scale"
            notes.append(f"{extractor.name} now has {change}.")
        return snapshot, unread, notes

    def refresh(self, family: str | None, job: Job) -> list[Matcher]:
        """Freeze a family's reference set and rates anew, and have it learn again on need."""
        index = self.index(family)
        index.store.discard_if_damaged()
        snapshot, *_ = self.templates(index, job)
        balanced = self.matchers(index)[0]
        if family_named(balanced.family).is_deep and not balanced.card.is_trained:
            freeze_reference(self.models.sets, index, snapshot)
        self.gallery.database.forget_settings(rates_prefix(index))
        self.models.sets.forget_learned(index.pipeline.extractor)
        return self._every_matcher(index, snapshot, job)

    def ahead_of_time(self, index: Index, faces: int, job: Job) -> None:
        """After a long job on this many faces, do the work that would make a first search wait.

        Whatever stops it leaves that work to the search, and the finished job's result stands.
        """
        if faces >= PREPARE_FROM_FACES and not self._needs_reference(index, index.store.snapshot()):
            with suppress(FacetoolError):
                self._every_matcher(index, index.store.snapshot(), job)

    def _every_matcher(self, index: Index, snapshot: Snapshot, job: Job) -> list[Matcher]:
        for matcher in (matchers := self.matchers(index)):
            terms = index.store.terms(matcher, snapshot, job)
            gallery_rates(self.models, index, matcher, snapshot, terms, job)
        return matchers

    def _catch_up(self, index: Index, job: Job) -> None:
        """What the gallery teaches is worth having, but not worth reading a whole gallery for."""
        if index.pipeline.family in families_in_use(self.gallery.database):
            index.update(job)
            if self._needs_reference(index, snapshot := index.store.snapshot()):
                freeze_reference(self.models.sets, index, snapshot)

    def _rated(self, it: Prepared, job: Job, sampled_from: Snapshot | None = None) -> Prepared:
        index = it.parts[0].index
        rates = gallery_rates(
            self.models, index, it.matcher, it.snapshot, it.terms, job, sampled_from
        )
        return replace(it, rates=rates)

    def _needs_reference(self, index: Index, snapshot: Snapshot) -> bool:
        """A deep family takes one at first use, or once a gallery that was too small has grown."""
        sets, extractor = self.models.sets, index.pipeline.extractor
        is_native = family_named(extractor.name).is_deep and sets.folder_of(extractor) is None
        return is_native and snapshot.subject_count >= FEWEST_PEOPLE
