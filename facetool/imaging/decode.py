"""Turn an image file into upright 8-bit RGB pixels, or refuse it with a reason."""

import hashlib
import io
import struct
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from facetool.errors import FileError
from facetool.files import MAX_FILE_BYTES, read_at_most
from facetool.kinds import HEIC, PHOTO, start_of
from facetool.shipped import missing_extra

MAX_PIXELS = 150_000_000
# Pillow's own guard is global, and by default warns about photos that are within the limit above.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS

# Pillow's name for each allowed format, with its extensions, the usual one first.
_FORMATS = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "PNG": (".png",),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "PPM": (".ppm", ".pgm", ".pnm"),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
    "JPEG2000": (".jp2", ".j2k", ".jpx"),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif", ".hif"),
}
IMAGE_EXTENSIONS: frozenset[str] = frozenset[str]().union(*_FORMATS.values())
_BUILT_IN_FORMATS = [name for name in _FORMATS if name != "HEIF"]

_JPEG_START, _JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"
_STRIP_PIXELS = 2_000_000
_PHOTOMETRIC = ExifTags.Base.PhotometricInterpretation
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TOO_MANY_BYTES = f"the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB"
_TOO_MANY_PIXELS = f"the image is larger than the limit of {MAX_PIXELS // 10**6} megapixels"
_DAMAGED = "the image is damaged or cut short"
_NO_IMAGE = (
    "this is not an image that facetool can read "
    "(JPEG, PNG, TIFF, BMP, PPM, GIF, WebP, AVIF, HEIC, JPEG 2000 or PDF)"
)
_NEEDS_HEIC = f"this is a HEIC image, which needs {missing_extra('heic')}"


@dataclass(frozen=True)
class Photo:
    """A file's bytes as they came, and its picture as (height, width, 3) upright uint8 RGB."""

    name: str
    data: bytes = field(repr=False)
    sha256: str
    pixels: np.ndarray = field(repr=False, compare=False)
    extension: str
    notes: tuple[str, ...] = ()
    """Sentences on what part of its file this is, or what the file lacks."""


def looks_like_image(path: str | PathLike[str]) -> bool:
    """Tell an image by its content, or by its extension so that damage is named as such."""
    return Path(path).suffix.lower() in IMAGE_EXTENSIONS or PHOTO.starts(start_of(path))


def read_photo(path: str | PathLike[str]) -> Photo:
    """Read and decode an image file, within the limits on its bytes and pixels."""
    return decode_photo(read_at_most(path, MAX_FILE_BYTES), str(path))


def decode_photo(data: bytes, name: str, frame: int = 0) -> Photo:
    """Decode by content, whatever `name` ends in. `frame` picks one of several, from 0."""
    if not data:
        raise FileError(name, "the file is empty")
    if len(data) > MAX_FILE_BYTES:
        raise FileError(name, _TOO_MANY_BYTES)
    try:
        with _open(data) as image:
            if frame:
                image.seek(frame)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            extension = _FORMATS["JPEG" if image.format == "MPO" else str(image.format)][0]
            try:
                pixels, notes = _upright_rgb(image, data), _about_animation(image)
            except OSError:
                if not data.startswith(_JPEG_START):
                    raise
                pixels, notes = _as_far_as_it_goes(data)
    except Image.DecompressionBombError:
        raise FileError(name, _TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise FileError(name, _DAMAGED if PHOTO.starts(data) else _NO_IMAGE) from None
    except ImportError:
        raise FileError(name, _NEEDS_HEIC) from None
    except Exception as error:  # Pillow's decoders report damage through many unrelated types.
        raise FileError(name, _DAMAGED) from error
    return Photo(name, data, hashlib.sha256(data).hexdigest(), pixels, extension, notes)


def _about_animation(image: ImageFile) -> tuple[str, ...]:
    is_animated = image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False)
    return ("It is an animation, and only its first frame is used.",) if is_animated else ()


def _as_far_as_it_goes(data: bytes) -> tuple[np.ndarray, tuple[str, ...]]:
    """Decode a JPEG that is cut short. Given an end marker, libjpeg leaves the rest flat grey.

    Pillow's own switch for this is global, and would let every other format pass in silence.
    """
    closed = data.rstrip(b"\0") + _JPEG_END  # A recovered file is padded with zeros.
    with _open(closed) as image:
        pixels, stored = _upright_rgb(image, closed), np.asarray(image)
        is_progressive = image.info.get("progressive")
    is_filled = (stored == stored[-1, -1]).reshape(len(stored), -1).all(axis=1)
    if is_filled.all():
        raise OSError("no row of the picture is there")
    is_grey = np.isin(stored[-1, -1], (127, 128)).all()
    if rows := int(is_grey and is_filled[::-1].argmin()):
        lost = f"about {max(rows / len(stored), 0.01):.0%} of the picture is missing, and is grey"
    elif is_progressive:
        lost = "some of its fine detail may be missing"
    else:
        lost = "its end marker is missing, and at most its last rows"
    return pixels, (f"The file is cut short: {lost}.",)


def _open(data: bytes) -> ImageFile:
    try:
        return Image.open(io.BytesIO(data), formats=_BUILT_IN_FORMATS)
    except UnidentifiedImageError:
        if not HEIC.starts(data):
            raise
    import pillow_heif

    pillow_heif.register_heif_opener()
    return Image.open(io.BytesIO(data), formats=["HEIF"])


def _upright_rgb(file: ImageFile, data: bytes) -> np.ndarray:
    has_deep_colour = any("RGB;16" in str(it.args) for it in file.tile)
    is_negative = file.format == "TIFF" and file.getexif().get(_PHOTOMETRIC) == 0
    file.load()  # A TIFF turns itself here, and drops its orientation.
    turn = _UPRIGHT.get(_orientation(file))
    image = file if turn is None else file.transpose(turn)
    if image.mode.startswith(("I", "F")):
        grey = _to_eight_bits(np.asarray(image))
        image = Image.fromarray(255 - grey if is_negative else grey)
    pixels = _to_rgb(image)
    if has_deep_colour and pixels.max() < 128 and not file.tell():
        # Pillow keeps the top 8 of 16 bits, which leaves a 12-bit photo 16 dark shades.
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH
        deep = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        if deep is not None and deep.shape == pixels.shape:
            return _to_eight_bits(deep)
    return pixels


def _orientation(image: Image.Image) -> int:
    """Read the EXIF orientation. `exif_transpose` would fail on a fault in any other tag."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError, struct.error):
        return 1  # The picture is whole, and the detectors try it at each quarter turn.


def _to_rgb(image: Image.Image) -> np.ndarray:
    """Convert in strips, since Pillow holds the interpreter's lock and so stalls the window."""
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    rows = max(_STRIP_PIXELS // image.width, 1)
    for top in range(0, image.height, rows):
        box = (0, top, image.width, min(top + rows, image.height))
        strip = image if rows >= image.height else image.crop(box)
        if strip.has_transparency_data:
            # What lies under a transparent pixel is arbitrary, and no viewer shows it.
            white = Image.new("RGBA", strip.size, "white")
            strip = Image.alpha_composite(white, strip.convert("RGBA"))
        rgb = strip if strip.mode == "RGB" else strip.convert("RGB")
        pixels[top : top + rows] = np.asarray(rgb)
    return pixels


def _to_eight_bits(samples: np.ndarray) -> np.ndarray:
    """Scale by the bits in use: cameras put 10, 12 or 14 of them in a 16-bit file."""
    values = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    values -= min(values.min(), 0)
    brightest = float(values.max())
    is_unit_range = samples.dtype.kind == "f" and brightest <= 1
    values *= 255 / (1 if is_unit_range else 2 ** max(int(brightest).bit_length(), 8) - 1)
    return np.rint(values, out=values).clip(0, 255, out=values).astype(np.uint8)
