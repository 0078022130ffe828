"""What a file is, by its first bytes or else its extension, so that a refusal can say so."""

import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

_START_BYTES = 1024


@dataclass(frozen=True)
class Kind:
    """A kind of file. One with `advice` may show faces, so leaving it unread is a failure."""

    name: str
    start: bytes
    """A pattern for its first bytes, or empty if it has none of its own."""

    endings: str
    advice: str = ""

    @cached_property
    def extensions(self) -> frozenset[str]:
        return frozenset(f".{ending}" for ending in self.endings.split())

    @property
    def refusal(self) -> str:
        """Why it is not read as a photo."""
        return f"it is {self.name}. {self.advice}" if self.advice else f"it is {self.name}"

    def starts(self, data: bytes) -> bool:
        """Tell whether a file with this content is of this kind."""
        return bool(self.start and re.match(self.start, data[:_START_BYTES], re.DOTALL))


_CONVERT = "facetool cannot read that format, so save it as PNG, TIFF or JPEG"
_UNPACK = "Take its photos out, and give those"

HEIC = Kind("a HEIC image", rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)", "")
TIFF = Kind("a TIFF image", rb"II[*+]\0|MM\0[*+]", "")
PHOTO = Kind(
    "an image",
    rb"\xff\xd8\xff|\x89PNG\r\n|BM....\0\0\0\0|GIF8[79]a|P[1-6]\s+[#\d]|RIFF....WEBP"
    rb"|\0\0\0\x0cjP  |\xff\x4f\xff\x51|....ftypavi[fs]|" + TIFF.start + b"|" + HEIC.start,
    "",
)
RAW = Kind(
    "a camera's RAW file",
    rb"II\*\0....CR\x02|....ftypcrx |FUJIFILMCCD-RAW|IIR[OS]\x08|MMOR\0|IIU\0|FOVb|\0MRM"
    rb"|II....HEAPCCDR",
    "dng cr2 cr3 crw nef nrw arw srf sr2 raf orf rw2 rwl pef srw x3f 3fr iiq mrw erf kdc dcr mef "
    "mos gpr raw",
    "Only its small preview could be read, so export the full picture as TIFF or JPEG",
)
PDF = Kind("a PDF with no photo in it", rb"(\xef\xbb\xbf)?\s*%PDF-", "pdf")
VIDEO = Kind(
    "a video",
    rb"....(ftyp(?!M4[ABP] )|moov|mdat)|\x1a\x45\xdf\xa3|RIFF....AVI |FLV\x01|DHAV|DAHUA|IMKH"
    rb"|\x30\x26\xb2\x75\x8e\x66|OggS.*\x80theora|\0\0\x01[\xb0\xb3\xba]"
    rb"|\0?\0\0\x01([\x09\x27\x47\x67]|[\x40\x46]\x01)|(....)?(G[\0-\x5f].{186}(....)?){4}G",
    "mp4 m4v mov 3gp 3g2 mkv webm avi ts mts m2ts mpg mpeg vob m2v wmv asf flv ogv mxf dav "
    "h264 264 avc h265 265 hevc mjpeg mjpg",
    "Add it to the Groups screen, or give it to `facetool cluster`",
)
_SOUND = Kind("a sound recording", rb"ID3[\2-\4]|RIFF....WAVE", "mp3 wav m4a wma mka ogg opus amr")
_OFFICE = Kind("an office document", b"", "doc docx xls xlsx xlsm ppt pptx odt ods odp rtf")
_ZIP = Kind("a ZIP archive", rb"PK\x03\x04", "zip")
# The first whose start fits is taken, so the narrower patterns come first.
_KINDS = (
    *(RAW, PHOTO, PDF, VIDEO, _SOUND, _OFFICE, _ZIP),
    Kind("a JPEG XL image", rb"\xff\x0a|\0\0\0\x0cJXL ", "jxl", _CONVERT),
    Kind("a JPEG XR image", rb"II\xbc", "jxr wdp hdp", _CONVERT),
    Kind("a Photoshop image", rb"8BPS\0", "psd psb", _CONVERT),
    Kind("a GIMP image", rb"gimp xcf", "xcf", _CONVERT),
    Kind("a DICOM image", rb".{128}DICM", "dcm", _CONVERT),
    Kind("a WSQ image", rb"\xff\xa0\xff", "wsq", _CONVERT),
    Kind("a PCX image", rb"\x0a[\0\2-\5]\x01[\1\2\4\x08]", "pcx dcx", _CONVERT),
    Kind("an image in a rare format", b"", "tga exr hdr qoi dds pict emf wmf djvu eps", _CONVERT),
    Kind(
        "a video in a format that facetool cannot read",
        rb"\.RMF|HXV[ST]",
        "g64 g64x cva n3r re4 irf ifv ave avr sec dvr 600 rm rmvb dv wtv",
        "Export it from its own player as MP4 or AVI",
    ),
    Kind("an archive", rb"Rar!\x1a|7z\xbc\xaf|.{257}ustar", "rar 7z tar tgz", _UNPACK),
)
_PACKED_MEDIA = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".heic", ".webp", ".pdf"}.union(
    *(kind.extensions for kind in _KINDS if kind.advice)
)


def kind_of(name: str | PathLike[str], data: bytes) -> Kind | None:
    """Name a file's kind from its name and its first bytes, if it is a known one."""
    suffix = Path(name).suffix.lower()
    named = next((kind for kind in _KINDS if suffix in kind.extensions), None)
    seen = next((kind for kind in _KINDS if kind.starts(data)), None)
    # These are packed as another kind is, and only their names tell them from it.
    is_told_by_name = (
        (named is RAW and TIFF.starts(data))
        or (named is _OFFICE and seen is _ZIP)
        or (named is _SOUND and seen is VIDEO and suffix != ".ogg")
        or suffix in (".mjpeg", ".mjpg")
    )
    return named if is_told_by_name else seen or named


def start_of(path: str | PathLike[str]) -> bytes:
    """Return a file's first bytes, or none if it cannot be opened."""
    with suppress(OSError):
        if Path(path).is_file():  # Opening a pipe would wait for ever.
            with Path(path).open("rb") as file:
                return file.read(_START_BYTES)
    return b""


def kind_of_file(path: str | PathLike[str]) -> Kind | None:
    """Name the kind of the file at a path. One that cannot be opened goes by its name."""
    kind = kind_of(path, start_of(path))
    if kind and kind in (_ZIP, _OFFICE) and _packs_media(path):
        return Kind(f"{kind.name} with pictures in it", b"", "", _UNPACK)
    return kind


def _packs_media(path: str | PathLike[str]) -> bool:
    with suppress(OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        with zipfile.ZipFile(path) as packed:
            names = [Path(name.lower()) for name in packed.namelist()]
        return any(it.suffix in _PACKED_MEDIA and it.stem != "thumbnail" for it in names)
    return False
