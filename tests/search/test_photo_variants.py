"""However a photo arrives, the same person comes first."""

import numpy as np
import pytest
from PIL import Image

from facetool import Workspace
from facetool.imaging.decode import decode_photo, read_photo
from facetool.imaging.face import NoFaceError, SeveralFacesError
from tests.faces import FACES
from tests.imaging import photo_variants as variants

MATE = "D-016"


@pytest.fixture(scope="module", params=["embedded", "yunet"])
def gallery(request, tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp(request.param)) as opened:
        if request.param == "yunet":
            opened.models.add(request.getfixturevalue("yunet_file"))
        assert opened.enroll(*sorted(FACES.glob("gallery/D-0[0-3]?.jpg"))).enrolled == 39
        assert opened.models.pipeline().detector.key.startswith(request.param)
        yield opened


@pytest.fixture(scope="module")
def clean(photos):
    return Image.fromarray(read_photo(photos["probe"]).pixels)


def first(gallery, probe, face=None):
    opened = gallery.open_probe(decode_photo(probe, "probe") if isinstance(probe, bytes) else probe)
    return gallery.search(opened, face=face).candidates[0].subject


@pytest.mark.parametrize("name", variants.VARIANTS)
def test_every_way_of_saving_it(gallery, clean, tmp_path, name):
    if name.endswith(".heic"):
        pytest.importorskip("pillow_heif")
    (tmp_path / name).write_bytes(variants.VARIANTS[name](clean))
    assert first(gallery, tmp_path / name) == MATE


def test_a_face_that_fills_the_frame(gallery, clean, photos):
    face = gallery.open_probe(photos["probe"]).face
    assert first(gallery, variants.filling_the_frame(clean, face)) == MATE


def test_a_small_face_in_48_megapixels(gallery, clean):
    assert first(gallery, variants.in_a_vast_photo(clean)) == MATE


def test_a_group_needs_a_choice(gallery, clean):
    others = [Image.open(FACES / f"gallery/D-00{n}.jpg") for n in (1, 2, 3)]
    group = variants.in_a_group(clean, others)
    with pytest.raises(SeveralFacesError, match="probe: 4 faces"):
        first(gallery, group)
    assert [first(gallery, group, n) for n in (1, 2, 3, 4)] == ["D-001", MATE, "D-002", "D-003"]


def test_a_face_with_no_usable_eyes_is_found_and_matches_once_they_are_marked(gallery):
    enrolled = gallery.open_probe(FACES / f"gallery/{MATE}.jpg")
    hidden = variants.with_eyes_hidden(Image.fromarray(enrolled.photo.pixels), enrolled.face)
    probe = gallery.open_probe(decode_photo(hidden, "hidden"))
    assert np.abs(probe.face.eyes - enrolled.face.eyes).max() < 0.2 * enrolled.face.eye_distance
    assert first(gallery, gallery.open_probe(probe, eyes=enrolled.face.eyes)) == MATE


@pytest.mark.parametrize(("name", "turn"), [("D-005", 270), ("D-023", 180), ("D-097", 180)])
def test_a_turned_photo_is_not_taken_for_a_doubtful_upright_one(gallery, name, turn):
    for path in (FACES / kind / f"{name}.jpg" for kind in ("gallery", "probes")):
        upright = gallery.open_probe(path).face
        turned = variants.saved(Image.open(path).rotate(turn, expand=True), "PNG")
        found = gallery.open_probe(decode_photo(turned, name)).face
        expected = complex(*(upright.eyes[1] - upright.eyes[0])) * np.exp(-1j * np.radians(turn))
        assert abs(complex(*(found.eyes[1] - found.eyes[0])) - expected) < 0.1 * abs(expected)


def test_other_programs_files_are_read_or_have_no_face(gallery, shared):
    pytest.importorskip("pillow_heif")
    portraits = []
    for path in sorted((shared / "data/formats").iterdir()):
        probe = gallery.open_probe(path)
        if path.name.startswith("hopper"):
            portraits.append(probe.required_face().eyes)
        else:
            with pytest.raises(NoFaceError, match=f"{path.name}: no face"):
                probe.required_face()
    assert len(portraits) == 6
    assert np.ptp(portraits, axis=0).max() < 3
