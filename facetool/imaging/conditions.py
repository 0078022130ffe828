"""How a probe was captured. Each condition has matchers of its own, learned from its imitation."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from facetool.imaging import variation
from facetool.imaging.align import align
from facetool.imaging.chip import EYE_DISTANCE, SHAPE, Chip
from facetool.imaging.face import Face
from facetool.imaging.quality import Flaws
from facetool.imaging.resolution import effective_resolution, pixel_size
from facetool.imaging.variation import Luck

GOOD_FROM = 24
"""The effective resolution from which a probe needs no matcher for it."""

_BANDS, _BAND_SPREAD = (10, 14, 20), 0.3
_COVERS_FROM = 16  # In a smaller face, shadows pass for sunglasses.
_PROFILE_BELOW = 0.78  # Of the eye distance over the length from eyes to mouth.
_GREY_BELOW = 1.5  # Of the colours' spread about the face's own tint, in grey levels.


@dataclass(frozen=True)
class Condition:
    """A way in which probes are captured. Its `name` is a part of its matchers' names."""

    name: str
    words: str = field(compare=False)
    """What its matchers are for, to follow "made for"."""

    imitate: Callable[[Chip, Luck], Chip] | None = field(compare=False, repr=False)
    """Turns a gallery photo into such a probe. A profile cannot be made from a frontal photo."""


@dataclass(frozen=True)
class Capture:
    """One face's condition, with the evidence for it."""

    condition: Condition
    evidence: str
    resolution: float

    @property
    def weight(self) -> float:
        """How much it counts among several faces of one person."""
        is_obscured = self.condition in (PROFILE, MOUTH_COVERED, EYES_COVERED)
        return min(self.resolution, GOOD_FROM) * (0.5 if is_obscured else 1)


def _good(chip: Chip, luck: Luck) -> Chip:
    return variation.misplaced(variation.another_day(chip, luck), EYE_DISTANCE, luck)


def _small(band: int, chip: Chip, luck: Luck) -> Chip:
    eye_distance = max(band * math.exp(luck.normal(0, _BAND_SPREAD)), 7)
    return variation.misplaced(variation.filmed(chip, eye_distance, luck), eye_distance, luck)


def _grey(chip: Chip, luck: Luck) -> Chip:
    eye_distance = luck.uniform(GOOD_FROM, EYE_DISTANCE)
    still = variation.filmed(variation.another_day(chip, luck), eye_distance, luck, grey_share=1)
    return variation.misplaced(still, eye_distance, luck)


def _covered(cover: Callable[[Chip, Luck], Chip], chip: Chip, luck: Luck) -> Chip:
    eye_distance = math.exp(luck.uniform(math.log(_COVERS_FROM), math.log(EYE_DISTANCE)))
    still = variation.filmed(cover(chip, luck), eye_distance, luck)
    return variation.misplaced(still, _BANDS[0], luck)  # Covered points can only be guessed.


GOOD = Condition("", "good photos", _good)
SMALL = {
    band: Condition(f"{band}px", f"about {band} pixels between the eyes", partial(_small, band))
    for band in _BANDS
}
GREY = Condition("greyscale", "grey and infrared pictures", _grey)
PROFILE = Condition("profile", "profiles", None)
MOUTH_COVERED = Condition(
    "mouth-covered", "a covered mouth", partial(_covered, variation.with_mouth_covered)
)
EYES_COVERED = Condition(
    "eyes-covered", "covered eyes", partial(_covered, variation.with_eyes_covered)
)
CONDITIONS = {
    it.name: it for it in (GOOD, *SMALL.values(), GREY, PROFILE, MOUTH_COVERED, EYES_COVERED)
}


def capture_of(pixels: np.ndarray, face: Face, flaws: Flaws) -> Capture:
    """Name the condition that harms a face most. Blur and compression count as resolution."""
    size, resolution = pixel_size(face), effective_resolution(pixels, face)
    length = float(np.linalg.norm(face.points[3:].mean(axis=0) - face.eyes.mean(axis=0)))
    flaws = flaws if size >= _COVERS_FROM else {}
    if flaws.get("mouth") == "poor":
        return Capture(MOUTH_COVERED, "The mouth is covered", resolution)
    if flaws.get("eyes") == "poor":
        return Capture(EYES_COVERED, "The eyes are covered", resolution)
    if face.eye_distance < _PROFILE_BELOW * length and size >= GOOD_FROM:
        return Capture(PROFILE, "The head is turned far to the side", size)
    if resolution < GOOD_FROM:
        band = min(_BANDS, key=lambda it: abs(math.log(it / resolution)))
        evidence = f"The face has {size:.0f} pixels between the eyes"
        if resolution < 0.75 * size:
            evidence += (
                f", but is enlarged, blurred or compressed to the detail of {resolution:.0f}"
            )
        return Capture(SMALL[band], evidence, resolution)
    if _is_grey(pixels, face):
        return Capture(GREY, "The picture is grey or infrared", resolution)
    return Capture(GOOD, "", resolution)


def _is_grey(pixels: np.ndarray, face: Face) -> bool:
    """An infrared picture may have a tint, but then each colour follows from the brightness."""
    colours = align(pixels, face.points, SHAPE * 10 + (15.5, 10), (32, 32)).reshape(-1, 3)
    return bool(np.linalg.eigvalsh(np.cov(colours.T))[:2].sum() < _GREY_BELOW**2)
