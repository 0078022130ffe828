"""A video as a probe: one frame, or a face's whole track."""

import hashlib
import shutil

import numpy as np
import pytest

from facetool import Edit, FacetoolError
from facetool.groups import footage
from tests.cases.test_stretch import report_text, scores
from tests.groups.media import write_passers_by, write_video
from tests.intake import videos


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_passers_by(tmp_path_factory.mktemp("footage") / "door.mp4")


def times(stills):
    return sorted(float(it.video.timestamp[-6:]) for it in stills)


def test_a_frame_is_the_one_that_a_decoder_gives_for_that_time(workspace, clip):
    with pytest.importorskip("av").open(str(clip)) as container:
        frames = [it.to_ndarray(format="rgb24") for it in container.decode(video=0)]
    video = workspace.probes.open_video(clip)
    probe = video.frame(1.04)
    np.testing.assert_array_equal(probe.original.pixels, frames[8])
    np.testing.assert_array_equal(video.frame(1.1).original.pixels, frames[9])
    assert probe.video.timestamp == "0:00:01.000" and len(video.moments) < 16
    assert probe.video.sha256 == hashlib.sha256(clip.read_bytes()).hexdigest()
    assert video.frame(2.5).face is None
    with pytest.raises(FacetoolError, match=r"no frame at 9 seconds: the last is at 0:00:03\.875"):
        video.frame(9)


def test_a_face_is_followed_both_ways_and_never_into_another(enrolled, clip, monkeypatch):
    monkeypatch.setattr(footage, "_SECONDS_LOOKED_BACK", 1)
    video = enrolled.probes.open_video(clip)
    for face, subject, (start, end) in ((1, "D-016", (0, 2.75)), (2, "D-002", (2, 3.75))):
        stills = video.follow(frame := video.frame(2.625, face))
        assert stills[0] is frame and len(stills) >= 8
        assert start <= times(stills)[0] <= start + 0.25 and end - 0.25 <= times(stills)[-1] <= end
        assert all((it.face.centre[0] > 280) == (face == 2) for it in stills)
        assert enrolled.search(stills).candidates[0].subject == subject


@pytest.mark.parametrize(
    ("numbers", "words"),
    [
        ((), r"2 tracks .* track 1 from 0:00:00.000 to 0:00:02.750.*track 2 from 0:00:02.000"),
        (3, "there is no track 3.*track 1"),
        ((1, 2), "in sight at once"),
    ],
)
def test_several_people_need_a_choice_of_one(workspace, clip, numbers, words):
    with pytest.raises(FacetoolError, match=words):
        workspace.probes.open_video(clip).track(numbers)


def test_a_case_keeps_the_video_and_frames_and_needs_neither_again(first, clip, tmp_path):
    first.cases.create("C-1")
    video = first.probes.open_video(copy := shutil.copy(clip, tmp_path))
    stills = video.track(2, edit=Edit(gamma=1.2))
    found = first.cases.search("C-1", stills, top=3)
    assert found.result.candidates[0].subject == "D-002" and found.probe.video == stills[0].video
    assert [it.video for it in found.probe.searches[0].pooled] == [it.video for it in stills[1:]]
    (tmp_path / copy).unlink()
    assert scores(first.cases.search_again("C-1", 1).result) == scores(found.result)
    reopened = [first.cases.open_probe(found.probe), *first.cases.open_stills(found.probe)]
    assert [it.video for it in reopened] == [it.video for it in stills]
    assert f"At {stills[0].video.timestamp}" in report_text(first, tmp_path / "report.pdf")


def test_a_groups_frame_and_the_same_frame_opened_here_are_one_probe(first, tmp_path):
    clip = write_video(tmp_path / "one.mp4", "a")
    first.cases.create("C-1")
    collection = first.groups.add("C-1", clip).collection
    known = first.groups.use_as_probe("C-1", face := collection.ids[0])
    frame = first.probes.open_video(clip).frame(collection.face(face).moment.seconds)
    assert first.cases.search("C-1", frame).probe.id == known.id


def test_a_video_that_changes_or_is_none_is_refused(workspace, clip, tmp_path):
    video = workspace.probes.open_video(shutil.copy(clip, copy := tmp_path / "growing.mp4"))
    with copy.open("ab") as file:
        file.write(b"more")
    with pytest.raises(FacetoolError, match="has changed"):
        video.frame(0)
    copy.write_text("no video")
    with pytest.raises(FacetoolError, match=r"growing\.mp4"):
        workspace.probes.open_video(copy)
    with pytest.raises(FacetoolError, match="this is a video"):
        workspace.open_probe(clip)
    empty = videos.write_video(tmp_path / "empty.mp4", [videos.scene()] * 2)
    with pytest.raises(FacetoolError, match="no face was found"):
        workspace.probes.open_video(empty).track()


def test_what_is_left_of_a_cut_video_is_searched_and_the_damage_is_named(workspace, tmp_path):
    whole = write_passers_by(tmp_path / "whole.mkv").read_bytes()
    (cut := tmp_path / "cut.mkv").write_bytes(whole[: len(whole) // 3])
    video = workspace.probes.open_video(cut)
    assert video.track(1) and "cut short" in video.problem
