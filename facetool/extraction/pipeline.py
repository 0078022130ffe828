"""From files to templates, wherever the work runs."""

import copy
import functools
import hashlib
import importlib.util
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, Self

import cv2
import numpy as np

from facetool.errors import FacetoolError, FileError
from facetool.extraction.request import Request
from facetool.extraction.workers import Batch, Workers, run_in_order
from facetool.features.extractor import Extractor
from facetool.imaging.align import transform_points, warp
from facetool.imaging.decode import Photo
from facetool.imaging.face import Face, FaceChoice, choose_face, is_same_place
from facetool.imaging.ghosts import without_ghosts
from facetool.imaging.pages import Pages
from facetool.imaging.quality import Quality, assess
from facetool.intake.record import Eyes, Record
from facetool.job import Job, Result
from facetool.shipped import missing_extra

THUMBNAIL_SIZE = (128, 160)
BatchWork = Callable[["Pipeline", Batch], list]


class Detector(Protocol):
    """A face detector with landmarks. `key` identifies its model and version."""

    key: str

    def find(self, pixels: np.ndarray) -> list[Face]:
        """Detect every face in (height, width, 3) RGB pixels."""

    def rough_faces(self, pixels: np.ndarray) -> list[Face]:
        """Detect in a small picture at its own scale, with no refining."""

    def from_eyes(self, pixels: np.ndarray, eyes: np.ndarray) -> Face:
        """Place a face from its eyes: (2, 2), each as x and y in pixels."""


@dataclass(frozen=True)
class Reading:
    """What is extracted from one photo: its hash, face, thumbnail, quality and template."""

    sha256: str
    extension: str
    face: Face
    thumbnail: bytes = field(repr=False)
    quality: Quality
    template: np.ndarray = field(default_factory=lambda: np.empty(0, np.int8))
    """(dimensions,) int8."""

    @classmethod
    def of(cls, photo: Photo, face: Face) -> Self:
        """Extract everything but the template."""
        portrait, quality = thumbnail(photo.pixels, face), assess(photo.pixels, face, photo.notes)
        return cls(photo.sha256, photo.extension, face, portrait, quality)


@dataclass(frozen=True)
class Pipeline:
    """A detector and one family's extractor, loaded on use so that a worker can be sent it."""

    family: str
    packs: Path
    pack_names: tuple[str, ...]
    """The models that it needs from the folder `packs`."""

    load_detector: Callable[[Path], Detector]
    load_extractor: Callable[[Path], Extractor]
    """Each loader is given `packs`, and caches what it loads."""

    scheduler: str | None = None
    """The address of a Dask cluster to read files on."""

    @property
    def detector(self) -> Detector:
        return self.load_detector(self.packs)

    @property
    def extractor(self) -> Extractor:
        return self.load_extractor(self.packs)

    @property
    def key(self) -> str:
        """A hash that identifies everything that goes into making a template."""
        return hashlib.sha256(f"{self.detector.key} {self.extractor.key}".encode()).hexdigest()

    def faces_in(self, photo: Photo) -> list[Face]:
        """Detect a photo's faces, from left to right. A document's ghost portrait is not one."""
        return without_ghosts(photo.pixels, self.detector.find(photo.pixels))

    def first_with_faces(self, pages: Pages) -> list[int]:
        """Number a file's first two pictures that show a face. One that is damaged may."""
        shown: list[int] = []
        for number in pages.numbers:
            with suppress(FileError):
                if not self.detector.find(pages.photo(number).pixels):
                    continue
            if len(shown := [*shown, number]) == 2:
                break
        return shown

    def lone_page(self, pages: Pages) -> int:
        """Return the number of a file's one picture with a face, or refuse it for having more."""
        shown = self.first_with_faces(pages) if len(pages) > 1 else []
        if len(shown) > 1:
            found = f"more than one of its {len(pages)} images may show a face"
            raise FileError(pages.name, f"{found}. Save the one to use as a file of its own")
        return shown[0] if shown else 1

    def face_from_eyes(self, photo: Photo, eyes: Eyes | np.ndarray) -> Face:
        """Place a face from two marked eyes, in pixels, or refuse marks that cannot be eyes."""
        try:
            return self.detector.from_eyes(photo.pixels, np.asarray(eyes))
        except ValueError as error:
            raise FileError(photo.name, str(error)) from None

    def face_again(self, photo: Photo, known: Face, known_by: str | None) -> Face:
        """Return a known face as this detector places it: the same person, never a bystander."""
        if known_by == self.detector.key:
            return known
        if known.manual:
            return self.face_from_eyes(photo, known.eyes)
        return next((f for f in self.detector.find(photo.pixels) if is_same_place(f, known)), known)

    def locate(
        self, request: Request, *, one_only: bool, original: Photo | None = None
    ) -> tuple[Photo, list[Face]]:
        """Return the edited picture, and the face that the request asks for.

        Where it asks for none, every detected face is returned, unless `one_only` requires a
        choice. `original` is the page to look in, where the caller has chosen one.
        """
        if original is None and (request.sha256 or request.known_face):
            original = request.original()
        elif original is None:
            pages = request.pages()
            original = pages.photo(1 if request.eyes else self.lone_page(pages))
        photo = request.edit.apply(original)
        if request.known_face:
            return photo, [self.face_again(photo, request.known_face, request.known_by)]
        if request.eyes:
            eyes = transform_points(request.edit.from_original(original), np.array(request.eyes))
            return photo, [self.face_from_eyes(photo, eyes)]
        faces = self.faces_in(photo)
        if one_only or (faces and request.choice is not None):
            faces = [choose_face(faces, request.choice, photo)]
        return photo, faces

    def read(self, request: Request) -> Reading:
        """Read one photo in this process, or refuse it."""
        (reading,) = self._read_batch([request])
        if isinstance(reading, FileError):
            raise reading
        return reading

    def read_all(
        self, requests: Iterable[Request], job: Job
    ) -> Generator[Reading | FileError, None, None]:
        """Read photos in order, on workers if there are enough of them."""
        return self._map_batches(Pipeline._read_batch, requests, job)

    def read_records(
        self, records: Sequence[Record], choice: FaceChoice, job: Job
    ) -> Iterator[tuple[Record, Reading | FileError]]:
        """Yield each record with its reading, lazily."""
        behind, ahead = itertools.tee(records)
        requests = (Request(r.path, choice, r.eyes, data=r.data) for r in ahead if not r.problem)
        with closing(self.read_all(requests, job)) as readings:
            for done, record in enumerate(behind):
                job.report("Reading photos", done, len(records))
                problem = record.problem and FileError(record.path, record.problem)
                yield record, problem or next(readings)

    def map(
        self,
        function: Callable[["Pipeline", Request], Result],
        requests: Iterable[Request],
        job: Job,
    ) -> Generator[Result | FileError, None, None]:
        """Yield each request's result, or the FileError that `function` raised, in order.

        `function` must be importable by name, since it may run in another process or machine.
        """
        return self._map_batches(functools.partial(_one_by_one, function), requests, job)

    def _map_batches(
        self, function: BatchWork, requests: Iterable[Request], job: Job
    ) -> Generator[Any, None, None]:
        work = functools.partial(_work, function, self)
        cluster = functools.partial(self._cluster, self.scheduler, work) if self.scheduler else None
        yield from run_in_order(functools.partial(work, self.packs), requests, job, cluster)

    def _cluster(self, address: str, work: Callable[[Path, Batch], list]) -> Workers:
        if not importlib.util.find_spec("distributed"):
            raise FacetoolError(f"A cluster needs {missing_extra('dask')}.")
        from facetool.extraction.dask_workers import DaskWorkers

        return DaskWorkers(address, work, self.packs, self.pack_names)

    def _read_batch(self, batch: Batch) -> list[Reading | FileError]:
        """Read photos together, since a network runs a fifth faster on several faces at once."""
        extractor, _ = self.extractor, self.detector  # A damaged model is not a photo's fault.
        found: list[Reading | FileError] = []

        def faces() -> Iterator[tuple[np.ndarray, Face]]:
            for request in batch:
                try:
                    photo, (face,) = self.locate(request, one_only=True)
                except FileError as error:
                    found.append(_bare(error))
                    continue
                found.append(Reading.of(photo, face))
                yield photo.pixels, face

        templates = iter(extractor.templates(faces()))
        return [
            it if isinstance(it, FileError) else replace(it, template=next(templates))
            for it in found
        ]


def thumbnail(pixels: np.ndarray, face: Face) -> bytes:
    """Return a JPEG portrait of the face with its eyes level."""
    portrait = cv2.cvtColor(warp(pixels, to_thumbnail(face), THUMBNAIL_SIZE), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", portrait, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def to_thumbnail(face: Face) -> np.ndarray:
    """Return the (2, 3) matrix from a photo's pixels to those of this face's thumbnail."""
    width, height = THUMBNAIL_SIZE
    across, down = face.eyes[1] - face.eyes[0]
    angle, zoom = float(np.degrees(np.arctan2(down, across))), 0.8 * width / face.size
    matrix = np.array(cv2.getRotationMatrix2D(face.centre.tolist(), angle, zoom))
    matrix[:, 2] += np.array([width / 2, height * 0.58]) - face.centre
    return matrix


def _work(function: BatchWork, pipeline: Pipeline, packs: Path, batch: Batch) -> list:
    return function(replace(pipeline, packs=packs), batch)


def _one_by_one(
    function: Callable[[Pipeline, Request], Result], pipeline: Pipeline, batch: Batch
) -> list[Result | FileError]:
    _ = pipeline.key  # A damaged model is one refusal, not one for every file.
    results: list[Result | FileError] = []
    for request in batch:
        try:
            results.append(function(pipeline, request))
        except FileError as error:
            results.append(_bare(error))
    return results


def _bare(error: FileError) -> FileError:
    """Copy an error without its traceback, which would keep a photo's pixels alive."""
    return copy.copy(error)
