"""From photos and videos to the faces in them, ready to be grouped."""

import io
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from facetool.errors import FileError
from facetool.extraction.pipeline import Pipeline, Reading
from facetool.extraction.request import Request
from facetool.files import file_sha256
from facetool.groups.tracking import Detection, Tracker, Tracklet
from facetool.imaging.decode import Photo, decode_photo
from facetool.imaging.edit import NO_EDIT, Edit
from facetool.imaging.face import Face, FaceChoice, NoFaceError
from facetool.imaging.pages import PICTURE_EXTENSIONS
from facetool.imaging.quality import SCALES, assess, measure
from facetool.intake.record import Record
from facetool.intake.video import VIDEO_EXTENSIONS, Moment, Track, frame_at, is_video, sample_frames
from facetool.job import Job
from facetool.models.families import texture_extractor

MEDIA_EXTENSIONS = PICTURE_EXTENSIONS | VIDEO_EXTENSIONS
MOST_TRACKLETS = 20_000
_NO_FACE = "no face was found"
_DOUBLE_WIDTH = Edit(stretch=2)


@dataclass(frozen=True)
class Sighting(Reading):
    """One of a file's faces. `moment` and `track` are None in a photo."""

    moment: Moment | None = None
    track: Track | None = None
    page: int | None = None
    """Its picture's number, in a TIFF or a PDF that is not one plain photo."""


@dataclass(frozen=True)
class Sightings:
    """A file's faces: a photo's from left to right, a video's track by track."""

    path: Path
    sha256: str = ""
    faces: Sequence[Sighting] = ()
    problem: str | None = None
    """Why there is no face, or why a part of the file could not be read."""

    @property
    def notes(self) -> list[str]:
        """What its photo lacks. A page's note would only repeat its number."""
        notes = (note for it in self.faces if not it.page for note in it.quality.notes)
        return list(dict.fromkeys(notes))


@dataclass(frozen=True, kw_only=True)
class _FrameRequest(Request):
    """`data` is one frame of the video at `path`."""

    moment: Moment


_Step = Moment | Sightings | None
"""What was sent to the workers: a frame, or None for a photo. Any other file ends with its
`Sightings`, as yet without faces."""

_Result = Sightings | list[Detection] | FileError


def read_sightings(
    pipeline: Pipeline,
    records: Sequence[Record],
    choice: FaceChoice,
    job: Job,
    edit: Edit,
) -> Iterator[Sightings]:
    """Yield the faces of each file, in order. With no `choice`, every face is taken.

    Faces are sought, and placed, in each photo or frame as it is after `edit`. Videos are decoded
    here, and their frames go to the workers as photos do. So one long video uses every core, and
    only this machine needs PyAV.
    """
    sent: deque[_Step] = deque()
    results = pipeline.map(_read, _requests(records, choice, edit, job, sent), job)
    with closing(results):
        steps = _paired(sent, results)
        for done, record in enumerate(records):
            job.report("Finding faces", done, len(records))
            tracker = Tracker()
            step, result = next(steps)
            while isinstance(step, Moment):
                job.report(
                    f"Finding faces, at {step.timestamp[:-4]} of a video", done, len(records)
                )
                if isinstance(result, list) and len(tracker.tracklets) <= MOST_TRACKLETS:
                    tracker.add(result)
                step, result = next(steps)
            if step:
                yield _with_tracklets(step, tracker.tracklets)
            elif isinstance(result, FileError):
                yield Sightings(record.path, problem=result.reason)
            else:
                assert isinstance(result, Sightings)
                yield result


def detect_in_frames(
    pipeline: Pipeline,
    path: Path,
    frames: Iterable[tuple[Moment, np.ndarray]],
    edit: Edit,
    job: Job,
) -> Generator[tuple[Moment, list[Detection]], None, None]:
    """Yield the faces in each of these frames of one video, ready for a `Tracker`."""
    sent: deque[Moment] = deque()

    def requests() -> Iterator[Request]:
        for moment, pixels in frames:
            sent.append(moment)
            yield _FrameRequest(path, data=_encoded(pixels, "PPM"), edit=edit, moment=moment)

    with closing(pipeline.map(_read, requests(), job)) as results:
        for result in results:
            if isinstance(result, FileError) and not isinstance(result, NoFaceError):
                raise result
            yield sent.popleft(), result if isinstance(result, list) else []


def frame_photo(path: Path, moment: Moment, job: Job) -> Photo:
    """Return exactly the frame in which a sighting was made, as a PNG."""
    pixels = frame_at(path, moment, job.check)
    return decode_photo(_encoded(pixels, "PNG"), f"{path} at {moment.timestamp}")


def _requests(
    records: Sequence[Record], choice: FaceChoice, edit: Edit, job: Job, sent: deque[_Step]
) -> Iterator[Request]:
    for record in records:
        if record.problem:
            sent.append(Sightings(record.path, problem=record.problem))
        elif record.data or not is_video(record.path):
            sent.append(None)
            yield Request(record.path, choice, record.eyes, data=record.data, edit=edit)
        else:
            sha256, problem = "", None
            try:
                for moment, pixels in sample_frames(record.path, job.check):
                    sha256 = sha256 or file_sha256(record.path, job.check)
                    sent.append(moment)
                    yield _FrameRequest(
                        record.path, choice, data=_encoded(pixels, "PPM"), edit=edit, moment=moment
                    )
            except FileError as error:
                problem = error.reason
            sent.append(Sightings(record.path, sha256, problem=problem))


def _paired(
    sent: deque[_Step], results: Iterator[_Result]
) -> Iterator[tuple[_Step, _Result | None]]:
    """Each step with its result. An end has none."""
    for result in results:
        while isinstance(step := sent.popleft(), Sightings):
            yield step, None
        yield step, result
    while sent:
        yield sent.popleft(), None


def _with_tracklets(video: Sightings, tracklets: list[Tracklet]) -> Sightings:
    if len(tracklets) > MOST_TRACKLETS:
        reason = f"the video has more than the limit of {MOST_TRACKLETS:,} tracks of faces"
        return replace(video, problem=reason)
    faces = [
        Sighting(**vars(it.reading), moment=it.moment, track=tracklet.track)
        for tracklet in tracklets
        for it in tracklet.best
    ]
    return replace(video, faces=faces, problem=video.problem or (None if faces else _NO_FACE))


def _read(pipeline: Pipeline, request: Request) -> Sightings | list[Detection]:
    if isinstance(request, _FrameRequest):
        return _read_frame(pipeline, request)
    pages, seen, problem = request.pages(), list[Sighting](), None
    for number in pages.numbers[: 1 if request.eyes else None]:
        try:
            suited = replace(request, edit=request.edit.suiting(original := pages.photo(number)))
            photo, faces = pipeline.locate(suited, one_only=False, original=original)
        except FileError as error:
            problem = problem or (f"image {number}: " if len(pages) > 1 else "") + error.reason
            continue
        page = None if pages.is_plain else number
        seen += [Sighting(**vars(_reading(pipeline, photo, it)), page=page) for it in faces]
        lacks = photo.notes if pages.is_plain else ()
    if not (seen or problem):
        problem = ". ".join([_NO_FACE, *(note.rstrip(".") for note in lacks)])
    return Sightings(request.path, pages.sha256, seen, problem)


def _read_frame(pipeline: Pipeline, request: _FrameRequest) -> list[Detection]:
    original = request.original()
    photo, faces = pipeline.locate(request, one_only=False, original=original)
    if _may_be_half_width(photo, faces, request.edit):
        # The detector loses faces so squeezed, and places the rest too unsteadily to follow them.
        wide = replace(request, edit=_DOUBLE_WIDTH)
        _, widened = pipeline.locate(wide, one_only=False, original=original)
        faces = [face.moved(_DOUBLE_WIDTH.to_original(photo)) for face in widened] or faces
    if not faces:
        raise NoFaceError(request.path, _NO_FACE)
    return [_detection(photo.pixels, request.moment, _reading(pipeline, photo, it)) for it in faces]


def _reading(pipeline: Pipeline, photo: Photo, face: Face) -> Reading:
    template = pipeline.extractor.template(photo.pixels, face)
    return replace(Reading.of(photo, face), template=template)


def _may_be_half_width(frame: Photo, faces: list[Face], edit: Edit) -> bool:
    """It is taller than wide, and shows no face of an ordinary shape."""
    height, width = frame.pixels.shape[:2]
    stretches = (assess(frame.pixels, face).stretch or 1 for face in faces)
    return edit == NO_EDIT and width < height and all(stretch > 1 for stretch in stretches)


def _detection(pixels: np.ndarray, moment: Moment, reading: Reading) -> Detection:
    # Every family is tracked by the built-in one's texture, whose scale is known.
    extractor = texture_extractor()
    look = extractor.template(pixels, reading.face) * extractor.step
    look /= max(float(np.linalg.norm(look)), 1e-12)
    return Detection(moment, reading, look, _quality(pixels, reading.face))


def _quality(pixels: np.ndarray, face: Face) -> float:
    """Each measure of quality counts 0 where it turns fair and -1 where poor, and 2 at most."""
    return sum(
        min((value - SCALES[name].fair) / (SCALES[name].fair - SCALES[name].poor), 2)
        for name, value in measure(pixels, face).items()
    )


def _encoded(pixels: np.ndarray, kind: str) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return file.getvalue()
