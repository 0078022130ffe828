"""Frames of a video file as upright RGB pixels with exact timestamps. PyAV is imported on use."""

import itertools
import sys
import zlib
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from facetool.combing import deinterlaced, is_combed
from facetool.errors import FileError, naming_file
from facetool.files import ordinary_size
from facetool.intake.video_clock import Clock
from facetool.kinds import VIDEO, kind_of_file, start_of
from facetool.shipped import missing_extra

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.frame import VideoFrame
    from av.video.stream import VideoStream

MAX_FILE_BYTES = 20_000_000_000
MAX_HOURS = 6
MAX_PIXELS = 36_000_000
SAMPLES_A_SECOND = 4
EVERY_FRAME = range(sys.maxsize)

VIDEO_EXTENSIONS = VIDEO.extensions | {".ogg"}

# FFmpeg's names for the allowed containers. None of these opens another file, as a playlist or a
# concat script would. Only the first few state their length; FFmpeg guesses that of the others.
_OF_STATED_LENGTH = ("mov", "matroska", "avi", "asf", "flv", "mxf")
_STREAMED = ("mpegts", "mpeg", "ogg", "dhav")
_RAW = ("h264", "hevc", "m4v", "mpegvideo", "mjpeg", "jpeg_pipe", "mpjpeg")
_ONLY_THIS_FILE = {
    "format_whitelist": ",".join(_OF_STATED_LENGTH + _STREAMED + _RAW),
    "protocol_whitelist": "none",
}
# More frames than a recorder leaves between two key frames, and than a decoder holds back.
_RUN_UP, _RUN_ON = 300, 32
_MOST_STRETCH = 4
_MISSING_SECONDS = 0.5
_UNREADABLE = (
    "this is not a video that facetool can read (MP4, MOV, MKV, WebM, AVI, MPEG, WMV, FLV, Ogg, "
    "MXF, DAV, or raw H.264, H.265 or MJPEG). If its recorder's player shows it, export it as MP4"
)
_TOO_LONG = f"the video is longer than the limit of {MAX_HOURS} hours, and the rest was not read"
_TOO_MANY_PIXELS = f"its frames are larger than the limit of {MAX_PIXELS // 10**6} megapixels"


def is_video(path: str | PathLike[str]) -> bool:
    """Tell a video by its content, or by its extension so that damage is named as such."""
    return kind_of_file(path) is VIDEO


def timestamp(seconds: float) -> str:
    """Format a time as hours, minutes and seconds: 0:01:02.040."""
    minutes, milliseconds = divmod(round(max(seconds, 0) * 1000), 60_000)
    return f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


@dataclass(frozen=True)
class Moment:
    """One frame of a video. Its time in the file, if it has one, is `pts * Fraction(time_base)`.

    Workspaces store it as JSON under these field names.
    """

    number: int
    """Counted from 0, in the order shown."""

    pts: int
    time_base: str
    seconds: float
    """From the start of the file, as a player counts. It never runs backwards."""

    checksum: int
    """Of the pixels, since recordings that were joined can repeat a timestamp."""

    is_deinterlaced: bool = False

    @property
    def timestamp(self) -> str:
        return timestamp(self.seconds)


@dataclass(frozen=True)
class Track:
    """The span of a tracklet: the first sampled frame that shows its face, and the last.

    Workspaces store it as JSON under these field names.
    """

    number: int
    first_frame: int
    last_frame: int
    start: float
    """In seconds, as is `end`."""

    end: float

    def overlaps(self, other: "Track") -> bool:
        """Tell whether two tracklets of one video share a frame, and so show two people."""
        return self.first_frame <= other.last_frame and other.first_frame <= self.last_frame


def sample_frames(
    path: Path, check: Callable[[], None], also: Container[int] = ()
) -> Iterator[tuple[Moment, np.ndarray]]:
    """Yield the first frame of each quarter second, and those numbered in `also`.

    Each is (height, width, 3) RGB. `check` runs for every packet, and may raise. Damage raises
    FileError only after all that can still be read.
    """
    with _opened(path) as video:
        slot, samples = None, 0
        for number, (frame, seconds) in enumerate(video.frames(check)):
            previous, slot = slot, seconds * SAMPLES_A_SECOND // 1
            if (slot != previous or number in also) and not frame.is_corrupt:
                # Counted, since a recorder that waits for motion leaves gaps of hours.
                samples += slot != previous
                if samples > MAX_HOURS * 3600 * SAMPLES_A_SECOND:
                    raise FileError(path, _TOO_LONG)
                yield video.sample(number, frame, seconds)
        video.check_whole()


def frame_at(path: Path, moment: Moment, check: Callable[[], None]) -> np.ndarray:
    """Return the pixels that `sample_frames` gave for this moment."""
    with _opened(path) as video:
        for frame in video.frames_near(moment, check):
            pixels = video.picture(frame, moment)
            if zlib.crc32(pixels.data) == moment.checksum:
                return pixels
    # Some containers cannot seek exactly, and counting from the start always can.
    with _opened(path) as video:
        for number, (frame, _) in enumerate(video.frames(check)):
            agreements = frame.pts == moment.pts, number == moment.number
            if any(agreements):
                pixels = video.picture(frame, moment)
                if all(agreements) or zlib.crc32(pixels.data) == moment.checksum:
                    return pixels
    raise FileError(path, f"the video has no frame at {moment.timestamp}")


@contextmanager
def _opened(path: Path) -> Iterator["_Video"]:
    if not (size := ordinary_size(path)):
        raise FileError(path, "the file is empty")
    if size > MAX_FILE_BYTES:
        raise FileError(path, f"the video is larger than the limit of {MAX_FILE_BYTES // 10**9} GB")
    try:
        import av
    except ImportError:
        raise FileError(path, f"reading video needs {missing_extra('video')}") from None
    with naming_file(path):
        file = path.open("rb")  # FFmpeg would read some names as addresses.
    # Recorders write titles in any encoding, which PyAV refuses by default before 19.
    is_strict = int(av.__version__.split(".")[0]) < 19
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if is_strict else {}
    try:
        with file, av.open(file, "r", container_options=_ONLY_THIS_FILE, **lenient) as container:
            cover = av.stream.Disposition.attached_pic
            streams = [it for it in container.streams.video if not it.disposition & cover]
            if not streams:
                raise FileError(path, "the file holds no video")
            yield _Video(path, container, max(streams, key=_area))
    except (av.FFmpegError, OSError):
        is_known = VIDEO.starts(start_of(path))
        reason = "the video is damaged, cut short or encrypted" if is_known else _UNREADABLE
        raise FileError(path, reason) from None


def _area(stream: "VideoStream") -> int:
    codec = stream.codec_context
    return codec.width * codec.height if codec else 0


class _Video:
    """An open video stream, which notes damage as its frames are read."""

    def __init__(self, path: Path, container: "InputContainer", stream: "VideoStream") -> None:
        if not (stream.codec_context and stream.time_base):
            raise FileError(path, "its video is in a coding that facetool cannot read")
        self._path, self._stream, self._container = path, stream, container
        self._format, self._clock = container.format.name.split(",")[0], Clock(container, stream)
        if _area(stream) > MAX_PIXELS:
            raise FileError(path, _TOO_MANY_PIXELS)
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        self._damaged_at: float | None = None
        self._read_to = 0.0

    def sample(self, number: int, frame: "VideoFrame", seconds: float) -> tuple[Moment, np.ndarray]:
        """Return a frame's moment and its picture, which is deinterlaced where it is combed."""
        assert frame.pts is not None
        stored = frame.to_ndarray(format="rgb24")
        combed = is_combed(stored)
        pixels = self._upright(frame, deinterlaced(stored) if combed else stored)
        time_base, checksum = str(self._clock.time_base), zlib.crc32(pixels.data)
        return Moment(number, frame.pts, time_base, seconds, checksum, combed), pixels

    def picture(self, frame: "VideoFrame", moment: Moment) -> np.ndarray:
        """Return a frame's picture, made as that of `moment` was."""
        stored = frame.to_ndarray(format="rgb24")
        return self._upright(frame, deinterlaced(stored) if moment.is_deinterlaced else stored)

    def frames_near(self, moment: Moment, check: Callable[[], None]) -> Iterator["VideoFrame"]:
        """Yield the frames that are likely to be the one at `moment`, decoding few others."""
        import av

        if self._format in _RAW:  # With no times to seek by, packets are counted.
            start = max(moment.number - _RUN_UP, 0)
            frames = (frame for frame, _ in self.frames(check, start))
            yield from itertools.islice(frames, moment.number - start + _RUN_ON)
            return
        with suppress(av.FFmpegError):  # Reading then begins at the start.
            self._container.seek(moment.pts, stream=self._stream)
        for frame, _ in self.frames(check):
            if frame.pts == moment.pts:
                yield frame
            if frame.pts is None or frame.pts >= moment.pts:
                return

    def frames(
        self, check: Callable[[], None], start: int = 0
    ) -> Iterator[tuple["VideoFrame", float]]:
        """Yield every frame from packet `start` on with its seconds, passing over damage."""
        import av

        try:
            for packet in itertools.islice(self._container.demux(), start, None):
                check()
                time = packet.dts if packet.pts is None else packet.pts
                if time is not None and packet.time_base:
                    end = (time + (packet.duration or 0)) * float(packet.time_base)
                    self._read_to = max(self._read_to, end)
                # An empty packet with a time repeats the last frame. With none, it ends the stream.
                if packet.stream is not self._stream or (not packet.size and time is not None):
                    continue
                try:
                    frames = self._stream.decode(packet)
                except av.FFmpegError:
                    frames = []
                    self._note_damage()
                for frame in frames:
                    if frame.is_corrupt:
                        self._note_damage()
                    yield frame, self._clock.time(frame)
        except av.FFmpegError:
            self._note_damage()

    def check_whole(self) -> None:
        """Refuse a video whose frames were damaged, or ended before the file says they do."""
        if self._damaged_at is not None:
            raise FileError(self._path, f"the video is damaged at {timestamp(self._damaged_at)}")
        stated, origin = (self._container.duration or 0) / 10**6, float(self._clock.origin)
        if self._format == "avi":  # Its duration is guessed from the file's size.
            stated = float(self._stream.frames * self._clock.time_base)
        is_short = self._read_to - min(origin, 0) < stated - _MISSING_SECONDS
        if is_short and self._format in _OF_STATED_LENGTH:
            place = f"{timestamp(self._clock.seconds)} of {timestamp(stated - max(origin, 0))}"
            raise FileError(self._path, f"the video is cut short at {place}")

    def _upright(self, frame: "VideoFrame", pixels: np.ndarray) -> np.ndarray:
        """Return a frame as a player shows it: square pixels, turned or mirrored as stated."""
        stretch = float(self._stream.sample_aspect_ratio or 1)
        if not 1 / _MOST_STRETCH <= stretch <= _MOST_STRETCH:
            raise FileError(self._path, "the video is damaged: its pixels have no likely shape")
        if stretch != 1:
            size = round(frame.width * max(stretch, 1)), round(frame.height * max(1 / stretch, 1))
            if size[0] * size[1] > MAX_PIXELS:
                raise FileError(self._path, _TOO_MANY_PIXELS)
            pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
        if matrix := frame.side_data.get("DISPLAYMATRIX"):
            # A stored point (x, y) is shown at (ax + cy, bx + dy).
            a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
            if abs(b) > abs(a):
                pixels, a, d = pixels.swapaxes(0, 1), c, b
            pixels = pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
        return np.ascontiguousarray(pixels)

    def _note_damage(self) -> None:
        if self._damaged_at is None:
            self._damaged_at = self._clock.seconds
