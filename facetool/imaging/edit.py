"""A crop, turns, a mirror, a stretch and tones, as a recipe. The file is never touched."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from facetool.combing import deinterlaced, is_combed
from facetool.errors import FacetoolError, FileError
from facetool.imaging.align import transform_points
from facetool.imaging.decode import MAX_PIXELS, Photo

Box = tuple[int, int, int, int]
LEAST_STRETCH, MOST_STRETCH = 0.25, 4
_SMALLEST_CROP = 16


class ToneRange(NamedTuple):
    """The values that a tonal edit may take, and the one that changes nothing."""

    least: float
    neutral: float
    most: float


TONES = {
    "gamma": ToneRange(0.25, 1, 4),
    "contrast": ToneRange(0.25, 1, 4),
    "brightness": ToneRange(-100, 0, 100),
}
"""In the order in which they are applied."""


@dataclass(frozen=True)
class Edit:
    """What is done to a photo before its faces are sought."""

    crop: Box | None = None
    """Left, top, right and bottom in the original's pixels. It comes before the turns."""

    turns: int = 0
    """Quarter turns clockwise."""

    stretch: float = 1.0
    """What the width is multiplied by, after the turns, to undo a squeeze.

    Below 1 the height grows instead, so that no pixel is lost.
    """

    mirror: bool = False
    """Whether left and right change places, after the turns."""

    gamma: float = 1.0
    """Each level, from 0 to 1, is raised to 1 / gamma. So above 1, shadows get lighter."""

    contrast: float = 1.0
    """What each level's distance from mid-grey is then multiplied by."""

    brightness: float = 0.0
    """What is then added to each level, of 255."""

    deinterlace: bool = False
    """Whether to remove combing. It comes first, and moves nothing."""

    def __post_init__(self) -> None:
        if not LEAST_STRETCH <= self.stretch <= MOST_STRETCH:
            raise FacetoolError(
                f"A stretch is a factor from {LEAST_STRETCH} to {MOST_STRETCH}, not "
                f"{self.stretch:g}. A picture of half its true width needs 2."
            )
        for name, (least, _, most) in TONES.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise FacetoolError(f"The {name} is from {least:g} to {most:g}, not {value:g}.")

    @property
    def unsqueezing(self) -> np.ndarray:
        """The (3, 3) matrix that gives the original its true shape and side, and no more."""
        across = -self.stretch if self.mirror else self.stretch
        return np.diag([1, across, 1] if self.turns % 2 else [across, 1, 1])

    @property
    def untoned(self) -> Self:
        return replace(self, gamma=1.0, contrast=1.0, brightness=0.0)

    def apply(self, original: Photo) -> Photo:
        """Return the photo with its pixels cropped, turned, mirrored, stretched and toned."""
        if self.deinterlace:
            notes = (*original.notes, "It is combed by interlacing, which was removed.")
            original = replace(original, pixels=deinterlaced(original.pixels), notes=notes)
        left, top, right, bottom = self._box(original)
        turned = np.rot90(original.pixels[top:bottom, left:right], -self.turns)
        pixels = np.ascontiguousarray(turned[:, ::-1] if self.mirror else turned)
        if self.stretch != 1:
            width, height = self._stretched(*pixels.shape[1::-1])
            if width * height > MAX_PIXELS:
                limit = f"the limit of {MAX_PIXELS // 10**6} megapixels"
                raise FileError(original.name, f"stretched, it would pass {limit}. Crop it first")
            pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_CUBIC)
        return replace(original, pixels=self.toned(pixels))

    def toned(self, pixels: np.ndarray) -> np.ndarray:
        """Return uint8 pixels under the gamma, contrast and brightness alone."""
        if self == self.untoned:
            return pixels
        levels = 255 * np.linspace(0, 1, 256) ** (1 / self.gamma)
        levels = (levels - 127.5) * self.contrast + 127.5 + self.brightness
        return cv2.LUT(pixels, np.rint(levels).clip(0, 255).astype(np.uint8))

    def suiting(self, original: Photo) -> Self:
        """Add deinterlacing, if the photo is combed."""
        return replace(self, deinterlace=True) if is_combed(original.pixels) else self

    def to_original(self, original: Photo) -> np.ndarray:
        """Return the (2, 3) matrix from the edited picture's pixels to the original's."""
        left, top, right, bottom = self._box(original)
        matrix, size = np.array([[1.0, 0, left], [0, 1, top]]), (right - left, bottom - top)
        for _ in range(self.turns % 4):
            matrix, size = matrix @ [[0, 1, 0], [-1, 0, size[1] - 1], [0, 0, 1]], size[::-1]
        if self.mirror:
            matrix = matrix @ [[-1, 0, size[0] - 1], [0, 1, 0], [0, 0, 1]]
        across, down = np.divide(size, self._stretched(*size))
        # It is the pixels' edges that scale, and their centres lie at whole numbers.
        return matrix @ [[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]]

    def from_original(self, original: Photo) -> np.ndarray:
        """Return the inverse of `to_original`."""
        return cv2.invertAffineTransform(self.to_original(original))

    def turned(self) -> Self:
        """Add a quarter turn clockwise, keeping the picture's shape."""
        turns = self.turns + (-1 if self.mirror else 1)  # A mirror reverses the turns before it.
        return replace(self, turns=turns % 4, stretch=1 / self.stretch)

    def mirrored(self) -> Self:
        """Exchange left and right in the picture as it now is."""
        return replace(self, mirror=not self.mirror)

    def stretched(self, stretch: float) -> Self:
        """Put this stretch in place of the present one."""
        return replace(self, stretch=stretch)

    def cropped(self, original: Photo, corners: np.ndarray) -> Self:
        """Keep what lies between the (2, 2) `corners`, in the edited picture's pixels."""
        points = transform_points(self.to_original(original), corners)
        left, top, right, bottom = self._box(original)
        inside = np.clip(np.sort(points, axis=0) + 0.5, (left, top), (right, bottom))
        left, top, right, bottom = np.rint(inside).astype(int).ravel().tolist()
        return replace(self, crop=(left, top, right, bottom))

    def __str__(self) -> str:
        crop = "cropped to {},{} - {},{}".format(*self.crop) if self.crop else ""
        crop = ", ".join(filter(None, ["deinterlaced" if self.deinterlace else "", crop]))
        turn = f"turned {90 * self.turns} degrees clockwise" if self.turns else ""
        return ", ".join(filter(None, [crop, turn, self.look_text])) or "not cropped or turned"

    @property
    def look_text(self) -> str:
        """What changes the look of a face, as a crop or a turn does not. It may be empty."""
        values = ((name, getattr(self, name)) for name in TONES)
        tones = [f"{name} {value:g}" for name, value in values if value != TONES[name].neutral]
        return ", ".join(filter(None, [self.shape_text, *tones]))

    @property
    def shape_text(self) -> str:
        """What `unsqueezing` does. It may be empty."""
        return ", ".join(filter(None, ["mirrored" if self.mirror else "", self.stretch_text]))

    @property
    def stretch_text(self) -> str:
        return f"width stretched by {self.stretch:.4g}" if self.stretch != 1 else ""

    def _stretched(self, width: int, height: int) -> tuple[int, int]:
        return round(width * max(self.stretch, 1)), round(height / min(self.stretch, 1))

    def _box(self, original: Photo) -> Box:
        height, width = original.pixels.shape[:2]
        if self.crop is None:
            return 0, 0, width, height
        left, top, right, bottom = self.crop
        is_inside = min(left, top) >= 0 and right <= width and bottom <= height
        if not (is_inside and min(right - left, bottom - top) >= _SMALLEST_CROP):
            raise FileError(
                original.name,
                f"a crop must be at least {_SMALLEST_CROP} pixels a side and lie inside the "
                f"photo, which is {width} x {height}",
            )
        return self.crop


NO_EDIT = Edit()


def total_stretch(applied: float, still_needed: float) -> float:
    """Return the factor to propose for a picture that still looks squeezed after `applied`."""
    return round(min(max(applied * still_needed, LEAST_STRETCH), MOST_STRETCH), 2)
