"""Frames of a video file as upright RGB pixels with exact timestamps. PyAV is imported on use."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from facetool.errors import FileError, naming_file
from facetool.files import ordinary_size
from facetool.shipped import missing_extra

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.frame import VideoFrame
    from av.video.stream import VideoStream

MAX_FILE_BYTES = 20_000_000_000
MAX_HOURS = 6
MAX_PIXELS = 36_000_000
SAMPLES_A_SECOND = 4

# FFmpeg's name for each allowed container, with its extensions. None of these opens another file,
# as a playlist or a concat script would.
_CONTAINERS = {
    "mov": (".mp4", ".m4v", ".mov", ".3gp", ".3g2"),
    "matroska": (".mkv", ".webm"),
    "avi": (".avi",),
    "mpegts": (".ts", ".mts", ".m2ts"),
    "mpeg": (".mpg", ".mpeg", ".vob"),
    "asf": (".wmv", ".asf"),
    "flv": (".flv",),
    "ogg": (".ogv",),
}
VIDEO_EXTENSIONS: frozenset[str] = frozenset().union(*_CONTAINERS.values())

_ONLY_THIS_FILE = {"format_whitelist": ",".join(_CONTAINERS), "protocol_whitelist": "none"}
_MOST_STRETCH = 4
_MISSING_SECONDS = 0.5
_UNREADABLE = (
    "this is not a video that facetool can read "
    "(MP4, MOV, MKV, WebM, AVI, MPEG, WMV, FLV or Ogg), or it is damaged"
)
_TOO_LONG = f"the video is longer than the limit of {MAX_HOURS} hours"
_TOO_MANY_PIXELS = f"its frames are larger than the limit of {MAX_PIXELS // 10**6} megapixels"


def timestamp(seconds: float) -> str:
    """Format a time as hours, minutes and seconds: 0:01:02.040."""
    minutes, milliseconds = divmod(round(max(seconds, 0) * 1000), 60_000)
    return f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


@dataclass(frozen=True)
class Moment:
    """One frame of a video. Its time in the file is exactly `pts * Fraction(time_base)`.

    Workspaces store it as JSON under these field names.
    """

    number: int
    """Counted from 0, in the order shown."""

    pts: int
    time_base: str
    seconds: float
    """From the start of the file, as a player counts."""

    checksum: int
    """Of the pixels, since recordings that were joined can repeat a timestamp."""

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


def sample_frames(path: Path, check: Callable[[], None]) -> Iterator[tuple[Moment, np.ndarray]]:
    """Yield the first frame of each quarter second, as (height, width, 3) RGB.

    `check` runs for every packet, and may raise. Damage raises FileError only after all that can
    still be read.
    """
    with _opened(path) as video:
        slot = None
        for number, frame in enumerate(video.frames(check)):
            previous, slot = slot, video.seconds(frame) * SAMPLES_A_SECOND // 1
            if slot != previous and not frame.is_corrupt:
                pixels = video.upright(frame)
                yield video.moment(number, frame, pixels), pixels
        video.check_whole()


def frame_at(path: Path, moment: Moment, check: Callable[[], None]) -> np.ndarray:
    """Return the pixels that `sample_frames` gave for this moment."""
    with _opened(path) as video:
        video.seek(moment.pts)
        for frame in video.frames(check):
            if frame.pts == moment.pts:
                pixels = video.upright(frame)
                if zlib.crc32(pixels.data) == moment.checksum:
                    return pixels
            if video.seconds(frame) >= moment.seconds:
                break
    # Some containers cannot seek exactly, and counting from the start always can.
    with _opened(path) as video:
        for number, frame in enumerate(video.frames(check)):
            if number == moment.number:
                if frame.pts == moment.pts:
                    return video.upright(frame)
                break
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
    try:
        with (
            file,
            av.open(
                file, "r", container_options=_ONLY_THIS_FILE, metadata_errors="replace"
            ) as container,
        ):
            cover = av.stream.Disposition.attached_pic
            streams = [it for it in container.streams.video if not it.disposition & cover]
            if not streams:
                raise FileError(path, "the file holds no video")
            yield _Video(path, container, max(streams, key=_area))
    except (av.FFmpegError, OSError):
        raise FileError(path, _UNREADABLE) from None


def _area(stream: "VideoStream") -> int:
    return stream.width * stream.height if stream.codec_context else 0


class _Video:
    """An open video stream, which notes damage as its frames are read."""

    def __init__(self, path: Path, container: "InputContainer", stream: "VideoStream") -> None:
        if not (stream.codec_context and stream.time_base):
            raise FileError(path, "its video is in a coding that facetool cannot read")
        self._path, self._stream, self._container = path, stream, container
        self._time_base = stream.time_base
        self._origin = Fraction(self._container.start_time or 0, 10**6)
        if (self._container.duration or 0) > MAX_HOURS * 3600 * 10**6:
            raise FileError(path, _TOO_LONG)
        if _area(stream) > MAX_PIXELS:
            raise FileError(path, _TOO_MANY_PIXELS)
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        self._damaged_at: float | None = None
        self._reached = self._read_to = 0.0
        self._is_avi, self._last_pts = container.format.name == "avi", -1

    def seconds(self, frame: "VideoFrame") -> float:
        assert frame.pts is not None
        # The container gives its start only to the microsecond.
        return round(float(frame.pts * self._time_base - self._origin), 5) + 0.0

    def moment(self, number: int, frame: "VideoFrame", pixels: np.ndarray) -> Moment:
        assert frame.pts is not None
        checksum = zlib.crc32(pixels.data)
        return Moment(number, frame.pts, str(self._time_base), self.seconds(frame), checksum)

    def seek(self, pts: int) -> None:
        import av

        with suppress(av.FFmpegError):  # Reading then begins at the start.
            self._container.seek(pts, stream=self._stream)

    def frames(self, check: Callable[[], None]) -> Iterator["VideoFrame"]:
        """Yield every frame that can be decoded, passing over damage."""
        import av

        try:
            for packet in self._container.demux():
                check()
                if packet.pts is not None and packet.time_base:
                    end = (packet.pts + (packet.duration or 0)) * packet.time_base
                    self._read_to = max(self._read_to, float(end))
                if packet.stream is not self._stream:
                    continue
                try:
                    frames = self._stream.decode(packet)
                except av.FFmpegError:
                    frames = []
                    self._note_damage()
                for frame in frames:
                    if self._is_avi:
                        self._time_by_place(frame)
                    if frame.is_corrupt or frame.pts is None:
                        self._note_damage()
                    if frame.pts is not None:
                        self._reached = self.seconds(frame)
                        if self._reached > MAX_HOURS * 3600:
                            raise FileError(self._path, _TOO_LONG)
                        yield frame
        except av.FFmpegError:
            self._note_damage()

    def check_whole(self) -> None:
        """Refuse a video whose frames were damaged, or ended before the file says they do."""
        if self._damaged_at is not None:
            raise FileError(self._path, f"the video is damaged at {timestamp(self._damaged_at)}")
        stated = (self._container.duration or 0) / 10**6
        if self._is_avi:  # Its duration is guessed from the file's size.
            stated = float(self._stream.frames * self._time_base)
        if self._read_to - min(float(self._origin), 0) < stated - _MISSING_SECONDS:
            place = f"{timestamp(self._reached)} of {timestamp(stated)}"
            raise FileError(self._path, f"the video is cut short at {place}")

    def upright(self, frame: "VideoFrame") -> np.ndarray:
        """Return a frame as a player shows it: square pixels, turned or mirrored as stated."""
        pixels: np.ndarray = frame.to_ndarray(format="rgb24")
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

    def _time_by_place(self, frame: "VideoFrame") -> None:
        """Time a frame by its place: AVI stores no times, and FFmpeg guesses out of order."""
        delay = self._stream.codec_context.reorder_depth
        frame.pts = self._last_pts = self._last_pts + 1 if frame.dts is None else frame.dts - delay

    def _note_damage(self) -> None:
        if self._damaged_at is None:
            self._damaged_at = self._reached
