"""A mirror and tonal edits are recorded like a crop, and a case reproduces them."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from facetool import Edit
from facetool.audit.events.photos import CasePhoto
from facetool.cases.report.pictures import Pictures
from tests.cases.test_stretch import report_text, scores

EDIT = Edit(mirror=True, gamma=1.5, contrast=1.2, brightness=-10)


def test_a_case_reproduces_them_and_reports_the_correction(first, workspace, photos, tmp_path):
    first.cases.create("C-1")
    plain = first.cases.search("C-1", photos["probe"], top=3)
    probe = first.open_probe(plain.opened, edit=EDIT)
    found = first.cases.search("C-1", probe, top=3)
    assert (found.probe.number, len(found.probe.corrections), found.result.number) == (1, 1, 2)
    again = first.cases.search_again("C-1", 1)
    assert scores(again.result) == scores(found.result) != scores(plain.result)

    workspace.exports.import_archive(first.exports.archive("C-1", tmp_path / "case.ftcase"))
    reopened = workspace.cases.open_probe(workspace.cases.get("C-1").probes[0])
    assert reopened.edit == EDIT and reopened.original.data == photos["probe"].read_bytes()
    np.testing.assert_array_equal(reopened.photo.pixels, probe.photo.pixels)
    text = report_text(workspace, tmp_path / "report.pdf")
    assert "Mirrored, gamma 1.5, contrast 1.2, brightness -10" in text and "(mirrored)" in text


def test_mirroring_a_mirror_image_scores_as_the_photo_itself(enrolled, photos, tmp_path):
    ImageOps.mirror(Image.open(photos["probe"])).save(tmp_path / "selfie.png")
    probe = enrolled.open_probe(tmp_path / "selfie.png", edit=Edit(mirror=True))
    assert scores(enrolled.search(probe)) == scores(enrolled.search(photos["probe"]))
    left, right = probe.to_record().eyes
    assert left[0] < right[0]


def test_they_keep_the_chosen_face_and_eyes_placed_by_hand(workspace, photos):
    second = workspace.open_probe(photos["pair"], 2)
    edited = workspace.open_probe(second, edit=EDIT)
    assert edited.face is edited.faces[0]
    marked = workspace.open_probe(second, eyes=second.face.eyes + 2)
    edited = workspace.open_probe(marked, edit=EDIT)
    assert edited.face.manual
    np.testing.assert_allclose(edited.face_in_original().eyes, marked.face.eyes, atol=1e-3)


def test_dimming_a_washed_out_face_does_not_hide_its_flaw(workspace, photos, tmp_path):
    Image.open(photos["probe"]).point(lambda it: it * 3).save(tmp_path / "washed.png")
    probe = workspace.open_probe(tmp_path / "washed.png", "largest")
    dimmed = workspace.open_probe(probe, edit=Edit(brightness=-40))
    assert dimmed.quality.flaws["exposure"] == probe.quality.flaws["exposure"] == "poor"


def test_a_report_shows_a_mirrored_face_upright_with_its_marks_exchanged():
    points = [(80, 100), (120, 100), (100, 125), (85, 145), (115, 145)]

    def place(edit):
        face = {"points": points, "confidence": 1, "manual": False}
        photo = CasePhoto(sha256="0" * 64, original=None, face=face, edit=vars(edit))
        pictures = Pictures(lambda _: np.zeros((300, 300, 3), np.uint8))
        (mark,) = pictures.face(photo, marks=[(1, (70, 110))])["marks"]
        return mark["x"], mark["y"]

    x, y = place(Edit())
    for turns in (0, 1):
        assert place(Edit(turns=turns, mirror=True)) == pytest.approx((1 - x, y))
