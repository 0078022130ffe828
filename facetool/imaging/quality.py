"""How far a probe can be relied on, in plain words. docs/quality.md gives the error rates."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import cv2
import numpy as np

from facetool.imaging.align import align
from facetool.imaging.face import Face

Level = Literal["good", "fair", "poor"]
_LEVELS: tuple[Level, ...] = ("good", "fair", "poor")

Flaws = dict[str, Level]
"""The level of each aspect that is not good and that can make two strangers look alike."""

_FLAW_WORDS = {
    "mouth": "mouth covered",
    "eyes": "eyes covered",
    "compression": "heavily compressed",
    "shape": "squeezed or stretched",
    "sharpness": "blurred or enlarged",
    "exposure": "badly exposed",
    "eye distance": "too small",
}

# Every face is judged at one size, so an enlarged one shows that it has gained no detail.
_CROP_SIZE = (64, 72)
_CROP_POINTS = np.array([(16, 20), (48, 20), (32, 38), (19, 54), (45, 54)])
_INSIDE_FACE = np.s_[12:60, 12:52]
_LARGEST_FACE_READ = 200
_BLACK, _WHITE = 4, 250


@dataclass(frozen=True)
class Finding:
    aspect: str
    value: float
    level: Level
    words: str


@dataclass(frozen=True)
class Scale:
    """Where a measure turns fair and then poor, as tools/measure_quality.py finds them."""

    aspect: str
    fair: float
    poor: float
    words: tuple[str, str, str]

    @property
    def worsens(self) -> int:
        """1 if a higher value is worse, else -1."""
        return 1 if self.poor > self.fair else -1

    def judge(self, value: float) -> Finding:
        passed = sum(self.worsens * (value - level) > 0 for level in (self.fair, self.poor))
        return Finding(self.aspect, round(value, 3), _LEVELS[passed], self.words[passed])


SCALES = {
    "eye distance": Scale(
        "eye distance", 14, 9, ("large enough to search", "rather small", "too small")
    ),
    "sharpness": Scale(
        "sharpness", 0.56, 0.45, ("sharp enough", "a little soft", "blurred or enlarged")
    ),
    "contrast": Scale("exposure", 25, 16, ("well exposed", "low in contrast", "very faint")),
    "highlights": Scale("exposure", 0.19, 0.6, ("well exposed", "partly burnt out", "burnt out")),
    "shadows": Scale(
        "exposure", 0.09, 0.3, ("well exposed", "partly lost in shadow", "lost in shadow")
    ),
    # No photos measured were turned far enough for the rule, so these two rest on less.
    "turn": Scale("pose", 0.3, 0.5, ("facing forward", "partly turned", "turned too far")),
}


@dataclass(frozen=True)
class Quality:
    findings: tuple[Finding, ...]
    stretch: float | None = None
    """If the shape is poor, about what to multiply the picture's width by to undo that."""

    @property
    def flaws(self) -> Flaws:
        return {
            finding.aspect: finding.level
            for finding in self.findings
            if finding.level != "good" and finding.aspect in _FLAW_WORDS
        }

    @property
    def faults(self) -> str:
        """What is poor, or nothing."""
        return ", ".join(finding.words for finding in self.findings if finding.level == "poor")

    @property
    def warning(self) -> str | None:
        return f"This probe is too poor to rely on: {self.faults}." if self.faults else None

    @property
    def summary(self) -> str:
        return f"{', '.join(finding.words for finding in self.findings).capitalize()}."

    def to_dict(self) -> dict[str, Any]:
        return {"summary": self.summary, "warning": self.warning, **asdict(self)}


def describe_flaws(flaws: Flaws) -> str:
    """The poor flaws in plain words, or nothing."""
    return ", ".join(words for aspect, words in _FLAW_WORDS.items() if flaws.get(aspect) == "poor")


def assess(pixels: np.ndarray, face: Face) -> Quality:
    """One finding for each aspect: the worst of its measures."""
    worst: dict[str, Finding] = {}
    for name, value in measure(pixels, face).items():
        finding = SCALES[name].judge(value)
        rivals = worst.get(finding.aspect, finding), finding
        worst[finding.aspect] = max(rivals, key=lambda rival: _LEVELS.index(rival.level))
    return Quality(tuple(worst.values()))


def measure(pixels: np.ndarray, face: Face) -> dict[str, float]:
    """A value for each of `SCALES`. None is the skin's brightness, which is no fault of a photo."""
    stride = 1 + int(face.size / _LARGEST_FACE_READ)
    crop = align(pixels[::stride, ::stride], face.points / stride, _CROP_POINTS, _CROP_SIZE)
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)
    inside = grey[_INSIDE_FACE]
    darkest, lightest = np.percentile(inside, (2, 98))
    return {
        "eye distance": face.eye_distance,
        "sharpness": _sharpness(grey),
        "contrast": float(lightest - darkest),
        "highlights": float(np.mean(inside >= _WHITE)),
        "shadows": float(np.mean(inside <= _BLACK)),
        "turn": _turn(face),
    }


def _sharpness(grey: np.ndarray) -> float:
    """Fine detail against coarse, so contrast cancels. The very finest is skipped: it is noise."""
    fine, middle, coarse = (
        cv2.GaussianBlur(grey, (0, 0), s)[_INSIDE_FACE] for s in (0.8, 1.6, 3.2)
    )
    return float(np.std(fine - middle) / (np.std(middle - coarse) + 1e-3))


def _turn(face: Face) -> float:
    """How far the nose tip lies off the face's midline, in eye distances."""
    eyes, mouth = face.eyes.mean(axis=0), face.points[3:].mean(axis=0)
    (down_x, down_y), (nose_x, nose_y) = mouth - eyes, face.points[2] - eyes
    lengths = np.hypot(down_x, down_y) * face.eye_distance
    return float(abs(down_x * nose_y - down_y * nose_x) / max(lengths, 1e-6))
