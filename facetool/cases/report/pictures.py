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
from facetool.audit.events.opinion import Point
from facetool.audit.events.photos import GAP, CasePhoto
from facetool.axes import Axis
from facetool.cases.report.blocks import Block
from facetool.errors import FacetoolError
from facetool.extraction.probe import recorded_edit, recorded_face
from facetool.imaging.align import transform_points, warp
from facetool.imaging.decode import decode_photo
from facetool.imaging.edit import NO_EDIT
from facetool.imaging.face import Face

LARGE, SMALL = 62, 17
"""A picture's side on the page, in millimetres."""

_PIXELS_A_MILLIMETRE = 12
_HEAD_TO_FACE = 1.8
_BACKDROP = 225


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
        marks: Sequence[tuple[int, Point]] = (),
    ) -> Block:
        """Show a face with the eyes level and any squeeze undone, `size` millimetres a side.

        `marks` are numbered points in the original's pixels.
        """
        edit = recorded_edit(photo) if photo else NO_EDIT
        if caption and edit.stretch_text:
            caption = f"{caption} ({edit.stretch_text})"

        def levelled(pixels: np.ndarray, face: Face) -> tuple[np.ndarray, list[Block]]:
            side, last = size * _PIXELS_A_MILLIMETRE, np.array(pixels.shape[1::-1]) - 1
            points = np.clip(np.reshape([point for _, point in marks], (-1, 2)), 0, last)
            shape = edit.unsqueezing
            true_face, true_points = face.moved(shape[:2]), transform_points(shape[:2], points)
            matrix = _levelling(true_face, true_points, side) @ shape
            places = (transform_points(matrix, points) + 0.5) / side
            return _framed(pixels, matrix, side), [
                {"number": str(number), "x": x, "y": y}
                for (number, _), (x, y) in zip(marks, places.tolist(), strict=True)
            ]

        return self._picture(photo, caption, size, levelled)

    def thumbnail(self, jpeg: bytes, caption: str) -> Block:
        """Show a stored JPEG portrait, small and square."""
        block = {"kind": "picture", "caption": caption, "size": SMALL}
        try:
            pixels = decode_photo(jpeg, caption).pixels
        except FacetoolError:
            return block | {"absent": "Damaged"}
        spare = (len(pixels) - pixels.shape[1]) // 2
        return block | self._file(pixels[spare : len(pixels) - spare]) | {"marks": []}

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
        self._photos[photo.sha256] = photo
        try:
            pixels, marks = draw(self._pixels(photo.sha256), recorded_face(photo))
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


def _levelling(face: Face, marks: np.ndarray, side: int) -> np.ndarray:
    """Into a square around the head, which grows to hold every mark."""
    across, down = (face.eyes[1] - face.eyes[0]).astype(float) / face.eye_distance
    turn = np.array([[across, down], [-down, across]])
    reach = np.abs((marks - face.centre) @ turn.T).max(initial=0)
    turn *= side / max(_HEAD_TO_FACE * face.size, 2.3 * reach)
    return np.column_stack([turn, (side - 1) / 2 - turn @ face.centre])


def _framed(pixels: np.ndarray, matrix: np.ndarray, side: int) -> np.ndarray:
    """Plain grey where the photo runs out, since a repeated edge could be read as a feature."""
    inside = cv2.warpAffine(
        np.ones(pixels.shape[:2], np.uint8), matrix, (side, side), flags=cv2.INTER_NEAREST
    )
    return np.where(inside[..., None], warp(pixels, matrix, (side, side)), np.uint8(_BACKDROP))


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
