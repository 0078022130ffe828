import os
import random
import shutil
import sys

import numpy as np
import pytest

from facetool import FacetoolError, Tags
from facetool.errors import CancelledError
from facetool.groups.decisions import describe_history
from facetool.groups.together import Together, faces_together, groups_together
from facetool.job import Job
from tests.groups.media import (
    START,
    face_in,
    layout,
    names,
    start_collection,
    write_photos,
    write_video,
)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "collection"


@pytest.fixture
def collection(workspace, folder):
    return start_collection(workspace, folder)


@pytest.fixture
def groups(workspace):
    return workspace.groups


def test_a_collection_is_grouped_by_person_with_the_least_certain_first(collection):
    assert layout(collection) == START
    for group in collection.groups:
        certainties = [collection.face(face).certainty for face in group.faces]
        assert certainties == sorted(certainties)


def test_bad_files_are_listed_and_the_rest_finishes(workspace, groups, folder, photos):
    write_photos(folder, "a1", "a2")
    for name in ("blank", "damaged"):
        shutil.copy(photos[name], folder)
    (folder / "clip.mp4").write_bytes(b"not a video")
    (folder / "notes.doc").write_text("x")
    workspace.cases.create("C-1")
    added = groups.add("C-1", folder, photos["missing"])
    reasons = {os.path.basename(it.path): it.reason for it in added.failed}  # noqa: PTH119
    assert reasons.keys() == {"blank.png", "damaged.jpg", "clip.mp4", "missing.jpg"}
    assert "no face" in reasons["blank.png"] and "no such file" in reasons["missing.jpg"]
    assert [it.path for it in added.skipped] == [str(folder / "notes.doc")]
    assert layout(added.collection) == {1: ["a1", "a2"], 0: []}

    shutil.copy(write_photos(folder.parent / "new", "a3") / "a3.jpg", folder / "damaged.jpg")
    mended = groups.add("C-1", folder, photos["missing"]).collection
    assert layout(mended)[1] == ["a1", "a2", "damaged"] and len(mended.failed) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="only there may a name be any bytes")
def test_every_bad_row_of_a_manifest_is_listed_once_whatever_its_name(workspace, groups, folder):
    manifest = write_photos(folder, "a1", "a2") / os.fsdecode(b"m\xff.csv")
    eyes = "left_eye_x,left_eye_y,right_eye_x,right_eye_y"
    manifest.write_text(f"path,{eyes}\na1.jpg,,,,\na1.jpg,x,,,\na2.jpg,,,,\n,1,,,\n,2,,,\n")
    workspace.cases.create("C-1")
    for _ in range(2):
        added = groups.add("C-1", manifest)
        assert [it.reason.split(", ")[1][:6] for it in added.collection.failed] == [
            f"line {n}" for n in (3, 5, 6)
        ]
        assert (
            layout(added.collection)[1] == ["a1", "a2"] and added.failed == added.collection.failed
        )
    assert workspace.exports.report("C-1", folder / "r.pdf").stat().st_size


def test_the_same_files_again_duplicate_nothing_and_a_moved_folder_is_found(
    groups, collection, folder
):
    shutil.copy(folder / "a1.jpg", folder / "copy.jpg")
    again = groups.add("C-1", folder)
    assert (again.new, again.unchanged) == (0, 10)
    assert (
        again.collection.ids.tolist() == collection.ids.tolist()
        and again.collection.last_run == collection.last_run
    )

    moved, face = folder.rename(folder.with_name("moved")), face_in(collection, "b1")
    with pytest.raises(FacetoolError, match=r"b1\.jpg: no such file"):
        groups.use_as_probe("C-1", face)
    assert groups.add("C-1", moved).new == 0
    assert groups.use_as_probe("C-1", face).file_name == "b1.jpg"


def test_a_changed_file_is_never_taken_for_the_one_that_was_grouped(groups, collection, folder):
    shutil.copy(folder / "b1.jpg", folder / "a1.jpg")
    with pytest.raises(FacetoolError, match=r"a1\.jpg: the file has changed"):
        groups.use_as_probe("C-1", face_in(collection, "a1"))


def test_taking_every_face_later_adds_only_the_missing_ones(workspace, groups, folder):
    workspace.cases.create("C-1")
    one = groups.add("C-1", write_photos(folder, "ab4"), face=1).collection
    both = groups.add("C-1", folder).collection
    assert len(one.ids) == 1 and len(both.ids) == 2 and both.ids[0] == one.ids[0]


def test_a_stopped_job_keeps_its_work_and_resumes(workspace, groups, folder):
    job = Job(lambda stage, done, _: stage == "Finding faces" and done == 4 and job.cancel())
    write_photos(folder, *{name for files in START.values() for name in files})
    workspace.cases.create("C-1")
    with pytest.raises(CancelledError):
        groups.add("C-1", folder, job=job)
    stopped = groups.get("C-1")
    assert stopped.is_unfinished and 0 < stopped.unread < 9
    totals = []
    resumed = groups.regroup(
        "C-1", Job(lambda *it: it[0] == "Finding faces" and totals.append(it[2]))
    )
    assert set(totals) == {stopped.unread}
    assert layout(resumed) == START and not resumed.is_unfinished


def test_decisions_survive_more_files_even_against_the_matcher(groups, collection, folder):
    groups.merge("C-1", [3, 2])
    groups.move("C-1", [face_in(collection, "a1")], None)
    assert groups.split("C-1", [face_in(collection, "a2")]).group == 4
    groups.confirm("C-1", 2)
    groups.tag("C-1", 2, Tags("female"))
    after = groups.add("C-1", write_photos(folder, "d2")).collection
    assert layout(after) == {
        1: ["a3", "ab4"],
        2: ["ab4", "b1", "b2", "c1", "c2"],
        4: ["a2"],
        5: ["d1", "d2"],
        0: ["a1"],
    }
    assert (after.group(2).status, after.group(2).tags) == ("confirmed", Tags("female"))


def test_a_face_that_joins_a_confirmed_group_is_unchecked_and_comes_first(
    groups, collection, folder
):
    groups.confirm("C-1", 3)
    after = groups.add("C-1", write_photos(folder, "c3")).collection
    assert after.group(3).status == "1 to check"
    assert names(after, after.group(3).faces[:1]) == ["c3"]
    with pytest.raises(FacetoolError, match="confirmed already"):
        groups.confirm("C-1", 3, seen=collection.group(3).faces.tolist())


def test_a_wrongly_moved_face_becomes_the_least_certain(groups, collection):
    after = groups.move("C-1", [face_in(collection, "d1")], 1).collection
    assert names(after, after.group(1).faces[:1]) == ["d1"]


def test_undo_after_more_files_groups_again_without_the_decision(groups, collection, folder):
    groups.merge("C-1", [2, 3])
    groups.add("C-1", write_photos(folder, "c3"))
    after = groups.undo("C-1").collection
    assert sorted(layout(after).values()) == sorted((START | {3: ["c1", "c2", "c3"]}).values())
    assert not after.is_unfinished


def test_any_decisions_match_a_plain_model_and_undo_step_by_step(workspace, groups, collection):
    def state(collection):
        return {face: collection.face(face).group for face in collection.ids.tolist()}

    draw, states, numbers = random.Random(4), [state(collection)], set(START)
    for _ in range(14):
        model = dict(states[-1])
        live, faces = sorted({*model.values()} - {None}), draw.sample(sorted(model), 2)
        if len(live) > 2:
            keep, lose = sorted(draw.sample(live, 2))
            after = groups.merge("C-1", [lose, keep]).collection
            model = {face: keep if it == lose else it for face, it in model.items()}
        elif model[faces[0]] != model[faces[1]] and draw.random() < 0.6:
            after = groups.move("C-1", faces, to := draw.choice([*live, None])).collection
            model |= dict.fromkeys(faces, to)
        elif list(model.values()).count(model[faces[0]]) > 2:
            after = groups.split("C-1", faces).collection
            numbers.add(new := max(numbers) + 1)
            model |= dict.fromkeys(faces, new)
        else:
            continue
        assert state(after) == model
        states.append(model)
    assert len(states) > 10
    for earlier in reversed(states[:-1]):
        after = groups.undo("C-1").collection
        assert state(after) == earlier
    np.testing.assert_allclose(after.certainty[:-1], collection.certainty[:-1], atol=1e-3)
    assert len(describe_history(workspace.cases.get("C-1").entries)) == 2 * len(states)
    assert workspace.verify_audit().problem is None


def test_refusals_change_nothing(workspace, groups, collection, folder, stored):
    workspace.cases.create("Other")
    before = stored(workspace)
    for refused, words in (
        (lambda: groups.merge("C-1", [1, 1]), "two or more"),
        (lambda: groups.merge("C-1", [1, 9]), "no group 9"),
        (lambda: groups.move("C-1", [10**30], 1), "no face 10000"),
        (lambda: groups.move("C-1", [face_in(collection, "a1")], 1), "there already"),
        (lambda: groups.split("C-1", collection.group(3).faces.tolist()), "whole of group 3"),
        (lambda: groups.split("Other", [face_in(collection, "a1")]), "no face"),
        (lambda: groups.undo("C-1"), "no decision"),
        (
            lambda: groups.remove("C-1", [folder / "a1.jpg", folder / "z.jpg"]),
            "not among the photos",
        ),
    ):
        with pytest.raises(FacetoolError, match=words):
            refused()
    assert stored(workspace) == before

    workspace.cases.set_closed("C-1", True)
    before = stored(workspace)
    for refused in (
        lambda: groups.add("C-1", folder),
        lambda: groups.confirm("C-1", 1),
        lambda: groups.remove("C-1", [folder]),
        lambda: groups.search("C-1", 1),
    ):
        with pytest.raises(FacetoolError, match="is closed"):
            refused()
    assert stored(workspace) == before and layout(groups.get("C-1")) == START


def test_files_can_leave_the_collection_unless_it_is_on_hold(workspace, groups, collection, folder):
    workspace.cases.set_hold("C-1", True)
    with pytest.raises(FacetoolError, match="legal hold"):
        groups.remove("C-1", [folder])
    workspace.cases.set_hold("C-1", False)
    groups.confirm("C-1", 1)
    assert groups.remove("C-1", [folder / "ab4.jpg"]) == 1
    assert layout(groups.get("C-1")) == START | {1: ["a1", "a2", "a3"], 2: ["b1", "b2"]}
    assert groups.remove("C-1", [folder]) == 8
    assert groups.get("C-1").groups == [] and groups.thumbnail(int(collection.ids[0])) == b""
    assert len(list(folder.iterdir())) == 9


def test_a_tagged_group_is_re_examined_by_its_cohorts_matcher(groups, collection):
    stray = face_in(collection, "d1")
    groups.move("C-1", [stray], 1)
    groups.tag("C-1", 1, Tags("male"))
    found = groups.examine("C-1", 1)
    assert found.matcher == "4sf/male"
    assert [(it.kind, it.faces) for it in found.suggestions] == [("split", (stray,))]
    assert layout(groups.accept("C-1", found.suggestions[0]).collection)[1] == START[1]


def test_a_merge_is_suggested_unless_an_examiner_parted_them(groups, collection, folder):
    groups.split("C-1", [face_in(collection, "c1")])
    assert groups.examine("C-1", 3).suggestions == groups.examine("C-1", 4).suggestions == []
    groups.undo("C-1")
    groups.move("C-1", collection.group(3).faces.tolist(), None)
    one, other = (groups.split("C-1", [face_in(collection, it)]).group for it in ("c1", "c2"))
    (found,) = groups.examine("C-1", other).suggestions
    assert (found.kind, found.other) == ("merge", one)
    assert layout(groups.accept("C-1", found).collection)[one] == START[3]


def test_groups_appear_together_in_photos_and_in_video(workspace, groups, collection, folder):
    write_video(folder / "meeting.mp4", "bc")
    after = groups.add("C-1", write_photos(folder, "ab5")).collection
    assert groups_together(after) == [Together(1, 2, 2), Together(2, 3, 1)]
    assert groups_together(after, 3) == [Together(2, 3, 1)]
    assert names(after, faces_together(after, 1, 2)) == ["ab4", "ab4", "ab5", "ab5"]
    assert faces_together(after, 2, 2) == []  # A track's own frames are no clash.
    assert faces_together(groups.merge("C-1", [2, 3]).collection, 2, 2)


def test_a_new_detector_reads_the_collection_again_and_keeps_the_decisions(
    workspace, groups, collection, folder, shared
):
    groups.add("C-1", write_video(folder / "clip.mp4", "c"))
    before = groups.merge("C-1", [1, 3]).collection
    workspace.models.add(shared / "models")
    assert groups.is_outdated(before)
    with pytest.raises(FacetoolError, match="Regroup first"):
        groups.examine("C-1", 1)

    hidden = folder.rename(folder.with_name("unplugged"))
    with pytest.raises(FacetoolError, match="photos and videos could be read"):
        groups.regroup("C-1")
    assert layout(groups.get("C-1")) == layout(before)
    hidden.rename(folder)
    after = groups.regroup("C-1")
    assert after.ids.tolist() == before.ids.tolist() and layout(after) == layout(before)
    assert not groups.is_outdated(after) and after.failed == []
