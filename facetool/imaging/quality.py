"""How far a photo can be relied on, in plain words."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import cv2
import numpy as np

from facetool.imaging.align import align
from facetool.imaging.face import Face
from facetool.imaging.flaw_model import Estimates, shipped_model

Level = Literal["good", "fair", "poor"]
_LEVELS: tuple[Level, ...] = ("good", "fair", "poor")

Flaws = dict[str, Level]
"""The level of each aspect that is not good and that can raise impostor scores."""

_FLAW_WORDS = {
    "mouth": "mouth covered",
    "eyes": "eyes covered",
    "compression": "heavily compressed",
    "shape": "squeezed or stretched",
    "sharpness": "blurred or enlarged",
    "exposure": "badly exposed",
    "eye distance": "too small",
}
# Few photos have these flaws, so a summary does not list their absence.
_UNSAID_IF_GOOD = ("mouth", "eyes", "compression", "shape")

# Every face is judged at one size, so an enlarged one shows that it has gained no detail.
_CROP_SIZE = (64, 72)
_CROP_POINTS = np.array([(16, 20), (48, 20), (32, 38), (19, 54), (45, 54)])
_INSIDE_FACE = np.s_[12:60, 12:52]
_LARGEST_FACE_READ = 200
_BLACK, _WHITE = 4, 250
_SAMPLES_A_SIDE = 48


@dataclass(frozen=True)
class Finding:
    """One aspect of a photo's quality: its measured value, its level, and that in words."""

    aspect: str
    value: float
    level: Level
    words: str


@dataclass(frozen=True)
class Scale:
    """The values at which a measure turns fair and then poor, with the words for each level."""

    aspect: str
    fair: float
    poor: float
    words: tuple[str, str, str]

    @property
    def worsens(self) -> int:
        """1 if a higher value is worse, else -1."""
        return 1 if self.poor > self.fair else -1

    def judge(self, value: float) -> Finding:
        """Return the finding for a measured value."""
        passed = sum(self.worsens * (value - level) > 0 for level in (self.fair, self.poor))
        return Finding(self.aspect, round(value, 3), _LEVELS[passed], self.words[passed])


SCALES = {
    "eye distance": Scale(
        "eye distance", 14, 9, ("large enough to search", "rather small", "too small")
    ),
    "sharpness": Scale(
        "sharpness", 0.56, 0.45, ("sharp enough", "a little soft", "blurred or enlarged")
    ),
    "light": Scale("exposure", 70, 50, ("well exposed", "rather dark", "too dark")),
    "contrast": Scale("exposure", 25, 16, ("well exposed", "low in contrast", "very faint")),
    "highlights": Scale("exposure", 0.19, 0.6, ("well exposed", "partly burnt out", "burnt out")),
    "shadows": Scale(
        "exposure", 0.09, 0.3, ("well exposed", "partly lost in shadow", "lost in shadow")
    ),
    # No photos measured were turned far enough for the rule, so these two rest on less.
    "turn": Scale("pose", 0.3, 0.5, ("facing forward", "partly turned", "turned too far")),
    # These four are the flaw model's estimates, in the units that `Estimates` gives.
    "mouth": Scale("mouth", -4, 1, ("mouth in view", "mouth possibly covered", "mouth covered")),
    "eyes": Scale("eyes", -3, 1, ("eyes in view", "eyes possibly covered", "eyes covered")),
    "compression": Scale(
        "compression",
        0.17,
        0.27,
        ("little compressed", "possibly too compressed", "heavily compressed"),
    ),
    "shape": Scale(
        "shape", 1.15, 1.3, ("in proportion", "possibly squeezed sideways", "squeezed sideways")
    ),
}


@dataclass(frozen=True)
class Quality:
    """A face's findings, one for each aspect."""

    findings: tuple[Finding, ...]
    stretch: float | None = None
    """If the shape is poor, about what to multiply the picture's width by to undo that."""

    notes: tuple[str, ...] = ()
    """The photo's own, which are said wherever its quality is."""

    @property
    def flaws(self) -> Flaws:
        return {
            finding.aspect: finding.level
            for finding in self.findings
            if finding.level != "good" and finding.aspect in _FLAW_WORDS
        }

    @property
    def faults(self) -> str:
        """The poor findings in words, or an empty text."""
        return ", ".join(finding.words for finding in self.findings if finding.level == "poor")

    @property
    def warning(self) -> str | None:
        if not self.faults:
            return None
        warning = " ".join([f"This probe is too poor to rely on: {self.faults}.", *self.notes])
        if self.stretch is None:
            return warning
        return f"{warning} Its true width is about {self.stretch:g} times what is shown."

    @property
    def summary(self) -> str:
        said = [
            finding.words
            for finding in self.findings
            if finding.level != "good" or finding.aspect not in _UNSAID_IF_GOOD
        ]
        return " ".join([f"{', '.join(said).capitalize()}.", *self.notes])

    def no_better_than(self, other: "Quality") -> "Quality":
        """Take the other's finding for each aspect in which that is worse."""
        pairs = zip(self.findings, other.findings, strict=True)
        findings = tuple(max(pair, key=lambda it: _LEVELS.index(it.level)) for pair in pairs)
        return replace(self, findings=findings, stretch=self.stretch or other.stretch)

    def to_dict(self) -> dict[str, Any]:
        facts = {"findings": tuple(map(asdict, self.findings)), "stretch": self.stretch}
        return {"summary": self.summary, "warning": self.warning, **facts}


def describe_flaws(flaws: Flaws) -> str:
    """Name the poor flaws in plain words, or return an empty text."""
    return ", ".join(words for aspect, words in _FLAW_WORDS.items() if flaws.get(aspect) == "poor")


def assess(pixels: np.ndarray, face: Face, notes: tuple[str, ...] = ()) -> Quality:
    """Judge a face in an RGB photo: each aspect by the worst of its measures."""
    values, stretch = _measure(pixels, face)
    worst: dict[str, Finding] = {}
    for name, value in values.items():
        finding = SCALES[name].judge(value)
        rivals = worst.get(finding.aspect, finding), finding
        worst[finding.aspect] = max(rivals, key=lambda rival: _LEVELS.index(rival.level))
    shape = worst["shape"]
    if stretch < 1:
        worst["shape"] = replace(shape, words=shape.words.replace("squeezed", "stretched"))
    # Two figures are all that the estimate is good for.
    proposed = float(f"{stretch:.2g}") if shape.level == "poor" else None
    return Quality(tuple(worst.values()), proposed, notes)


def measure(pixels: np.ndarray, face: Face) -> dict[str, float]:
    """Return a value for each of `SCALES`. Skin brightness, no fault of a photo, is not one."""
    return _measure(pixels, face)[0]


def _measure(pixels: np.ndarray, face: Face) -> tuple[dict[str, float], float]:
    """Return the measures, and the factor for the picture's width that undoes a squeeze."""
    stride = 1 + int(face.size / _LARGEST_FACE_READ)
    sampled, points = _around(pixels, face, stride)
    crop = align(sampled, points, _CROP_POINTS, _CROP_SIZE)
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)
    inside = grey[_INSIDE_FACE]
    darkest, lightest = _percentiles(inside, 2, 98)
    estimates = shipped_model().estimate(sampled, points)
    values = {
        "eye distance": face.eye_distance,
        "sharpness": _sharpness(grey),
        "light": max(_light(pixels), lightest),
        "contrast": lightest - darkest,
        "highlights": np.count_nonzero(inside >= _WHITE) / inside.size,
        "shadows": np.count_nonzero(inside <= _BLACK) / inside.size,
        "turn": _turn(face),
        "mouth": estimates.mouth_covered,
        "eyes": estimates.eyes_covered,
        "compression": estimates.compression,
        "shape": max(estimates.stretch, 1 / estimates.stretch),
    }
    return {name: float(value) for name, value in values.items()}, _picture_stretch(estimates, face)


def _around(pixels: np.ndarray, face: Face, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """Sample every `stride`th pixel about the face, and move its points to match."""
    if stride == 1:
        return pixels, face.points
    last = np.array(pixels.shape[1::-1]) - 1
    corners = np.clip([face.centre - face.size, face.centre + face.size], 0, last).astype(int)
    (left, top), (right, bottom) = corners
    # OpenCV gathers the pixels several times faster than a strided slice is copied.
    columns, rows = (corners[1] - corners[0] + 1) // stride
    if min(columns, rows) == 0:
        return pixels[top : bottom + 1, left : right + 1], face.points - corners[0]
    region = pixels[top : top + rows * stride, left : left + columns * stride]
    sampled = cv2.resize(region, (columns, rows), interpolation=cv2.INTER_NEAREST)
    return sampled, (face.points - corners[0]) / stride


def _percentiles(values: np.ndarray, *percents: float) -> list[float]:
    """Take the nearest ranks. `np.percentile` is several times slower on so few values."""
    ordered = np.sort(values, axis=None)
    return [float(ordered[round(percent / 100 * (len(ordered) - 1))]) for percent in percents]


def _light(pixels: np.ndarray) -> float:
    """Measure how bright the picture gets in any colour, ignoring a lamp or a time stamp."""
    grid = cv2.resize(pixels, (_SAMPLES_A_SIDE, _SAMPLES_A_SIDE), interpolation=cv2.INTER_NEAREST)
    return _percentiles(np.maximum.reduce(cv2.split(grid), dtype=np.float32), 99)[0]


def _picture_stretch(estimates: Estimates, face: Face) -> float:
    """Turn the face's stretch into the picture's, which is the inverse for a face on its side."""
    across, down = np.abs(face.points[3:].mean(axis=0) - face.eyes.mean(axis=0))
    return estimates.stretch if down >= across else 1 / estimates.stretch


def _sharpness(grey: np.ndarray) -> float:
    """Compare fine detail with coarse, so contrast cancels. The very finest is only noise."""
    blurred = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.8, 1.6, 3.2))
    fine, middle, coarse = (it[_INSIDE_FACE] for it in blurred)
    return float(np.std(fine - middle) / (np.std(middle - coarse) + 1e-3))


def _turn(face: Face) -> float:
    """Measure how far the nose tip lies off the face's midline, in eye distances."""
    eyes, mouth = face.eyes.mean(axis=0), face.points[3:].mean(axis=0)
    (down_x, down_y), (nose_x, nose_y) = mouth - eyes, face.points[2] - eyes
    lengths = np.hypot(down_x, down_y) * face.eye_distance
    return float(abs(down_x * nose_y - down_y * nose_x) / max(lengths, 1e-6))
