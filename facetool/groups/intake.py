"""Reading files into a case's collection. What is done is kept, so a stopped job resumes."""

import functools
import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from facetool.errors import FileError
from facetool.extraction.assessing import assess_known_face, or_from_thumbnail
from facetool.extraction.pipeline import Pipeline, Reading
from facetool.extraction.request import Request
from facetool.files import file_sha256
from facetool.groups.collection_store import (
    CollectedFile,
    CollectionStore,
    StoredFace,
    choice_key,
    choice_of,
    file_of,
)
from facetool.groups.sightings import Sightings, frame_photo, read_sightings
from facetool.imaging.decode import Photo, read_photo
from facetool.imaging.edit import Edit
from facetool.imaging.face import FaceChoice, is_same_place
from facetool.imaging.pages import Pages
from facetool.intake.record import Failure, Record
from facetool.intake.video import Moment
from facetool.job import Job, Result

_CHANGED = "the file has changed since it was added"
_TRANSACTION = "a transaction is a record to enrol. To group its photo, add that as a file"
_SECONDS_A_COMMIT = 1.0


@dataclass(frozen=True)
class Arrival:
    """A file as it was offered: its hash, or why it has none."""

    path: Path
    choice: str
    sha256: str | None
    problem: str | None


def fingerprint(records: Sequence[Record], rule: FaceChoice, job: Job) -> list[Arrival]:
    """Hash each file, or note why it cannot be read."""
    arrivals = []
    for record in job.each("Checking for new files", records):
        sha256, problem = None, record.problem or (_TRANSACTION if record.data else None)
        try:
            sha256 = None if problem else file_sha256(record.path, job.check)
        except FileError as error:
            problem = error.reason
        problem = problem and problem.encode(errors="backslashreplace").decode()
        choice = choice_key(rule, record.eyes)
        arrivals.append(Arrival(record.path.absolute(), choice, sha256, problem))
    return arrivals


def check_file_unchanged(file: CollectedFile, job: Job) -> None:
    """Refuse a file that no longer has its recorded hash."""
    if file_sha256(file.path, job.check) != file.sha256:
        raise FileError(file.path, _CHANGED)


def photo_of(
    file: CollectedFile, moment: Moment | None, job: Job, page: int | None = None
) -> Photo:
    """Read a file's photo, its frame at `moment` or its `page`, and refuse it if it has changed.

    A frame is checked by its own checksum, which is far quicker than hashing its video.
    """
    if moment:
        return frame_photo(file.path, moment, job)
    if page:
        check_file_unchanged(file, job)
        return Pages.read(file.path).photo(page)
    if (photo := read_photo(file.path)).sha256 != file.sha256:
        raise FileError(file.path, _CHANGED)
    return photo


class CollectionIntake:
    """Read one case's files. `check_open` runs before each write, and may refuse it."""

    def __init__(
        self,
        store: CollectionStore,
        case_id: str,
        pipeline: Pipeline,
        check_open: Callable[[], object],
    ) -> None:
        self._store, self._case_id, self._pipeline = store, case_id, pipeline
        self._check_open = check_open
        self._key, self._detector = pipeline.key, pipeline.detector.key
        self.notes: list[Failure] = []
        """What the photos that were read lack."""

    def register(self, arrivals: Sequence[Arrival], stretch: float | None) -> int:
        """List the files as waiting to be read, inside a transaction.

        Returns how many are new, or have a new stretch.
        """
        new = 0
        # First, since one manifest can give a path several rows, good and bad.
        hashes = {it.path: it.sha256 for it in sorted(arrivals, key=lambda it: bool(it.sha256))}
        for path, sha256 in hashes.items():
            self._store.forget_faceless(self._case_id, path, sha256)
        for it in dict.fromkeys(arrivals):
            known = it.sha256 and self._store.file_with_content(self._case_id, it.sha256)
            if known:
                self._store.update_file(known := self._offered_again(known, it))
                if stretch and stretch != known.stretch:
                    self._store.restretch(known, stretch)
                    new += 1
            else:
                choices = {it.choice: it.sha256 is None}
                self._store.add_file(
                    self._case_id, it.path, it.sha256, choices, it.problem, stretch or 1
                )
                new += it.sha256 is not None
        return new

    def read(self, job: Job) -> None:
        """Read every waiting file, and every face that another model or detector read."""
        with self._store.database.writing():
            for file, faces in self._outdated():
                if not faces[0].moment:  # A new detector may see faces that the old one missed.
                    choices = dict.fromkeys(file.choices, False)
                    self._store.update_file(replace(file, choices=choices))
        waiting: dict[tuple[FaceChoice, Edit], list[tuple[CollectedFile, str]]] = defaultdict(list)
        for file in map(file_of, self._store.file_rows(self._case_id)):
            for choice in file.pending:
                waiting[choice_of(choice)[0], file.edit].append((file, choice))
        for (rule, edit), files in waiting.items():
            records = [Record(file.path, "", eyes=choice_of(it)[1]) for file, it in files]
            with self._saving() as save:
                results = read_sightings(self._pipeline, records, rule, job, edit)
                for (file, choice), found in zip(files, results, strict=True):
                    self.notes += [Failure(str(file.path), note) for note in found.notes]
                    save(self._keep, file.id, choice, edit, found)
        self._read_known_faces(job)
        self.assess(job)

    def assess(self, job: Job) -> None:
        """Assess the faces that were read before flaws were kept."""
        files = self._store.files_unassessed(self._case_id)
        wanted = [(it, face) for it in files for face in self._store.faces_in(it.id)]
        work = functools.partial(self._pipeline.map, assess_known_face)
        with self._saving() as save:
            for _, known, found in _revisit(wanted, work, "Assessing the faces", job):
                thumbnail = functools.partial(self._store.thumbnail, known.id)
                if quality := or_from_thumbnail(found, known.face, thumbnail):
                    save(self._store.set_quality, known.id, quality)

    def _offered_again(self, known: CollectedFile, arrival: Arrival) -> CollectedFile:
        """It may have moved, or been unreachable. Another choice of face adds to a photo's."""
        faces = self._store.faces_in(known.id)
        path = known.path if known.path.is_file() and not known.problem else arrival.path
        if faces and faces[0].moment:
            return replace(known, path=path)
        choices = dict.fromkeys(known.choices, False) if known.problem else known.choices
        return replace(known, path=path, choices={arrival.choice: False} | choices)

    def _keep(self, number: int, choice: str, edit: Edit, found: Sightings) -> None:
        if (file := self._store.file(number)) is None or file.edit != edit:
            return  # Removed, expunged or given another stretch while it was being read.
        if found.faces and found.sha256 != file.sha256:
            found = Sightings(file.path, problem=_CHANGED)
        done = file.choices | {choice: True}
        self._store.update_file(
            replace(file, choices=done, problem=found.problem, is_unreachable=False)
        )
        known = self._store.faces_in(number)
        for seen in found.faces:
            # A face with no page is on the first: only that was read before pages were.
            place = seen.moment, seen.page or 1
            there = (it for it in known if (it.moment, it.page or 1) == place)
            same = (it for it in there if is_same_place(it.face, seen.face))
            if earlier := next(same, None):
                known.remove(earlier)
            face = earlier.id if earlier else self._store.add_face(number, seen)
            self._store.set_reading(face, seen, self._detector, self._key)

    def _outdated(self) -> Iterator[tuple[CollectedFile, list[StoredFace]]]:
        for file in self._store.files_read_otherwise(self._case_id, self._key):
            if faces := [it for it in self._store.faces_in(file.id) if it.pipeline != self._key]:
                yield file, faces

    def _read_known_faces(self, job: Job) -> None:
        """A face keeps its ID, and so every decision on it, even if the new detector misses it."""
        wanted = [(file, face) for file, faces in self._outdated() for face in faces]
        stage = "Reading faces with the new model"
        with self._saving() as save:
            for file, face, found in _revisit(wanted, self._pipeline.read_all, stage, job):
                save(self._keep_again, file.id, face.id, found)

    def _keep_again(self, number: int, face: int, found: Reading | FileError) -> None:
        if (file := self._store.file(number)) is None:
            return
        if isinstance(found, FileError):
            problem = f"it could not be read again for the new model: {found.reason}"
            self._store.update_file(replace(file, problem=problem, is_unreachable=True))
            return
        if file.is_unreachable:
            self._store.update_file(replace(file, problem=None, is_unreachable=False))
        self._store.set_reading(face, found, self._detector, self._key)

    @contextmanager
    def _saving(self) -> Iterator[Callable[..., None]]:
        """Collects writes, and makes them about once a second and when the work stops."""
        writes: list[Callable[[], None]] = []
        last = time.monotonic()

        def commit() -> None:
            nonlocal last
            batch, writes[:] = writes[:], []
            if batch:
                with self._store.database.writing():
                    self._check_open()
                    for write in batch:
                        write()
            last = time.monotonic()

        def save(write: Callable[..., None], *arguments: object) -> None:
            writes.append(lambda: write(*arguments))
            if time.monotonic() - last > _SECONDS_A_COMMIT:
                commit()

        try:
            yield save
        finally:
            commit()


def _revisit(
    wanted: Sequence[tuple[CollectedFile, StoredFace]],
    work: Callable[[Iterator[Request], Job], Generator[Result | FileError, None, None]],
    stage: str,
    job: Job,
) -> Iterator[tuple[CollectedFile, StoredFace, Result | FileError]]:
    """Each stored face, with what `work` makes of it in its photo or frame."""
    sent, ahead = itertools.tee(_request(file, face, job) for file, face in wanted)
    with closing(work((it for it in ahead if isinstance(it, Request)), job)) as results:
        for (file, face), request in zip(job.each(stage, wanted), sent, strict=True):
            yield file, face, next(results) if isinstance(request, Request) else request


def _request(file: CollectedFile, known: StoredFace, job: Job) -> Request | FileError:
    edit = replace(file.edit, deinterlace=not known.moment)  # It changes only a combed photo.
    request = Request(file.path, None, None, file.sha256, known.face, known.detector, edit=edit)
    if not (known.moment or known.page):
        return request
    try:
        data = photo_of(file, known.moment, job, known.page).data
        return replace(request, sha256=None, data=data)
    except FileError as error:
        return error
