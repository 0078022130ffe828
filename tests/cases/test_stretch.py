"""A squeeze is undone on record, for a probe and for a collection."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pypdf
import pytest
from PIL import Image

from facetool import FacetoolError, Workspace
from facetool.audit.entry import StoredEntry
from facetool.audit.events.photos import CasePhoto
from facetool.cases.report.pictures import Pictures
from facetool.extraction import pipeline
from facetool.groups.decisions import describe_history
from facetool.imaging.decode import decode_photo
from facetool.imaging.edit import Edit
from tests.formats.kept_files import KEPT
from tests.groups.media import portrait, write_squeezed
from tests.intake import videos


@pytest.fixture
def squeezed(tmp_path):
    return write_squeezed(tmp_path / "collection", "a1")[0]


@pytest.fixture
def folder(tmp_path):
    return write_squeezed(tmp_path / "collection", "a1", "a2", "b1", "b2")[0].parent


def scores(result):
    return [it.score for it in result.candidates]


def report_text(workspace, path):
    pages = pypdf.PdfReader(workspace.exports.report("C-1", path)).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


@pytest.mark.parametrize("edit", [Edit(stretch=2), Edit((5, 9, 150, 380), 1, 1 / 1.9)], ids=str)
def test_a_case_reproduces_a_stretched_probe(first, workspace, squeezed, edit, tmp_path):
    first.cases.create("C-1")
    probe = first.open_probe(squeezed, edit=edit)
    found = first.cases.search("C-1", probe, top=3)
    assert found.result.candidates[0].subject == "D-016"
    again = first.cases.search_again("C-1", 1)
    assert scores(again.result) == scores(found.result)
    assert len(again.probe.states) == 1

    workspace.exports.import_archive(first.exports.archive("C-1", tmp_path / "case.ftcase"))
    reopened = workspace.cases.open_probe(workspace.cases.get("C-1").probes[0])
    assert reopened.edit == edit and reopened.original.data == squeezed.read_bytes()
    np.testing.assert_array_equal(reopened.photo.pixels, probe.photo.pixels)
    np.testing.assert_array_equal(reopened.face.points, probe.face.points)
    assert f"eyes level ({edit.stretch_text})" in report_text(workspace, tmp_path / "report.pdf")


def test_another_stretch_is_a_correction_of_the_same_probe(first, squeezed):
    first.cases.create("C-1")
    for stretch in (2, 2, 1.9):
        known = first.cases.add_probe("C-1", first.open_probe(squeezed, edit=Edit(stretch=stretch)))
    assert known.number == 1
    assert [it.event.probe.edit.stretch for it in known.states] == [2, 1.9]


def test_a_probe_from_before_stretching_is_not_seen_as_corrected(tmp_path):
    shutil.unpack_archive(KEPT / "workspace-2.zip", tmp_path / "old")
    with Workspace(tmp_path / "old", "First examiner") as workspace:
        (state,) = workspace.cases.search_again("Open case", 1).probe.states
        assert state.event.probe.edit.stretch == 1


@pytest.mark.parametrize("stretch", [0, 99, "wide", None])
def test_an_archive_cannot_hold_an_unlikely_stretch(first, squeezed, stretch):
    first.cases.create("C-1")
    (entry,) = first.cases.add_probe("C-1", first.open_probe(squeezed, edit=Edit(stretch=2))).states
    stored = StoredEntry.of(entry)
    assert stored.parsed() == entry
    stored.details["probe"]["edit"]["stretch"] = stretch
    with pytest.raises(ValueError, match="stretch"):
        stored.parsed()


def test_a_report_shows_the_true_shape_with_marks_in_place():
    points = np.array([(80, 100), (120, 100), (100, 125), (85, 145), (115, 145)], float)

    def places(points, edit):
        face = {"points": points.tolist(), "confidence": 1, "manual": False}
        photo = CasePhoto(sha256="0" * 64, original=None, face=face, edit=vars(edit))
        pictures = Pictures(lambda _: np.zeros((300, 300, 3), np.uint8))
        marks = pictures.face(photo, marks=list(enumerate(points)))["marks"]
        return np.array([(it["x"], it["y"]) for it in marks])

    assert places(points / (2, 1), Edit(stretch=2)) == pytest.approx(places(points, Edit()))


def test_the_review_queue_takes_no_stretch(workspace, photos):
    workspace.enroll(photos["pair"])
    (entry,) = (queue := workspace.review_queue).entries()
    stretched = workspace.open_probe(queue.open(entry.id), 1, edit=Edit(stretch=1.1))
    with pytest.raises(FacetoolError, match="without a stretch"):
        queue.resolve(entry.id, stretched)


def test_files_outside_a_case_are_grouped_stretched(workspace, folder):
    found = workspace.groups.cluster(folder, stretch=2)
    a1, a2, b1, b2 = (it.group for it in found.faces)
    assert a1 == a2 != b1 == b2 and "width stretched by 2" in found.summary()
    assert {it["stretch"] for it in found.to_dict()["faces"]} == {2}


def test_a_manifests_eyes_are_in_the_original(first, squeezed, manifest_of):
    eyes = first.open_probe(squeezed, edit=Edit(stretch=2)).face_in_original().eyes
    columns = ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
    manifest = manifest_of([{"path": squeezed} | dict(zip(columns, eyes.ravel(), strict=True))])
    first.cases.create("C-1")
    collection = first.groups.add("C-1", manifest, stretch=2).collection
    opened = first.groups.open_face(collection.face(collection.ids[0]))
    np.testing.assert_allclose(opened.face_in_original().eyes, eyes, atol=0.01)


def test_a_frame_is_unsqueezed_as_a_thumbnail_and_as_a_probe(first, tmp_path):
    whole = portrait("a")
    frame = cv2.resize(whole, None, fx=0.5, fy=1, interpolation=cv2.INTER_AREA)
    video = videos.write_video(tmp_path / "half.mp4", [frame] * 4)
    Image.fromarray(whole).save(tmp_path / "whole.png")
    first.cases.create("C-1")
    first.groups.add("C-1", video, stretch=2)
    collection = first.groups.add("C-1", tmp_path / "whole.png").collection
    thumbnails = [
        decode_photo(first.groups.thumbnail(it), "").pixels for it in collection.ids.tolist()
    ]
    assert cv2.absdiff(thumbnails[0], thumbnails[-1]).mean() < 12
    assert describe_history(collection.entries)[0][1].endswith("with the width stretched by 2")

    probe = first.cases.open_probe(first.groups.use_as_probe("C-1", collection.ids[0]))
    assert (probe.original.pixels.shape, probe.photo.pixels.shape) == (frame.shape, whole.shape)
    true_face = first.open_probe(tmp_path / "whole.png").face
    np.testing.assert_allclose(probe.face.eyes, true_face.eyes, atol=4)


def test_a_group_search_keeps_every_faces_stretch(first, folder, workspace, tmp_path):
    first.cases.create("C-1")
    collection = first.groups.add("C-1", folder, stretch=2).collection
    found = first.groups.search("C-1", collection.face(collection.ids[0]).group, top=3)
    assert found.result.candidates[0].subject == "D-016" and found.opened.edit.stretch == 2
    assert [it.edit.stretch for it in found.probe.searches[0].pooled] == [2]
    again = first.cases.search_again("C-1", 1)
    assert scores(again.result) == scores(found.result) and len(again.probe.states) == 1
    workspace.exports.import_archive(first.exports.archive("C-1", tmp_path / "case.ftcase"))
    assert "with the width stretched by 2" in report_text(workspace, tmp_path / "report.pdf")


def test_a_new_stretch_reads_a_file_afresh_and_corrects_its_probe(first, squeezed):
    first.cases.create("C-1")
    (before,) = first.groups.add("C-1", squeezed).collection.ids.tolist()
    first.groups.use_as_probe("C-1", before)
    (after,) = first.groups.add("C-1", squeezed, stretch=2).collection.ids.tolist()
    probe = first.groups.use_as_probe("C-1", after)
    assert after != before and (probe.number, probe.photo.edit.stretch) == (1, 2)
    for same in (None, 2):
        collection = first.groups.add("C-1", squeezed, stretch=same).collection
        assert collection.ids.tolist() == [after] and collection.face(after).file.stretch == 2
    collection = first.groups.add("C-1", squeezed, stretch=1).collection
    assert collection.face(collection.ids[0]).file.stretch == 1


def test_a_new_model_reads_a_file_with_its_stretch(first, folder):
    first.cases.create("C-1")
    faces = first.groups.add("C-1", folder, stretch=2).collection.ids.tolist()
    before = list(map(first.groups.thumbnail, faces))
    first.gallery.database.rows("UPDATE collection_faces SET pipeline = 'an earlier one'")
    first.groups.regroup("C-1")
    assert list(map(first.groups.thumbnail, faces)) == before


@pytest.mark.parametrize("obstacle", ["legal hold", "decisions"])
def test_a_new_stretch_undoes_no_hold_or_decision(first, folder, stored, obstacle):
    first.cases.create("C-1")
    collection = first.groups.add("C-1", folder, stretch=2).collection
    if obstacle == "legal hold":
        first.cases.set_hold("C-1", True)
    else:
        first.groups.confirm("C-1", collection.groups[0].number)
    before = stored(first)
    with pytest.raises(FacetoolError, match=obstacle):
        first.groups.add("C-1", folder, stretch=1.5)
    assert stored(first) == before


def test_the_stretch_proposed_for_a_file_counts_the_one_it_has(first, squeezed, monkeypatch):
    assess = pipeline.assess
    monkeypatch.setattr(pipeline, "assess", lambda *it: replace(assess(*it), stretch=1.25))
    first.cases.create("C-1")
    for found in (
        first.groups.add("C-1", squeezed, stretch=1.6).collection,
        first.groups.cluster(squeezed, stretch=1.6),
    ):
        assert found.flawed.squeezed == {str(squeezed): 2}
