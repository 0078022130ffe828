"""The files and faces of each case's collection, in the workspace's database.

Files are linked by path and hash, since video can be far larger than a workspace should be. What
the examiner decides is in the audit log: see `decisions`.
"""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from facetool.extraction.pipeline import Reading
from facetool.groups.sightings import Sighting
from facetool.imaging.edit import Edit
from facetool.imaging.face import Face, FaceChoice
from facetool.imaging.quality import Quality
from facetool.intake.record import Eyes
from facetool.intake.video import Moment, Track
from facetool.store.database import Database

_LISTED = "(SELECT value FROM json_each(?))"
_FILES = "SELECT id, source, sha256, choice, problem, stretch, is_unreachable FROM collection_files"
_PAGE_HASH = "json_extract(moment, '$.sha256')"
_HOLDS_ANY = f"""(sha256 IN {_LISTED}
    OR id IN (SELECT file FROM collection_faces WHERE {_PAGE_HASH} IN {_LISTED}))"""
_OF_A_CASE = (
    "collection_faces JOIN collection_files ON collection_files.id = file WHERE case_id = ?"
)


@dataclass(frozen=True)
class CollectedFile:
    """A photo or a video of a collection, which stays where it is on disk."""

    id: int
    path: Path
    sha256: str | None
    """None where it could not be opened."""

    choices: dict[str, bool] = field(compare=False)
    """Each way of choosing its faces that was asked for, and whether that has been done."""

    problem: str | None
    stretch: float
    """What its width is multiplied by before any face is sought."""

    is_unreachable: bool = False
    """Its `problem` is that a new model could not read it again."""

    @property
    def edit(self) -> Edit:
        return Edit(stretch=self.stretch)

    @property
    def pending(self) -> list[str]:
        return [choice for choice, is_done in self.choices.items() if not is_done]


@dataclass(frozen=True)
class StoredFace:
    """A face as it was detected, with the keys of the detector and pipeline that read it."""

    id: int
    face: Face
    detector: str
    moment: Moment | None
    pipeline: str
    page: int | None


def choice_key(rule: FaceChoice, eyes: Eyes | None) -> str:
    """Name a way of choosing faces, as it is stored."""
    return json.dumps([None if eyes else rule, eyes])


def choice_of(key: str) -> tuple[FaceChoice, Eyes | None]:
    """Read what `choice_key` gave."""
    rule, eyes = json.loads(key)
    return rule, eyes and (tuple(eyes[0]), tuple(eyes[1]))


def place_in_video(stored: str | None) -> tuple[Moment, Track] | tuple[None, None]:
    """Read a face's stored moment and track. A face in a photo has neither."""
    if stored is None or page_in_file(stored):
        return None, None
    moment, track = json.loads(stored)
    return Moment(**moment), Track(**track)


def page_in_file(stored: str | None) -> int | None:
    """Read a face's stored page, which is an object where a video's moment and track are a list."""
    return json.loads(stored)["page"] if stored and stored.startswith("{") else None


def file_of(row: Sequence[Any]) -> CollectedFile:
    """Make a file of one of `CollectionStore.file_rows`."""
    number, source, sha256, choices, problem, stretch, is_unreachable = row
    path = Path(os.fsdecode(source))
    return CollectedFile(
        number, path, sha256, json.loads(choices), problem, stretch, bool(is_unreachable)
    )


class CollectionStore:
    """Read and write the rows of every collection. Call a write inside `Database.writing`."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def file_rows(self, case_id: str) -> list[Any]:
        """Return plain rows for `file_of`, since a large collection needs few as objects."""
        return self.database.rows(f"{_FILES} WHERE case_id = ? ORDER BY id", case_id)

    def file(self, number: int) -> CollectedFile | None:
        """Find a file by its ID."""
        return next(self._files("id = ?", number), None)

    def file_with_content(self, case_id: str, sha256: str) -> CollectedFile | None:
        """Find a case's file by its hash."""
        # The + keeps SQLite to the index of hashes: the other would read the whole collection.
        return next(self._files("sha256 = ? AND +case_id = ?", sha256, case_id), None)

    def add_file(
        self,
        case_id: str,
        path: Path,
        sha256: str | None,
        choices: dict[str, bool],
        why: str | None,
        stretch: float,
    ) -> None:
        """List a file in a case. `why` is its problem, if it could not be opened."""
        self.database.rows(
            "INSERT INTO collection_files VALUES (NULL, ?, ?, ?, ?, ?, ?, 0)",
            *(case_id, os.fsencode(path), sha256, json.dumps(choices), why, stretch),
        )

    def update_file(self, file: CollectedFile) -> None:
        """Save a file's path, choices and problem."""
        self.database.rows(
            """UPDATE collection_files SET source = ?, choice = ?, problem = ?, is_unreachable = ?
               WHERE id = ?""",
            *(os.fsencode(file.path), json.dumps(file.choices), file.problem),
            *(file.is_unreachable, file.id),
        )

    def restretch(self, file: CollectedFile, stretch: float) -> None:
        """Give a file a new stretch and drop its faces, so that it is read afresh."""
        self.database.rows("DELETE FROM collection_faces WHERE file = ?", file.id)
        self.database.rows("UPDATE collection_files SET stretch = ? WHERE id = ?", stretch, file.id)
        self.update_file(replace(file, choices=dict.fromkeys(file.choices, False), problem=None))

    def forget_faceless(self, case_id: str, path: Path, except_sha256: str | None) -> None:
        """Forget a failed file, now that something else lies at its path."""
        self.database.rows(
            """DELETE FROM collection_files WHERE case_id = ? AND source = ?
               AND (sha256 IS NULL OR sha256 IS NOT ?)
               AND NOT EXISTS (SELECT 1 FROM collection_faces WHERE file = collection_files.id)""",
            *(case_id, os.fsencode(path), except_sha256),
        )

    def remove_files(self, numbers: Collection[int]) -> None:
        """Delete files, with their faces."""
        self.database.rows(f"DELETE FROM collection_files WHERE id IN {_LISTED}", _listed(numbers))

    def face_rows(self, case_id: str) -> list[Any]:
        """Return each face's ID, file, automatic group, certainty, place, flaws and stretch.

        The group is 0 for none, and -1 before grouping.
        """
        return self.database.rows(
            f"""SELECT collection_faces.id, file, coalesce(grouped, -1), certainty, moment,
                       flaws, needed_stretch
                FROM {_OF_A_CASE} ORDER BY collection_faces.id""",
            case_id,
        )

    def faces_in(self, file: int) -> list[StoredFace]:
        """List a file's faces."""
        rows = self.database.rows(
            """SELECT id, face, detector, moment, pipeline FROM collection_faces
               JOIN collection_readings USING (id) WHERE file = ? ORDER BY id""",
            file,
        )
        return [
            StoredFace(
                *(number, Face(**json.loads(face)), detector),
                *(place_in_video(place)[0], pipeline, page_in_file(place)),
            )
            for number, face, detector, place, pipeline in rows
        ]

    def add_face(self, file: int, seen: Sighting) -> int:
        """Return a new face's ID. `set_reading` must follow in the same transaction."""
        place = None
        if seen.moment and seen.track:
            place = json.dumps([asdict(seen.moment), asdict(seen.track)])
        elif seen.page:  # The gallery knows a page by its own hash, and so must an expunge.
            place = json.dumps({"page": seen.page, "sha256": seen.sha256})
        return self.database.value(
            "INSERT INTO collection_faces (file, moment, pipeline) VALUES (?, ?, '') RETURNING id",
            *(file, place),
        )

    def set_reading(self, number: int, reading: Reading, detector: str, pipeline: str) -> None:
        """Save what was read of a face, with the keys of the detector and pipeline that read it."""
        self.database.rows(
            "UPDATE collection_faces SET pipeline = ? WHERE id = ?", pipeline, number
        )
        self.database.rows(
            """INSERT OR REPLACE INTO collection_readings
               SELECT id, ?, ?, ?, ? FROM collection_faces WHERE id = ?""",
            *(json.dumps(reading.face.to_dict()), detector),
            *(reading.template.tobytes(), reading.thumbnail, number),
        )
        self.set_quality(number, reading.quality)

    def set_quality(self, number: int, quality: Quality) -> None:
        """Save a face's flaws, and the stretch that it seems to need."""
        self.database.rows(
            "UPDATE collection_faces SET flaws = ?, needed_stretch = ? WHERE id = ?",
            *(json.dumps(quality.flaws), quality.stretch, number),
        )

    def files_unassessed(self, case_id: str) -> Iterator[CollectedFile]:
        """List the files with a face from before flaws were kept."""
        return self._files(f"id IN (SELECT file FROM {_OF_A_CASE} AND flaws IS NULL)", case_id)

    def files_read_otherwise(self, case_id: str, pipeline: str) -> Iterator[CollectedFile]:
        """List the files with a face that another model or detector read."""
        condition = f"id IN (SELECT file FROM {_OF_A_CASE} AND pipeline != ?)"
        return self._files(condition, case_id, pipeline)

    def templates(self, faces: Iterable[int], pipeline: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the IDs of those faces that this pipeline read, ascending, and their templates."""
        rows = self.database.rows(
            f"""SELECT id, template FROM collection_faces JOIN collection_readings USING (id)
                WHERE id IN {_LISTED} AND pipeline = ? ORDER BY id""",
            *(_listed(faces), pipeline),
        )
        templates = np.frombuffer(bytearray().join(template for _, template in rows), np.int8)
        numbers = np.array([number for number, _ in rows], np.int64)
        return numbers, templates.reshape(len(rows), -1 if rows else 0)

    def thumbnail(self, face: int) -> bytes:
        """Return a face's JPEG portrait, which is empty if the face has been removed."""
        return self.database.value("SELECT jpeg FROM collection_readings WHERE id = ?", face) or b""

    def set_column(self, column: str, faces: np.ndarray, values: np.ndarray) -> None:
        """Set `grouped` or `certainty` for these faces. NaN is stored as NULL."""
        cells = list(zip(faces.tolist(), values.tolist(), strict=True))
        self.database.rows(
            f"""UPDATE collection_faces SET {column} = json_extract(cell.value, '$[1]')
                FROM json_each(?) AS cell
                WHERE collection_faces.id = json_extract(cell.value, '$[0]')""",
            to_json(cells, inf_nan_mode="null").decode(),
        )

    def is_any_enrolled(self, hashes: Collection[str]) -> bool:
        """Whether the gallery holds a photo with one of these hashes."""
        query = f"SELECT 1 FROM photos WHERE sha256 IN {_LISTED} LIMIT 1"
        return bool(self.database.rows(query, _listed(hashes)))

    def hashes_if_any_enrolled(self, case_id: str) -> set[str]:
        """Return the hashes of a case's files if one of them is an enrolled photo, or else none."""
        hashes = {row[2] for row in self.file_rows(case_id) if row[2]}
        query = f"SELECT {_PAGE_HASH} FROM {_OF_A_CASE} AND moment LIKE '{{%'"
        hashes.update(self.database.column(query, case_id))
        return hashes if self.is_any_enrolled(hashes) else set()

    def cases_holding(self, hashes: Collection[str]) -> list[str]:
        """Return the IDs of the cases that have a file, or a page, with one of these hashes."""
        query = f"SELECT DISTINCT case_id FROM collection_files WHERE {_HOLDS_ANY}"
        return self.database.column(query, _listed(hashes), _listed(hashes))

    def erase(self, hashes: Collection[str]) -> None:
        """Take these files, with their faces, out of every collection."""
        query = f"DELETE FROM collection_files WHERE {_HOLDS_ANY}"
        self.database.rows(query, _listed(hashes), _listed(hashes))

    def _files(self, condition: str, *parameters: object) -> Iterator[CollectedFile]:
        query = f"{_FILES} WHERE {condition} ORDER BY id"
        return map(file_of, self.database.rows(query, *parameters))


def _listed(values: Iterable[int | str]) -> str:
    return json.dumps(list(values))
