"""The photos in a PDF, each as a viewer shows it and at its own resolution.

They are rendered and not extracted, since a scanner may cut one into strips or layers, and the page
may turn, mirror or cover what is stored.
"""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from PIL import Image

from facetool.errors import FileError

_MOST_PIXELS = 50_000_000
_SMALLEST_SIDE = 32  # Pixels. Anything less is a rule or a bullet.
_SEAM = 0.25  # Points between two strips of one picture.
_MOST_PARTS_A_PAGE = 5000
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe in threads, even on different files.


@dataclass(frozen=True)
class Region:
    """A part of a page that images cover."""

    page: int
    box: tuple[float, float, float, float]
    """Left, bottom, right and top, in points."""

    scale: float
    """Pixels a point, in its finest image."""

    @property
    def size(self) -> tuple[float, float]:
        left, bottom, right, top = self.box
        return right - left, top - bottom

    def joins(self, other: "Region") -> bool:
        """Tell whether they overlap, or meet along an edge as strips do."""
        a, b = self.box, other.box
        across, down = (min(a[n + 2], b[n + 2]) - max(a[n], b[n]) for n in (0, 1))
        return min(across, down) > -_SEAM and max(across, down) > _SEAM

    def joined(self, other: "Region") -> "Region":
        """Return the region that holds both."""
        a, b = self.box, other.box
        box = min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
        return Region(self.page, box, max(self.scale, other.scale))


def photo_regions(data: bytes, name: str) -> list[Region]:
    """List where the photos are: page by page, from the top and then from the left."""
    with _opened(data, name) as document:
        return [it for number in range(len(document)) for it in _regions(document, number, name)]


def rendered(data: bytes, name: str, region: Region) -> Image.Image:
    """Draw one region of a page."""
    with _opened(data, name) as document, closing(document[region.page]) as page:
        page.set_cropbox(*region.box)
        scale = min(region.scale, math.sqrt(_MOST_PIXELS / math.prod(region.size)))
        # The size is rounded up, and a pixel too many would resample the whole photo.
        with closing(page.render(scale * (1 - 1e-5))) as bitmap:
            return bitmap.to_pil().copy()


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[Any]:
    import pypdfium2 as pdfium  # Most commands never need it.

    try:
        with _ONE_AT_A_TIME, closing(pdfium.PdfDocument(data)) as document:
            yield document
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise FileError(name, "the PDF has a password. Save a copy without it") from None
        raise FileError(name, "the PDF is damaged or cut short") from None


def _regions(document: Any, number: int, name: str) -> list[Region]:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    regions: list[Region] = []
    with closing(document[number]) as page:
        for image in page.get_objects([FPDF_PAGEOBJ_IMAGE]):
            if (region := _placed(image, number, page.get_bbox())) is None:
                continue
            while other := next((it for it in regions if region.joins(it)), None):
                regions.remove(other)
                region = region.joined(other)
            regions.append(region)
            if len(regions) > _MOST_PARTS_A_PAGE:
                reason = f"page {number + 1} has more than {_MOST_PARTS_A_PAGE:,} images"
                raise FileError(name, reason)
    photos = (it for it in regions if min(it.size) * it.scale >= _SMALLEST_SIDE)
    return sorted(photos, key=lambda it: (-round(it.box[3]), it.box[0]))


def _placed(image: Any, page: int, visible: tuple[float, ...]) -> Region | None:
    """Find where an image lies on its page, through any forms that hold it."""
    matrix, holder = image.get_matrix(), image.container
    while holder is not None:
        matrix, holder = matrix.multiply(holder.get_matrix()), holder.container
    box = matrix.on_rect(0, 0, 1, 1)
    left, bottom = max(box[0], visible[0]), max(box[1], visible[1])
    right, top = min(box[2], visible[2]), min(box[3], visible[3])
    if not (left < right and bottom < top):
        return None
    width, height = image.get_px_size()
    scale = max(width / math.hypot(matrix.a, matrix.b), height / math.hypot(matrix.c, matrix.d))
    return Region(page, (left, bottom, right, top), scale)
