import hashlib
import shutil

import numpy as np
import pytest
from pypdf import PdfReader

from facetool import FacetoolError, Tags, Workspace
from facetool.groups.collection import GROUP_NOTICE
from tests.faces import FACES
from tests.groups.media import (
    PEOPLE,
    START,
    face_in,
    layout,
    start_collection,
    write_photos,
    write_video,
)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "collection"


def text_of(workspace, path):
    pages = PdfReader(workspace.exports.report("C-1", path)).pages
    return " ".join(" ".join(it.extract_text() for it in pages).split())


def test_a_groups_score_is_the_mean_of_its_faces_and_the_search_is_recorded(first, folder):
    start_collection(first, folder)
    first.groups.tag("C-1", 3, tags := Tags("male"))
    found = first.groups.search("C-1", 3, top=5)
    assert (found.result.candidates[0].subject, found.result.matcher.name) == (
        PEOPLE["c"],
        "4sf/male",
    )
    alone = [first.search(folder / f"c{n}.jpg", tags, top=160).candidates for n in (1, 2)]
    for candidate in found.result.candidates:
        own = [it.score for listed in alone for it in listed if it.subject == candidate.subject]
        assert candidate.score == pytest.approx(np.mean(own), abs=0.02)
    assert found.probe.searches[0].faces_text == "group 3 (2 faces)"
    assert "Nobody has confirmed 2 of the 2 faces" in found.result.notes[0]

    shutil.rmtree(folder)
    again = first.cases.search_again("C-1", 1).result
    assert [it.score for it in again.candidates] == [it.score for it in found.result.candidates]


def test_a_large_group_pools_its_confirmed_faces_and_stays_one_probe(first, folder, monkeypatch):
    monkeypatch.setattr("facetool.cases.group_search.MOST_POOLED", 3)
    collection = start_collection(first, folder)
    first.groups.use_as_probe("C-1", weakest := int(collection.group(1).faces[0]))
    first.groups.confirm("C-1", 1)
    first.groups.move("C-1", [face_in(collection, "d1")], 1)
    found = first.groups.search("C-1", 1, top=5)
    (search,) = found.probe.searches
    assert (found.probe.file_name, search.faces_text) == (
        collection.face(weakest).title,
        "group 1 (3 of 5 faces)",
    )
    assert "d1.jpg" not in [it.file_name for it in search.pooled] and not search.query.pool.caution


def test_the_report_shows_the_groups_the_decisions_and_a_change_of_members(first, folder, photos):
    collection = start_collection(first, folder)
    first.groups.add("C-1", photos["blank"])
    first.groups.search("C-1", 1, top=5)
    first.groups.move("C-1", [face_in(collection, "d1")], 1)
    assert first.groups.search("C-1", 1, top=5).probe.number == 1
    first.groups.undo("C-1")
    first.groups.confirm("C-1", 2)
    text = text_of(first, folder / "r.pdf")
    for words in (
        GROUP_NOTICE,
        "10 faces in 10 files: 3 groups, and 1 ungrouped",
        "Group 2: 3 faces, confirmed",
        "Undid: Moved 1 face from the ungrouped to group 1",
        "Searched with group 1 (5 faces)",
        "Changed faces",
        "1 and 2 1",
        "no face was found",
        hashlib.sha256((folder / "d1.jpg").read_bytes()).hexdigest(),
    ):
        assert words in text
    assert text.index("Group 2:") < text.index("Group 3:")


def test_a_frame_becomes_a_probe_that_outlives_its_video(first, folder):
    av = pytest.importorskip("av")
    folder.mkdir()
    video = write_video(folder / "clip.mp4", "a")
    first.cases.create("C-1")
    collection = first.groups.add("C-1", video).collection
    face = collection.face(collection.ids[-1])
    probe = first.groups.use_as_probe("C-1", face.id)
    assert first.groups.use_as_probe("C-1", face.id).id == probe.id
    assert probe.video.sha256 == hashlib.sha256(video.read_bytes()).hexdigest()
    with av.open(str(video)) as file:
        (frame,) = (it for it in file.decode(video=0) if abs(it.time - face.moment.seconds) < 1e-6)
    video.unlink()
    opened = first.cases.open_probe(probe)
    assert np.abs(opened.photo.pixels - frame.to_ndarray(format="rgb24").astype(int)).mean() < 2
    assert first.cases.search("C-1", opened).result.candidates[0].subject == PEOPLE["a"]
    assert f"At {face.moment.timestamp}" in text_of(first, folder / "r.pdf")


def test_a_blind_group_search_shows_no_name_until_it_is_decided(first, folder, decide_all):
    start_collection(first, folder, blind=True)
    found = first.groups.search("C-1", 1, top=5)
    assert found.result is None and found.probe.unblindings == []
    assert PEOPLE["a"] not in repr(found.case) + text_of(first, folder / "r.pdf")
    decide_all(first)
    probe = first.groups.search("C-1", 1).probe
    assert probe.candidates[0].subject == PEOPLE["a"] and probe.unblindings == []


@pytest.mark.parametrize("is_before", [True, False])
def test_scoring_any_face_of_a_blind_group_elsewhere_unblinds_it(first, folder, is_before):
    collection = start_collection(first, folder, blind=True)
    least_certain = collection.face(collection.group(3).faces[0]).file.path
    steps = [lambda: first.search(least_certain), lambda: first.groups.search("C-1", 3)]
    for step in steps if is_before else reversed(steps):
        step()
    (probe,) = first.cases.get("C-1").probes
    assert probe.file_name != least_certain.name
    assert [entry.event.cause for entry in probe.unblindings] == ["search"]


def test_a_group_search_elsewhere_unblinds_each_of_its_faces(first, folder):
    collection = start_collection(first, folder)
    first.cases.create("Blind", blind=True)
    first.cases.search(
        "Blind", first.open_probe(collection.face(collection.group(3).faces[0]).file.path)
    )
    assert first.cases.get("Blind").probes[0].unblindings == []
    first.groups.search("C-1", 3)
    assert len(first.cases.get("Blind").probes[0].unblindings) == 1


def test_grouping_beside_an_enrolled_photo_unblinds_and_nothing_else_does(first, second, folder):
    def causes():
        return [[e.event.cause for e in it.unblindings] for it in first.cases.get("C-1").probes]

    enrolled = FACES / f"gallery/{PEOPLE['a']}.jpg"
    start_collection(first, folder, blind=True)
    first.groups.search("C-1", 1)
    first.groups.add("C-1", write_photos(folder, "a5"))
    first.groups.cluster(folder)
    assert causes() == [[]]
    second.groups.cluster(folder, enrolled)  # One examiner's two in a second would count as one.
    first.groups.add("C-1", enrolled)
    assert causes() == [["grouping"] * 2]
    first.groups.use_as_probe(
        "C-1", face_in(first.groups.add("C-1", write_photos(folder, "d2")).collection, "d2")
    )
    assert causes()[1] == ["grouping"]


def test_an_archive_carries_the_search_and_the_record_but_not_the_collection(
    first, folder, tmp_path
):
    start_collection(first, folder)
    first.groups.merge("C-1", [2, 3])
    first.groups.tag("C-1", 1, Tags("male"))
    first.groups.examine("C-1", 1)
    first.groups.undo("C-1")
    first.groups.search("C-1", 1, top=5)
    first.groups.remove("C-1", [folder / "d1.jpg"])
    archive = first.exports.archive("C-1", tmp_path / "case.ftcase")
    with Workspace(tmp_path / "elsewhere") as other:
        other.exports.import_archive(archive)
        text = text_of(other, tmp_path / "r.pdf")
        assert "Merged group 3 into group 2" in text and "grouped in another workspace" in text
        assert "Searched with group 1 (4 faces)" in text and "Original missing" not in text
        # The faces get the same IDs here, and the imported decision must not take hold of them.
        assert layout(other.groups.add("C-1", folder).collection) == START


def test_expunging_a_subject_takes_their_photo_out_of_a_collection(first, folder, stored):
    enrolled = FACES / f"gallery/{PEOPLE['c']}.jpg"
    start_collection(first, folder)
    collection = first.groups.add("C-1", enrolled).collection
    face, sha256 = (
        face_in(collection, PEOPLE["c"]),
        hashlib.sha256(enrolled.read_bytes()).hexdigest(),
    )
    first.groups.confirm("C-1", collection.face(face).group)
    with pytest.raises(FacetoolError, match=r"C-1 \(open\) blocks"):
        first.expunge(PEOPLE["c"])
    first.groups.search("C-1", collection.face(face).group, top=5)
    first.cases.set_closed("C-1", True)
    first.expunge(PEOPLE["c"])
    assert layout(first.groups.get("C-1")) == START and first.groups.thumbnail(face) == b""
    rows, files = stored(first)
    assert sha256 not in repr((rows, list(files))) and PEOPLE["c"] not in repr(rows)
    assert PEOPLE["c"] not in text_of(first, folder / "r.pdf")
    assert first.verify_audit().problem is None
