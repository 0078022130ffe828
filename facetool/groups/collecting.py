"""Filling a case's collection and grouping it. Each step is an audit entry."""

import hashlib
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from facetool.audit.entry import Entry
from facetool.audit.events.groups import NO_GROUP, FacesGrouped, FilesAdded, FilesRemoved
from facetool.audit.events.photos import FileRecord
from facetool.audit.log import AuditLog
from facetool.errors import FacetoolError, FileError
from facetool.extraction.pipeline import Pipeline
from facetool.groups.clustering.grouping import cluster_faces, member_certainty
from facetool.groups.collection import CollectedFace, MediaCollection
from facetool.groups.collection_store import CollectionStore
from facetool.groups.grouping import constraints, gather_media, grouping_tools, numbered, stretching
from facetool.groups.intake import Arrival, CollectionIntake, fingerprint, photo_of
from facetool.imaging.decode import Photo
from facetool.imaging.face import Face, FaceChoice
from facetool.intake.record import Failure, Record
from facetool.intake.sources import Source
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.models.registry import Models
from facetool.wording import counted

_MOST_SOURCES_RECORDED = 20


class OwningCase(Protocol):
    """What a collection needs to know of the case that it belongs to."""

    id: str
    name: str
    entries: Sequence[Entry]
    is_on_hold: bool
    is_review_copy: bool


class OwningCases(Protocol):
    """Where collections find their cases. `cases.store.CaseStore` is one."""

    def get(self, name: str) -> OwningCase:
        """Return a case to read."""

    def open_for_change(self, name: str) -> OwningCase:
        """Return a case, or refuse if it cannot be added to."""


@dataclass(frozen=True)
class Addition:
    """The collection after files were added, and what became of those files."""

    collection: MediaCollection
    new: int
    unchanged: int
    """Files that it already held, here or under another name."""

    failed: list[Failure]
    skipped: Sequence[Failure]
    notes: list[Failure]
    """What the photos that were used lack, as one that is cut short does."""

    def summary(self) -> str:
        """Give the counts in a sentence."""
        return (
            f"Added {counted(self.new, 'file')}; {self.unchanged:,} already in the case; "
            f"{len(self.failed):,} with a problem."
        )

    def to_dict(self) -> dict[str, Any]:
        return self.collection.to_dict() | {
            "failed": [failure.to_dict() for failure in self.failed],
            "skipped": [failure.to_dict() for failure in self.skipped],
            "notes": [note.to_dict() for note in self.notes],
            "new": self.new,
            "unchanged": self.unchanged,
        }


class Collections:
    """Load and change the collection of each case, which is named by the case's name."""

    def __init__(self, cases: OwningCases, audit: AuditLog, models: Models) -> None:
        self._cases, self.audit, self.models = cases, audit, models
        self.database, self.store = audit.database, CollectionStore(audit.database)

    def get(self, name: str) -> MediaCollection:
        """Return a case's collection as it stands."""
        with self.database.reading():
            case = self._cases.get(name)
            return MediaCollection(self.store, case.id, case.entries)

    def open(self, name: str) -> tuple[OwningCase, MediaCollection]:
        """Return the case and its collection, or refuse if they cannot be changed."""
        case = self._open_case(name)
        return case, MediaCollection(self.store, case.id, case.entries)

    def is_outdated(self, collection: MediaCollection) -> bool:
        """Whether the model or the detector has changed since it was grouped."""
        run = collection.last_run
        return bool(run and len(collection.ids) and run.templates != self.models.pipeline().key)

    def add(
        self,
        name: str,
        sources: Sequence[Source],
        face: FaceChoice,
        stretch: float | None,
        job: Job,
    ) -> Addition:
        """Register and read new files, and then group the whole collection."""
        edit = stretching(stretch)
        self._open_case(name)  # Refuse before any file is hashed.
        pipeline, _ = grouping_tools(self.models)
        intake = gather_media(sources, job)
        arrivals = fingerprint(intake.records, face, job)
        hashes = {it.path: it.sha256 for it in arrivals if it.sha256}
        listed = sources[:_MOST_SOURCES_RECORDED]
        paths = (Path(it.path if isinstance(it, Record) else it).absolute() for it in listed)
        # A file is given with its hash, by which an expunge finds its name.
        named = [FileRecord(path=str(it), sha256=hashes.get(it)) for it in paths]
        with self.database.writing():
            case = self._open_case(name)
            if stretch is not None:
                _check_can_stretch(*self.open(name), arrivals, stretch)
            new = self._intake(case, pipeline).register(arrivals, stretch)
            event = FilesAdded(
                files=new,
                source_count=len(sources),
                sources=named,
                stretch=stretch and edit.stretch,
            )
            self.audit.record(event, case.id)
        collection, notes = self._regroup(name, job)
        offered = {it.sha256 or it.path for it in arrivals}
        failed = [
            Failure(str(file.path), file.problem)
            for file in collection.all_files()
            if file.problem and (file.sha256 or file.path) in offered
        ]
        unchanged = sum(bool(it.sha256) for it in arrivals) - new
        return Addition(collection, new, unchanged, failed, intake.skipped, notes)

    def regroup(self, name: str, job: Job) -> MediaCollection:
        """Read whatever is unread or outdated, and then group the whole collection."""
        return self._regroup(name, job)[0]

    def _regroup(self, name: str, job: Job) -> tuple[MediaCollection, list[Failure]]:
        case, (pipeline, matcher) = self._open_case(name), grouping_tools(self.models)
        (intake := self._intake(case, pipeline)).read(job)
        while not self._group(name, pipeline, matcher, job):
            pass  # Someone changed the collection meanwhile, and their decision must count.
        return self.get(name), intake.notes

    def remove(self, name: str, paths: Iterable[str | os.PathLike[str]]) -> int:
        """Take out these files, or those below these folders, and count them."""
        wanted = {_plain(path) for path in paths}
        with self.database.writing():
            case, collection = self.open(name)
            if case.is_on_hold:
                raise FacetoolError(f"Case {case.name} is on legal hold, so nothing can leave it.")
            places = {file: _plain(file.path) for file in collection.all_files()}
            for path in wanted - {p for it in places.values() for p in (it, *it.parents)}:
                raise FileError(path, f"this is not among the photos and videos of {case.name}")
            files = [file for file, it in places.items() if wanted & {it, *it.parents}]
            self.store.remove_files([file.id for file in files])
            listed = files[:_MOST_SOURCES_RECORDED]
            named = [FileRecord(path=str(it.path), sha256=it.sha256) for it in listed]
            self.audit.record(FilesRemoved(files=len(files), sources=named), case.id)
        return len(files)

    def assess(self, name: str, job: Job) -> None:
        """Fill in the flaws of faces that were read before flaws were kept."""
        self._intake(self._open_case(name), self.models.pipeline()).assess(job)

    def rescore(self, name: str, origins: Collection[int], group: int) -> MediaCollection:
        """Work out the certainties afresh in the groups that have lost or gained faces.

        Call it in the decision's transaction, so that a kill leaves none from the old group.
        """
        collection = self.get(name)
        if not origins or self.is_outdated(collection):
            return collection
        pipeline, matcher = grouping_tools(self.models)
        rows, templates = self.templates(collection, pipeline)  # All of them set the scale.
        is_touched = np.isin(collection.labels[rows], [group, *origins])
        labels = np.where(is_touched, collection.labels[rows], NO_GROUP) - 1
        certainty = member_certainty(matcher, templates, labels, collection.appearances(rows))
        self.store.set_column("certainty", collection.ids[rows[is_touched]], certainty[is_touched])
        return self.get(name)

    def templates(
        self, collection: MediaCollection, pipeline: Pipeline
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows of the faces that this pipeline has read, and their int8 templates."""
        faces, templates = self.store.templates(collection.ids.tolist(), pipeline.key)
        return collection.rows(faces.tolist()), templates

    def read_face(self, face: CollectedFace, job: Job, afresh: bool = False) -> tuple[Photo, Face]:
        """Return a face's original photo or frame, and its place there.

        With `afresh`, it is placed by the detector that is now in use.
        """
        original, edit = photo_of(face.file, face.moment, job, face.page), face.file.edit
        stored = next((it for it in self.store.faces_in(face.file.id) if it.id == face.id), None)
        if stored is None:
            raise FacetoolError(f"Face {face.id} is no longer in the case.")
        found = stored.face
        if afresh:
            found = self.models.pipeline().face_again(edit.apply(original), found, stored.detector)
        return original, found.moved(edit.to_original(original))

    def _group(self, name: str, pipeline: Pipeline, matcher: Matcher, job: Job) -> bool:
        """Group every face, unless nothing has changed. Returns False if it must be done again."""
        before = self.get(name)
        rows, templates = self.templates(before, pipeline)
        if len(before.ids) and not len(rows):
            raise FacetoolError(
                "None of the case's photos and videos could be read, and a new model or detector "
                "needs them. If they have moved, add their folder again."
            )
        state: dict[str, Any] = {
            "faces": len(rows),
            "flawed": before.flawed.faces,
            "templates": pipeline.key,
            "matcher_version": matcher.version,
            "contents": hashlib.sha256(
                "".join(f"{it}\n" for it in before.hashes()).encode()
            ).hexdigest(),
        }
        is_same = before.last_run and state.items() <= vars(before.last_run).items()
        if not len(rows) or (is_same and not before.is_unfinished):
            return True
        places, decided = before.appearances(rows), constraints(before, rows)
        found = cluster_faces(matcher, templates, places, decided, job)
        labels, certainty = np.full(len(before.ids), NO_GROUP), np.full(len(before.ids), np.nan)
        labels[rows], certainty[rows] = numbered(before, rows, found.labels), found.certainty
        with self.database.writing():
            case, now = self.open(name)
            if now.entries != before.entries:
                return False
            self.store.set_column("grouped", before.ids, labels)
            self.store.set_column("certainty", before.ids, certainty)
            groups, last = len(self.open(name)[1].groups), int(labels.max())
            event = FacesGrouped(
                **state, groups=groups, last_group=last, matcher=matcher.name, basis=found.basis
            )
            self.audit.record(event, case.id)
        return True

    def _intake(self, case: OwningCase, pipeline: Pipeline) -> CollectionIntake:
        return CollectionIntake(self.store, case.id, pipeline, lambda: self._open_case(case.name))

    def _open_case(self, name: str) -> OwningCase:
        if (case := self._cases.open_for_change(name)).is_review_copy:
            raise FacetoolError(
                "A review copy has no photos and videos: they stay with the first examiner."
            )
        return case


def _check_can_stretch(
    case: OwningCase, collection: MediaCollection, arrivals: Sequence[Arrival], stretch: float
) -> None:
    """A new stretch replaces a file's faces, which must not undo a hold or a decision."""
    offered, files = {it.sha256 for it in arrivals if it.sha256}, collection.files
    with_faces, decided = set(files.tolist()), set(files[collection.is_placed].tolist())
    for file in collection.all_files():
        if file.sha256 not in offered or file.stretch == stretch:
            continue
        if case.is_on_hold and file.id in with_faces:
            reason = f"case {case.name} is on legal hold, and a new stretch replaces its faces"
            raise FileError(file.path, reason)
        if file.id in decided:
            reason = "a new stretch replaces its faces, and decisions have been made on them"
            raise FileError(file.path, f"{reason}. Undo those, or remove the file, first")


def _plain(path: str | os.PathLike[str]) -> Path:
    """Remove any `..` without asking a disk that may be gone."""
    return Path(os.path.abspath(path))  # noqa: PTH100
