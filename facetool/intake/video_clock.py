"""The time of each frame, from a recorder's clock that may be missing, restart or jump."""

from fractions import Fraction
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.frame import VideoFrame
    from av.video.stream import VideoStream

_USUAL_RATE = 25
# A step back of more seconds than this is another recording, and one of fewer is jitter.
_RESTART = 0.5


class Clock:
    """Times one stream's frames, which it must be given in the order shown."""

    def __init__(self, container: "InputContainer", stream: "VideoStream") -> None:
        self.time_base = _fraction(stream.time_base)
        self.origin = Fraction(container.start_time or 0, 10**6)
        self.seconds = 0.0
        """Of the last frame, from the start of the file."""

        self._codec, self._format = stream.codec_context, container.format.name
        self._step = 1 / (_fraction(stream.guessed_rate or _USUAL_RATE) * self.time_base)
        self._zero: Fraction | None = None if container.start_time is None else self.origin
        self._last_pts: int | None = None
        self._is_patchy = False

    def time(self, frame: "VideoFrame") -> float:
        """Return a frame's seconds, and give it a `pts` if the file does not."""
        last, step = self._last_pts, frame.duration or max(round(self._step), 1)
        # These two store only the order of decoding, from which FFmpeg guesses out of order.
        if self._format == "avi":
            frame.pts = None if frame.dts is None else frame.dts - self._codec.reorder_depth
            step = 1
        elif self._format == "asf" and frame.pts != frame.dts:
            frame.pts = frame.dts
            if last is None and frame.dts is not None:
                self._zero = frame.dts * self.time_base
        if frame.pts is None:
            frame.pts = 0 if last is None else last + step
            self._is_patchy, seconds = True, self.seconds + float(step * self.time_base)
        else:
            self._zero = frame.pts * self.time_base if self._zero is None else self._zero
            seconds = float(frame.pts * self.time_base - self._zero)
            following = self.seconds + float(step * self.time_base)
            if last is not None and seconds < self.seconds - _RESTART:
                self._zero, seconds = frame.pts * self.time_base - Fraction(following), following
            elif self._is_patchy and seconds <= self.seconds:
                seconds = following
        is_first_unstamped = last is None and self._is_patchy
        self.seconds = 0.0 if is_first_unstamped else max(seconds, self.seconds)
        self._last_pts = frame.pts
        return round(self.seconds, 5)  # The container gives its start only to the microsecond.


def _fraction(ratio: Any) -> Fraction:
    """Convert PyAV's ratio, which is a type of its own from version 19."""
    return Fraction(ratio.numerator, ratio.denominator)
