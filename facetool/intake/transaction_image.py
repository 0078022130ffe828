"""A Type-10 record's image, as a file of its own with square pixels."""

import io
import math

import numpy as np
from PIL import Image, ImageOps

from facetool.errors import FacetoolError
from facetool.intake.nist_file import NistRecord

_WIDTH, _HEIGHT, _SCALE_UNITS, _ACROSS, _DOWN, _COMPRESSION, _COLOUR_SPACE = range(6, 13)
_NEARLY_SQUARE, _MOST_STRETCH, _MOST_STRETCHED_PIXELS = 0.02, 4, 25_000_000
_WIDEST_PORTRAIT = 2


def image_file(face: NistRecord) -> tuple[bytes, str | None]:
    """Return the image as a file would hold it, and a note if its width had to be corrected."""
    compression = face.value(_COMPRESSION).upper()
    if not face.image:
        raise FacetoolError("the transaction's face image is empty")
    if compression.startswith("WSQ"):
        raise FacetoolError("its face image is in WSQ, a fingerprint format. Export it as JPEG")
    data = _as_pixmap(_uncompressed(face)) if compression == "NONE" else face.image
    across, down = _number(face, _ACROSS), _number(face, _DOWN)
    if not (across and down) or abs(across / down - 1) <= _NEARLY_SQUARE:
        return data, None
    if max(across / down, down / across) > _MOST_STRETCH:
        return data, f"its pixel aspect ratio of {across}:{down} cannot be right, and was not used"
    try:
        with Image.open(io.BytesIO(data), formats=("JPEG", "JPEG2000", "PNG", "PPM")) as image:
            if image.width * image.height > _MOST_STRETCHED_PIXELS or image.mode.startswith("I"):
                raise ValueError("too large, or too deep, to resample")
            stretch = _stretch(face, across / down, image.width / image.height)
            # One side grows, so that no detail is lost.
            size = round(image.width * max(stretch, 1)), round(image.height / min(stretch, 1))
            square = image.convert("RGB").resize(size, Image.Resampling.BICUBIC)
            upright = ImageOps.exif_transpose(square)
    except Exception as error:  # Pillow's decoders report damage through many unrelated types.
        reason = "its pixels are not square, and its face image could not be resampled"
        raise FacetoolError(f"{reason}. Export it as JPEG") from error
    resampled = f"{image.width}x{image.height} to {size[0]}x{size[1]}"
    return _as_pixmap(upright), f"its pixels are not square, so it was resampled from {resampled}"


def _stretch(face: NistRecord, ratio: float, shape: float) -> float:
    """Return a pixel's width over its height, from the ratio of the two scale fields."""
    if _number(face, _SCALE_UNITS):  # They are densities, in pixels an inch or a centimetre.
        return 1 / ratio
    # They are the aspect ratio itself. If that gives no portrait's shape, they are densities too.
    stated, inverse = (abs(math.log(shape * it)) for it in (ratio, 1 / ratio))
    return 1 / ratio if inverse <= math.log(_WIDEST_PORTRAIT) < stated else ratio


def _uncompressed(face: NistRecord) -> Image.Image:
    width, height = _number(face, _WIDTH), _number(face, _HEIGHT)
    values = np.frombuffer(face.image, np.uint8)
    if len(values) == width * height:
        return Image.fromarray(values.reshape(height, width))
    if len(values) != 3 * width * height:
        kinds = "neither 8-bit grey nor 24-bit colour"
        raise FacetoolError(f"its face image is uncompressed, and {kinds}. Export it as PNG")
    # No field says whether the colours are interleaved or in planes. The wrong reading is rough.
    readings = values.reshape(height, width, 3), values.reshape(3, height, width).transpose(1, 2, 0)
    mode = "YCbCr" if "YCC" in face.value(_COLOUR_SPACE).upper() else "RGB"
    pixels = min(readings, key=_roughness).tobytes()
    return Image.frombytes(mode, (width, height), pixels).convert("RGB")


def _roughness(pixels: np.ndarray) -> int:
    values = pixels.astype(np.int16)
    return sum(int(np.abs(np.diff(values, axis=axis)).sum()) for axis in (0, 1))


def _as_pixmap(image: Image.Image) -> bytes:
    """PPM has no compressor whose version could change the bytes, by which a photo is known."""
    return b"P%d %d %d 255\n" % (5 if image.mode == "L" else 6, *image.size) + image.tobytes()


def _number(face: NistRecord, field: int) -> int:
    text = face.value(field)[:9]
    return int(text) if text.isdecimal() else 0
