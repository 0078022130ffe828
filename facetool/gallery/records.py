"""The gallery's subjects and photos."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from facetool.gallery.database import Database
from facetool.imaging.face import Face
from facetool.tags import Tags

_PHOTOS = """SELECT photos.id, subject, label, name, sha256, source, original, tags, face, finder
             FROM photos JOIN subjects ON subjects.id = subject"""


@dataclass(frozen=True)
class GalleryPhoto:
    id: int
    subject_id: int
    subject: str
    name: str
    sha256: str
    source: Path
    """Where the file was when it was enrolled."""

    path: Path
    """Where to read it now: the workspace's copy, unless it is linked."""

    tags: Tags
    face: Face = field(compare=False, repr=False)
    finder: str

    @property
    def title(self) -> str:
        return f"{self.subject} {self.name}".strip()


@dataclass(frozen=True)
class GallerySubject:
    """A subject, shown by their first photo."""

    photo: GalleryPhoto
    photo_count: int


class Gallery:
    def __init__(self, database: Database, originals: Path) -> None:
        self.database, self.originals = database, originals

    def counts(self) -> tuple[int, int]:
        """Subjects and photos."""
        query = "SELECT (SELECT count(*) FROM subjects), (SELECT count(*) FROM photos)"
        return self.database.rows(query)[0]

    def is_empty(self) -> bool:
        return not self.database.rows("SELECT 1 FROM photos LIMIT 1")

    def subjects(self, text: str = "", after: int = 0, limit: int = -1) -> list[GallerySubject]:
        """A page, in the order of enrolment, that starts after the `subject_id` given.

        Each word of `text` must be in the subject's ID or name, or begin one of their tags.
        """
        words = text.casefold().split()
        matches = """ AND (instr(casefold(label || ' ' || name), ?) OR EXISTS (
            SELECT 1 FROM photos, json_tree(tags)
            WHERE subject = subjects.id AND instr(atom, ?) = 1))"""
        rows = self.database.rows(
            f"""SELECT (SELECT min(id) FROM photos WHERE subject = subjects.id),
                       (SELECT count(*) FROM photos WHERE subject = subjects.id)
                FROM subjects WHERE id > ? {matches * len(words)} ORDER BY id LIMIT ?""",
            after,
            *(word for word in words for _ in range(2)),
            limit,
        )
        photos = self.photos([first for first, _ in rows])
        return [GallerySubject(p, count) for p, (_, count) in zip(photos, rows, strict=True)]

    def photos(self, ids: Sequence[int]) -> list[GalleryPhoto]:
        """In the order of `ids`."""
        listed = json.dumps([int(photo) for photo in ids])
        return self._select(
            "JOIN json_each(?) AS ids ON ids.value = photos.id ORDER BY ids.key", listed
        )

    def photos_of(self, subject: str) -> list[GalleryPhoto]:
        return self._select("WHERE label = ? ORDER BY photos.id", subject)

    def photos_with_content(self, sha256: str) -> list[GalleryPhoto]:
        return self._select("WHERE sha256 = ?", sha256)

    def has_subject(self, subject: str) -> bool:
        return bool(self.database.rows("SELECT 1 FROM subjects WHERE label = ?", subject))

    def thumbnail(self, photo: int) -> bytes:
        return self.database.value("SELECT jpeg FROM thumbnails WHERE photo = ?", photo)

    def add_subject(self, subject: str, name: str) -> int:
        """Returns the subject's row, new or not. An empty name leaves the one on record."""
        return self.database.value(
            """INSERT INTO subjects (label, name) VALUES (?1, ?2)
               ON CONFLICT (label) DO UPDATE SET name = coalesce(nullif(?2, ''), name)
               RETURNING id""",
            subject,
            name,
        )

    def add_photo(
        self,
        subject_id: int,
        sha256: str,
        source: Path,
        original: str | None,
        tags: Tags,
        face: Face,
        finder: str,
        thumbnail: bytes,
    ) -> int:
        points = {
            "points": face.points.tolist(),
            "confidence": face.confidence,
            "manual": face.manual,
        }
        photo = self.database.value(
            """INSERT INTO photos (subject, sha256, source, original, tags, face, finder)
               VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id""",
            *(subject_id, sha256, os.fsencode(source), original),
            *(json.dumps(tags.to_dict()), json.dumps(points), finder),
        )
        self.database.rows("INSERT INTO thumbnails VALUES (?, ?)", photo, thumbnail)
        return photo

    def update_photo(self, photo: int, tags: Tags, source: Path, original: str | None) -> None:
        self.database.rows(
            "UPDATE photos SET tags = ?, source = ?, original = coalesce(?, original) WHERE id = ?",
            *(json.dumps(tags.to_dict()), os.fsencode(source), original, photo),
        )

    def _select(self, condition: str, *parameters: object) -> list[GalleryPhoto]:
        photos = []
        for row in self.database.rows(f"{_PHOTOS} {condition}", *parameters):
            *identity, source, original, tags, face, finder = row
            source = Path(os.fsdecode(source))
            path = self.originals / original if original else source
            details = (source, path, Tags(**json.loads(tags)), Face(**json.loads(face)), finder)
            photos.append(GalleryPhoto(*identity, *details))  # type: ignore[call-arg]
        return photos
