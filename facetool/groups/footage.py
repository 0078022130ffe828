"""One video as a source of probes: a frame, or a face followed through its frames."""

import math
from collections.abc import Collection, Container, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facetool.audit.events.photos import Frame
from facetool.errors import FileError, naming_file
from facetool.extraction.pipeline import Pipeline
from facetool.extraction.probe import Probe, open_probe
from facetool.files import file_sha256
from facetool.groups.sightings import MOST_TRACKLETS, detect_in_frames, frame_photo
from facetool.groups.tracking import LONGEST_GAP, Tracker, Tracklet
from facetool.imaging.decode import Photo
from facetool.imaging.edit import NO_EDIT, Edit
from facetool.imaging.face import Face, FaceChoice, is_same_place
from facetool.intake.record import Eyes
from facetool.intake.video import EVERY_FRAME, Moment, Track, sample_frames, timestamp
from facetool.job import Job
from facetool.search.pool import MOST_POOLED

FRAMES_A_TRACK = 8
_SECONDS_LOOKED_BACK = 8
_MOST_LISTED = 30


class Seen(NamedTuple):
    """A tracked face in one frame, in the pixels of the edited picture."""

    moment: Moment
    face: Face
    quality: float


@dataclass(frozen=True)
class FaceTrack:
    """One face, followed through consecutive frames."""

    span: Track
    seen: list[Seen] = field(repr=False)

    @property
    def best(self) -> Seen:
        return max(self.seen, key=lambda it: it.quality)

    def __str__(self) -> str:
        span, (moment, face, _) = self.span, self.best
        x, y = face.centre
        return (
            f"track {span.number} from {timestamp(span.start)} to {timestamp(span.end)}, best at "
            f"{moment.timestamp} near {x:.0f},{y:.0f} with {face.eye_distance:.0f} pixels between "
            "the eyes"
        )


class SeveralTracksError(FileError):
    """The video shows several faces, and none was chosen."""

    why = ""
    tracks: Sequence[FaceTrack] = ()


class Footage:
    """A video that has been opened for searching. `Workspace.probes.open_video` makes one.

    Any frame can be opened. Faces are followed through the frames that grouping samples.
    """

    def __init__(self, pipeline: Pipeline, path: Path, job: Job) -> None:
        self.path, self._pipeline = path, pipeline
        self.moments: list[Moment] = []
        """Those read so far. The list only grows, so another thread may watch it."""

        self.problem: str | None = None
        """Why a part of the video could not be read, once reading has come that far."""

        # Recordings that were joined can repeat a time, so a frame is known by its hash too.
        self._opened: dict[tuple[Frame | None, str], Moment] = {}
        self._is_read, self._stamp = False, self._file_stamp()
        self.read(job, until=-math.inf)
        self.sha256 = file_sha256(path, job.check)

    def read(self, job: Job | None = None, until: float = math.inf) -> None:
        """Fill `moments`, to the end or until past a time in seconds."""
        if self._is_read or (self.moments and self.moments[-1].seconds > until):
            return
        job = job or Job()
        for place, (moment, _) in enumerate(self._frames(job, EVERY_FRAME)):
            job.report(f"Reading the video, at {moment.timestamp[:-4]}", 0, 0)
            if place == len(self.moments):
                self.moments.append(moment)
            if moment.seconds > until:
                return
        self._is_read = True

    def moment_at(self, seconds: float, job: Job | None = None) -> Moment:
        """Return the frame nearest to a time."""
        self.read(job, until=seconds)
        last = max(self.moments, key=lambda it: it.seconds)
        if not 0 <= seconds <= last.seconds + LONGEST_GAP:
            ending = self.problem or f"the last is at {last.timestamp}"
            raise FileError(self.path, f"there is no frame at {seconds:g} seconds: {ending}")
        return min(self.moments, key=lambda it: abs(it.seconds - seconds))

    def frame(
        self,
        at: float | Moment,
        face: FaceChoice = None,
        eyes: Eyes | None = None,
        edit: Edit = NO_EDIT,
        job: Job | None = None,
    ) -> Probe:
        """Open a frame, by its time in seconds, as `Workspace.open_probe` opens a photo."""
        moment = at if isinstance(at, Moment) else self.moment_at(at, job)
        photo, video = self._open(moment, job or Job())
        return replace(open_probe(self._pipeline, photo, face, eyes, edit), video=video)

    def follow(self, frame: Probe, job: Job | None = None) -> list[Probe]:
        """Return a frame, and then frames from the whole track of its chosen face."""
        job, face = job or Job(), frame.required_face()
        moment, back = self._moment_of(frame), float(_SECONDS_LOOKED_BACK)
        while True:
            start = moment.seconds - back
            track = self._track_through(moment, face, start, frame.edit, job)
            if start <= 0 or track.span.start - start > LONGEST_GAP:
                break
            back *= 4  # It may have begun earlier still.
        others = [it for it in _spread(track.seen, FRAMES_A_TRACK) if it.moment != moment]
        return [frame, *self._stills(others, frame.edit, job)]

    def tracks(self, edit: Edit = NO_EDIT, job: Job | None = None) -> list[FaceTrack]:
        """Follow every face through the whole video. They are numbered as they appear, from 1."""
        followed: dict[Tracklet, list[Seen]] = {}
        for _ in self._follow_all(followed, -math.inf, edit, job or Job()):
            pass
        return [FaceTrack(it.track, seen) for it, seen in followed.items()]

    def track(
        self,
        numbers: int | Collection[int] = (),
        face: FaceChoice = None,
        edit: Edit = NO_EDIT,
        job: Job | None = None,
    ) -> list[Probe]:
        """Return frames from the whole of a track, or of several of one person, the best first.

        With no number, it takes the only track, or the one that `face` chooses by its rule.
        """
        if isinstance(face, int):
            raise FileError(self.path, "a face's number counts within one frame, so give its time")
        job, wanted = job or Job(), [numbers] if isinstance(numbers, int) else sorted({*numbers})
        if not (tracks := self.tracks(edit, job)):
            reason = "no face was found. If there is one, open its frame and mark its eyes"
            raise FileError(self.path, f"{self.problem}, and {reason}" if self.problem else reason)
        chosen = self._named(tracks, wanted) if wanted else [self._only(tracks, face, edit, job)]
        count = max(min(FRAMES_A_TRACK, MOST_POOLED // len(chosen)), 1)
        seen = [it for track in chosen for it in _spread(track.seen, count)]
        return self._stills(sorted(seen, key=lambda it: -it.quality), edit, job)

    def frame_file(self, video: Frame | None, sha256: str) -> bytes:
        """Read again the PNG of a frame that was opened, by its citation and its hash."""
        return self._open(self._opened[video, sha256], Job())[0].data

    def _named(self, tracks: list[FaceTrack], numbers: list[int]) -> list[FaceTrack]:
        for number in numbers:
            if not 1 <= number <= len(tracks):
                raise self._choose_among(tracks, f"there is no track {number}")
        chosen = [tracks[number - 1] for number in numbers]
        for one, other in combinations((it.span for it in chosen), 2):
            if one.overlaps(other):
                pair = f"tracks {one.number} and {other.number}"
                raise FileError(self.path, f"{pair} are in sight at once, so they are two people")
        return chosen

    def _only(self, tracks: list[FaceTrack], face: FaceChoice, edit: Edit, job: Job) -> FaceTrack:
        if len(tracks) == 1:
            return tracks[0]
        if face == "largest":
            return max(tracks, key=lambda it: it.best.face.size)
        if face == "central":
            (still,) = self._stills([tracks[0].best], edit, job)
            middle = np.array(still.photo.pixels.shape[1::-1]) / 2
            return min(tracks, key=lambda it: float(np.linalg.norm(it.best.face.centre - middle)))
        raise self._choose_among(tracks, f"{len(tracks)} tracks of faces were found")

    def _choose_among(self, tracks: list[FaceTrack], why: str) -> SeveralTracksError:
        longest = sorted(tracks, key=lambda it: -len(it.seen))[:_MOST_LISTED]
        listed = "; ".join(map(str, sorted(longest, key=lambda it: it.span.number)))
        rest = f"; and {len(tracks) - len(longest):,} shorter" if len(longest) < len(tracks) else ""
        error = SeveralTracksError(self.path, f"{why}. Choose a frame, or one of: {listed}{rest}")
        error.why, error.tracks = why, tracks
        return error

    def _track_through(
        self, moment: Moment, face: Face, start: float, edit: Edit, job: Job
    ) -> FaceTrack:
        """Track from `start`, only until the face that is at `moment` has gone."""
        followed: dict[Tracklet, list[Seen]] = {}
        own = None
        with closing(self._follow_all(followed, start, edit, job, [moment.number])) as moments:
            for now in moments:
                if now == moment:
                    here = (it for it in followed if it.last.moment == moment)
                    own = next(
                        (it for it in here if is_same_place(it.last.reading.face, face)), None
                    )
                if now.number >= moment.number and (
                    own is None or abs(now.seconds - own.last.moment.seconds) > LONGEST_GAP
                ):
                    break
        if own is None:
            reason = (
                f"the detector does not see this face at {moment.timestamp}, so cannot follow it"
            )
            raise FileError(self.path, reason)
        return FaceTrack(own.track, followed[own])

    def _follow_all(
        self,
        followed: dict[Tracklet, list[Seen]],
        start: float,
        edit: Edit,
        job: Job,
        also: Container[int] = (),
    ) -> Generator[Moment, None, None]:
        """Yield each moment from `start` on, once its faces have been added to `followed`."""
        tracker = Tracker()
        frames = (it for it in self._frames(job, also) if it[0].seconds >= start)
        with closing(detect_in_frames(self._pipeline, self.path, frames, edit, job)) as found:
            for moment, detections in found:
                job.report(f"Following faces, at {moment.timestamp[:-4]}", 0, 0)
                if detections:
                    tracker.add(detections)
                if len(tracker.tracklets) > MOST_TRACKLETS:
                    limit = f"the limit of {MOST_TRACKLETS:,} tracks of faces"
                    raise FileError(self.path, f"the video has more than {limit}")
                for it in (it for it in tracker.tracklets if it.last in detections):
                    seen = Seen(moment, it.last.reading.face, it.last.quality)
                    followed.setdefault(it, []).append(seen)
                yield moment

    def _frames(self, job: Job, also: Container[int]) -> Iterator[tuple[Moment, np.ndarray]]:
        """Damage is only noted, so long as some of the video can be read."""
        self._require_unchanged()
        has_frames = False
        try:
            for frame in sample_frames(self.path, job.check, also):
                has_frames = True
                yield frame
        except FileError as error:
            if not has_frames:
                raise
            self.problem = error.reason
        if not has_frames:
            raise FileError(self.path, "the video has no frames")

    def _stills(self, seen: Sequence[Seen], edit: Edit, job: Job) -> list[Probe]:
        stills = []
        for moment, face, _ in job.each("Reading the track's frames", seen):
            photo, video = self._open(moment, job)
            stills.append(Probe(edit.apply(photo), (face,), face, photo, edit, video=video))
        return stills

    def _open(self, moment: Moment, job: Job) -> tuple[Photo, Frame]:
        self._require_unchanged()
        photo = frame_photo(self.path, moment, job)
        video = Frame(sha256=self.sha256, timestamp=moment.timestamp)
        self._opened[video, photo.sha256] = moment
        return photo, video

    def _moment_of(self, frame: Probe) -> Moment:
        if moment := self._opened.get((frame.video, frame.photo.sha256)):
            return moment
        raise FileError(frame.photo.name, f"this is not a frame of {self.path}")

    def _file_stamp(self) -> tuple[int, int]:
        with naming_file(self.path):
            status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def _require_unchanged(self) -> None:
        """Its hash goes on record with each frame, and a recorder may still be writing it."""
        if self._file_stamp() != self._stamp:
            raise FileError(self.path, "the video has changed since it was opened. Open it again")


def _spread(seen: Sequence[Seen], count: int) -> list[Seen]:
    """Take the best frame from each of `count` equal parts of a track."""
    parts = np.array_split(np.arange(len(seen)), min(count, len(seen)))
    return [max((seen[place] for place in part), key=lambda it: it.quality) for part in parts]
