"""Turn an image file into upright 8-bit RGB pixels, or refuse it with a reason."""

import hashlib
import io
import stat
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from facetool.errors import FileError, naming_file

MAX_FILE_BYTES = 200_000_000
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
}
# HEIC is listed so that a folder's HEIC photos are refused by name and not passed over.
IMAGE_EXTENSIONS: frozenset[str] = frozenset({".heic", ".heif"}).union(*_FORMATS.values())

_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_TOO_MANY_BYTES = f"the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB"
_TOO_MANY_PIXELS = f"the image is larger than the limit of {MAX_PIXELS // 10**6} megapixels"


@dataclass(frozen=True)
class Photo:
    """A file's bytes as they came, and its picture as (height, width, 3) upright uint8 RGB."""

    name: str
    data: bytes = field(repr=False)
    sha256: str
    pixels: np.ndarray = field(repr=False, compare=False)
    extension: str


def read_photo(path: str | PathLike[str]) -> Photo:
    with naming_file(path):
        status = Path(path).stat()
        if stat.S_ISDIR(status.st_mode):
            raise FileError(path, "this is a folder, not an image")
        if not stat.S_ISREG(status.st_mode):
            raise FileError(path, "this is not an ordinary file")
        if status.st_size > MAX_FILE_BYTES:
            raise FileError(path, _TOO_MANY_BYTES)
        data = Path(path).read_bytes()
    return decode_photo(data, str(path))


def decode_photo(data: bytes, name: str) -> Photo:
    """Decode by content, whatever `name` ends in. Of several frames, the first is taken."""
    if not data:
        raise FileError(name, "the file is empty")
    if len(data) > MAX_FILE_BYTES:
        raise FileError(name, _TOO_MANY_BYTES)
    try:
        with Image.open(io.BytesIO(data), formats=list(_FORMATS)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            extension = _FORMATS["JPEG" if image.format == "MPO" else str(image.format)][0]
            ImageOps.exif_transpose(image, in_place=True)
            pixels = _to_rgb(image)
    except Image.DecompressionBombError:
        raise FileError(name, _TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise FileError(name, _why_unidentified(data)) from None
    except Exception as error:  # Pillow's decoders report damage through many unrelated types.
        raise FileError(name, "the image is damaged or cut short") from error
    return Photo(name, data, hashlib.sha256(data).hexdigest(), pixels, extension)


def _why_unidentified(data: bytes) -> str:
    if data[4:8] == b"ftyp" and data[8:12] in _HEIC_BRANDS:
        return "this is a HEIC image, which facetool cannot read. Convert it to JPEG or PNG"
    return (
        "this is not an image that facetool can read "
        "(JPEG, PNG, TIFF, BMP, PPM, GIF, WebP, AVIF or JPEG 2000), or it is damaged"
    )


def _to_rgb(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_to_eight_bits(np.asarray(image)))
    elif image.has_transparency_data:
        # What lies under a transparent pixel is arbitrary, and no viewer shows it.
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def _to_eight_bits(samples: np.ndarray) -> np.ndarray:
    """Scale deep grey by the bits in use: cameras put 10, 12 or 14 of them in a 16-bit file."""
    values = np.nan_to_num(samples.astype(np.float32), posinf=0, neginf=0)
    values -= min(values.min(), 0)
    brightest = float(values.max())
    is_unit_range = samples.dtype.kind == "f" and brightest <= 1
    white = 1 if is_unit_range else 2 ** max(int(brightest).bit_length(), 8) - 1
    return np.rint(np.minimum(values * (255 / white), 255)).astype(np.uint8)
