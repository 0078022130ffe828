"""Enrolling photos into the gallery."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from facetool.audit.log import AuditLog
from facetool.enrolment.changes import has_eyes
from facetool.enrolment.outcome import Enrolment
from facetool.enrolment.paging import by_page
from facetool.enrolment.writer import EnrolmentWriter, Finished, Update, check_same_face
from facetool.errors import CancelledError, FileError
from facetool.extraction.index import Index
from facetool.extraction.pipeline import Reading
from facetool.extraction.request import Request
from facetool.files import MAX_FILE_BYTES, file_sha256
from facetool.gallery.records import GalleryPhoto
from facetool.imaging.face import FaceChoice
from facetool.intake.record import Failure, Record
from facetool.intake.sources import Intake
from facetool.intake.spool import Records
from facetool.job import Job
from facetool.store.originals import is_intact

# The time bounds a batch of large photos, and so how long it holds the write lock.
_PHOTOS_A_COMMIT, _SECONDS_A_COMMIT = 256, 1.0
_UPDATES_A_COMMIT = 32


class Enroller:
    """One enrolment. It commits as it goes, so running it again after a stop finishes it."""

    def __init__(self, index: Index, audit: AuditLog, link: bool, accept_changes: bool) -> None:
        self._pipeline, self._gallery = index.pipeline, index.gallery
        self._writer = EnrolmentWriter(index, audit, link, accept_changes)
        self._result = Enrolment()

    def run(self, intake: Intake, choice: FaceChoice, job: Job) -> Enrolment:
        """Enrol the records. A cancelled job returns what it finished."""
        self._result.skipped = intake.skipped
        try:
            new = Records(self._new_records(self._by_page(intake, job), choice))
            self._add(new, choice, job)
        except CancelledError:
            self._result.cancelled = True
        return self._result

    def _by_page(self, intake: Intake, job: Job) -> Iterator[Record]:
        for record in job.each("Checking for photos already enrolled", intake.records):
            for found in by_page(record, self._pipeline, job):
                if isinstance(found, Failure):
                    intake.skipped.append(found)
                else:
                    yield found

    def _new_records(self, records: Iterable[Record], choice: FaceChoice) -> Iterator[Record]:
        """Settle the photos that are already enrolled, without decoding them."""
        updates: list[Update] = []
        for record in records:
            self._result.flagged.extend(Failure(str(record.path), note) for note in record.notes)
            record = record.requiring_subject()
            if (subject := self._gallery.spelling_of(record.subject)) != record.subject:
                record = replace(record, subject=subject)
            try:
                known = self._enrolled_as(record)
                reading = self._with_other_eyes(record, known, choice) if known else None
            except FileError as error:
                self._result.failed.append(Failure.of(error, record))
                continue
            if known is None:
                yield record
                continue
            update = Update(record, known.sha256, is_intact(known.path, known.sha256), reading)
            if self._writer.is_needed(update, known):
                updates.append(update)
            else:
                self._result.unchanged += 1
            if len(updates) >= _UPDATES_A_COMMIT:
                self._result.add(self._writer.update(updates))
                updates.clear()
        if updates:
            self._result.add(self._writer.update(updates))

    def _enrolled_as(self, record: Record) -> GalleryPhoto | None:
        if record.problem or not (owner := self._gallery.particulars(*record.ids)):
            return None
        if not 0 < Request(record.path, data=record.data).size <= MAX_FILE_BYTES:
            return None  # Reading it gives the reason at once, where hashing could take minutes.
        sha256 = (
            hashlib.sha256(record.data).hexdigest() if record.data else file_sha256(record.path)
        )
        return self._gallery.photo_of(owner.subject, sha256)

    def _with_other_eyes(
        self, record: Record, known: GalleryPhoto, choice: FaceChoice
    ) -> Reading | None:
        """Read an enrolled photo again if its row corrects the eyes."""
        request = Request(record.path, choice, record.eyes, known.sha256, data=record.data)
        if record.eyes and not has_eyes(known, record.eyes):
            reading = self._pipeline.read(request)
            return None if has_eyes(known, reading.face.eyes) else reading
        if not record.eyes and isinstance(choice, int):
            check_same_face(record, self._pipeline.read(request), known)
        return None

    def _add(self, records: Records, choice: FaceChoice, job: Job) -> None:
        """A thread commits each batch while this one keeps the workers fed with the next."""
        batch: list[Finished] = []
        committing: list[Future[Enrolment]] = []
        due = time.monotonic() + _SECONDS_A_COMMIT
        with ThreadPoolExecutor(1) as thread:
            try:
                for finished in self._pipeline.read_records(records, choice, job):
                    batch.append(finished)
                    if len(batch) >= _PHOTOS_A_COMMIT or time.monotonic() > due:
                        full, batch = batch, []
                        if committing:
                            self._result.add(committing.pop().result())
                        committing.append(thread.submit(self._writer.add, full))
                        due = time.monotonic() + _SECONDS_A_COMMIT
            finally:
                if committing:
                    self._result.add(committing.pop().result())
                if batch:
                    self._result.add(self._writer.add(batch))
