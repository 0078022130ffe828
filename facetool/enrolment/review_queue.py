"""The review queue: an analyst chooses the face in each gallery photo that shows several."""

from collections.abc import Callable
from dataclasses import replace

from facetool.audit.events.gallery import ReviewDismissed, ReviewViewed
from facetool.audit.log import AuditLog
from facetool.enrolment.outcome import Enrolment
from facetool.enrolment.writer import EnrolmentWriter
from facetool.errors import FacetoolError, FileError
from facetool.extraction.index import Index
from facetool.extraction.probe import Probe, open_probe
from facetool.extraction.request import Request
from facetool.gallery.records import Gallery
from facetool.gallery.waiting import WaitingPhoto
from facetool.imaging.decode import decode_photo
from facetool.job import Job
from facetool.models.registry import Models
from facetool.store.originals import check_unchanged, read_unchanged

Watch = Callable[[Callable[[], Enrolment], Job], Enrolment]
"""Runs an enrolment, and adds its new leads and duplicates."""


class ReviewQueue:
    """`Workspace.review_queue`. An entry is named by its number, which is never reused."""

    def __init__(self, gallery: Gallery, models: Models, audit: AuditLog, watch: Watch) -> None:
        self._watch = watch
        self._gallery, self._models, self._audit = gallery, models, audit
        self._waiting = gallery.waiting

    def count(self) -> int:
        """Return how many photos are waiting."""
        return self._waiting.count()

    def entries(self, limit: int = -1) -> list[WaitingPhoto]:
        """List the waiting photos, oldest first."""
        return self._waiting.oldest(limit)

    def open(self, number: int) -> Probe:
        """Open a waiting photo with its faces, and none chosen. Viewing is recorded."""
        entry = self._entry(number)
        path, data = entry.record.path, self._waiting.image(number)
        if data is None:
            data = read_unchanged(path, entry.sha256)
        check_unchanged(path, data, entry.sha256)
        probe = open_probe(self._models.pipeline(), decode_photo(data, str(path)))
        self._audit.record(ReviewViewed(entry=number))
        # Another detector may now see one face, and it may be the bystander's.
        return replace(probe, face=None)

    def resolve(self, number: int, chosen: Probe, job: Job | None = None) -> Enrolment:
        """Enrol the photo with the face of `chosen`, which is what `open` gave, with a choice."""
        return self._watch(lambda: self._enrol(number, chosen), job or Job())

    def _enrol(self, number: int, chosen: Probe) -> Enrolment:
        entry = self._entry(number)
        if chosen.photo.sha256 != entry.sha256:
            raise FileError(chosen.photo.name, f"this is not the photo of number {number}")
        if chosen.face is None:
            raise FileError(chosen.photo.name, "choose a face, or mark the eyes")
        if chosen.edit.stretch != 1:
            reason = "a gallery photo is enrolled as it is, so choose its face without a stretch"
            raise FileError(chosen.photo.name, reason)
        record = replace(entry.record, data=self._waiting.image(number))
        index = Index(self._gallery, self._models.pipeline())
        face, detector = chosen.face_in_original(), index.pipeline.detector.key
        reading = index.pipeline.read(
            Request(record.path, None, None, entry.sha256, face, detector, record.data)
        )
        with self._gallery.database.writing():
            self._entry(number)  # Someone else may have settled it, or expunged its subject.
            # A record that holds its image is copied, so only a linked photo stays linked.
            written = EnrolmentWriter(index, self._audit, link=True).add([(record, reading)])
            if written.failed:
                raise FileError(written.failed[0].path, written.failed[0].reason)
        return written

    def dismiss(self, number: int) -> None:
        """Forget the photo. Enrolling its source again brings it back."""
        with self._gallery.database.writing():
            entry = self._entry(number)
            self._waiting.remove(entry.record.subject, entry.sha256)
            self._audit.record(ReviewDismissed(entry=number))

    def _entry(self, number: int) -> WaitingPhoto:
        entry = self._waiting.get(number) if 0 < number < 2**63 else None
        if entry is None:
            raise FacetoolError(f"Number {number} is not in the review queue.")
        return entry
