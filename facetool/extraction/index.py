"""One family's view of the gallery: its templates, brought up to date on demand."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from facetool.errors import FacetoolError, FileError
from facetool.extraction.assessing import assess_known_face, or_from_thumbnail
from facetool.extraction.pipeline import Pipeline, Reading
from facetool.extraction.request import Request
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.gallery.seals import require_sealed
from facetool.gallery.store_files import drop_stale_templates
from facetool.gallery.templates import Snapshot, TemplateStore
from facetool.imaging.quality import Flaws
from facetool.intake.record import Failure, Record
from facetool.job import Job
from facetool.matching.reference import fingerprints

_PHOTOS_A_QUERY = 256
_PHOTOS_A_COMMIT = 128


def all_photos(gallery: Gallery, ids: list[int]) -> list[GalleryPhoto]:
    """Return each ID's verified record, or refuse: a shorter list would misname templates."""
    with gallery.database.reading():
        require_sealed(gallery.database, ids)
        photos = gallery.photos(ids)
    if len(photos) < len(ids):
        raise FacetoolError(
            "Someone was expunged or a photo removed meanwhile, so try again. If this persists, "
            "the templates are damaged, and `facetool gallery check` rebuilds them."
        )
    return photos


def _source_of(photo: GalleryPhoto) -> tuple[int, int, bytes]:
    return photo.id, photo.subject_id, photo.face.points.tobytes()


class Index:
    """The gallery's templates as one pipeline makes them."""

    def __init__(self, gallery: Gallery, pipeline: Pipeline) -> None:
        self.gallery, self.pipeline = gallery, pipeline
        self.store = TemplateStore(
            gallery.database,
            gallery.templates,
            pipeline.key,
            pipeline.family,
            len(pipeline.extractor.step),
        )

    def update(self, job: Job) -> list[Failure]:
        """Make the templates that are missing. What is done is kept, so a stopped job resumes.

        Returns the photos that could not be read, with their subjects. Each call retries them.
        """
        drop_stale_templates(self.gallery.database, self.gallery.templates)
        pending, failures = self.store.pending_photos(), []
        photos, ahead = itertools.tee(
            photo
            for start in range(0, len(pending), _PHOTOS_A_QUERY)
            for photo in self.gallery.photos(pending[start : start + _PHOTOS_A_QUERY])
        )
        requests = (Request(p.path, None, None, p.sha256, p.face, p.detector) for p in ahead)
        readings = self.pipeline.read_all(requests, job)
        finished: list[tuple[GalleryPhoto, Reading]] = []
        try:
            for done, (photo, reading) in enumerate(zip(photos, readings, strict=True)):
                job.report(f"Adding {self.pipeline.family} to the gallery", done, len(pending))
                if isinstance(reading, FileError):
                    failures.append(Failure.of(reading, Record(photo.path, photo.subject)))
                else:
                    finished.append((photo, reading))
                if len(finished) >= _PHOTOS_A_COMMIT:
                    self._commit(finished)
        finally:
            readings.close()
            self._commit(finished)
        return failures

    def flaws(self, photos: Sequence[GalleryPhoto], job: Job | None = None) -> list[Flaws]:
        """Return each photo's flaws, first assessing and storing those that are not known.

        That is a write, so do not call this inside `Database.reading`.
        """
        known = {photo.id: photo.flaws for photo in photos}
        if unknown := [number for number, flaws in known.items() if flaws is None]:
            current = self.gallery.photos(unknown)  # The caller's may be from before a write.
            known |= {photo.id: photo.flaws for photo in current}
            assessed = self._assess([it for it in current if it.flaws is None], job or Job())
            while batch := dict(itertools.islice(assessed, _PHOTOS_A_COMMIT)):
                self._keep_flaws(batch)
                known |= batch
        return [known[photo.id] or {} for photo in photos]

    def owners(self, snapshot: Snapshot) -> np.ndarray:
        """Return (photos, 2) fingerprints of each photo's subject and content."""
        photos = all_photos(self.gallery, snapshot.photos.tolist())
        return fingerprints(text for p in photos for text in (p.subject, p.sha256)).reshape(-1, 2)

    def _assess(self, photos: list[GalleryPhoto], job: Job) -> Iterator[tuple[int, Flaws]]:
        requests = (Request(it.path, sha256=it.sha256, known_face=it.face) for it in photos)
        with closing(self.pipeline.map(assess_known_face, requests, job)) as results:
            for photo in job.each("Assessing the gallery's photos", photos):
                thumbnail = functools.partial(self.gallery.thumbnail, photo.id)
                if quality := or_from_thumbnail(next(results), photo.face, thumbnail):
                    yield photo.id, quality.flaws

    def _keep_flaws(self, batch: dict[int, Flaws]) -> None:
        if not self.gallery.database.is_read_only:
            with self.gallery.database.writing():
                for photo, flaws in batch.items():
                    self.gallery.set_flaws(photo, flaws)

    def _commit(self, finished: list[tuple[GalleryPhoto, Reading]]) -> None:
        batch, finished[:] = finished[:], []
        if batch:
            with self.gallery.database.writing():
                # A photo that was moved, or given other eyes, while it was read stays pending.
                now = set(map(_source_of, self.gallery.photos([photo.id for photo, _ in batch])))
                batch = [it for it in batch if _source_of(it[0]) in now]
                self.store.add(
                    [photo.id for photo, _ in batch],
                    [photo.subject_id for photo, _ in batch],
                    np.array([reading.template for _, reading in batch]),
                )
