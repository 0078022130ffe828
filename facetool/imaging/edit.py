"""A crop, quarter turns and a stretch, as a recipe. The file's bytes are never touched."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from facetool.combing import deinterlaced, is_combed
from facetool.errors import FacetoolError, FileError
from facetool.imaging.align import transform_points
from facetool.imaging.decode import MAX_PIXELS, Photo

Box = tuple[int, int, int, int]
LEAST_STRETCH, MOST_STRETCH = 0.25, 4
_SMALLEST_CROP = 16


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

    deinterlace: bool = False
    """Whether to remove combing. It comes first, and moves nothing."""

    def __post_init__(self) -> None:
        if not LEAST_STRETCH <= self.stretch <= MOST_STRETCH:
            raise FacetoolError(
                f"A stretch is a factor from {LEAST_STRETCH} to {MOST_STRETCH}, not "
                f"{self.stretch:g}. A picture of half its true width needs 2."
            )

    @property
    def unsqueezing(self) -> np.ndarray:
        """The (3, 3) matrix that gives the original its true shape, but no crop or turn."""
        return np.diag([1, self.stretch, 1] if self.turns % 2 else [self.stretch, 1, 1])

    def apply(self, original: Photo) -> Photo:
        """Return the photo with its pixels cropped, turned and stretched."""
        if self.deinterlace:
            notes = (*original.notes, "It is combed by interlacing, which was removed.")
            original = replace(original, pixels=deinterlaced(original.pixels), notes=notes)
        left, top, right, bottom = self._box(original)
        cropped = original.pixels[top:bottom, left:right]
        pixels = np.ascontiguousarray(np.rot90(cropped, -self.turns))
        if self.stretch != 1:
            width, height = self._stretched(*pixels.shape[1::-1])
            if width * height > MAX_PIXELS:
                limit = f"the limit of {MAX_PIXELS // 10**6} megapixels"
                raise FileError(original.name, f"stretched, it would pass {limit}. Crop it first")
            pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_CUBIC)
        return replace(original, pixels=pixels)

    def suiting(self, original: Photo) -> Self:
        """Add deinterlacing, if the photo is combed."""
        return replace(self, deinterlace=True) if is_combed(original.pixels) else self

    def to_original(self, original: Photo) -> np.ndarray:
        """Return the (2, 3) matrix from the edited picture's pixels to the original's."""
        left, top, right, bottom = self._box(original)
        matrix, size = np.array([[1.0, 0, left], [0, 1, top]]), (right - left, bottom - top)
        for _ in range(self.turns % 4):
            matrix, size = matrix @ [[0, 1, 0], [-1, 0, size[1] - 1], [0, 0, 1]], size[::-1]
        across, down = np.divide(size, self._stretched(*size))
        # It is the pixels' edges that scale, and their centres lie at whole numbers.
        return matrix @ [[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]]

    def from_original(self, original: Photo) -> np.ndarray:
        """Return the inverse of `to_original`."""
        return cv2.invertAffineTransform(self.to_original(original))

    def turned(self) -> Self:
        """Add a quarter turn clockwise, keeping the picture's shape."""
        return replace(self, turns=(self.turns + 1) % 4, stretch=1 / self.stretch)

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
        return ", ".join(filter(None, [crop, turn, self.stretch_text])) or "not cropped or turned"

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
