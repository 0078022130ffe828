"""The stored side of the review queue: photos that wait for someone to choose their face."""

import json
from dataclasses import dataclass, replace
from typing import Any

from facetool.audit.chain import parsing
from facetool.intake.record import Record
from facetool.store.database import Database


@dataclass(frozen=True)
class WaitingPhoto:
    """An entry of the review queue. `id` is the number that the user sees."""

    id: int
    record: Record
    """What the source said about the photo, without the image."""

    sha256: str
    queued_at: str

    def to_dict(self) -> dict[str, Any]:
        record = self.record
        return {
            "id": self.id,
            "subject": record.subject,
            "name": record.name,
            "tags": record.tags.to_dict(),
            "path": str(record.path),
            "queued_at": self.queued_at,
        }


class WaitingPhotos:
    """The review queue's entries. Images are in the database, to commit with their entries."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def count(self) -> int:
        """Return the number of entries."""
        return self._database.value("SELECT count(*) FROM review_queue")

    def oldest(self, limit: int = -1) -> list[WaitingPhoto]:
        """Return the entries oldest first, or only the first `limit`."""
        return self._select("ORDER BY id LIMIT ?", limit)

    def get(self, number: int) -> WaitingPhoto | None:
        """Return the entry with this number, or None."""
        return next(iter(self._select("WHERE id = ?", number)), None)

    def find(self, subject: str, sha256: str) -> WaitingPhoto | None:
        """Return the subject's entry for the photo with this hash, or None."""
        return next(iter(self._select("WHERE subject = ? AND sha256 = ?", subject, sha256)), None)

    def of_subject(self, *ids: str) -> list[WaitingPhoto]:
        """Return the entries that have any of these IDs, as subject or identifier, oldest first."""
        condition = """WHERE EXISTS (SELECT 1 FROM json_each(?) AS ids WHERE ids.value = subject
            OR ids.value IN (SELECT value FROM
                json_each(iif(json_valid(record), record, 0), '$.identifiers'))) ORDER BY id"""
        return self._select(condition, json.dumps(ids))

    def image(self, number: int) -> bytes | None:
        """Return an entry's image file, or None where the photo is linked."""
        return self._database.value("SELECT data FROM review_images WHERE id = ?", number)

    def put(self, record: Record, sha256: str, image: bytes | None) -> int:
        """Queue a photo and return its number. One that is queued already takes the new record."""
        fields = replace(record, path=record.path.absolute()).to_dict()
        entry = json.dumps(fields), record.subject, sha256
        number = self._database.value(
            "UPDATE review_queue SET record = ? WHERE subject = ? AND sha256 = ? RETURNING id",
            *entry,
        ) or self._database.value(
            "INSERT INTO review_queue (record, subject, sha256) VALUES (?, ?, ?) RETURNING id",
            *entry,
        )
        if image is not None:
            self._database.rows(
                """INSERT INTO review_images VALUES (?1, ?2)
                   ON CONFLICT (id) DO UPDATE SET data = ?2 WHERE data != ?2""",
                number,
                image,
            )
        return number

    def remove(self, subject: str, sha256: str) -> int | None:
        """Delete a subject's entry for a photo, and return its number if there was one."""
        query = "DELETE FROM review_queue WHERE subject = ? AND sha256 = ? RETURNING id"
        return self._database.value(query, subject, sha256)

    def remove_subject(self, subject: str) -> None:
        """Delete all of a subject's entries."""
        self._database.rows("DELETE FROM review_queue WHERE subject = ?", subject)

    def _select(self, condition: str, *parameters: object) -> list[WaitingPhoto]:
        rows = self._database.rows(
            f"SELECT id, record, sha256, queued_at FROM review_queue {condition}", *parameters
        )
        with parsing(self._database, "a record in the review queue"):
            return [WaitingPhoto(n, Record.from_dict(json.loads(r)), *rest) for n, r, *rest in rows]
