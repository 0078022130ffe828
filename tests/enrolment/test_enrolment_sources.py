"""Folders as they really arrive, and what a run leaves on disk."""

import os
import shutil
import sqlite3
import sys
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest

from facetool import FacetoolError
from facetool.enrolment import enroller as enrolment
from facetool.intake.record import Record
from tests.faces import FACES
from tests.intake.transactions import face, transaction


def place(root, name, number):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(FACES / f"gallery/D-{number:03}.jpg", root / name))


def test_a_folder_copied_from_a_mac_adds_nobody_twice(workspace, tmp_path, manifest_of):
    names = {"José/été.JPG": 2, "김민준/정면": 5, "أحمد/صورة.png": 16}
    for form in ("NFC", "NFD"):
        for name, number in names.items():
            place(tmp_path / form, unicodedata.normalize(form, name), number)
    first, second = (workspace.enroll(tmp_path / form) for form in ("NFD", "NFC"))
    assert (first.enrolled, second.enrolled, second.unchanged) == (3, 0, 3)
    row = {"path": "gallery/D-002.jpg", "subject": unicodedata.normalize("NFD", "José")}
    assert workspace.enroll(manifest_of([row])).unchanged == 1
    assert workspace.search(FACES / "probes/D-016.jpg").candidates[0].subject == "أحمد"


def test_an_id_that_is_on_record_decomposed_keeps_its_subject(workspace, tmp_path):
    workspace.enroll(place(tmp_path, "José.jpg", 2))
    decomposed = unicodedata.normalize("NFD", "José")
    workspace.gallery.database.rows("UPDATE subjects SET label = ?", decomposed)
    assert workspace.enroll(tmp_path / "José.jpg").unchanged == 1


@pytest.mark.parametrize("link", [False, True])
def test_a_replaced_file_is_enrolled_afresh_even_with_its_old_time(workspace, tmp_path, link):
    path = place(tmp_path, "in/ann/1.jpg", 2)
    before = path.stat()
    workspace.enroll(tmp_path / "in", link=link)
    assert workspace.enroll(tmp_path / "in", link=link).unchanged == 1
    os.utime(place(tmp_path, "in/ann/1.jpg", 16), ns=(before.st_atime_ns, before.st_mtime_ns))
    result = workspace.enroll(tmp_path / "in", link=link)
    assert (result.enrolled, result.unchanged, workspace.gallery.counts()) == (1, 0, (1, 2))
    assert "its earlier photo stays enrolled under ann" in result.flagged[0].reason
    assert workspace.search(FACES / "probes/D-016.jpg").candidates[0].photo.id == 2


def test_copies_within_one_run_are_stored_once_and_flagged_across_subjects(workspace, tmp_path):
    for name in ("ann/1.jpg", "ann/copy.jpg", "bob/1.jpg"):
        place(tmp_path / "in", name, 2)
    result = workspace.enroll(tmp_path / "in")
    assert (result.enrolled, result.unchanged) == (2, 1)
    assert [it.reason for it in result.flagged] == ["this face is enrolled under both ann and bob"]
    assert len(list(workspace.gallery.originals.glob("*/*"))) == 1


def test_photos_that_lie_in_a_workspace_are_enrolled_without_its_stored_originals(workspace):
    for number in (2, 5):
        place(workspace.folder, f"{number}.jpg", number)
    first, second = (workspace.enroll(workspace.folder) for _ in range(2))
    assert (first.enrolled, second.enrolled, second.unchanged, second.failed) == (2, 0, 2, [])
    assert workspace.gallery.counts() == (2, 2)


def test_a_bad_source_after_good_ones_changes_nothing(workspace, tmp_path, stored):
    (tmp_path / "bad.csv").write_text("path,gender\na.jpg,f\n")
    before = stored(workspace)
    with pytest.raises(FacetoolError, match=r"bad\.csv"):
        workspace.enroll(FACES / "gallery", tmp_path / "bad.csv")
    assert stored(workspace) == before


def test_an_image_held_in_its_record_is_copied_even_when_linking(workspace, tmp_path):
    data = (FACES / "gallery/D-002.jpg").read_bytes()
    record = Record(tmp_path / "gone.an2", "7", data=data, notes=("look at this",))
    result = workspace.enroll(record, link=True)
    (photo,) = workspace.gallery.photos_of("7")
    assert (photo.path.read_bytes(), result.flagged[0].reason) == (data, "look at this")
    assert workspace.enroll(record, link=True).unchanged == 1
    photo.path.unlink()
    assert workspace.enroll(record, link=True).updated == 1
    assert photo.path.read_bytes() == data


def test_transactions_in_a_folder_name_their_own_subjects(workspace, tmp_path, shared):
    shutil.copytree(shared / "data/ansi_nist", tmp_path / "in/2024")
    result = workspace.enroll(tmp_path / "in", face="largest")
    assert result.enrolled and not workspace.gallery.has_subject("2024")
    assert any("no face image" in it.reason for it in result.failed)
    assert workspace.enroll(tmp_path / "in", face="largest").enrolled == 0


def test_a_moved_linked_photo_is_followed_and_can_be_copied_in_later(workspace, tmp_path):
    workspace.enroll(place(tmp_path, "old/a.jpg", 2), link=True)
    (tmp_path / "old").rename(tmp_path / "new")
    assert workspace.enroll(tmp_path / "new", link=True).updated == 1
    assert workspace.gallery.photos_of("a")[0].path == tmp_path / "new/a.jpg"
    assert workspace.enroll(tmp_path / "new").updated == 1
    assert workspace.gallery.photos_of("a")[0].path.is_relative_to(workspace.folder)


@pytest.fixture
def five(tmp_path, monkeypatch):
    monkeypatch.setattr(enrolment, "_PHOTOS_A_COMMIT", 2)
    monkeypatch.setattr(enrolment, "_SECONDS_A_COMMIT", 1000)
    for number in range(1, 6):
        place(tmp_path / "in", f"{number}.jpg", number)
    return tmp_path / "in"


@pytest.mark.skipif(sys.platform != "linux", reason="only there does fsync do all the syncing")
def test_each_copy_and_its_name_are_on_disk_before_the_commit(workspace, five, monkeypatch):
    synced, fsync, gallery = {}, os.fsync, workspace.gallery

    def spy(descriptor):
        fsync(descriptor)
        node = os.fstat(descriptor).st_ino
        names = os.listdir(descriptor) if os.path.isdir(descriptor) else [None]  # noqa: PTH112, PTH208
        with closing(sqlite3.connect(workspace.folder / "workspace.db")) as other:
            (committed,) = other.execute("SELECT count(*) FROM photos").fetchone()
        for name in names:
            synced.setdefault((node, name), committed)

    monkeypatch.setattr(os, "fsync", spy)
    assert workspace.enroll(five).enrolled == 5
    for photo in gallery.photos(range(1, 6)):
        path = photo.path
        steps = [(path, None), (path.parent, path.name), (gallery.originals, path.parent.name)]
        assert all(synced[place.stat().st_ino, name] < photo.id for place, name in steps)


def test_a_batch_that_cannot_be_written_leaves_nothing_and_the_next_run_finishes(
    workspace, five, monkeypatch
):
    def fill_up(path):
        if workspace.gallery.database.value("SELECT count(*) FROM photos"):
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("facetool.files._sync_file", fill_up)
        with pytest.raises(FacetoolError, match="no space left"):
            workspace.enroll(five)
    assert workspace.gallery.counts() == (2, 2)
    assert len(list(workspace.gallery.originals.glob("*/*"))) == 2
    result = workspace.enroll(five)
    assert (result.enrolled, result.unchanged) == (3, 2)
    assert workspace.search(five / "4.jpg").candidates[0].subject == "4"


def test_rows_that_disagree_about_one_photo_fail_in_the_same_run(workspace, photos):
    left, right = (it.eyes.tolist() for it in workspace.open_probe(photos["pair"]).faces)
    rows = [("Ann", left), ("Ann", right), ("Bob", left), ("Ann", left)]
    result = workspace.enroll(*(Record(photos["pair"], "1", n, eyes=eyes) for n, eyes in rows))
    assert (result.enrolled, result.unchanged) == (1, 1)
    assert "with another face" in result.failed[0].reason
    assert "on record as Ann" in result.failed[1].reason


def test_a_manifest_knows_a_transaction_by_its_content(workspace, tmp_path, manifest_of):
    image = (FACES / "gallery/D-002.jpg").read_bytes()
    (path := tmp_path / "booking.dat").write_bytes(transaction(face(image)))
    assert workspace.enroll(manifest_of([{"path": path, "subject": "7"}])).enrolled == 1
    assert workspace.gallery.photos_of("7")[0].path.read_bytes() == image


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_linked_photo_that_has_become_a_pipe_is_reported_and_hangs_nothing(workspace, tmp_path):
    workspace.enroll(path := place(tmp_path, "ann.jpg", 2), link=True)
    path.unlink()
    os.mkfifo(path)
    assert [it.problem for it in workspace.check().findings] == ["this is not an ordinary file"]
    with pytest.raises(FacetoolError, match="not an ordinary file"):
        workspace.open_gallery_photo(workspace.gallery.photos_of("ann")[0])
