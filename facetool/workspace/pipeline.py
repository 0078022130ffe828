"""From files to templates, in this process or on every core."""

import functools
import hashlib
import os
import signal
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from facetool.errors import FacetoolError, FileError
from facetool.features.extractor import Extractor
from facetool.imaging.align import warp
from facetool.imaging.decode import Photo, read_photo
from facetool.imaging.face import Face, FaceChoice, choose_face, is_same_place
from facetool.imaging.finder import EmbeddedFinder
from facetool.intake.record import Eyes, Failure, Record
from facetool.job import Job
from facetool.packs import ModelPacks
from facetool.workspace.families import BUILT_IN_FAMILIES

THUMBNAIL_SIZE = (128, 160)
# Starting workers takes about as long as reading this much in one process.
_PARALLEL_FROM_FILES, _PARALLEL_FROM_BYTES = 150, 20_000_000


class Finder(Protocol):
    key: str

    def find(self, pixels: np.ndarray) -> list[Face]: ...

    def from_eyes(self, pixels: np.ndarray, eyes: np.ndarray) -> Face: ...


@dataclass(frozen=True)
class Request:
    path: Path
    choice: FaceChoice = None
    eyes: Eyes | None = None
    sha256: str | None = None
    """What the file must still hold, for a photo that is already enrolled."""

    known_face: Face | None = None
    known_by: str | None = None
    """The key of the finder that gave `known_face`."""


@dataclass(frozen=True)
class Reading:
    sha256: str
    extension: str
    face: Face
    template: np.ndarray
    thumbnail: bytes = field(repr=False)


@dataclass(frozen=True)
class Pipeline:
    """A family with the workspace's finder. It holds only names, so it can be sent to a worker."""

    family: str
    packs: Path
    pack_hashes: tuple[tuple[str, str], ...]

    @property
    def finder(self) -> Finder:
        return _load_finder(self.packs, dict(self.pack_hashes).get("yunet"))

    @property
    def extractor(self) -> Extractor:
        if self.family in BUILT_IN_FAMILIES:
            return _load_built_in(self.family)
        return _load_pack(self.packs, self.family, dict(self.pack_hashes)[self.family])

    @property
    def key(self) -> str:
        """Names everything that makes a template."""
        return hashlib.sha256(f"{self.finder.key} {self.extractor.key}".encode()).hexdigest()

    def face_from_eyes(self, photo: Photo, eyes: Eyes | np.ndarray) -> Face:
        try:
            return self.finder.from_eyes(photo.pixels, np.asarray(eyes))
        except ValueError as error:
            raise FileError(photo.name, str(error)) from None

    def face_again(self, photo: Photo, known: Face, known_by: str | None) -> Face:
        """An enrolled face as this finder places it: the same person, never a bystander."""
        if known_by == self.finder.key:
            return known
        if known.manual:
            return self.face_from_eyes(photo, known.eyes)
        return next((f for f in self.finder.find(photo.pixels) if is_same_place(f, known)), known)

    def read(self, request: Request) -> Reading | FileError:
        extractor = self.extractor
        try:
            photo = read_photo(request.path)
            if request.sha256 not in (None, photo.sha256):
                raise FileError(request.path, "the file has changed since it was enrolled")
            face = self._locate(photo, request)
        except FileError as error:
            return error
        template = extractor.template(photo.pixels, face)
        return Reading(photo.sha256, photo.extension, face, template, thumbnail(photo.pixels, face))

    def read_all(self, requests: Sequence[Request]) -> Iterator[Reading | FileError]:
        """In order. Closing the iterator stops the work."""
        _ = self.key  # A damaged model is one refusal, not one for every photo.
        if not _is_worth_workers(requests):
            yield from map(self.read, requests)
            return
        import joblib  # Slow to import, and a search never needs it.

        # Several photos a batch, but few enough that a cancellation is felt at once.
        parallel = joblib.Parallel(
            -1, return_as="generator", batch_size=8, initializer=_start_worker
        )
        readings = parallel(map(joblib.delayed(self.read), requests))
        try:
            while (reading := next(readings, None)) is not None:
                yield reading
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of unfinished tasks.
                readings.close()

    def read_records(
        self, records: Sequence[Record], choice: FaceChoice, job: Job
    ) -> Iterator[tuple[Record, Reading | Failure]]:
        readings = self.read_all(
            [Request(r.path, choice, r.eyes) for r in records if not r.problem]
        )
        for done, record in enumerate(records):
            job.report("Reading photos", done, len(records))
            reading = FileError(record.path, record.problem) if record.problem else next(readings)
            if isinstance(reading, FacetoolError):
                yield record, Failure(reading.path, reading.reason, record)
            else:
                yield record, reading

    def _locate(self, photo: Photo, request: Request) -> Face:
        if request.known_face:
            return self.face_again(photo, request.known_face, request.known_by)
        if request.eyes:
            return self.face_from_eyes(photo, request.eyes)
        return choose_face(self.finder.find(photo.pixels), request.choice, photo)


def thumbnail(pixels: np.ndarray, face: Face) -> bytes:
    """A JPEG portrait of the face with its eyes level."""
    width, height = THUMBNAIL_SIZE
    across, down = face.eyes[1] - face.eyes[0]
    angle, zoom = float(np.degrees(np.arctan2(down, across))), 0.8 * width / face.size
    matrix = np.array(cv2.getRotationMatrix2D(face.centre.tolist(), angle, zoom))
    matrix[:, 2] += np.array([width / 2, height * 0.58]) - face.centre
    portrait = cv2.cvtColor(warp(pixels, matrix, THUMBNAIL_SIZE), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", portrait, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def _is_worth_workers(requests: Sequence[Request]) -> bool:
    if len(requests) >= _PARALLEL_FROM_FILES:
        return True
    sizes = [request.path.stat().st_size for request in requests if os.path.isfile(request.path)]  # noqa: PTH113
    return len(sizes) > 1 and sum(sizes) >= _PARALLEL_FROM_BYTES


def _start_worker() -> None:
    cv2.setNumThreads(1)  # There is a worker on every core already.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle.


# The hash is an argument so that a model replaced under the same name is loaded afresh.
@functools.lru_cache(maxsize=2)
def _load_finder(packs: Path, yunet_sha256: str | None) -> Finder:
    return ModelPacks(packs).finder() or EmbeddedFinder()


@functools.lru_cache(maxsize=3)
def _load_pack(packs: Path, family: str, sha256: str) -> Extractor:
    return ModelPacks(packs).extractor(family)


@functools.cache
def _load_built_in(family: str) -> Extractor:
    return BUILT_IN_FAMILIES[family]()
