"""A report's photos and histograms. Nothing here touches the disk but to read an original."""

import base64
import hashlib
import io
from collections.abc import Callable, Sequence
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image

from facetool.audit.events.cases import CaseSearched
from facetool.audit.events.opinion import Mark, Point
from facetool.audit.events.photos import GAP, CasePhoto
from facetool.axes import Axis
from facetool.cases.report.blocks import Block
from facetool.errors import FacetoolError
from facetool.extraction.probe import recorded_edit, recorded_face
from facetool.imaging.align import transform_points
from facetool.imaging.decode import decode_photo
from facetool.imaging.edit import NO_EDIT
from facetool.imaging.face import Face
from facetool.imaging.upright import HEAD, cut_square, span_holding, to_square, to_upright

LARGE, SMALL = 62, 17
"""A picture's side on the page, in millimetres."""

_PIXELS_A_MILLIMETRE = 12


class Pictures:
    """Make picture blocks, and collect the files that they name. One that fails says why."""

    def __init__(self, read_pixels: Callable[[CasePhoto], np.ndarray]) -> None:
        self.files: dict[str, bytes] = {}
        self._photos: dict[str, CasePhoto] = {}
        # Two: the probe, and the candidate beside it.
        self._pixels = lru_cache(2)(lambda sha256: read_pixels(self._photos[sha256]))

    def whole(self, photo: CasePhoto | None, caption: str) -> Block:
        """Show a whole original."""

        def shrunk(pixels: np.ndarray, _: Face) -> tuple[np.ndarray, list[Block]]:
            scale = min(1, LARGE * _PIXELS_A_MILLIMETRE / max(pixels.shape))
            size = [max(1, round(scale * length)) for length in pixels.shape[1::-1]]
            return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), []

        return self._picture(photo, caption, LARGE, shrunk)

    def face(
        self,
        photo: CasePhoto | None,
        caption: str = "",
        size: int = LARGE,
        marks: Sequence[tuple[int, Point | None]] = (),
        span: float = HEAD,
    ) -> Block:
        """Show a face upright and with any squeeze undone, `size` millimetres a side.

        `marks` are numbered points in the original's pixels, or None for those on the other photo
        only. The picture shows at least `span`, and grows to hold them.
        """
        placed = [(number, point) for number, point in marks if point is not None]
        edit = recorded_edit(photo) if photo else NO_EDIT
        if caption and edit.shape_text:
            caption = f"{caption} ({edit.shape_text})"

        def levelled(pixels: np.ndarray, face: Face) -> tuple[np.ndarray, list[Block]]:
            side, upright = size * _PIXELS_A_MILLIMETRE, to_upright(face, edit)
            points = _within(pixels, [point for _, point in placed])
            matrix = to_square(upright, side, max(span, span_holding(upright, points)))
            places = (transform_points(matrix, points) + 0.5) / side
            return cut_square(pixels, matrix, side), [
                {"number": str(number), "x": x, "y": y}
                for (number, _), (x, y) in zip(placed, places.tolist(), strict=True)
            ]

        return self._picture(photo, caption, size, levelled)

    def pair(
        self,
        photos: Sequence[CasePhoto | None],
        captions: Sequence[str],
        marks: Sequence[tuple[int, Mark]],
        size: int = LARGE,
    ) -> list[Block]:
        """Show the probe and a candidate at one scale, even if only one has a far-off mark."""
        sides = [(n, it.on_probe) for n, it in marks], [(n, it.on_candidate) for n, it in marks]
        span = max(map(self._span, photos, sides))
        blocks = [
            self.face(photo, caption, size, own, span)
            for photo, caption, own in zip(photos, captions, sides, strict=True)
        ]
        alone = {str(number) for number, it in marks if it.is_one_sided}
        for drawn in (it for block in blocks for it in block.get("marks", ())):
            drawn["is_alone"] = drawn["number"] in alone
        return blocks

    def thumbnail(self, jpeg: bytes, caption: str) -> Block:
        """Show a stored JPEG portrait, small and square."""
        block = {"kind": "picture", "caption": caption, "size": SMALL}
        try:
            pixels = decode_photo(jpeg, caption).pixels
        except FacetoolError:
            return block | {"absent": "Damaged"}
        spare = (len(pixels) - pixels.shape[1]) // 2
        return block | self._file(pixels[spare : len(pixels) - spare]) | {"marks": []}

    def _span(self, photo: CasePhoto | None, marks: Sequence[tuple[int, Point | None]]) -> float:
        if photo is None:
            return HEAD
        try:
            points = _within(self._read(photo), [it for _, it in marks if it is not None])
        except FacetoolError:
            return HEAD
        return span_holding(to_upright(recorded_face(photo), recorded_edit(photo)), points)

    def _read(self, photo: CasePhoto) -> np.ndarray:
        self._photos[photo.sha256] = photo
        return self._pixels(photo.sha256)

    def _file(self, pixels: np.ndarray) -> Block:
        svg = _as_svg(pixels)
        name = f"{hashlib.sha256(svg).hexdigest()}.svg"
        self.files[name] = svg
        return {"file": name}

    def _picture(
        self,
        photo: CasePhoto | None,
        caption: str,
        size: int,
        draw: Callable[[np.ndarray, Face], tuple[np.ndarray, list[Block]]],
    ) -> Block:
        block = {"kind": "picture", "caption": caption, "size": size}
        if photo is None:
            return block | {"absent": GAP}
        try:
            pixels, marks = draw(self._read(photo), recorded_face(photo))
        except FacetoolError:
            return block | {"absent": "Original missing or changed"}
        return block | self._file(pixels) | {"marks": marks}


def _as_svg(pixels: np.ndarray) -> bytes:
    """A JPEG in a wrapper, since Typst takes only text files from memory."""
    Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=92)
    size = 'width="{1}" height="{0}"'.format(*pixels.shape)
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    image = f'<image {size} href="{source}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{image}</svg>'.encode()


def _within(pixels: np.ndarray, points: Sequence[Point]) -> np.ndarray:
    return np.clip(np.reshape(points, (-1, 2)), 0, np.array(pixels.shape[1::-1]) - 1)


def histogram(search: CaseSearched) -> Block:
    """Plot a search's scores. Places are shares of the plot, and each series peaks at 1."""
    edges, curves = np.array(search.histogram.edges), search.curves
    top = [it.score for it in search.candidates[:1]]
    axis = Axis(np.concatenate([edges, top, *(it.scores for it in curves)]), False, 0, 1000)

    def places(scores: Sequence[float] | np.ndarray) -> list[float]:
        return (axis.places(np.array(scores, float)) / 1000).tolist()

    def heights(values: Sequence[float]) -> list[float]:
        return (np.maximum(values, 0) / (np.max(values, initial=0) or 1)).tolist()

    bars = zip(places(edges[:-1]), places(edges[1:]), heights(search.histogram.counts), strict=True)
    return {
        "kind": "histogram",
        "bars": [bar for bar in bars if bar[2]],
        "curves": [
            {
                "label": f"{it.name}: {it.population}",
                "points": list(zip(places(it.scores), heights(it.density), strict=True)),
            }
            for it in curves
        ],
        "top": places(top),
        "ticks": [(place / 1000, label) for place, label in axis.ticks()],
    }
