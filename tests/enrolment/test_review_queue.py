import shutil

import numpy as np
import pytest

from facetool import FacetoolError, Tags, Workspace
from facetool.imaging.edit import Edit
from tests.faces import FACES


@pytest.fixture
def pair(photos, tmp_path):
    return shutil.copy(photos["pair"], tmp_path / "pair.png")


def actions(workspace):
    return [line.action for line in workspace.read_log(20)]


def test_a_group_photo_waits_once_and_outlives_its_source_and_a_restart(
    workspace, pair, manifest_of
):
    row = {"path": pair, "subject": "007", "name": "Ann Lee"}
    for more in ({"gender": "F"}, {"age": "31"}):
        result = workspace.enroll(manifest_of([row | more]))
        assert (result.enrolled, result.waiting, len(result.failed)) == (0, 1, 1)
        assert "2 faces were found. It waits in the review queue as number 1" in (
            result.failed[0].reason
        )
    assert workspace.gallery.counts() == (0, 0)
    data = pair.read_bytes()
    pair.unlink()
    with Workspace(workspace.folder) as again:
        queue = again.review_queue
        (entry,) = queue.entries()
        with pytest.raises(FacetoolError, match="choose a face"):
            queue.resolve(entry.id, queue.open(entry.id))
        assert queue.resolve(entry.id, queue.open(entry.id).choose(2)).enrolled == 1
        (photo,) = again.gallery.photos_of("007")
        assert (photo.name, photo.tags) == ("Ann Lee", Tags("female", None, 31))
        assert (photo.path.read_bytes(), photo.face.manual, queue.count()) == (data, False, 0)
        assert actions(again) == [
            *("queue-for-review", "update-waiting", "review-view", "review-view"),
            *("review-enrol", "enrol"),
        ]
        assert not again.verify_audit().problem
        again.enroll(FACES / "gallery/D-002.jpg")
        assert again.search(FACES / "gallery/D-005.jpg").candidates[0].subject == "007"


def test_enrolling_with_a_choice_clears_the_entry_and_it_stays_cleared(workspace, pair):
    workspace.enroll(pair)
    workspace.enroll(pair, face="largest")
    assert workspace.enroll(pair).unchanged == 1
    assert workspace.review_queue.entries() == []
    assert workspace.gallery.database.value("SELECT count(*) FROM review_images") == 0


def test_eyes_marked_on_a_cropped_view_are_enrolled_where_they_are_in_the_photo(workspace, pair):
    workspace.enroll(pair)
    opened = workspace.review_queue.open(1)
    eyes = opened.faces[1].eyes
    height, width, _ = opened.photo.pixels.shape
    cropped = workspace.open_probe(opened, edit=Edit((width // 2, 0, width, height)))
    workspace.review_queue.resolve(1, workspace.open_probe(cropped, eyes=eyes - (width // 2, 0)))
    (photo,) = workspace.gallery.photos_of("pair")
    assert photo.face.manual
    np.testing.assert_allclose(photo.face.eyes, eyes, atol=0.01)


def test_a_dismissed_photo_is_recorded_and_cannot_be_enrolled_from_a_stale_view(workspace, pair):
    workspace.enroll(pair)
    chosen = workspace.review_queue.open(1).choose(1)
    workspace.review_queue.dismiss(1)
    assert actions(workspace)[-1] == "review-dismiss"
    workspace.enroll(pair)
    with pytest.raises(FacetoolError, match="Number 1 is not in the review queue"):
        workspace.review_queue.resolve(1, chosen)
    with pytest.raises(FacetoolError, match="not the photo of number 2"):
        workspace.review_queue.resolve(2, workspace.open_probe(FACES / "gallery/D-001.jpg"))
    assert workspace.gallery.is_empty()


def test_a_linked_photo_stays_linked_and_must_not_have_changed(workspace, pair, photos):
    workspace.enroll(pair, link=True)
    queue = workspace.review_queue
    chosen = queue.open(1).choose(1)
    shutil.copy(photos["probe"], pair)
    for step in (lambda: queue.open(1), lambda: queue.resolve(1, chosen)):
        with pytest.raises(FacetoolError, match=r"pair\.png: the file has changed"):
            step()
    shutil.copy(photos["pair"], pair)
    queue.resolve(1, chosen)
    assert workspace.gallery.photos_of("pair")[0].path == pair


def test_a_waiting_photo_cannot_join_someone_of_another_name(workspace, pair, manifest_of):
    rows = [(pair, "Alice"), ("gallery/D-001.jpg", "Bob")]
    workspace.enroll(manifest_of([{"path": p, "subject": "7", "name": n} for p, n in rows]))
    with pytest.raises(FacetoolError, match="on record as Bob"):
        workspace.review_queue.resolve(1, workspace.review_queue.open(1).choose(1))
    assert (workspace.review_queue.count(), workspace.gallery.counts()) == (1, (1, 1))


def test_expunging_a_subject_erases_what_waits_for_them(workspace, pair, manifest_of):
    paths = (pair, "gallery/D-001.jpg")
    workspace.enroll(manifest_of([{"path": path, "subject": "Zebedee"} for path in paths]))
    workspace.expunge("Zebedee")
    assert workspace.review_queue.count() == 0
    left = b"".join(path.read_bytes() for path in workspace.folder.glob("workspace.db*"))
    assert b"Zebedee" not in left and pair.read_bytes()[5000:5032] not in left
