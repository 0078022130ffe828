import hashlib
import io
import re
import struct
import sys
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from facetool.errors import FileError
from facetool.files import MAX_FILE_BYTES
from facetool.imaging.decode import IMAGE_EXTENSIONS, decode_photo, looks_like_image, read_photo

EXTENSIONS = {
    "JPEG": ".jpg",
    "PNG": ".png",
    "TIFF": ".tif",
    "BMP": ".bmp",
    "PPM": ".ppm",
    "GIF": ".gif",
    "WEBP": ".webp",
    "AVIF": ".avif",
    "JPEG2000": ".jp2",
}
_Y, _X = np.mgrid[:48, :64]
PICTURE = np.dstack([_X * 4, _Y * 5, _X + _Y]).astype(np.uint8)
# How the upright picture is stored under each orientation, from the EXIF standard.
STORED = {
    1: PICTURE,
    2: PICTURE[:, ::-1],
    3: PICTURE[::-1, ::-1],
    4: PICTURE[::-1],
    5: PICTURE.swapaxes(0, 1),
    6: np.rot90(PICTURE),
    7: PICTURE[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(PICTURE, -1),
}


def encoded(pixels, image_format, mode=None, **options):
    image, file = Image.fromarray(pixels), io.BytesIO()
    (image.convert(mode) if mode else image).save(file, image_format, **options)
    return file.getvalue()


def difference(pixels, expected):
    assert pixels.dtype == np.uint8
    assert pixels.shape == expected.shape
    return np.abs(pixels.astype(float) - expected).mean()


@pytest.mark.parametrize(("image_format", "extension"), EXTENSIONS.items())
def test_the_content_decides_the_format(tmp_path, image_format, extension):
    path = tmp_path / "misnamed é.txt"
    path.write_bytes(data := encoded(PICTURE, image_format))
    photo = read_photo(path)
    assert (photo.name, photo.data, photo.extension) == (str(path), data, extension)
    assert photo.sha256 == hashlib.sha256(data).hexdigest()
    assert extension in IMAGE_EXTENSIONS
    assert difference(photo.pixels, PICTURE) < 5


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_every_orientation_comes_out_upright(image_format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(STORED[orientation], image_format, exif=exif)
    assert difference(decode_photo(data, "photo").pixels, PICTURE) < 5


@pytest.mark.parametrize(
    "name", ["hopper.avif", "hopper.gif", "hopper_orientation_5.jpg", "hopper_orientation_6.webp"]
)
def test_real_files_show_the_same_picture(shared, name):
    expected = cv2.imread(str(shared / "data/formats/hopper.png"))[..., ::-1]
    assert difference(read_photo(shared / "data/formats" / name).pixels, expected) < 10


@pytest.mark.parametrize("name", ["hopper_16bit.pgm", "16bit.cropped.jp2", "12in16bit.tif"])
def test_real_deep_files_keep_their_tones(shared, name):
    path = shared / "data/formats" / name
    samples = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    assert np.corrcoef(read_photo(path).pixels[..., 0].ravel(), samples.ravel())[0, 1] > 0.999


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("image_format", ["PNG", "TIFF"])
def test_deep_grey_is_scaled_not_clipped(image_format, bits):
    ramp = np.linspace(0, 1, 256)[None].repeat(4, axis=0)
    data = encoded(np.rint(ramp * (2**bits - 1)).astype(np.uint16), image_format)
    assert difference(decode_photo(data, "ramp").pixels[..., 1], ramp * 255) < 0.1


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("extension", [".png", ".tif"])
def test_deep_colour_is_scaled_not_darkened(extension, bits):
    samples = np.rint(PICTURE[..., ::-1] / 255 * (2**bits - 1)).astype(np.uint16)
    data = cv2.imencode(extension, samples)[1].tobytes()
    assert difference(decode_photo(data, "deep").pixels, PICTURE) < 0.5


def test_deep_grey_whose_zero_is_white_is_not_a_negative():
    data = encoded(np.array([[0, 65535]], np.uint16), "TIFF")
    entry = struct.pack("<HHI", 262, 3, 1)
    data = data.replace(entry + b"\1", entry + b"\0")
    assert decode_photo(data, "scan").pixels[0, :, 0].tolist() == [255, 0]


@pytest.mark.filterwarnings("ignore")
def test_a_fault_in_another_exif_tag_spoils_nothing():
    orientation = struct.pack("<HHIHH", 0x0112, 3, 1, 6, 0)
    resolution_as_text = struct.pack("<HHI4s", 0x011A, 2, 4, b"n/a")
    exif = b"Exif\0\0II*\0\x08\0\0\0\2\0" + orientation + resolution_as_text + bytes(4)
    data = encoded(STORED[6], "JPEG", exif=exif)
    assert difference(decode_photo(data, "photo").pixels, PICTURE) < 5
    data = encoded(PICTURE, "PNG", exif=b"Exif\0\0not exif at all")
    assert difference(decode_photo(data, "photo").pixels, PICTURE) == 0


@pytest.mark.parametrize("orientation", STORED)
def test_heic_is_turned_once(orientation):
    pytest.importorskip("pillow_heif").register_heif_opener()
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(STORED[orientation], "HEIF", exif=exif.tobytes(), quality=90)
    assert difference(decode_photo(data, "photo").pixels, PICTURE) < 5


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_photo_converted_in_strips_is_whole(mode):
    pixels = np.tile(PICTURE // 51 * 51, (50, 20, 1))
    data = encoded(pixels, "PNG", mode, compress_level=1)
    assert np.array_equal(decode_photo(data, "large").pixels, pixels)


@pytest.mark.parametrize("image_format", EXTENSIONS)
def test_a_photo_is_known_by_its_content_or_its_extension(tmp_path, image_format):
    (tmp_path / "photo").write_bytes(encoded(PICTURE, image_format))
    (tmp_path / "empty.JPG").touch()
    (tmp_path / "notes").write_text("BMW, P1 and GIFs")
    found = {path.name for path in tmp_path.iterdir() if looks_like_image(path)}
    assert found == {"photo", "empty.JPG"}


def test_floating_point_grey_runs_from_zero_to_one():
    data = encoded(np.array([[0, 0.2, 1, np.nan]], np.float32), "TIFF")
    assert decode_photo(data, "float").pixels[0, :, 0].tolist() == [0, 51, 255, 0]


def test_cmyk_keeps_its_colours():
    assert difference(decode_photo(encoded(PICTURE, "JPEG", "CMYK"), "cmyk").pixels, PICTURE) < 5


def test_transparent_pixels_are_white():
    data = encoded(np.array([[[9, 8, 7, 255], [9, 8, 7, 0]]], np.uint8), "PNG")
    assert decode_photo(data, "alpha").pixels.tolist() == [[[9, 8, 7], [255, 255, 255]]]


def test_a_stereo_photo_is_a_jpeg(shared):
    assert read_photo(shared / "data/formats/frozenpond.mpo").extension == ".jpg"


def test_heic_is_read_with_its_extra(shared):
    photo = read_photo(shared / "data/formats/RGB_8__128x128.heif")
    assert (photo.pixels.shape, photo.extension) == ((128, 128, 3), ".heic")


def test_heic_without_its_extra_names_the_extra(shared, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(FileError, match=r"128.heif: .*HEIC.*facetool\[heic\]"):
        read_photo(shared / "data/formats/RGB_8__128x128.heif")


@pytest.mark.parametrize("image_format", sorted(EXTENSIONS.keys() - {"JPEG"}))
def test_half_a_file_is_refused(image_format):
    data = encoded(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8), image_format)
    with pytest.raises(FileError, match=r"^half: .*damaged"):
        decode_photo(data[: len(data) // 2], "half")


@pytest.mark.parametrize("padding", [b"", bytes(500)])
def test_a_jpeg_cut_short_is_used_as_far_as_it_goes_and_says_so(padding):
    data = encoded(np.random.default_rng(0).integers(0, 256, (320, 64, 3), np.uint8), "JPEG")
    whole, half = (
        decode_photo(data, "whole"),
        decode_photo(data[: len(data) // 2] + padding, "half"),
    )
    assert np.array_equal(half.pixels[:128], whole.pixels[:128])
    assert whole.notes == ()
    assert 40 <= int(re.search(r"cut short: about (\d+)%", half.notes[0])[1]) <= 55
    unended = decode_photo(data[:-2], "unended")
    assert np.array_equal(unended.pixels, whole.pixels)
    with pytest.raises(FileError, match="cut short"):
        decode_photo(data[:200], "header")


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(sorted(EXTENSIONS)), st.integers(0, 150), st.integers(0, 255))
def test_a_damaged_header_gives_pixels_or_a_refusal(image_format, place, value):
    data = bytearray(encoded(PICTURE, image_format))
    data[place % len(data)] = value
    try:
        pixels = decode_photo(bytes(data), "damaged").pixels
    except FileError as error:
        assert error.path == "damaged"
    else:
        assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)


def test_what_is_no_image_is_refused_by_name(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "folder.jpg").mkdir()
    (tmp_path / "text.jpg").write_text("a note")
    (tmp_path / "pcx.jpg").write_bytes(encoded(PICTURE, "PCX"))
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    reasons = {
        "empty.jpg": "empty",
        "folder.jpg": "folder",
        "missing.jpg": "no such file",
        "text.jpg": "not an image",
        "pcx.jpg": "not an image",
        "huge.jpg": "200 MB",
    }
    for name, reason in reasons.items():
        with pytest.raises(FileError) as refusal:
            read_photo(tmp_path / name)
        assert refusal.value.path == str(tmp_path / name)
        assert reason in refusal.value.reason


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("side", [13_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    data = bytearray(encoded(PICTURE, "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(FileError, match="150 megapixels"):
        decode_photo(bytes(data), "vast.png")
