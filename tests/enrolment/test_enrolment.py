import hashlib
import shutil
import sqlite3

import numpy as np
import pytest

from facetool import FacetoolError, Job, Tags, Workspace
from tests.faces import FACES


def test_originals_are_copied_by_content_and_outlive_their_source(workspace, tmp_path, photos):
    source = shutil.copy(FACES / "gallery/D-016.jpg", tmp_path / "José 김.JPG")
    data = source.read_bytes()
    workspace.enroll(source)
    source.unlink()
    (candidate,) = workspace.search(photos["probe"]).candidates
    assert candidate.subject == "José 김"
    assert candidate.photo.path.name == f"{hashlib.sha256(data).hexdigest()}.jpg"
    assert workspace.open_gallery_photo(candidate.photo).photo.data == data


def test_a_linked_photo_is_not_copied_and_a_changed_one_is_not_shown(workspace, tmp_path):
    source = shutil.copy(FACES / "gallery/D-016.jpg", tmp_path / "a.jpg")
    workspace.enroll(source, link=True)
    assert not any((workspace.folder / "originals").iterdir())
    shutil.copy(FACES / "gallery/D-001.jpg", source)
    with pytest.raises(FacetoolError, match=r"a\.jpg: the file has changed"):
        workspace.open_gallery_photo(workspace.gallery.photos_of("a")[0])


def test_enrolling_again_adds_nothing_but_takes_corrected_tags(enrolled, manifest_of, stored):
    before = stored(enrolled)
    result = enrolled.enroll(FACES / "gallery.csv")
    assert (result.enrolled, result.unchanged, result.failed) == (0, 160, [])
    assert stored(enrolled) == before
    corrected = manifest_of([{"path": "gallery/D-001.jpg", "subject": "D-001", "age": "31"}])
    assert enrolled.enroll(corrected, accept_changes=True).updated == 1
    assert enrolled.gallery.photos_of("D-001")[0].tags == Tags("female", "black", 31)


def test_one_photo_under_two_subjects_is_flagged(enrolled, manifest_of):
    result = enrolled.enroll(manifest_of([{"path": "gallery/D-001.jpg", "subject": "other"}]))
    assert "both D-001 and other" in result.flagged[0].reason


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("blank", "no face"),
        ("damaged", "damaged"),
        ("missing", "no such file"),
    ],
)
def test_a_bad_photo_is_named_with_its_cause_and_changes_nothing(
    enrolled, photos, stored, name, cause
):
    before = stored(enrolled)
    (failure,) = enrolled.enroll(photos[name]).failed
    assert failure.path == str(photos[name])
    assert cause in failure.reason
    for call in (enrolled.search, lambda bad: enrolled.verify(photos["probe"], bad)):
        with pytest.raises(FacetoolError, match=f"{photos[name].name}: .*{cause}"):
            call(photos[name])
    assert stored(enrolled) == before


def test_a_manifests_eyes_pick_the_face_in_a_group(workspace, manifest_of, photos):
    left, right = workspace.open_probe(photos["pair"], face=2).face.eyes
    eyes = dict(
        zip(
            ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y"), (*left, *right), strict=True
        )
    )
    rows = [
        {"path": photos["pair"], "subject": "right", **eyes},
        {"path": "gallery/D-002.jpg", "subject": "left"},
    ]
    assert workspace.enroll(manifest_of(rows)).enrolled == 2
    assert workspace.enroll(manifest_of(rows)).unchanged == 2
    rows[0] |= {"left_eye_x": left[0] - 320, "right_eye_x": right[0] - 320}
    assert "with another face" in workspace.enroll(manifest_of(rows)).failed[0].reason
    assert workspace.search(FACES / "gallery/D-005.jpg").candidates[0].subject == "right"


def test_a_cancelled_enrolment_keeps_its_work_and_the_next_finishes_it(
    workspace, enrolled, photos, monkeypatch
):
    job = Job(lambda stage, done, _: stage == "Reading photos" and done == 40 and job.cancel())
    first = workspace.enroll(FACES / "gallery.csv", job=job)
    # The photo that is being read as the job is cancelled counts only if its worker has finished.
    assert first.cancelled and first.enrolled in (40, 41)
    monkeypatch.setattr("facetool.extraction.workers._PARALLEL_FROM_FILES", 2)
    second = workspace.enroll(FACES / "gallery.csv")
    assert (second.enrolled, second.unchanged) == (160 - first.enrolled, first.enrolled)
    # The second run was on worker processes, and the fixture's on threads of this one.
    resumed, whole = (w.search(photos["probe"], top=160).candidates for w in (workspace, enrolled))
    assert [c.subject for c in resumed] == [c.subject for c in whole]
    np.testing.assert_allclose([c.score for c in resumed], [c.score for c in whole], atol=1e-4)


def test_what_a_killed_append_left_behind_is_ignored(enrolled, photos):
    for path in (enrolled.folder / "templates").rglob("*.*"):
        path.write_bytes(path.read_bytes() + b"\x55" * 700)
    enrolled.enroll(FACES / "probes/X-001.jpg")
    result = enrolled.search(FACES / "probes/X-001.jpg")
    assert (result.gallery_photos, result.candidates[0].subject) == (161, "X-001")


def test_two_people_never_silently_become_one_subject(workspace, tmp_path, manifest_of):
    for person, number in (("alice", 2), ("bob", 5)):
        (tmp_path / person).mkdir()
        shutil.copy(FACES / f"gallery/D-00{number}.jpg", tmp_path / person / "front.jpg")
    assert len(workspace.enroll(tmp_path / "alice", tmp_path / "bob").failed) == 2
    workspace.enroll(tmp_path / "alice")
    assert "joins subject front" in workspace.enroll(tmp_path / "bob").flagged[0].reason
    rows = [
        {"path": f"gallery/D-00{n}.jpg", "subject": "7", "name": name}
        for n, name in ((2, "Alice"), (5, "Bob"))
    ]
    assert "on record as Alice" in workspace.enroll(manifest_of(rows)).failed[0].reason


def test_another_face_of_an_enrolled_photo_is_not_called_unchanged(workspace, photos):
    workspace.enroll(photos["pair"], face=1)
    assert workspace.enroll(photos["pair"], face=1).unchanged == 1
    assert "with another face" in workspace.enroll(photos["pair"], face=2).failed[0].reason


def test_enrolling_again_mends_a_damaged_copy_and_skips_the_workspace(workspace, tmp_path):
    shutil.copy(FACES / "gallery/D-002.jpg", tmp_path)
    workspace.enroll(tmp_path)
    (photo,) = workspace.gallery.photos_of("D-002")
    photo.path.write_bytes(b"rot")
    assert (workspace.enroll(tmp_path).updated, workspace.gallery.counts()) == (1, (1, 1))
    assert workspace.open_gallery_photo(photo).face


def test_the_filter_takes_words_as_text(enrolled, manifest_of):
    enrolled.enroll(
        manifest_of([{"path": "probes/X-001.jpg", "subject": "50%_'", "name": "ÉMILE"}])
    )
    found = lambda text: [it.photo.subject for it in enrolled.gallery.subjects(text)]  # noqa: E731
    assert found("%") == found("_'") == found("émile") == ["50%_'"]
    assert found("d-00 black") == ["D-001"]
    assert len(found("male")) == 73


def test_a_newer_workspace_is_refused_untouched(tmp_path):
    Workspace(tmp_path).close()
    connection = sqlite3.connect(tmp_path / "workspace.db")
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    before = (tmp_path / "workspace.db").read_bytes()
    with pytest.raises(FacetoolError, match=r"workspace\.db: .*newer facetool"):
        Workspace(tmp_path)
    assert (tmp_path / "workspace.db").read_bytes() == before
