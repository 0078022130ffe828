"""Quarter turns and a crop, as a recipe. The file's bytes are never touched."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from facetool.errors import FileError
from facetool.imaging.align import transform_points
from facetool.imaging.decode import Photo

Box = tuple[int, int, int, int]
_SMALLEST_CROP = 16


@dataclass(frozen=True)
class Edit:
    crop: Box | None = None
    """Left, top, right and bottom in the original's pixels. It comes before the turns."""

    turns: int = 0
    """Quarter turns clockwise."""

    def apply(self, original: Photo) -> Photo:
        left, top, right, bottom = self._box(original)
        pixels = np.rot90(original.pixels[top:bottom, left:right], -self.turns)
        return replace(original, pixels=np.ascontiguousarray(pixels))

    def to_original(self, original: Photo) -> np.ndarray:
        """The (2, 3) matrix from the edited picture's pixels to the original's."""
        left, top, right, bottom = self._box(original)
        matrix, size = np.array([[1.0, 0, left], [0, 1, top]]), (right - left, bottom - top)
        for _ in range(self.turns % 4):
            matrix, size = matrix @ [[0, 1, 0], [-1, 0, size[1] - 1], [0, 0, 1]], size[::-1]
        return matrix

    def turned(self) -> Self:
        return replace(self, turns=(self.turns + 1) % 4)

    def cropped(self, original: Photo, corners: np.ndarray) -> Self:
        """Keep what lies between two corners of the edited picture."""
        points = transform_points(self.to_original(original), corners)
        left, top, right, bottom = self._box(original)
        low, high = (
            np.clip(p, (left, top), (right, bottom)) for p in np.sort(points, axis=0) + 0.5
        )
        left, top, right, bottom = np.rint([*low, *high]).astype(int).tolist()
        return replace(self, crop=(left, top, right, bottom))

    def __str__(self) -> str:
        crop = "cropped to {},{} - {},{}".format(*self.crop) if self.crop else ""
        turn = f"turned {90 * self.turns} degrees clockwise" if self.turns else ""
        return ", ".join(filter(None, [crop, turn])) or "not cropped or turned"

    def _box(self, original: Photo) -> Box:
        height, width = original.pixels.shape[:2]
        if self.crop is None:
            return 0, 0, width, height
        left, top, right, bottom = self.crop
        if (
            not (0 <= left <= right - _SMALLEST_CROP and 0 <= top <= bottom - _SMALLEST_CROP)
            or right > width
            or bottom > height
        ):
            raise FileError(
                original.name,
                f"a crop must be at least {_SMALLEST_CROP} pixels a side and lie inside the "
                f"photo, which is {width} x {height}",
            )
        return self.crop
