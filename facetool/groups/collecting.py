"""Filling a case's collection and grouping it. Each step is an audit entry."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facetool.audit.log import AuditLog, Details
from facetool.cases.api import Cases
from facetool.cases.case import Case
from facetool.cases.unblinding import GROUPING, record_grouping_of_named_faces, record_scoring
from facetool.errors import FacetoolError, FileError
from facetool.extraction.pipeline import Pipeline
from facetool.groups.clustering import check_can_group, cluster_faces
from facetool.groups.collection import MediaCollection
from facetool.groups.collection_store import CollectionStore
from facetool.groups.decisions import NO_GROUP, counted
from facetool.groups.grouping import Grouping, constraints, group_files, numbered
from facetool.groups.intake import Arrival, CollectionIntake, fingerprint
from facetool.groups.sightings import MEDIA_EXTENSIONS
from facetool.imaging.decode import looks_like_image
from facetool.imaging.edit import Edit
from facetool.imaging.face import FaceChoice
from facetool.intake.record import Failure, Record
from facetool.intake.sources import Intake, Source, gather
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.models.registry import Models

_MOST_SOURCES_RECORDED = 20


@dataclass(frozen=True)
class Addition:
    collection: MediaCollection
    new: int
    unchanged: int
    """Files that the collection already held, here or under another name."""

    failed: list[Failure]
    """Among the files of this addition."""

    skipped: Sequence[Failure]

    def summary(self) -> str:
        return (
            f"Added {counted(self.new, 'file')}; {self.unchanged:,} already in the collection; "
            f"{len(self.failed):,} with a problem."
        )


class Collections:
    """Grouping uses the preferred family's balanced matcher, and never the gallery."""

    def __init__(self, cases: Cases, audit: AuditLog, models: Models) -> None:
        self._cases, self._audit, self._models = cases, audit, models
        self._database, self._store = audit.database, CollectionStore(audit.database)

    def cluster(
        self,
        *sources: Source,
        face: FaceChoice = None,
        stretch: float | None = None,
        job: Job | None = None,
    ) -> Grouping:
        """Group files outside any case. Nothing of them is kept; the log notes that it was done.

        `stretch` multiplies the width of every photo and frame, to undo a squeeze.
        """
        edit, (pipeline, matcher) = _stretching(stretch), self._tools()
        intake = _gathered(sources, job := job or Job())
        found = group_files(pipeline, matcher, list(intake.records), face, edit, job)
        # Beside an enrolled photo, a face is as good as named, which a blind case must know.
        shown = found.hashes if self._store.is_any_enrolled(found.hashes) else []
        facts = {
            "faces": len(found.faces),
            "matcher_version": matcher.version,
            "stretch": edit.stretch,
        }
        details = {"photos": [{"sha256": it} for it in shown]} if shown else {}
        record_scoring(self._audit, GROUPING, facts, details, shown)
        return replace(found, skipped=intake.skipped)

    def get(self, name: str) -> MediaCollection:
        with self._database.reading():
            return self._collection(self._cases.get(name))

    def thumbnail(self, face: int) -> bytes:
        return self._store.thumbnail(face)

    def is_outdated(self, collection: MediaCollection) -> bool:
        """Whether the model or the detector has changed since the collection was grouped."""
        run = collection.last_run
        return bool(
            run and len(collection.ids) and run.facts["templates"] != self._models.pipeline().key
        )

    def add(
        self,
        name: str,
        *sources: Source,
        face: FaceChoice = None,
        stretch: float | None = None,
        job: Job | None = None,
    ) -> Addition:
        """Add photos, videos, folders and manifests, and group the whole collection.

        Every face is taken unless `face` chooses one. The files stay where they are.
        `stretch` multiplies their width, to undo a squeeze. A file that the collection holds with
        another is read afresh; with None, it keeps the one that it has.
        """
        edit = _stretching(stretch)
        job, case, (pipeline, _) = job or Job(), self._open(name), self._tools()
        intake = _gathered(sources, job)
        arrivals = fingerprint(intake.records, face, job)
        with self._database.writing():
            case = self._open(name)
            if stretch is not None:
                self._check_can_stretch(case, arrivals, stretch)
            new = self._intake(case, pipeline).register(arrivals, stretch)
            facts = {"files": new, "sources": len(sources)}
            details: Details = {"sources": _described(sources[:_MOST_SOURCES_RECORDED], arrivals)}
            if stretch is not None:
                details["stretch"] = edit.stretch
            self._audit.record("add-files", facts, details, case.id)
        collection = self.regroup(name, job)
        hashes = [it.sha256 for it in arrivals if it.sha256]
        offered = {*hashes, *(it.path for it in arrivals if it.problem)}
        failed = [
            Failure(str(file.path), file.problem)
            for file in collection.all_files()
            if file.problem and (file.sha256 or file.path) in offered
        ]
        return Addition(collection, new, len(hashes) - new, failed, intake.skipped)

    def regroup(self, name: str, job: Job | None = None) -> MediaCollection:
        """Finish a stopped job, or catch up with a new model. Decisions stand."""
        job, case, (pipeline, matcher) = job or Job(), self._open(name), self._tools()
        self._intake(case, pipeline).read(job)
        while not self._group(name, pipeline, matcher, job):
            pass  # Someone changed the collection meanwhile, and their decision must count.
        return self.get(name)

    def remove(self, name: str, paths: Iterable[str | os.PathLike[str]]) -> int:
        """Take files, or all below a folder, out of the collection. The files stay untouched."""
        wanted = {_plain(path) for path in paths}
        with self._database.writing():
            case = self._open(name)
            if case.is_on_hold:
                raise FacetoolError(f"Case {case.name} is on legal hold, so nothing can leave it.")
            places = {file: _plain(file.path) for file in self._collection(case).all_files()}
            for path in wanted - {p for it in places.values() for p in (it, *it.parents)}:
                raise FileError(path, f"this is not in the collection of case {case.name}")
            files = [file for file, it in places.items() if wanted & {it, *it.parents}]
            self._store.remove_files([file.id for file in files])
            listed = [_source(it.path, it.sha256) for it in files[:_MOST_SOURCES_RECORDED]]
            details = {"sources": listed}
            self._audit.record("remove-files", {"files": len(files)}, details, case.id)
        return len(files)

    def _check_can_stretch(self, case: Case, arrivals: Sequence[Arrival], stretch: float) -> None:
        """A new stretch replaces a file's faces, which must not undo a hold or a decision."""
        collection, offered = self._collection(case), {it.sha256 for it in arrivals if it.sha256}
        with_faces, decided = (
            set(collection.files.tolist()),
            set(collection.files[collection.is_placed].tolist()),
        )
        for file in collection.all_files():
            if file.sha256 not in offered or file.stretch == stretch:
                continue
            if case.is_on_hold and file.id in with_faces:
                reason = f"case {case.name} is on legal hold, and a new stretch replaces its faces"
                raise FileError(file.path, reason)
            if file.id in decided:
                reason = "a new stretch replaces its faces, and decisions have been made on them"
                raise FileError(file.path, f"{reason}. Undo those, or remove the file, first")

    def _group(self, name: str, pipeline: Pipeline, matcher: Matcher, job: Job) -> bool:
        collection = self.get(name)
        run = collection.last_run
        is_current = run and run.facts["matcher_version"] == matcher.version
        faces, templates = self._store.templates(collection.ids.tolist(), pipeline.key)
        if len(collection.ids) and not len(faces):
            raise FacetoolError(
                "None of the collection's files could be read, and a new model or detector needs them. "
                "If they have moved, add their folder again."
            )
        contents = hashlib.sha256(
            "".join(f"{it}\n" for it in collection.hashes()).encode()
        ).hexdigest()
        state = {"faces": len(faces), "flawed": collection.flawed.faces, "templates": pipeline.key}
        if not len(faces) or (
            run
            and is_current
            and not collection.is_unfinished
            and run.details["contents"] == contents
            and state.items() <= run.facts.items()
        ):
            return True
        rows = collection.rows(faces.tolist())
        found = cluster_faces(
            matcher, templates, collection.appearances(rows), constraints(collection, rows), job
        )
        labels, certainty = (
            np.full(len(collection.ids), NO_GROUP),
            np.full(len(collection.ids), np.nan),
        )
        labels[rows], certainty[rows] = numbered(collection, rows, found.labels), found.certainty
        with self._database.writing():
            case = self._open(name)
            if self._collection(case).entries != collection.entries:
                return False
            self._store.set_column("grouped", collection.ids, labels)
            self._store.set_column("certainty", collection.ids, certainty)
            facts = state | {
                "groups": len(self._collection(case).groups),
                "last_group": int(labels.max()),
                "matcher": matcher.name,
                "matcher_version": matcher.version,
            }
            details = {"basis": found.basis, "contents": contents}
            entry = self._audit.record("group-faces", facts, details, case.id)
            if self._store.is_any_enrolled(collection.hashes()):
                record_grouping_of_named_faces(self._audit, entry, collection.hashes())
        return True

    def _assessed(self, name: str, job: Job) -> MediaCollection:
        """With every face's flaws, which a collection from an earlier release lacks."""
        self._intake(self._open(name), self._models.pipeline()).assess(job)
        return self.get(name)

    def _tools(self) -> tuple[Pipeline, Matcher]:
        pipeline = self._models.pipeline()
        check_can_group(matcher := self._models.matchers(pipeline.family)[0])
        return pipeline, matcher

    def _intake(self, case: Case, pipeline: Pipeline) -> CollectionIntake:
        return CollectionIntake(self._store, case.id, pipeline, lambda: self._open(case.name))

    def _collection(self, case: Case) -> MediaCollection:
        return MediaCollection(self._store, case.id, case.entries)

    def _open(self, name: str) -> Case:
        if (case := self._cases.open_for_change(name)).is_review_copy:
            raise FacetoolError(
                "A review copy has no collection: that stays with the first examiner."
            )
        return case


def _stretching(stretch: float | None) -> Edit:
    return Edit(stretch=1.0 if stretch is None else float(stretch))


def _gathered(sources: Sequence[Source], job: Job) -> Intake:
    return gather(
        sources, MEDIA_EXTENSIONS, looks_like_image=looks_like_image, names_subjects=False, job=job
    )


def _plain(path: str | os.PathLike[str]) -> Path:
    """Without `..`, and without asking a disk that may be gone."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _described(sources: Sequence[Source], arrivals: Sequence[Arrival]) -> list[Details]:
    """A file is given with its hash, by which an expunge finds its name."""
    hashes = {it.path: it.sha256 for it in arrivals if it.sha256}
    paths = [Path(it.path if isinstance(it, Record) else it).absolute() for it in sources]
    return [_source(path, hashes.get(path)) for path in paths]


def _source(path: Path, sha256: str | None) -> Details:
    return {"path": str(path)} | ({"sha256": sha256} if sha256 else {})
