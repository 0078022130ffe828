"""`Workspace.records`: reading, correcting and merging the gallery's records."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from facetool.audit.entry import Entry
from facetool.audit.log import AuditLog
from facetool.audit.redaction import Person
from facetool.cases.folding import build_case
from facetool.enrolment import merging
from facetool.enrolment.corrections import Correction, Corrector
from facetool.errors import FacetoolError
from facetool.extraction.pipeline import Reading
from facetool.extraction.request import Request
from facetool.gallery.history import corrections_since
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.gallery.store_files import drop_stale_templates
from facetool.gallery.subject_record import SubjectRecord, required_record
from facetool.intake.known_mappings import KnownMappings
from facetool.intake.record import Eyes
from facetool.models.registry import Models
from facetool.workspace.expunging.held_models import forget_in_matchers
from facetool.workspace.upkeep.erasure import finish_erasures, promise_erasure


class Records:
    """A subject is named by any of their IDs. Each change is logged with both its values."""

    def __init__(self, gallery: Gallery, models: Models, audit: AuditLog) -> None:
        self._gallery, self._models, self._audit = gallery, models, audit
        self._corrector = Corrector(gallery, audit)
        self.mappings = KnownMappings(gallery.database)

    def get(self, subject: str) -> SubjectRecord:
        """Return the record as it is today, following merges."""
        return required_record(self._gallery, subject)

    def corrections(self, subject: str, since: Entry | int = 0) -> list[str]:
        """Say how the record has been corrected since an audit entry, a sentence each."""
        return corrections_since(self._audit, subject, since)

    def merged_into(self, subject: str) -> list[str]:
        """Return the IDs whose merges into this record can be undone, oldest first."""
        standing = merging.standing_merges(self._corrector, self.get(subject).particulars)
        return [it.subject for it in standing.values()]

    def correct(self, subject: str, **changes: Any) -> SubjectRecord:
        """Change the name, birth date, tags, aliases or other IDs: the fields of `Correction`."""
        with self._changing():
            subject = self.get(subject).subject
            self._corrector.correct(subject, Correction(**changes))
        return self.get(subject)

    def add_alias(self, subject: str, alias: str) -> SubjectRecord:
        """Add another name that the subject goes by."""
        return self.correct(subject, add_aliases=[alias])

    def correct_photo(
        self,
        photo: GalleryPhoto,
        *,
        tags: Mapping[str, str] | None = None,
        eyes: Eyes | None = None,
    ) -> SubjectRecord:
        """Change one photo's tags, or its eyes, which its thumbnail and templates then follow."""
        found = None
        if eyes is not None:
            pipeline = self._models.pipeline()
            original = Request(photo.path, sha256=photo.sha256).photo()
            face = pipeline.face_from_eyes(original, eyes)
            found = Reading.of(original, face), pipeline.detector.key
        with self._changing():
            self._corrector.correct_photo(photo, tags or {}, found)
        return self.get(photo.subject)

    def move_photo(self, photo: GalleryPhoto, to: str, name: str = "") -> SubjectRecord:
        """Move a photo to the record `to`, and return that. A new ID makes one, with this name."""
        with self._changing():
            self._corrector.move_photo(photo, to, name)
            return self.get(self._gallery.photos([photo.id])[0].subject)

    def remove_photo(self, photo: GalleryPhoto) -> SubjectRecord:
        """Delete a photo for good. A case that lists it keeps its copy, and a hold refuses it."""
        with self._changing():
            self._refuse_if_held(photo)
            self._corrector.remove_photo(photo)
            is_last = not self._gallery.photos_with_content(photo.sha256, 1)
            alone = Person(photo.sha256, (), {photo.sha256}, is_enrolled=False)
            stale = forget_in_matchers(self._models, alone) if is_last else []
            promise_erasure(self._gallery.database, 0, [photo.sha256], stale)
        finish_erasures(self._gallery)
        return self.get(photo.subject)

    def merge(self, keep: str, other: str) -> SubjectRecord:
        """Make two records one. `other`'s name becomes an alias, and its ID still finds them."""
        with self._changing():
            merging.merge(self._corrector, keep, other)
        return self.get(keep)

    def undo_merge(self, subject: str) -> tuple[SubjectRecord, SubjectRecord]:
        """Bring back the merged record with this ID, or else the last that was merged into it.

        Returns the record that stays, and the one that is back.
        """
        with self._changing():
            kept, back = merging.undo_merge(self._corrector, subject)
        return self.get(kept), self.get(back)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._gallery.database.writing():
            yield
        drop_stale_templates(self._gallery.database, self._gallery.templates)

    def _refuse_if_held(self, photo: GalleryPhoto) -> None:
        citing = dict.fromkeys(it.case_id for it in self._audit.mentioning(photo.sha256))
        if any(build_case(self._audit.of_case(it)).is_on_hold for it in citing if it):
            # To name the case would tell a blind examiner whom its list holds.
            raise FacetoolError(
                "A case on legal hold cites this photo, so it stays until the hold is lifted."
            )
