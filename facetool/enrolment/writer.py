"""Committing a batch of photos to the gallery: all of it, or none."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from facetool.audit.events.gallery import (
    Enrolled,
    PhotoUpdated,
    QueuedForReview,
    RecordChange,
    ReviewEnrolled,
    WaitingPhotoUpdated,
)
from facetool.audit.log import AuditLog
from facetool.enrolment.changes import Description
from facetool.enrolment.linking import Linker
from facetool.enrolment.outcome import Enrolment
from facetool.errors import FileError
from facetool.extraction.index import Index
from facetool.extraction.pipeline import Reading
from facetool.extraction.request import Request
from facetool.files import MAX_FILE_BYTES, read_at_most
from facetool.gallery.history import withdrawn_photos
from facetool.gallery.particulars import Particulars, write_particulars
from facetool.gallery.records import GalleryPhoto
from facetool.gallery.seals import require_sealed, seal
from facetool.gallery.store_files import drop_stale_templates
from facetool.imaging.face import SeveralFacesError, is_same_place
from facetool.imaging.quality import describe_flaws
from facetool.intake.record import Failure, Record
from facetool.store.originals import OriginalsBatch, read_unchanged

Finished = tuple[Record, Reading | FileError]


@dataclass(frozen=True)
class Update:
    """A photo that is enrolled already, as its source now describes it."""

    record: Record
    sha256: str
    is_intact: bool
    """Whether the gallery's file still holds what was enrolled."""

    reading: Reading | None = None
    """The photo with the row's eyes, where those are not the ones on record."""


class EnrolmentWriter:
    """Check and write batches under the write lock, so that no other process comes between."""

    def __init__(
        self, index: Index, audit: AuditLog, link: bool, accept_changes: bool = False
    ) -> None:
        self._index, self._gallery, self._audit, self._link = index, index.gallery, audit, link
        self._accept_changes = accept_changes
        self._unsealed: set[int] = set()
        """The photos of the batch that is being added."""

        self._linker = Linker(index.gallery, audit)

    def add(self, batch: Sequence[Finished]) -> Enrolment:
        """Enrol the photos that were read, and queue those with several faces."""
        written, added, queued = Enrolment(), [], list[int]()
        self._unsealed = set()
        with self._writing(written) as originals:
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
        with self._writing(written) as originals:
            for update in batch:
                self._update(update, originals, written)
        return written

    def is_needed(self, update: Update, known: GalleryPhoto) -> bool:
        """Whether the update would change anything."""
        if not (owner := self._gallery.particulars(known.subject)):
            return True
        record = update.record
        is_changed = Description.of(self._updated(update, known, owner)) != Description.of(known)
        is_news = owner.adding(record.aliases, record.identifiers) != owner
        return is_changed or is_news or not update.is_intact or self._needs_copy(update, known)

    @contextmanager
    def _writing(self, written: Enrolment) -> Iterator[OriginalsBatch]:
        gallery = self._gallery
        with gallery.database.writing():
            with OriginalsBatch(gallery.originals) as originals:
                yield originals
            written.flagged.extend(self._linker.join_records())
        drop_stale_templates(gallery.database, gallery.templates)

    @cached_property
    def _withdrawn(self) -> set[tuple[str, str]]:
        return withdrawn_photos(self._audit)

    def _add(
        self, record: Record, reading: Reading, originals: OriginalsBatch, written: Enrolment
    ) -> tuple[int, int] | None:
        """Returns the rows of the photo and its subject, if it was added."""
        owner = self._gallery.particulars(*record.ids)
        earlier = self._gallery.any_photo_of(owner.subject) if owner else None
        try:
            _check_name(record, owner)
            self._require_sealed([earlier] if earlier else [])
            if known := earlier and self._gallery.photo_of(earlier.subject, reading.sha256):
                check_same_face(record, reading, known)
            elif held_back := owner and self._if_withdrawn(record, owner, reading, written):
                written.failed.append(held_back)
                return None
            is_linked = self._link and record.data is None
            data = None if is_linked else record.data or read_unchanged(record.path, reading.sha256)
            names = (record.name, *record.aliases)
            new = self._linker.learn(owner or Particulars(record.subject), record, names)
            if owner and earlier and new != owner:
                self._store(earlier, earlier, owner, new)
        except FileError as error:
            written.failed.append(Failure.of(error, record))
            return None
        if known:
            written.unchanged += 1
            return None
        for reason in self._doubts(replace(record, subject=new.subject), reading, earlier):
            written.flagged.append(Failure(str(record.path), reason))
        original = originals.add(data, reading.sha256, reading.extension) if data else None
        subject = self._gallery.add_subject(new.subject, new.name)
        if not owner and new != Particulars(new.subject, new.name):
            write_particulars(self._gallery.database, new)
        found = (
            reading.face,
            self._index.pipeline.detector.key,
            reading.thumbnail,
            reading.quality.flaws,
        )
        photo = self._gallery.add_photo(subject, record, reading.sha256, original, *found)
        self._unsealed.add(photo)
        written.enrolled += 1
        waited = (self._gallery.waiting.remove(it, reading.sha256) for it in sorted(new.ids))
        for entry in filter(None, waited):
            by_hand = reading.face.manual
            self._audit.record(
                ReviewEnrolled(entry=entry, photo=photo, eyes_marked_by_hand=by_hand)
            )
        return photo, subject

    def _doubts(
        self, record: Record, reading: Reading, earlier: GalleryPhoto | None
    ) -> Iterator[str]:
        """Yield each reason why a photo that is about to be enrolled is worth a look."""
        yield from reading.quality.notes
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
                f"{record.subject}. If that was the wrong person, move or remove it"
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
            _check_name(record, owner := self._gallery.particulars(*record.ids))
            data = record.data or read_at_most(record.path, MAX_FILE_BYTES)
        except FileError as error:
            return Failure.of(error, record)
        sha256 = hashlib.sha256(data).hexdigest()
        if owner and self._gallery.photo_of(owner.subject, sha256):  # By a row with its eyes.
            return failure
        if before := self._gallery.waiting.find(record.subject, sha256):
            old = Description.of(before.record)
            new = old.updated(record, self._accept_changes)
            if held_back := self._without_consent(record, old, new, written):
                return held_back
            if change := old.change_to(new, record.subject):
                self._audit.record(WaitingPhotoUpdated(entry=before.id, record=change))
            record = new.put_in(record)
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
            owner = self._gallery.particulars(*record.ids)
            if not (owner and (known := self._gallery.photo_of(owner.subject, update.sha256))):
                raise FileError(record.path, "it was removed or expunged during this enrolment")
            self._require_sealed([known])
            photo = None
            if self._needs_copy(update, known):
                photo = Request(record.path, data=record.data).photo()
                if photo.sha256 != known.sha256:
                    raise FileError(record.path, "the file changed while it was being enrolled")
        except FileError as error:
            written.failed.append(Failure.of(error, record))
            return
        changed = self._updated(update, known, owner)
        old, new = Description.of(known), Description.of(changed)
        is_other = update.reading and _is_another_face(update.reading, known)
        remark = ", so it is enrolled with another face" if is_other else ""
        if held_back := self._without_consent(record, old, new, written, remark):
            written.failed.append(held_back)
            return
        if photo:
            original = originals.add(photo.data, photo.sha256, photo.extension)
            changed = replace(changed, original=original)
        elif not update.is_intact:
            changed = replace(changed, source=record.path.absolute())
        if reading := update.reading:
            found = (self._index.pipeline.detector.key, reading.thumbnail, reading.quality.flaws)
            self._gallery.set_face(known.id, reading.face, *found)
        learned = self._linker.learn(replace(owner, name=new.name), record, record.aliases)
        if photo or reading or changed != known or learned != owner or not update.is_intact:
            self._store(known, changed, owner, learned)
            written.updated += 1
        else:
            written.unchanged += 1

    def _updated(self, update: Update, known: GalleryPhoto, owner: Particulars) -> GalleryPhoto:
        """A row that gives an alias, as those of a merged record do, does not rename anyone."""
        row = (
            replace(update.record, name="")
            if owner.has_alias(update.record.name)
            else update.record
        )
        changed = Description.of(known).updated(row, self._accept_changes).put_in(known)
        return replace(changed, face=update.reading.face) if update.reading else changed

    def _without_consent(
        self, row: Record, old: Description, new: Description, written: Enrolment, remark: str = ""
    ) -> Failure | None:
        """List a row that overwrites the record. Returns its failure if nobody has agreed to it."""
        if not old.is_overwritten_by(new):
            return None
        return self._listed(row, f"{old.change_to(new, row.subject)}{remark}", written)

    def _listed(self, row: Record, what: str, written: Enrolment) -> Failure | None:
        change = Failure(str(row.path), what, row)
        written.changes.append(change)
        if self._accept_changes:
            return None
        written.held_back += 1
        return Failure(change.path, f"{change.reason}. This change needs your consent")

    def _if_withdrawn(
        self, row: Record, owner: Particulars, reading: Reading, written: Enrolment
    ) -> Failure | None:
        """A source that nobody has put right must not undo an examiner's correction unasked."""
        if not any((it, reading.sha256) in self._withdrawn for it in owner.ids):
            return None
        what = f"Subject {owner.subject}: a photo that was moved or removed comes back"
        return self._listed(row, what, written)

    def _store(
        self, known: GalleryPhoto, changed: GalleryPhoto, old: Particulars, new: Particulars
    ) -> None:
        """Change a record, and log both values. Names and IDs are part of each of its photos."""
        photos = self._gallery.photos_of(known.subject) if new != old else [known]
        self._require_sealed([it for it in photos if it.id != known.id])
        write_particulars(self._gallery.database, new)
        self._gallery.update_photo(changed)
        described = Description.of(replace(changed, name=known.name))
        own = Description.of(known).change_to(described, known.subject)
        changes = [*old.changes_to(new), *(own.changes if own else ())]
        change = RecordChange(subject=known.subject, changes=changes) if changes else None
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


def _is_another_face(reading: Reading, known: GalleryPhoto) -> bool:
    return bool(np.abs(reading.face.eyes - known.face.eyes).max() >= 0.25 * known.face.eye_distance)


def check_same_face(record: Record, reading: Reading, known: GalleryPhoto) -> None:
    """Refuse a second face of one photo under one subject, which would pass for the first."""
    if _is_another_face(reading, known):
        reason = f"it is enrolled under {known.subject} with another face"
        raise FileError(record.path, f"{reason}. If that is the wrong one, correct its eyes")


def _check_name(record: Record, owner: Particulars | None) -> None:
    """Two people under one ID would show one's face with the other's name.

    Under a transaction's identifiers, another name is the same person's alias.
    """
    is_other = owner and owner.name and record.name and not owner.has_name(record.name)
    if owner and is_other and not record.identifiers:
        on_record = f"subject {record.subject} is on record as {owner.name}"
        raise FileError(record.path, f"{on_record}, and this row says {record.name}")
