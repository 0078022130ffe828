"""Filling a case's pile and grouping it. Each step is an audit entry."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facetool.casework.audit import AuditLog, Details
from facetool.casework.case import Case
from facetool.casework.clustering import check_can_group, cluster_faces
from facetool.casework.group_decisions import NO_GROUP, counted
from facetool.casework.pile import Pile
from facetool.casework.pile_store import PileStore
from facetool.errors import FacetoolError, FileError
from facetool.imaging.decode import looks_like_image
from facetool.imaging.edit import Edit
from facetool.imaging.face import FaceChoice
from facetool.intake.record import Failure, Record
from facetool.intake.sources import Intake, Source, gather
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.workspace.cases import Cases
from facetool.workspace.groups.grouping import Grouping, constraints, group_files, numbered
from facetool.workspace.groups.intake import Arrival, PileIntake, fingerprint
from facetool.workspace.groups.sightings import MEDIA_EXTENSIONS
from facetool.workspace.models import Models
from facetool.workspace.pipeline import Pipeline
from facetool.workspace.recording import GROUPING, record_grouping_of_named_faces, record_scoring

_MOST_SOURCES_RECORDED = 20


@dataclass(frozen=True)
class Addition:
    pile: Pile
    new: int
    unchanged: int
    """Files that the pile already held, here or under another name."""

    failed: list[Failure]
    """Among the files of this addition."""

    skipped: Sequence[Failure]

    def summary(self) -> str:
        return (
            f"Added {counted(self.new, 'file')}; {self.unchanged:,} already in the pile; "
            f"{len(self.failed):,} with a problem."
        )


class Piles:
    """Grouping uses the preferred family's balanced matcher, and never the gallery."""

    def __init__(self, cases: Cases, audit: AuditLog, models: Models) -> None:
        self._cases, self._audit, self._models = cases, audit, models
        self._database, self._store = audit.database, PileStore(audit.database)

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

    def get(self, name: str) -> Pile:
        with self._database.reading():
            return self._pile(self._cases.get(name))

    def thumbnail(self, face: int) -> bytes:
        return self._store.thumbnail(face)

    def is_outdated(self, pile: Pile) -> bool:
        """Whether the model or the finder has changed since the pile was grouped."""
        run = pile.last_run
        return bool(run and len(pile.ids) and run.facts["templates"] != self._models.pipeline().key)

    def add(
        self,
        name: str,
        *sources: Source,
        face: FaceChoice = None,
        stretch: float | None = None,
        job: Job | None = None,
    ) -> Addition:
        """Add photos, videos, folders and manifests, and group the whole pile.

        Every face is taken unless `face` chooses one. The files stay where they are.
        `stretch` multiplies their width, to undo a squeeze. A file that the pile holds with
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
        pile = self.regroup(name, job)
        hashes = [it.sha256 for it in arrivals if it.sha256]
        offered = {*hashes, *(it.path for it in arrivals if it.problem)}
        failed = [
            Failure(str(file.path), file.problem)
            for file in pile.all_files()
            if file.problem and (file.sha256 or file.path) in offered
        ]
        return Addition(pile, new, len(hashes) - new, failed, intake.skipped)

    def regroup(self, name: str, job: Job | None = None) -> Pile:
        """Finish a stopped job, or catch up with a new model. Decisions stand."""
        job, case, (pipeline, matcher) = job or Job(), self._open(name), self._tools()
        self._intake(case, pipeline).read(job)
        while not self._group(name, pipeline, matcher, job):
            pass  # Someone changed the pile meanwhile, and their decision must count.
        return self.get(name)

    def remove(self, name: str, paths: Iterable[str | os.PathLike[str]]) -> int:
        """Take files, or all below a folder, out of the pile. The files stay untouched."""
        wanted = {_plain(path) for path in paths}
        with self._database.writing():
            case = self._open(name)
            if case.is_on_hold:
                raise FacetoolError(f"Case {case.name} is on legal hold, so nothing can leave it.")
            places = {file: _plain(file.path) for file in self._pile(case).all_files()}
            for path in wanted - {p for it in places.values() for p in (it, *it.parents)}:
                raise FileError(path, f"this is not in the pile of case {case.name}")
            files = [file for file, it in places.items() if wanted & {it, *it.parents}]
            self._store.remove_files([file.id for file in files])
            listed = [_source(it.path, it.sha256) for it in files[:_MOST_SOURCES_RECORDED]]
            details = {"sources": listed}
            self._audit.record("remove-files", {"files": len(files)}, details, case.id)
        return len(files)

    def _check_can_stretch(self, case: Case, arrivals: Sequence[Arrival], stretch: float) -> None:
        """A new stretch replaces a file's faces, which must not undo a hold or a decision."""
        pile, offered = self._pile(case), {it.sha256 for it in arrivals if it.sha256}
        with_faces, decided = set(pile.files.tolist()), set(pile.files[pile.is_placed].tolist())
        for file in pile.all_files():
            if file.sha256 not in offered or file.stretch == stretch:
                continue
            if case.is_on_hold and file.id in with_faces:
                reason = f"case {case.name} is on legal hold, and a new stretch replaces its faces"
                raise FileError(file.path, reason)
            if file.id in decided:
                reason = "a new stretch replaces its faces, and decisions have been made on them"
                raise FileError(file.path, f"{reason}. Undo those, or remove the file, first")

    def _group(self, name: str, pipeline: Pipeline, matcher: Matcher, job: Job) -> bool:
        pile = self.get(name)
        run = pile.last_run
        is_current = run and run.facts["matcher_version"] == matcher.version
        faces, templates = self._store.templates(pile.ids.tolist(), pipeline.key)
        if len(pile.ids) and not len(faces):
            raise FacetoolError(
                "None of the pile's files could be read, and a new model or detector needs them. "
                "If they have moved, add their folder again."
            )
        contents = hashlib.sha256("".join(f"{it}\n" for it in pile.hashes()).encode()).hexdigest()
        state = {"faces": len(faces), "flawed": pile.flawed.faces, "templates": pipeline.key}
        if not len(faces) or (
            run
            and is_current
            and not pile.is_unfinished
            and run.details["contents"] == contents
            and state.items() <= run.facts.items()
        ):
            return True
        rows = pile.rows(faces.tolist())
        found = cluster_faces(
            matcher, templates, pile.appearances(rows), constraints(pile, rows), job
        )
        labels, certainty = np.full(len(pile.ids), NO_GROUP), np.full(len(pile.ids), np.nan)
        labels[rows], certainty[rows] = numbered(pile, rows, found.labels), found.certainty
        with self._database.writing():
            case = self._open(name)
            if self._pile(case).entries != pile.entries:
                return False
            self._store.set_column("grouped", pile.ids, labels)
            self._store.set_column("certainty", pile.ids, certainty)
            facts = state | {
                "groups": len(self._pile(case).groups),
                "last_group": int(labels.max()),
                "matcher": matcher.name,
                "matcher_version": matcher.version,
            }
            details = {"basis": found.basis, "contents": contents}
            entry = self._audit.record("group-faces", facts, details, case.id)
            if self._store.is_any_enrolled(pile.hashes()):
                record_grouping_of_named_faces(self._audit, entry, pile.hashes())
        return True

    def _assessed(self, name: str, job: Job) -> Pile:
        """With every face's flaws, which a pile from an earlier release lacks."""
        self._intake(self._open(name), self._models.pipeline()).assess(job)
        return self.get(name)

    def _tools(self) -> tuple[Pipeline, Matcher]:
        pipeline = self._models.pipeline()
        check_can_group(matcher := self._models.matchers(pipeline.family)[0])
        return pipeline, matcher

    def _intake(self, case: Case, pipeline: Pipeline) -> PileIntake:
        return PileIntake(self._store, case.id, pipeline, lambda: self._open(case.name))

    def _pile(self, case: Case) -> Pile:
        return Pile(self._store, case.id, case.entries)

    def _open(self, name: str) -> Case:
        if (case := self._cases.open_for_change(name)).is_review_copy:
            raise FacetoolError("A review copy has no pile: that stays with the first examiner.")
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
