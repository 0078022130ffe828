"""A case's collection: the automatic groups, with the examiners' decisions laid over them.

Faces are held as columns, so that 100,000 of them are a few arrays and not as many objects.
"""

import itertools
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from facetool.audit.entry import Entry, entries_of
from facetool.audit.events.groups import NO_GROUP, CollectionEvent, DecisionUndone, FacesGrouped
from facetool.errors import FacetoolError
from facetool.groups.clustering.constraints import Appearance
from facetool.groups.collection_store import (
    CollectedFile,
    CollectionStore,
    file_of,
    page_in_file,
    place_in_video,
)
from facetool.groups.decisions import fold_decisions
from facetool.groups.flaw_tally import FlawTally
from facetool.imaging.edit import total_stretch
from facetool.imaging.quality import Flaws, describe_flaws
from facetool.intake.record import Failure
from facetool.intake.video import Moment, Track
from facetool.tags import NO_TAGS, Tags
from facetool.wording import counted

GROUP_NOTICE = "A group is an investigative lead, never an identification."
PREDATES_FLAWS = "These files have yet to be grouped with covered and degraded faces in mind."


@dataclass(frozen=True)
class GroupedFace:
    """One face in a photo or a video frame, with its group if it has one."""

    path: str
    stretch: float
    moment: Moment | None
    flaws: Flaws = field(compare=False)
    group: int | None
    certainty: float | None
    """Its mean score against the rest of its group. Higher is more alike."""

    page: int | None = field(default=None, kw_only=True)
    """Its picture's number, in a TIFF or a PDF."""

    @property
    def place(self) -> str:
        """Where in its file it is, if the file is more than one photo."""
        if self.moment:
            return self.moment.timestamp
        return f"image {self.page}" if self.page else ""

    def to_dict(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "cluster": self.group,
            "certainty": self.certainty,
            "timestamp": self.moment and self.moment.timestamp,
            "seconds": self.moment and self.moment.seconds,
            "image": self.page,
            "flaws": self.flaws,
            "poor": describe_flaws(self.flaws) or None,
            "stretch": self.stretch,
        }


@dataclass(frozen=True)
class CollectedFace(GroupedFace):
    """A face of a case's collection."""

    id: int
    file: CollectedFile
    track: Track | None
    is_confirmed: bool

    @property
    def title(self) -> str:
        return self.file.path.name + (f" at {self.place}" if self.place else "")


@dataclass(frozen=True)
class Group:
    """Faces that may all be of one person."""

    number: int
    faces: np.ndarray = field(repr=False, compare=False)
    """IDs, with the unchecked before the confirmed, and the least certain of each first."""

    unchecked: int
    tags: Tags
    is_decided: bool
    """An examiner has worked on it, so a later grouping can only add to it."""

    @property
    def status(self) -> str:
        if self.unchecked == len(self.faces):
            return "not checked"
        return f"{self.unchecked:,} to check" if self.unchecked else "confirmed"


class MediaCollection:
    """A case's photos and videos, with the faces found in them and their groups.

    `ids`, `files`, `labels`, `certainty` and `is_placed` are (faces,) arrays in order of ID.
    """

    def __init__(self, store: CollectionStore, case_id: str, entries: Sequence[Entry]) -> None:
        self.entries = own_entries(entries)
        self.decisions = fold_decisions(self.entries)
        rows = store.face_rows(case_id)  # First, so that no face is without its file.
        self._files = {row[0]: row for row in store.file_rows(case_id)}
        rows = [row for row in rows if row[1] in self._files]
        self.ids, self.files, automatic = (
            np.array([row[column] for row in rows], np.int64) for column in range(3)
        )
        self.certainty = np.array([row[3] for row in rows], np.float64)
        self._places = {row[0]: row[4] for row in rows if row[4]}
        self._flaws = {row[0]: row[5] for row in rows if row[5] not in (None, "{}")}
        self._squeezes = [(row[1], row[6]) for row in rows if row[6]]
        self._has_new_faces = bool((automatic < 0).any())
        placed = self._column(self.decisions.placed)
        self.is_placed = placed >= 0
        self.labels = np.where(self.is_placed, placed, np.maximum(automatic, NO_GROUP))
        """Each face's group."""

        self._is_confirmed = self._column(self.decisions.confirmed) == self.labels
        self.ungrouped = self.ids[self.labels == NO_GROUP]
        self._groups = self._gather_groups()
        self.groups = sorted(self._groups.values(), key=lambda it: (-len(it.faces), it.number))
        """The largest first."""

    @property
    def file_count(self) -> int:
        return len(self._files)

    @cached_property
    def last_run(self) -> FacesGrouped | None:
        return next((it.event for it in reversed(entries_of(self.entries, FacesGrouped))), None)

    @cached_property
    def unread(self) -> int:
        """Files that a stopped job has not reached."""
        return sum("false" in row[3] for row in self._files.values())

    @property
    def is_unfinished(self) -> bool:
        since = itertools.takewhile(
            lambda it: it.event is not self.last_run, reversed(self.entries)
        )
        is_outdated = any(it.event.regroups for it in entries_of(since, DecisionUndone))
        return bool(self.unread or self._has_new_faces or is_outdated)

    @property
    def predates_flaws(self) -> bool:
        """It was grouped by a release that took no account of them."""
        run = self.last_run
        return bool(run and len(self.ids) and run.flawed is None)

    @cached_property
    def flawed(self) -> FlawTally:
        squeezes = ((file_of(self._files[file]), needed) for file, needed in self._squeezes)
        return FlawTally.of(
            map(self._flaws_of, self._flaws),
            ((str(file.path), total_stretch(file.stretch, needed)) for file, needed in squeezes),
        )

    @cached_property
    def failed(self) -> list[Failure]:
        files = (file_of(row) for row in self._files.values() if row[4])
        return [Failure(str(file.path), str(file.problem)) for file in files]

    def all_files(self) -> Iterable[CollectedFile]:
        """List every file, even those with no face."""
        return map(file_of, self._files.values())

    def paths_of(self, faces: Iterable[int]) -> list[Path]:
        """Return the paths of the files that these faces are in."""
        files = np.unique(self.files[self.rows(faces)]).tolist()
        return [file_of(self._files[file]).path for file in files]

    def hashes(self) -> list[str]:
        """Return the files' SHA-256 hashes, sorted."""
        return sorted(row[2] for row in self._files.values() if row[2])

    def summary(self) -> str:
        """Give the counts in a sentence."""
        return (
            f"{counted(len(self.ids), 'face')} in {counted(self.file_count, 'file')}: "
            f"{counted(len(self.groups), 'group')}, and {len(self.ungrouped):,} ungrouped."
        )

    def has_group(self, number: int) -> bool:
        """Whether a group of this number has any face."""
        return number in self._groups

    def group(self, number: int) -> Group:
        """Find a group by its number."""
        if number not in self._groups:
            raise FacetoolError(f"There is no group {number} in this case.")
        return self._groups[number]

    def rows(self, faces: Iterable[int]) -> np.ndarray:
        """Return where the faces with these IDs stand in the arrays."""
        try:
            return np.array([self._row_of[face] for face in faces], np.int64)
        except KeyError as missing:
            raise FacetoolError(f"There is no face {missing.args[0]} in this case.") from None

    def face(self, number: int) -> CollectedFace:
        """Find a face by its ID."""
        (row,), number = self.rows([number]), int(number)
        group, certainty = int(self.labels[row]), float(self.certainty[row])
        moment, track = place_in_video(self._places.get(number))
        file = file_of(self._files[self.files[row]])
        return CollectedFace(
            str(file.path),
            file.stretch,
            moment,
            self._flaws_of(number),
            group=group or None,
            certainty=None if not group or np.isnan(certainty) else certainty,
            id=number,
            file=file,
            track=track,
            page=page_in_file(self._places.get(number)),
            is_confirmed=bool(self._is_confirmed[row]),
        )

    def appearances(self, rows: np.ndarray) -> list[Appearance]:
        """Return the file, tracklet and flaws of each row, which constrain the clustering."""
        faces = self.ids[rows].tolist()
        found = zip(faces, self.files[rows].tolist(), map(self._places.get, faces), strict=True)
        return [
            Appearance(file, place_in_video(place)[1], self._flaws_of(face), page_in_file(place))
            for face, file, place in found
        ]

    def to_dict(self, faces: np.ndarray | None = None) -> dict[str, Any]:
        """Describe the groups, with every face or only with those whose IDs are `faces`."""
        run = self.last_run
        return {
            "notice": GROUP_NOTICE,
            "matcher": run and run.matcher,
            "basis": run and run.basis,
            "unfinished": self.is_unfinished,
            "flawed": self.flawed.to_dict(),
            "faces": [
                it.to_dict()
                | {"face": it.id, "sha256": it.file.sha256, "confirmed": it.is_confirmed}
                for it in map(self.face, (self.ids if faces is None else faces).tolist())
            ],
            "groups": [
                {
                    "cluster": group.number,
                    "faces": group.faces.tolist(),
                    "unchecked": group.unchecked,
                    "tags": group.tags.to_dict(),
                }
                for group in self.groups
            ],
            "failed": [failure.to_dict() for failure in self.failed],
        }

    @cached_property
    def _row_of(self) -> dict[int, int]:
        return {face: row for row, face in enumerate(self.ids.tolist())}

    def _flaws_of(self, face: int) -> Flaws:
        return json.loads(self._flaws[face]) if face in self._flaws else {}

    def _column(self, by_face: dict[int, int]) -> np.ndarray:
        return np.array([by_face.get(face, -1) for face in self.ids.tolist()], np.int64)

    def _gather_groups(self) -> dict[int, Group]:
        order = np.lexsort([self.certainty, self._is_confirmed, self.labels])
        numbers, starts = np.unique(self.labels[order], return_index=True)
        unchecked = np.bincount(self.labels, ~self._is_confirmed)
        placed, tags = np.bincount(self.labels, self.is_placed), self.decisions.tags
        return {
            n: Group(n, faces, int(unchecked[n]), tags.get(n, NO_TAGS), bool(placed[n]))
            for n, faces in zip(
                numbers.tolist(), np.split(self.ids[order], starts)[1:], strict=True
            )
            if n != NO_GROUP
        }


def own_entries(entries: Iterable[Entry]) -> list[Entry[CollectionEvent]]:
    """Leave out imported entries, which are about a collection that stayed in another workspace."""
    return [it for it in entries_of(entries, CollectionEvent) if not it.is_imported]
