"""Following faces from one sampled frame of a video to the next."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from facetool.imaging.face import Face
from facetool.intake.video import Moment, Track

Found = TypeVar("Found")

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
class Detection(Generic[Found]):
    """A face in one frame."""

    face: Face
    look: np.ndarray
    """A unit vector that changes little within a shot."""

    quality: float
    found: Found


@dataclass(eq=False)
class Tracklet(Generic[Found]):
    """One face followed through consecutive frames. It keeps only its ends and best frames."""

    number: int
    first: tuple[Moment, Detection[Found]]
    last: tuple[Moment, Detection[Found]]
    best: list[tuple[Moment, Detection[Found]]] = field(default_factory=list)
    largest_change: float | None = None

    @property
    def track(self) -> Track:
        first, last = self.first[0], self.last[0]
        return Track(self.number, first.number, last.number, first.seconds, last.seconds)

    def likeness(self, detection: Detection[Found]) -> float:
        """Return the cosine with the last detection, or 0 if this cannot be the same face."""
        last = self.last[1]
        small, large = sorted([last.face.size, detection.face.size])
        moved = np.linalg.norm(last.face.centre - detection.face.centre)
        if moved > _FARTHEST_MOVE * large or large > _MOST_GROWTH * small:
            return 0
        likeness = float(last.look @ detection.look)
        if self.largest_change is not None and 1 - likeness > _SUDDEN * self.largest_change:
            return 0
        least = np.interp(detection.face.eye_distance, _EYE_DISTANCES, _LEAST_COSINES)
        # Through a dissolve each frame is like the last, but soon not like the first.
        return likeness if min(likeness, self.first[1].look @ detection.look) >= least else 0

    def add(self, moment: Moment, detection: Detection[Found]) -> None:
        """Extend it by one detection, and keep that if it is among the best."""
        if detection is not self.last[1]:
            change = 1 - float(self.last[1].look @ detection.look)
            self.largest_change = max(self.largest_change or _STEADY_CHANGE, change)
        self.last = moment, detection
        # The first is offered again, since the frame that displaced it may be gone itself.
        offered = [*self.best, self.first, self.last]
        ranked, self.best = sorted(offered, key=lambda seen: -seen[1].quality), []
        for seen in ranked:
            gaps = (abs(seen[0].seconds - kept.seconds) for kept, _ in self.best)
            if len(self.best) < FRAMES_A_TRACKLET and all(g >= _SECONDS_BETWEEN_KEPT for g in gaps):
                self.best.append(seen)
        self.best.sort(key=lambda seen: seen[0].number)


class Tracker(Generic[Found]):
    """Link one video's detections into tracklets, a frame at a time."""

    def __init__(self) -> None:
        self.tracklets: list[Tracklet[Found]] = []
        self._open: list[Tracklet[Found]] = []

    def add(self, moment: Moment, detections: list[Detection[Found]]) -> None:
        """Take the faces of the next sampled frame."""
        waiting = [t for t in self._open if abs(moment.seconds - t.last[0].seconds) <= LONGEST_GAP]
        pairs = [(tracklet.likeness(it), tracklet, it) for tracklet in waiting for it in detections]
        continued: dict[Detection[Found], Tracklet[Found]] = {}
        for likeness, tracklet, detection in sorted(pairs, key=lambda pair: -pair[0]):
            if likeness and tracklet in waiting and detection not in continued:
                continued[detection] = tracklet
                waiting.remove(tracklet)
        # Unseen tracklets end when a new face appears. Left open, one could overlap a later one
        # of the same person, and the two would then count as different people.
        newcomers = [detection for detection in detections if detection not in continued]
        self._open = [] if newcomers else waiting
        for detection in detections:
            if detection not in continued:
                seen = moment, detection
                continued[detection] = Tracklet(len(self.tracklets) + 1, seen, seen)
                self.tracklets.append(continued[detection])
            continued[detection].add(moment, detection)
            self._open.append(continued[detection])
