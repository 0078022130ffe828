"""Following faces from one sampled frame of a video to the next."""

from dataclasses import dataclass, field

import numpy as np

from facetool.extraction.pipeline import Reading
from facetool.intake.video import Moment, Track

FRAMES_A_TRACKLET = 3
LONGEST_GAP = 1.0
"""Seconds for which a face may go unseen."""

# A tracklet that breaks costs little, since clustering joins it again, while one that crosses a cut
# makes two people one. So looks must be more alike than impostors' are, which is less in a small
# face, and must not change far more suddenly than they have so far.
_EYE_DISTANCES, _LEAST_COSINES = (14, 28), (0.5, 0.7)
_SUDDEN, _STEADY_CHANGE = 2.5, 0.04
_FARTHEST_MOVE, _MOST_GROWTH = 1.0, 1.5  # in face sizes, and as a ratio
_SECONDS_BETWEEN_KEPT = 0.5


@dataclass(frozen=True, eq=False)
class Detection:
    """A face in one frame."""

    moment: Moment
    reading: Reading
    look: np.ndarray
    """A unit vector that changes little within a shot."""

    quality: float


@dataclass(eq=False)
class Tracklet:
    """One face followed through consecutive frames. It keeps only its ends and best frames."""

    number: int
    first: Detection
    last: Detection
    best: list[Detection] = field(default_factory=list)
    largest_change: float | None = None

    @property
    def track(self) -> Track:
        first, last = self.first.moment, self.last.moment
        return Track(self.number, first.number, last.number, first.seconds, last.seconds)

    def likeness(self, detection: Detection) -> float:
        """Return the cosine with the last detection, or 0 if this cannot be the same face."""
        last, face = self.last.reading.face, detection.reading.face
        small, large = sorted([last.size, face.size])
        moved = np.linalg.norm(last.centre - face.centre)
        if moved > _FARTHEST_MOVE * large or large > _MOST_GROWTH * small:
            return 0
        likeness = float(self.last.look @ detection.look)
        if self.largest_change is not None and 1 - likeness > _SUDDEN * self.largest_change:
            return 0
        least = np.interp(face.eye_distance, _EYE_DISTANCES, _LEAST_COSINES)
        # Through a dissolve each frame is like the last, but soon not like the first.
        return likeness if min(likeness, self.first.look @ detection.look) >= least else 0

    def add(self, detection: Detection) -> None:
        """Extend it by one detection, and keep that if it is among the best."""
        if detection is not self.last:
            change = 1 - float(self.last.look @ detection.look)
            self.largest_change = max(self.largest_change or _STEADY_CHANGE, change)
        self.last = detection
        # The first is offered again, since the frame that displaced it may be gone itself.
        offered = [*self.best, self.first, self.last]
        ranked, self.best = sorted(offered, key=lambda seen: -seen.quality), []
        for seen in ranked:
            gaps = (abs(seen.moment.seconds - kept.moment.seconds) for kept in self.best)
            if len(self.best) < FRAMES_A_TRACKLET and all(g >= _SECONDS_BETWEEN_KEPT for g in gaps):
                self.best.append(seen)
        self.best.sort(key=lambda seen: seen.moment.number)


class Tracker:
    """Link one video's detections into tracklets, a frame at a time."""

    def __init__(self) -> None:
        self.tracklets: list[Tracklet] = []
        self._open: list[Tracklet] = []

    def add(self, detections: list[Detection]) -> None:
        """Take the faces of the next sampled frame that shows any."""
        now = detections[0].moment.seconds
        waiting = [it for it in self._open if abs(now - it.last.moment.seconds) <= LONGEST_GAP]
        pairs = [(tracklet.likeness(it), tracklet, it) for tracklet in waiting for it in detections]
        continued: dict[Detection, Tracklet] = {}
        for likeness, earlier, detection in sorted(pairs, key=lambda pair: -pair[0]):
            if likeness and earlier in waiting and detection not in continued:
                continued[detection] = earlier
                waiting.remove(earlier)
        # Unseen tracklets end when a new face appears. Left open, one could overlap a later one
        # of the same person, and the two would then count as different people.
        self._open = waiting if len(continued) == len(detections) else []
        for detection in detections:
            if (tracklet := continued.get(detection)) is None:
                tracklet = Tracklet(len(self.tracklets) + 1, detection, detection)
                self.tracklets.append(tracklet)
            tracklet.add(detection)
            self._open.append(tracklet)
