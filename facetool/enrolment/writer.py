"""Committing a batch of photos to the gallery: all of it, or none."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from facetool.audit.events.gallery import (
    Enrolled,
    PhotoUpdated,
    QueuedForReview,
    ReviewEnrolled,
    WaitingPhotoUpdated,
)
from facetool.audit.log import AuditLog
from facetool.enrolment.changes import Description
from facetool.enrolment.outcome import Enrolment
from facetool.errors import FileError
from facetool.extraction.index import Index
from facetool.extraction.pipeline import Reading
from facetool.extraction.request import Request
from facetool.files import MAX_FILE_BYTES, read_at_most
from facetool.gallery.records import GalleryPhoto
from facetool.gallery.seals import require_sealed, seal
from facetool.imaging.face import SeveralFacesError, is_same_place
from facetool.imaging.quality import describe_flaws
from facetool.intake.record import Eyes, Failure, Record
from facetool.store.originals import OriginalsBatch, read_unchanged
from facetool.tags import slug

Finished = tuple[Record, Reading | FileError]


@dataclass(frozen=True)
class Update:
    """A photo that is enrolled already, as its source now describes it."""

    record: Record
    sha256: str
    is_intact: bool
    """Whether the gallery's file still holds what was enrolled."""


class EnrolmentWriter:
    """Check and write batches under the write lock, so that no other process comes between."""

    def __init__(
        self, index: Index, audit: AuditLog, link: bool, accept_changes: bool = False
    ) -> None:
        self._index, self._gallery, self._audit, self._link = index, index.gallery, audit, link
        self._accept_changes = accept_changes
        self._unsealed: set[int] = set()
        """The photos of the batch that is being added."""

    def add(self, batch: Sequence[Finished]) -> Enrolment:
        """Enrol the photos that were read, and queue those with several faces."""
        written, added, queued = Enrolment(), [], list[int]()
        self._unsealed = set()
        with self._gallery.database.writing(), OriginalsBatch(self._gallery.originals) as originals:
            for record, reading in batch:
                if isinstance(reading, FileError):
                    written.failed.append(self._set_aside(record, reading, written, queued))
                elif ids := self._add(record, reading, originals, written):
                    added.append((*ids, reading.template))
            if added:
                photos, subjects, templates = zip(*added, strict=True)
                self._index.store.add(photos, subjects, np.array(templates))
                enrolled = partial(Enrolled, first_photo=photos[0], photos=len(photos))
                seal(self._audit, photos, enrolled)
                self._unsealed = set()
            if queued:
                self._audit.record(QueuedForReview(entries=queued))
        return written

    def update(self, batch: Sequence[Update]) -> Enrolment:
        """Bring enrolled photos into line with their sources."""
        written = Enrolment()
        with self._gallery.database.writing(), OriginalsBatch(self._gallery.originals) as originals:
            for update in batch:
                self._update(update, originals, written)
        return written

    def is_needed(self, update: Update, known: GalleryPhoto) -> bool:
        """Whether the update would change anything."""
        old = Description.of(known)
        is_changed = old.updated(update.record, self._accept_changes) != old
        return is_changed or not update.is_intact or self._needs_copy(update, known)

    def _add(
        self, record: Record, reading: Reading, originals: OriginalsBatch, written: Enrolment
    ) -> tuple[int, int] | None:
        """Returns the rows of the photo and its subject, if it was added."""
        earlier = self._gallery.any_photo_of(record.subject)
        try:
            _check_name(record, earlier)
            self._require_sealed([earlier] if earlier else [])
            if earlier and (known := self._gallery.photo_of(record.subject, reading.sha256)):
                check_same_face(record, reading, known)
                written.unchanged += 1
                return None
            is_linked = self._link and record.data is None
            data = None if is_linked else record.data or read_unchanged(record.path, reading.sha256)
            if earlier and record.name and not earlier.name:
                self._store(earlier, replace(earlier, name=record.name))
        except FileError as error:
            written.failed.append(Failure.of(error, record))
            return None
        for reason in self._doubts(record, reading, earlier):
            written.flagged.append(Failure(str(record.path), reason))
        original = originals.add(data, reading.sha256, reading.extension) if data else None
        subject = self._gallery.add_subject(record.subject, record.name)
        found = (
            reading.face,
            self._index.pipeline.detector.key,
            reading.thumbnail,
            reading.quality.flaws,
        )
        photo = self._gallery.add_photo(subject, record, reading.sha256, original, *found)
        self._unsealed.add(photo)
        written.enrolled += 1
        if entry := self._gallery.waiting.remove(record.subject, reading.sha256):
            by_hand = reading.face.manual
            self._audit.record(
                ReviewEnrolled(entry=entry, photo=photo, eyes_marked_by_hand=by_hand)
            )
        return photo, subject

    def _doubts(
        self, record: Record, reading: Reading, earlier: GalleryPhoto | None
    ) -> Iterator[str]:
        """Yield each reason why a photo that is about to be enrolled is worth a look."""
        if twin := self._twin(reading):
            yield f"this face is enrolled under both {twin.subject} and {record.subject}"
        # The images of one transaction share its path.
        if (
            earlier
            and not record.data
            and self._gallery.has_photo_from(earlier.subject, record.path)
        ):
            yield (
                "the file has changed, and its earlier photo stays enrolled under "
                f"{record.subject}. If that was the wrong person, expunge them and enrol again"
            )
        elif earlier and record.is_named_by_file:
            yield f"it joins subject {record.subject}, who is enrolled from {earlier.source}"
        if poor := describe_flaws(reading.quality.flaws):
            yield f"{poor}, so a likeness to it counts for little. Add a better photo if you can"

    def _twin(self, reading: Reading) -> GalleryPhoto | None:
        # Thousands of records may share a placeholder photo, and then the first settles it.
        for limit in (1, -1):
            same_file = self._gallery.photos_with_content(reading.sha256, limit)
            twin = next((p for p in same_file if is_same_place(p.face, reading.face)), None)
            if twin or not same_file:
                break
        return twin

    def _set_aside(
        self, record: Record, refusal: FileError, written: Enrolment, queued: list[int]
    ) -> Failure:
        """A photo with several faces joins the review queue. Returns the failure to report."""
        failure = Failure.of(refusal, record)
        if not isinstance(refusal, SeveralFacesError):
            return failure
        try:
            _check_name(record, self._gallery.any_photo_of(record.subject))
            data = record.data or read_at_most(record.path, MAX_FILE_BYTES)
        except FileError as error:
            return Failure.of(error, record)
        sha256 = hashlib.sha256(data).hexdigest()
        if self._gallery.photo_of(record.subject, sha256):  # By another row, with its eyes.
            return failure
        if before := self._gallery.waiting.find(record.subject, sha256):
            old = Description.of(before.record)
            new = old.updated(record, self._accept_changes)
            if held_back := self._without_consent(record, old, new, written):
                return held_back
            if change := old.change_to(new, record.subject):
                self._audit.record(WaitingPhotoUpdated(entry=before.id, record=change))
            record = replace(record, **vars(new))
        is_linked = self._link and record.data is None
        entry = self._gallery.waiting.put(record, sha256, None if is_linked else data)
        if not before:
            queued.append(entry)
        written.waiting += 1
        found = f"{refusal.faces} faces were found"
        where = "in the Gallery screen, or with `facetool gallery review`"
        reason = f"{found}. It waits in the review queue as number {entry}: choose the face {where}"
        return replace(failure, reason=reason)

    def _update(self, update: Update, originals: OriginalsBatch, written: Enrolment) -> None:
        record = update.record
        try:
            if not (known := self._gallery.photo_of(record.subject, update.sha256)):
                raise FileError(record.path, "its subject was expunged during this enrolment")
            self._require_sealed([known])
            photo = None
            if self._needs_copy(update, known):
                photo = Request(record.path, data=record.data).photo()
                if photo.sha256 != known.sha256:
                    raise FileError(record.path, "the file changed while it was being enrolled")
        except FileError as error:
            written.failed.append(Failure.of(error, record))
            return
        old = Description.of(known)
        new = old.updated(record, self._accept_changes)
        if held_back := self._without_consent(record, old, new, written):
            written.failed.append(held_back)
            return
        changed = replace(known, **vars(new))
        if photo:
            original = originals.add(photo.data, photo.sha256, photo.extension)
            changed = replace(changed, original=original)
        elif not update.is_intact:
            changed = replace(changed, source=record.path.absolute())
        self._store(known, changed)
        written.updated += 1

    def _without_consent(
        self, row: Record, old: Description, new: Description, written: Enrolment
    ) -> Failure | None:
        """List a row that overwrites the record. Returns its failure if nobody has agreed to it."""
        if not old.is_overwritten_by(new):
            return None
        change = Failure(str(row.path), str(old.change_to(new, row.subject)), row)
        written.changes.append(change)
        if self._accept_changes:
            return None
        written.held_back += 1
        return Failure(change.path, f"{change.reason}. This change needs your consent")

    def _store(self, known: GalleryPhoto, changed: GalleryPhoto) -> None:
        """Change a record, and log both values. A new name is part of all the subject's records."""
        is_renamed = changed.name != known.name
        photos = self._gallery.photos_of(known.subject) if is_renamed else [known]
        self._require_sealed(photos)
        self._gallery.rename_subject(known.subject, changed.name)
        self._gallery.update_photo(changed)
        change = Description.of(known).change_to(Description.of(changed), known.subject)
        event = partial(PhotoUpdated, photo=known.id, record=change)
        seal(self._audit, [it.id for it in photos], event)

    def _require_sealed(self, photos: Sequence[GalleryPhoto]) -> None:
        """Sealing anew must not vouch for a record that someone has altered."""
        if older := [it.id for it in photos if it.id not in self._unsealed]:
            require_sealed(self._gallery.database, older)

    def _needs_copy(self, update: Update, known: GalleryPhoto) -> bool:
        if known.original:
            return not update.is_intact
        return not self._link or update.record.data is not None


def is_near(eyes: Eyes | np.ndarray, known: GalleryPhoto) -> bool:
    """Whether (2, 2) eye positions are those of the photo's enrolled face."""
    return bool(np.abs(np.asarray(eyes) - known.face.eyes).max() < 0.25 * known.face.eye_distance)


def check_same_face(record: Record, reading: Reading, known: GalleryPhoto) -> None:
    """Refuse a second face of one photo under one subject, which would pass for the first."""
    if not is_near(reading.face.eyes, known):
        reason = f"it is enrolled under {known.subject} with another face"
        raise FileError(record.path, f"{reason}. Expunge that first")


def _check_name(record: Record, enrolled: GalleryPhoto | None) -> None:
    """Two people under one ID would show one's face with the other's name."""
    if enrolled and enrolled.name and record.name and slug(record.name) != slug(enrolled.name):
        on_record = f"subject {record.subject} is on record as {enrolled.name}"
        raise FileError(record.path, f"{on_record}, and this row says {record.name}")
