"""The pictures in a file that is brought in: a photo, a TIFF's pages, or a PDF's photos.

A page becomes a PNG of its own, so whatever keeps it holds nobody from the other pages. What is
already stored is read by `decode_photo` alone, which refuses nothing that it once took.
"""

import hashlib
import io
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Self

from PIL import ExifTags, Image, TiffImagePlugin

from facetool.errors import FileError
from facetool.files import MAX_FILE_BYTES, ordinary_size, read_at_most
from facetool.imaging import pdf
from facetool.imaging.decode import IMAGE_EXTENSIONS, Photo, decode_photo, looks_like_image
from facetool.kinds import PDF, PHOTO, RAW, TIFF, kind_of, kind_of_file

PICTURE_EXTENSIONS = IMAGE_EXTENSIONS | PDF.extensions
MAX_PAGES = 5000
_TAG = ExifTags.Base
_PREVIEW, _MASK = 1, 4  # Bits of NewSubfileType.
_SENSOR_DATA = (32803, 34892)  # Photometric interpretations: a filter array, and linear raw.


class Pages:
    """A file's pictures, numbered from 1 and decoded on demand. Most files have one."""

    def __init__(self, data: bytes, name: str) -> None:
        self._data, self.name = data, name
        self._regions: list[pdf.Region] = []
        self._frames, self._is_cut_short = [0], False
        kind = kind_of(name, data)
        if kind is PDF and PDF.starts(data):
            self._regions = pdf.photo_regions(data, name)
            if not self._regions:
                raise FileError(name, PDF.refusal)
        elif data and kind and kind not in (PHOTO, PDF):
            raise FileError(name, kind.refusal)
        elif TIFF.starts(data):
            self._list_frames()
        if len(self) > MAX_PAGES:
            raise FileError(name, f"it holds more than the limit of {MAX_PAGES:,} images")

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Self:
        """Open a file. A large video is refused for what it is, and not for its size."""
        kind = kind_of_file(path) if ordinary_size(path) > MAX_FILE_BYTES else None
        if kind and kind.advice:
            raise FileError(path, kind.refusal)
        return cls(read_at_most(path, MAX_FILE_BYTES), str(path))

    def __len__(self) -> int:
        return len(self._regions or self._frames) + self._is_cut_short

    @property
    def sha256(self) -> str:
        """Of the whole file."""
        return hashlib.sha256(self._data).hexdigest()

    @property
    def numbers(self) -> range:
        return range(1, len(self) + 1)

    @property
    def is_plain(self) -> bool:
        """Whether the file itself is its one photo."""
        return not self._regions and self._frames == [0] and not self._is_cut_short

    def photo(self, number: int) -> Photo:
        """Decode one picture."""
        if number not in self.numbers:
            raise FileError(self.name, f"there is no image {number}: it holds {len(self)}")
        if self.is_plain:
            return decode_photo(self._data, self.name)
        if self._regions:
            image = pdf.rendered(self._data, self.name, region := self._regions[number - 1])
            place = f"image {number} of {len(self)}, on page {region.page + 1}"
        elif number > len(self._frames):
            raise FileError(self.name, f"the file is damaged or cut short from page {number}")
        else:
            frame = self._frames[number - 1]
            image = Image.fromarray(decode_photo(self._data, self.name, frame).pixels)
            place = f"page {number} of {len(self)}"
        image.save(file := io.BytesIO(), "PNG", compress_level=1)
        return replace(decode_photo(file.getvalue(), self.name), notes=(f"This is {place}.",))

    def _list_frames(self) -> None:
        """List a TIFF's pages, without the previews and masks that lie among them."""
        pages, frame = [], 0
        try:
            with TiffImagePlugin.TiffImageFile(io.BytesIO(self._data)) as file:
                for frame in range(2 * MAX_PAGES + 2):
                    file.seek(frame)
                    if _is_raw(file.tag_v2):
                        raise FileError(self.name, RAW.refusal)
                    if not file.tag_v2.get(_TAG.NewSubfileType, 0) & (_PREVIEW | _MASK):
                        pages.append(frame)
        except EOFError:
            pass
        except FileError:
            raise
        except Exception:  # Pillow reports damage through many unrelated types.
            self._is_cut_short = frame > 0
        self._frames = pages or [0]


def holds_pictures(path: Path) -> bool:
    """Tell whether a file in a folder is to be read: an image, or a PDF that may have a photo."""
    if kind_of_file(path) is not PDF:
        return looks_like_image(path)
    with suppress(FileError):  # Reading it will give the reason.
        return bool(pdf.photo_regions(read_at_most(path, MAX_FILE_BYTES), str(path)))
    return True


def may_have_pages(start: bytes) -> bool:
    """Tell by its first bytes whether a file is of a kind that can hold several pictures."""
    return TIFF.starts(start) or PDF.starts(start)


def _is_raw(tags: TiffImagePlugin.ImageFileDirectory_v2) -> bool:
    """Most RAW formats are a TIFF whose first page is a preview of one that hangs below it."""
    is_preview = tags.get(_TAG.NewSubfileType, 0) & _PREVIEW
    return bool(
        _TAG.DNGVersion in tags
        or (is_preview and _TAG.SubIFDs in tags)
        or tags.get(_TAG.PhotometricInterpretation) in _SENSOR_DATA
    )
