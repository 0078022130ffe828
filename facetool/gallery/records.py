"""The gallery's subjects and photos."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from facetool.audit.chain import parsing
from facetool.gallery.listing import Everyone, Listing, Matching
from facetool.gallery.particulars import Particulars, read_particulars
from facetool.gallery.store_files import mark_stale
from facetool.gallery.waiting import WaitingPhotos
from facetool.imaging.face import Face
from facetool.imaging.quality import Flaws
from facetool.intake.record import Record
from facetool.intake.spelling import composed, spellings
from facetool.job import Job
from facetool.store.database import Database
from facetool.tags import Tags

_SUBJECTS_A_PAGE = 1000
_PLAIN_FIELDS = (
    "id", "subject_id", "subject", "name", "sha256", "original", "detector", "taken", "born",
)  # fmt: skip
_IDS_OF_SUBJECT = """SELECT photos.id FROM photos JOIN subjects ON subjects.id = subject
                     WHERE label = ?"""
_PHOTOS = """SELECT photos.id, subject, label, name, sha256, original, detector, taken, born,
                    source, tags, face, flaws
             FROM photos JOIN subjects ON subjects.id = subject"""


@dataclass(frozen=True)
class GalleryPhoto:
    """An enrolled photo. `id` and `subject_id` are row IDs, and `subject` is the user's own ID."""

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
    detector: str
    original: str | None
    """The copy's address under `originals/`. None where the photo is linked."""

    taken: str | None
    flaws: Flaws | None = field(default=None, compare=False)
    """None if it was enrolled before flaws were kept, until `Index.flaws` has assessed it."""

    born: str | None = None
    """The birth date that came with it."""

    @property
    def title(self) -> str:
        return f"{self.subject} {self.name}".strip()

    def to_dict(self) -> dict[str, Any]:
        return {
            "subject": self.subject,
            "name": self.name,
            "path": str(self.path),
            "source": str(self.source),
            "sha256": self.sha256,
            "tags": self.tags.to_dict(),
            "taken": self.taken,
            "birth_date": self.born,
            "face": self.face.to_dict(),
            "flaws": self.flaws,
        }


@dataclass(frozen=True)
class GallerySubject:
    """A subject, shown by their first photo."""

    photo: GalleryPhoto
    photo_count: int

    def to_dict(self) -> dict[str, Any]:
        """Return the subject's row of `facetool gallery list --json`."""
        photo = self.photo
        return {
            "subject": photo.subject,
            "name": photo.name,
            "photos": self.photo_count,
            "tags": str(photo.tags),
        }


class Gallery:
    """The records of enrolled subjects and their photos.

    Change them inside `Database.writing`, and then `seals.seal` the photos concerned.
    """

    def __init__(self, database: Database, folder: Path) -> None:
        self.database, self.folder = database, folder
        self.originals, self.templates = folder / "originals", folder / "templates"
        self.waiting = WaitingPhotos(database)

    def counts(self) -> tuple[int, int]:
        """Return the numbers of subjects and of photos."""
        query = "SELECT coalesce(sum(subjects), 0), coalesce(sum(photos), 0) FROM tallies"
        return self.database.rows(query)[0]

    def is_empty(self) -> bool:
        """Return whether no photo is enrolled."""
        return not self.database.rows("SELECT 1 FROM photos LIMIT 1")

    def last_photo(self) -> int:
        """Return the row ID of the latest photo that is held, or 0. IDs are never reused."""
        return self.database.value("SELECT coalesce(max(id), 0) FROM photos")

    def listing(self, text: str = "", job: Job | None = None) -> Listing:
        """List the subjects for whom each word of `text` is in an ID or a name, or starts a tag."""
        words = text.encode(errors="replace").decode().casefold().split()
        return Matching(self.database, words, job or Job()) if words else Everyone(self.database)

    def subjects(self, text: str = "") -> list[GallerySubject]:
        """Return every subject that `listing(text)` holds."""
        return list(self.each_subject(text))

    def each_subject(self, text: str = "") -> Iterator[GallerySubject]:
        """Yield the subjects of `listing(text)`, with only a page of them in memory."""
        listing = self.listing(text)
        for start in range(0, len(listing), _SUBJECTS_A_PAGE):
            yield from self.page(listing, start, _SUBJECTS_A_PAGE)

    def page(self, listing: Listing, start: int, count: int) -> list[GallerySubject]:
        """Return up to `count` subjects of a listing, leaving out any expunged since."""
        rows = self.database.rows(
            """SELECT min(photos.id), count(*) FROM json_each(?) JOIN photos ON subject = value
               GROUP BY subject ORDER BY subject""",
            json.dumps(listing.ids(start, count)),
        )
        counts = dict(rows)
        return [GallerySubject(photo, counts[photo.id]) for photo in self.photos(list(counts))]

    def photos(self, ids: Sequence[int]) -> list[GalleryPhoto]:
        """Return the photos with these row IDs, in that order, leaving out any that are gone."""
        listed = json.dumps([int(photo) for photo in ids])
        return self._select(
            "JOIN json_each(?) AS ids ON ids.value = photos.id ORDER BY ids.key", listed
        )

    def photos_of(self, subject: str, limit: int = -1) -> list[GalleryPhoto]:
        """Return a subject's photos in the order of enrolment, or only the first `limit`."""
        ids = f"{_IDS_OF_SUBJECT} ORDER BY photos.id LIMIT ?"
        return self._select(f"WHERE photos.id IN ({ids}) ORDER BY photos.id", subject, limit)

    def first_photos(self, subject_ids: Sequence[int], count: int) -> list[GalleryPhoto]:
        """Return the first `count` photos of each of the subjects with these row IDs."""
        firsts = "SELECT id FROM photos WHERE subject = value ORDER BY id LIMIT ?"
        ids = f"SELECT own.id FROM json_each(?) JOIN photos AS own ON own.id IN ({firsts})"
        condition = f"WHERE photos.id IN ({ids}) ORDER BY photos.id"
        return self._select(condition, json.dumps(list(subject_ids)), count)

    def any_photo_of(self, subject: str) -> GalleryPhoto | None:
        """Return whichever of a subject's photos is quickest to find, or None."""
        return next(iter(self._select("WHERE label = ? LIMIT 1", subject)), None)

    def photo_of(self, subject: str, sha256: str) -> GalleryPhoto | None:
        """Return the subject's photo with this hash, or None."""
        return next(iter(self._select("WHERE label = ? AND sha256 = ?", subject, sha256)), None)

    def has_photo_from(self, subject: str, source: Path) -> bool:
        """Return whether the subject has a photo that was enrolled from this file."""
        query = f"{_IDS_OF_SUBJECT} AND source = ? LIMIT 1"
        return bool(self.database.rows(query, subject, os.fsencode(source.absolute())))

    def photos_with_content(self, sha256: str, limit: int = -1) -> list[GalleryPhoto]:
        """Return the photos with this hash, of any subject."""
        return self._select("WHERE sha256 = ? LIMIT ?", sha256, limit)

    def spelling_of(self, subject: str) -> str:
        """Return a subject ID in the Unicode form that is on record, or composed if it is new."""
        if subject.isascii():
            return subject
        subject = subject.encode(errors="replace").decode()
        return next(filter(self.has_subject, spellings(subject)), composed(subject))

    def has_subject(self, subject: str) -> bool:
        """Return whether a subject with exactly this ID is enrolled."""
        return bool(self.database.rows("SELECT 1 FROM subjects WHERE label = ?", subject))

    def particulars(self, *ids: str) -> Particulars | None:
        """Return the names and IDs of whoever has the first of these IDs that anyone has."""
        return read_particulars(self.database, ids)

    def main_id(self, subject: str) -> str:
        """Return the ID of the record that any of a subject's IDs leads to, or else this one."""
        found = self.particulars(subject)
        return found.subject if found else self.spelling_of(subject)

    def thumbnail(self, photo: int) -> bytes:
        """Return the JPEG portrait of the photo with this row ID."""
        return self.database.value("SELECT jpeg FROM thumbnails WHERE photo = ?", photo)

    def add_subject(self, subject: str, name: str, row: int | None = None) -> int:
        """Add a subject unless they are on record, and return their row ID, or their former one."""
        return self.database.value(
            """INSERT INTO subjects (id, label, name) VALUES (?, ?, ?)
               ON CONFLICT (label) DO UPDATE SET name = name RETURNING id""",
            *(row, subject, name),
        )

    def add_photo(
        self,
        subject_id: int,
        record: Record,
        sha256: str,
        original: str | None,
        face: Face,
        detector: str,
        thumbnail: bytes,
        flaws: Flaws | None = None,
    ) -> int:
        """Add a photo and its thumbnail, and return its row ID."""
        file = (sha256, os.fsencode(record.path.absolute()), original, record.taken, record.born)
        found = (json.dumps(face.to_dict()), detector, None if flaws is None else json.dumps(flaws))
        query = """INSERT INTO photos
                   (subject, tags, sha256, source, original, taken, born, face, detector, flaws)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id"""
        tags = json.dumps(record.tags.to_dict())
        photo = self.database.value(query, subject_id, tags, *file, *found)
        self.database.rows("INSERT INTO thumbnails VALUES (?1, ?2, crc32(?2))", photo, thumbnail)
        return photo

    def set_flaws(self, photo: int, flaws: Flaws) -> None:
        """Store the flaws of the photo with this row ID."""
        self.database.rows("UPDATE photos SET flaws = ? WHERE id = ?", json.dumps(flaws), photo)

    def set_face(
        self, photo: int, face: Face, detector: str, thumbnail: bytes, flaws: Flaws
    ) -> None:
        """Store a photo's corrected face, with what follows from it."""
        query = "UPDATE photos SET face = ?, detector = ?, flaws = ? WHERE id = ?"
        self.database.rows(query, json.dumps(face.to_dict()), detector, json.dumps(flaws), photo)
        self.database.rows("REPLACE INTO thumbnails VALUES (?1, ?2, crc32(?2))", photo, thumbnail)
        mark_stale(self.database, photo)

    def move_photo(self, photo: int, subject_id: int) -> None:
        """Give a photo to the subject with this row ID."""
        self.database.rows("UPDATE photos SET subject = ? WHERE id = ?", subject_id, photo)
        mark_stale(self.database, photo)

    def remove_photo(self, photo: int) -> None:
        """Delete a photo's record, but not its original."""
        self.database.rows("DELETE FROM thumbnails WHERE photo = ?", photo)
        self.database.rows("DELETE FROM pending_templates WHERE photo = ?", photo)
        self.database.rows("DELETE FROM photos WHERE id = ?", photo)
        mark_stale(self.database, photo)

    def remove_subject(self, subject: str) -> None:
        """Delete a subject's records, but not their originals or templates."""
        photos = f"({_IDS_OF_SUBJECT})"
        self.database.rows(f"DELETE FROM thumbnails WHERE photo IN {photos}", subject)
        self.database.rows(f"DELETE FROM pending_templates WHERE photo IN {photos}", subject)
        self.database.rows(f"DELETE FROM photos WHERE id IN {photos}", subject)
        self.database.rows("DELETE FROM subjects WHERE label = ?", subject)

    def update_photo(self, photo: GalleryPhoto) -> None:
        """Store a photo's corrected tags, source, copy and dates."""
        self.database.rows(
            """UPDATE photos SET tags = ?, source = ?, original = ?, taken = ?, born = ?
               WHERE id = ?""",
            json.dumps(photo.tags.to_dict()),
            *(os.fsencode(photo.source), photo.original, photo.taken, photo.born, photo.id),
        )

    def _select(self, condition: str, *parameters: object) -> list[GalleryPhoto]:
        photos = []
        rows = self.database.rows(f"{_PHOTOS} {condition}", *parameters)
        for *plain, source, tags, face, flaws in rows:
            fields = dict(zip(_PLAIN_FIELDS, plain, strict=True))
            with parsing(self.database, f"the record of gallery photo {fields['id']}"):
                json.dumps(plain)  # SQLite lets any column hold bytes, which this refuses.
                fields["flaws"] = flaws and dict(json.loads(flaws))
                source = Path(os.fsdecode(source))
                path = self.originals / fields["original"] if fields["original"] else source
                tags, face = Tags(**json.loads(tags)), Face(**json.loads(face))
            photos.append(GalleryPhoto(**fields, source=source, path=path, tags=tags, face=face))
        return photos
