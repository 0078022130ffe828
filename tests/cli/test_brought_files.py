"""Files as detectives bring them: pages, cards, RAW, combed stills, and other systems' folders."""

import io
import zipfile

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image, TiffImagePlugin

from facetool.combing import deinterlaced, is_combed
from facetool.errors import FileError
from facetool.imaging.pages import Pages
from tests.faces import FACES
from tests.groups.media import PEOPLE, portrait, write_photos
from tests.intake.videos import write_video

BLANK = np.full((90, 120, 3), 240, np.uint8)


def write_pages(path, *pictures, **options):
    first, *rest = map(Image.fromarray, pictures)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


def pdf_of(*placed, rotation=0, as_form=False):
    """One page, with each (pixels, matrix) on it."""
    document = pdfium.PdfDocument.new()
    page = document.new_page(595, 842)
    for pixels, matrix in placed:
        image = pdfium.PdfImage.new(document)
        image.set_bitmap(pdfium.PdfBitmap.from_pil(Image.fromarray(pixels)))
        image.set_matrix(pdfium.PdfMatrix(*matrix))
        page.insert_obj(image)
    page.set_rotation(rotation)
    page.gen_content()
    if as_form:
        inner, document = document, pdfium.PdfDocument.new()
        form = inner.page_as_xobject(0, document).as_pageobject()
        form.transform(pdfium.PdfMatrix().scale(0.5, 0.5).translate(100, 50))
        page = document.new_page(595, 842)
        page.insert_obj(form)
        page.gen_content()
    document.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("options", [{}, {"rotation": 90}, {"as_form": True}])
def test_a_pdf_gives_each_photo_as_it_is_shown_and_joins_strips(options):
    a, b = portrait("a")[:200, :160], portrait("b")[:200, :160]
    strips = (b[:100], (80, 0, 0, 50, 300, 450)), (b[100:], (80, 0, 0, 50, 300, 400))
    pages = Pages(pdf_of((a[::-1], (80, 0, 0, -100, 50, 800)), *strips, **options), "a.pdf")
    assert len(pages) == 2
    for number, expected in enumerate((a, b), 1):
        shown = np.rot90(expected, -options.get("rotation", 0) // 90)
        assert np.abs(pages.photo(number).pixels.astype(int) - shown).mean() < 0.5


@pytest.mark.parametrize("name", ["scan.tif", "scan.pdf"])
def test_every_page_is_enrolled_and_one_is_searched(workspace, tmp_path, name):
    path = write_pages(tmp_path / name, BLANK, portrait("a"), portrait("b"))
    assert workspace.enroll(path).enrolled == 2
    assert workspace.enroll(path).unchanged == 2
    with pytest.raises(FileError, match="more than one of its 3 images"):
        workspace.search(path)
    found = workspace.search(workspace.open_probe(path, image=3))
    assert found.candidates[0].photo.subject == "scan-3"
    lone = workspace.open_probe(write_pages(tmp_path / f"b-{name}", BLANK, portrait("a", 1)))
    assert "2 of 2" in lone.quality.summary


def test_a_case_groups_pages_reopens_them_and_loses_them_to_an_expunge(workspace, tmp_path):
    pictures = portrait("a", 1), portrait("b"), portrait("a", 2)
    path = write_pages(tmp_path / "scan.tif", *pictures)
    workspace.cases.create("C-1")
    collection = workspace.groups.add("C-1", path).collection
    assert [collection.face(it).page for it in sorted(collection.groups[0].faces)] == [1, 3]
    probe = workspace.groups.use_as_probe("C-1", int(collection.ids[2]))
    assert np.array_equal(workspace.cases.open_probe(probe).photo.pixels, pictures[2])
    workspace.enroll(path)
    workspace.cases.set_closed("C-1", True)
    workspace.expunge("scan-2")
    assert not workspace.groups.get("C-1").file_count


@pytest.mark.filterwarnings("ignore")
def test_a_tiff_cut_short_gives_its_first_pages_and_a_problem(workspace, tmp_path):
    path = write_pages(tmp_path / "a.tif", *map(portrait, "abc"), compression="tiff_lzw")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    found = workspace.groups.cluster(path)
    assert (len(found.faces), "cut short" in found.failed[0].reason) == (1, True)


@pytest.mark.parametrize(("other", "faces"), [("a", 1), ("b", 2)])
def test_a_ghost_portrait_is_no_second_person_unless_it_is_someone_else(
    workspace, tmp_path, other, faces
):
    card, ghost = Image.new("RGB", (600, 360), "gainsboro"), Image.fromarray(portrait(other))
    card.paste(Image.fromarray(portrait("a")), (20, 20))
    ghost = ghost.convert("L").resize((ghost.width * 3 // 5, ghost.height * 3 // 5))
    card.paste(ghost.point(lambda it: 110 + it // 2), (400, 150))
    card.save(path := tmp_path / "card.jpg")
    assert len(workspace.models.pipeline().detector.find(np.asarray(card))) == 2
    found = workspace.open_probe(path).faces
    assert (len(found), found[0].centre[0] < 300) == (faces, True)


def test_a_combed_still_is_deinterlaced_on_record_and_a_whole_one_is_untouched(enrolled, tmp_path):
    whole = np.asarray(Image.open(FACES / f"probes/{PEOPLE['b']}.jpg"))
    assert not is_combed(whole)
    assert deinterlaced(whole) is whole
    combed = whole.copy()
    combed[1::2] = np.roll(whole, 12, axis=1)[1::2]
    Image.fromarray(combed).save(path := tmp_path / "still.png")
    probe = enrolled.open_probe(path)
    assert "interlacing" in probe.quality.summary
    assert enrolled.search(probe).candidates[0].photo.subject == PEOPLE["b"]
    enrolled.cases.create("C-1")
    again = enrolled.cases.open_probe(enrolled.cases.add_probe("C-1", probe))
    assert np.array_equal(again.photo.pixels, probe.photo.pixels)
    assert np.array_equal(again.original.pixels, combed)


def test_a_folder_names_what_it_passes_over_and_fails_for_unread_media(workspace, tmp_path):
    share = write_photos(tmp_path / "share", "a1")
    for name in ("@eaDir", "$Recycle.Bin", "#recycle", "@Recycle", "System Volume Information"):
        write_photos(share / name, "b1")
    (share / "text.pdf").write_bytes(pdf_of())
    (share / "call.ogg").write_bytes(b"OggS" + bytes(24) + b"\x01vorbis")
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags[50706] = b"\1\4\0\0"
    Image.fromarray(portrait("c")).save(share / "renamed.tif", tiffinfo=tags)
    Image.fromarray(portrait("c")).save(share / "camera.NEF", "TIFF")
    (share / "canon.jpg").write_bytes(b"\0\0\0\x18ftypcrx " + bytes(40))
    (share / "new.jpg").write_bytes(b"\xff\x0a" + bytes(40))
    write_video(share / "ch01.bin", [BLANK], muxer="h264")
    with zipfile.ZipFile(share / "more.zip", "w") as packed:
        packed.write(share / "a1.jpg", "a1.jpg")
    result = workspace.enroll(share)
    assert (result.enrolled, len(result.skipped)) == (1, 7)
    reasons = {it.path.removeprefix(str(share))[1:]: it.reason for it in result.failed}
    kinds = dict.fromkeys(["renamed.tif", "camera.NEF", "canon.jpg"], "RAW")
    kinds |= {"new.jpg": "JPEG XL", "ch01.bin": "a video", "more.zip": "ZIP"}
    assert reasons.keys() == kinds.keys()
    assert all(kinds[name] in it and "damaged" not in it for name, it in reasons.items())


def test_a_jpeg_cut_short_says_so_whether_or_not_its_face_is_there(workspace, tmp_path):
    data = (FACES / "gallery/D-001.jpg").read_bytes()
    (most := tmp_path / "most.jpg").write_bytes(data[: len(data) * 9 // 10])
    (little := tmp_path / "little.jpg").write_bytes(data[: len(data) // 6])
    assert "cut short" in workspace.open_probe(most).quality.summary
    grouped, enrolled = workspace.groups.cluster(most, little), workspace.enroll(most, little)
    for (said,) in (grouped.notes, grouped.failed, enrolled.flagged, enrolled.failed):
        assert "cut short" in said.reason


def test_a_collage_does_not_split_the_person_that_it_shows_twice(workspace, tmp_path):
    looks = [np.asarray(Image.open(FACES / it / "D-002.jpg")) for it in ("gallery", "probes")]
    for name, pixels in zip("abc", [*looks, np.hstack(looks)], strict=True):
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    found = workspace.groups.cluster(*(tmp_path / f"{name}.png" for name in "abc"))
    assert sorted(face.group or 0 for face in found.faces) == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("name", "people"),
    [("04*/dvr/cam.dav", 3), ("05*/h264.mpg", 4), ("05*/theora.ogg", 4)],
)
def test_reported_exports_that_cannot_be_written_here(shared, workspace, name, people):
    found = workspace.groups.cluster(*(shared / "data/reported").glob(name))
    assert not found.failed
    assert found.group_count + sum(not face.group for face in found.faces) == people
