import shutil

import pytest
from PIL import Image, ImageFilter

from facetool import Workspace
from facetool.extraction import assessing
from facetool.extraction.index import Index
from facetool.groups import collecting as collections
from facetool.groups import grouping, suggesting
from tests.faces import FACES
from tests.formats.kept_files import KEPT
from tests.groups.media import face_in, write_photos

BLURRED = "blurred or enlarged"


def blur(source, path):
    Image.open(source).filter(ImageFilter.GaussianBlur(6)).save(path)
    return path


@pytest.fixture
def blurred(tmp_path):
    return blur(FACES / "gallery/D-016.jpg", tmp_path / "blurred.png")


@pytest.fixture
def collection_folder(tmp_path, blurred):
    shutil.copy(blurred, folder := write_photos(tmp_path / "collection", "b1", "b2"))
    return folder


@pytest.fixture
def flaws_clustered(monkeypatch):
    """The sharpness of each face, as the latest clustering was told of it."""
    seen = []
    for module, name, place in (
        (grouping, "cluster_faces", 2),
        (collections, "cluster_faces", 2),
        (suggesting, "suggest", 4),
        (collections, "member_certainty", 3),
    ):

        def spy(*arguments, real=getattr(module, name), place=place, **named):  # noqa: B008
            seen[:] = [it.flaws.get("sharpness") for it in arguments[place]]
            return real(*arguments, **named)

        monkeypatch.setattr(module, name, spy)
    return seen


def test_a_poor_photo_is_enrolled_and_flagged_with_its_flaw(workspace, blurred):
    result = workspace.enroll(blurred, FACES / "gallery/D-002.jpg")
    (flag,) = result.flagged
    assert (result.enrolled, len(result.failed), flag.path) == (2, 0, str(blurred))
    assert BLURRED in flag.reason
    poor, good = (workspace.gallery.any_photo_of(it) for it in ("blurred", "D-002"))
    assert poor.flaws["sharpness"] == "poor" and "sharpness" not in good.flaws


def test_the_review_queue_flags_a_flaw_too(workspace, photos, tmp_path):
    workspace.enroll(blur(photos["pair"], tmp_path / "pair.png"))
    queue = workspace.review_queue
    (entry,) = queue.entries()
    result = queue.resolve(entry.id, queue.open(entry.id).choose(1))
    assert BLURRED in result.flagged[0].reason
    assert workspace.gallery.any_photo_of("pair").flaws["sharpness"] == "poor"


def test_kept_flaws_cost_no_query(workspace, blurred, monkeypatch):
    workspace.enroll(blurred)
    index, photos = (
        Index(workspace.gallery, workspace.models.pipeline()),
        workspace.gallery.photos([1]),
    )
    monkeypatch.setattr(workspace.gallery.database, "rows", None)
    assert index.flaws(photos * 2) == [photos[0].flaws] * 2


@pytest.mark.parametrize("original", ["whole", "gone", "changed"])
def test_an_older_photo_is_assessed_once(workspace, blurred, monkeypatch, original):
    sharp = shutil.copy(FACES / "gallery/D-002.jpg", blurred.parent)
    workspace.enroll(blurred, sharp, link=True)
    workspace.gallery.database.rows("UPDATE photos SET flaws = NULL")
    if original == "gone":
        blurred.unlink()
    elif original == "changed":
        shutil.copy(FACES / "gallery/D-016.jpg", blurred)
    old = [workspace.gallery.any_photo_of(it) for it in ("blurred", "D-002")]
    found = workspace.flaws_of(old)
    assert [it.get("sharpness") for it in found] == ["poor", None]
    monkeypatch.setattr(assessing, "assess", None)
    assert workspace.flaws_of(old) == found
    assert workspace.gallery.any_photo_of("blurred").flaws == found[0]


def test_a_photo_with_nothing_left_to_read_stays_unassessed(workspace, blurred):
    workspace.enroll(blurred, link=True)
    blurred.unlink()
    for damage in ("UPDATE photos SET flaws = NULL", "DELETE FROM thumbnails"):
        workspace.gallery.database.rows(damage)
    assert workspace.flaws_of(workspace.gallery.photos([1])) == [{}]
    assert workspace.gallery.photos([1])[0].flaws is None


def test_grouping_knows_and_names_each_flaw(workspace, collection_folder, flaws_clustered):
    found = workspace.groups.cluster(collection_folder).to_dict()
    assert flaws_clustered == [None, None, "poor"]
    assert [BLURRED in (it["poor"] or "") for it in found["faces"]] == [False, False, True]
    assert found["flawed"]["faces"] == found["flawed"]["kinds"][BLURRED] == 1


def test_a_collection_keeps_its_flaws(workspace, collection_folder, flaws_clustered):
    workspace.cases.create("C-1")
    collection = workspace.groups.add("C-1", collection_folder).collection
    assert flaws_clustered == [None, None, "poor"] and not collection.predates_flaws
    assert collection.face(face_in(collection, "blurred")).flaws["sharpness"] == "poor"
    assert str(collection.flawed).startswith("1 face with a flaw")


@pytest.mark.parametrize("need", ["regroup", "examine", "move"])
def test_an_older_collection_is_assessed_on_first_need(tmp_path, flaws_clustered, need):
    shutil.unpack_archive(KEPT / "workspace-2.zip", tmp_path / "old")
    with Workspace(tmp_path / "old", "First examiner") as workspace:
        workspace.models.prefer("4sf")  # It grouped these, and a deep model would go before it.
        groups, name = workspace.groups, "Pile case"
        unassessed = "SELECT count(*) FROM collection_faces WHERE flaws IS NULL"
        collection = groups.get(name)
        assert collection.predates_flaws and workspace.gallery.database.value(unassessed) == 6
        group = collection.groups[0]
        match need:  # Its files are gone, so the thumbnails stand in.
            case "regroup":
                assert not groups.regroup(name).predates_flaws
            case "examine":
                groups.examine(name, group.number)
            case "move":
                groups.move(name, group.faces[:1].tolist(), None)
        assert len(flaws_clustered) == 6 and not workspace.gallery.database.value(unassessed)
