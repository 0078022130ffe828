"""Running the clustering: on a collection under its decisions, or on files outside any case."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from facetool.audit.events.groups import NO_GROUP, FilesGrouped
from facetool.audit.events.photos import FileRecord
from facetool.audit.log import AuditLog
from facetool.extraction.pipeline import Pipeline
from facetool.groups.clustering.constraints import Appearance, Decisions
from facetool.groups.clustering.grouping import cluster_faces
from facetool.groups.clustering.space import check_can_group
from facetool.groups.collection import GROUP_NOTICE, GroupedFace, MediaCollection
from facetool.groups.collection_store import CollectionStore
from facetool.groups.flaw_tally import FlawTally
from facetool.groups.sightings import read_sightings
from facetool.imaging.decode import IMAGE_EXTENSIONS
from facetool.imaging.edit import Edit, total_stretch
from facetool.imaging.face import FaceChoice
from facetool.imaging.pages import holds_pictures
from facetool.intake.record import Failure
from facetool.intake.sources import Intake, Source, gather
from facetool.intake.video import is_video
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.models.registry import Models
from facetool.wording import counted


@dataclass(frozen=True)
class Grouping:
    """Faces grouped outside any case, in file order. Group 1 is the largest."""

    faces: list[GroupedFace]
    matcher: str
    basis: str
    """What the threshold rests on."""

    flawed: FlawTally
    failed: list[Failure]
    stretch: float
    skipped: Sequence[Failure]
    notes: list[Failure]
    """What the photos that were used lack, as one that is cut short does."""

    @property
    def group_count(self) -> int:
        return max((face.group or 0 for face in self.faces), default=0)

    def summary(self) -> str:
        """Give the counts in a sentence."""
        loose = sum(face.group is None for face in self.faces)
        faces, groups = counted(len(self.faces), "face"), counted(self.group_count, "group")
        stretched = f", {Edit(stretch=self.stretch).stretch_text}" if self.stretch != 1 else ""
        return f"{faces}{stretched}: {groups}, and {loose:,} ungrouped."

    def to_dict(self) -> dict[str, Any]:
        return {
            "notice": GROUP_NOTICE,
            "matcher": self.matcher,
            "basis": self.basis,
            "flawed": self.flawed.to_dict(),
            "faces": [face.to_dict() for face in self.faces],
            "failed": [failure.to_dict() for failure in self.failed],
            "skipped": [failure.to_dict() for failure in self.skipped],
            "notes": [note.to_dict() for note in self.notes],
        }


def grouping_tools(models: Models) -> tuple[Pipeline, Matcher]:
    """Return the preferred family's pipeline and its balanced matcher, which grouping uses."""
    pipeline = models.pipeline()
    check_can_group(matcher := models.sets.in_use(pipeline.extractor)[0])
    return pipeline, matcher


def gather_media(sources: Sequence[Source], job: Job) -> Intake:
    """List the photos and videos that files, folders and manifests hold."""
    return gather(
        sources,
        IMAGE_EXTENSIONS,
        looks_like_image=lambda path: is_video(path) or holds_pictures(path),
        names_subjects=False,
        job=job,
    )


def stretching(stretch: float | None) -> Edit:
    """Return the edit for a stretch factor, or refuse an unlikely one. None is no stretch."""
    return Edit(stretch=1.0 if stretch is None else float(stretch))


def group_files(
    models: Models,
    audit: AuditLog,
    sources: Sequence[Source],
    choice: FaceChoice,
    stretch: float | None,
    job: Job,
) -> Grouping:
    """Group the faces in files that belong to no case, and record that it was done."""
    edit, (pipeline, matcher) = stretching(stretch), grouping_tools(models)
    records = list((intake := gather_media(sources, job)).records)
    faces, templates, appearances, squeezes, failed = [], [], [], [], []
    hashes: list[str] = []
    notes: list[Failure] = []
    for number, found in enumerate(read_sightings(pipeline, records, choice, job, edit)):
        path = str(found.path)
        if found.problem:
            failed.append(Failure(path, found.problem, records[number]))
        notes += [Failure(path, note) for note in found.notes]
        if found.faces:
            hashes += dict.fromkeys([found.sha256, *(it.sha256 for it in found.faces if it.page)])
        # A manifest may name a photo once for each face that it marks.
        file = path if records[number].eyes else number
        for seen in found.faces:
            flaws, page = seen.quality.flaws, seen.page
            faces.append(GroupedFace(path, edit.stretch, seen.moment, flaws, None, None, page=page))
            templates.append(seen.template)
            appearances.append(Appearance(file, seen.track, flaws, page))
            if needed := seen.quality.stretch:
                squeezes.append((path, total_stretch(edit.stretch, needed)))
    basis = ""
    if faces:
        result = cluster_faces(matcher, np.array(templates), appearances, job=job)
        basis = result.basis
        for row in np.flatnonzero(result.labels >= 0):
            group, certainty = int(result.labels[row]) + 1, float(result.certainty[row])
            known = certainty if np.isfinite(certainty) else None
            faces[row] = replace(faces[row], group=group, certainty=known)
    # Beside an enrolled photo, a face is as good as named, which a blind case must know.
    is_named = CollectionStore(audit.database).is_any_enrolled(hashes)
    photos = tuple(FileRecord(sha256=it) for it in hashes if is_named)
    audit.record(
        FilesGrouped(
            faces=len(faces), matcher_version=matcher.version, stretch=edit.stretch, photos=photos
        )
    )
    flawed = FlawTally.of((it.flaws for it in faces), squeezes)
    return Grouping(faces, matcher.name, basis, flawed, failed, edit.stretch, intake.skipped, notes)


def constraints(collection: MediaCollection, rows: np.ndarray) -> Decisions:
    """Return the examiners' decisions, as positions in `rows`."""
    placed: dict[int, list[int]] = {}
    positions = np.flatnonzero(collection.is_placed[rows])
    for position, group in zip(positions.tolist(), collection.labels[rows[positions]], strict=True):
        placed.setdefault(group, []).append(position)
    alone = placed.pop(NO_GROUP, [])
    return Decisions(fixed=list(placed.values()), alone=alone)


def numbered(collection: MediaCollection, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return a group number for each of `rows`, keeping the number that a group's faces had.

    A decided group is followed by its placed faces, and any other by its largest share of faces.
    """
    before, is_placed, is_grouped = collection.labels[rows], collection.is_placed[rows], labels >= 0
    held = is_placed & is_grouped
    number_of = dict(zip(labels[held].tolist(), before[held].tolist(), strict=True))
    taken = {NO_GROUP, *collection.labels[collection.is_placed].tolist()}
    shares = Counter(zip(labels[is_grouped].tolist(), before[is_grouped].tolist(), strict=True))
    for (label, number), _ in shares.most_common():
        if label not in number_of and number not in taken:
            number_of[label] = number
            taken.add(number)
    new = sorted({label for label, _ in shares} - number_of.keys())
    number_of |= {label: n for n, label in enumerate(new, collection.decisions.last_group + 1)}
    return np.array([number_of.get(label, NO_GROUP) for label in labels.tolist()], np.int64)
