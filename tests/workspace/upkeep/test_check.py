import json
import os
import random
import shutil
import sqlite3
import sys

import pytest

from facetool import FacetoolError, Workspace
from facetool.audit.events.workspace import Repaired
from tests.faces import FACES
from tests.formats.kept_files import PROBE

ROW_FILES = ("templates.i8", "templates.i8.sums", "owners.i32", "owners.i32.sums", "*.f32")


def flip(path, place=None):
    data = bytearray(path.read_bytes())
    data[random.Random(path.name).randrange(len(data)) if place is None else place] ^= 1
    path.write_bytes(data)


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 1])


def remove(path):
    path.unlink()


def row_file(workspace, name):
    """The terms are those of the matcher in use."""
    if sys.platform == "win32":  # It lets nobody cut or delete a mapped file.
        workspace.gallery.database.mappings.clear()
    key, version = workspace.models.pipeline("4sf").key, workspace.models.matchers("4sf")[0].version
    return workspace.folder / f"templates/4sf-{key[:24]}" / name.replace("*", version[:24])


def damage_of(check):
    return [(it.part, it.is_mended) for it in check.findings]


@pytest.mark.parametrize("harm", [flip, cut, remove])
@pytest.mark.parametrize("name", ROW_FILES)
def test_templates_and_terms_are_rebuilt_to_the_same_scores(used, scores, name, harm):
    before = scores(used)
    harm(row_file(used, name))
    assert not used.check(repair=False).is_sound
    assert set(damage_of(used.check())) == {("templates", True)}
    assert used.check().findings == []
    assert scores(used) == pytest.approx(before, abs=0.05)
    assert used.audit.has_since(0, Repaired)


@pytest.mark.parametrize("name", ["templates.i8", "owners.i32", "*.f32"])
def test_a_bit_that_rots_unseen_is_never_shown_as_a_result(used, scores, name):
    """Each of these would otherwise change who is listed, or with what score."""
    scores(used)
    path, rows = row_file(used, name), row_file(used, "owners.i32").stat().st_size // 8
    before = path.stat()
    flip(path, before.st_size // rows * 2)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(FacetoolError, match="`facetool gallery check` rebuilds"):
        used.search(PROBE, matcher="4sf", top=100)


@pytest.mark.parametrize("harm", [flip, cut, remove])
@pytest.mark.parametrize("name", ["templates.i8", "owners.i32"])
def test_a_search_mends_a_file_that_was_written_to(used, scores, name, harm):
    before = scores(used)
    harm(row_file(used, name))
    assert scores(used) == pytest.approx(before, abs=0.05)
    assert used.audit.has_since(0, Repaired) and used.check().findings == []


def test_subjects_photos_and_findings_convert_to_json(used):
    (subject,) = used.gallery.subjects("T-030")
    subject.photo.path.unlink()
    (finding,) = used.check().findings
    listed, photo, found = (
        json.loads(json.dumps(it.to_dict())) for it in (subject, subject.photo, finding)
    )
    assert (listed["subject"], listed["photos"]) == (photo["subject"], 1) == ("T-030", 1)
    assert found["path"] == photo["path"]


def test_an_expunge_does_not_vouch_for_a_damaged_row(used):
    flip(row_file(used, "templates.i8"), -1)
    used.expunge("T-030")
    assert damage_of(used.check()) == [("templates", True)]


def test_an_original_comes_back_from_its_source_or_is_named_as_lost(used, tmp_path):
    source = shutil.copy(FACES / "gallery/D-001.jpg", tmp_path)
    used.enroll(source)
    (photo,) = used.gallery.photos_of("D-001")
    flip(photo.path)
    assert damage_of(used.check()) == [("original", True)]
    assert photo.path.read_bytes() == (FACES / "gallery/D-001.jpg").read_bytes()

    for path in (photo.path, photo.source):
        path.unlink()
    (lost,) = used.check().findings
    assert (lost.path, lost.is_damage) == (str(photo.path), True)
    used.enroll(FACES / "gallery/D-001.jpg")
    assert used.check().findings == []


def test_a_changed_linked_photo_and_a_cases_lost_probe_are_reported(used, tmp_path):
    used.enroll(shutil.copy(FACES / "gallery/D-001.jpg", tmp_path), link=True)
    flip(tmp_path / "D-001.jpg")
    (used.gallery.originals / used.cases.get("Open case").probes[0].photo.original).unlink()
    probe, linked = used.check().findings
    assert probe.remedy.startswith("A case needs it") and probe.is_damage
    assert (linked.path, linked.problem) == (str(tmp_path / "D-001.jpg"), "the photo has changed")


def test_a_photo_in_the_review_queue_is_checked_and_backed_up(used, photos, tmp_path):
    assert used.enroll(photos["pair"]).waiting == 1
    with Workspace(used.backup(tmp_path / "backup").folder) as copy:
        assert copy.gallery.waiting.image(2) == photos["pair"].read_bytes()
    used.gallery.database.rows("UPDATE review_images SET data = substr(data, 2) WHERE id = 2")
    assert damage_of(used.check()) == [("original", False)]
    used.enroll(photos["pair"])
    assert used.check().findings == []


def test_a_collections_lost_templates_are_named_by_their_files(used):
    paths = [FACES / f"gallery/D-00{n}.jpg" for n in range(1, 5)]
    used.groups.add("Open case", *paths)
    assert used.check().findings == []
    database = used.gallery.database
    first = database.value("SELECT max(id) FROM collection_readings") - len(paths) + 1
    database.rows("DELETE FROM collection_readings WHERE id = ?", first)
    database.rows("UPDATE collection_readings SET template = x'01' WHERE id = ?", first + 2)
    assert {it.path for it in used.check().findings} == {str(paths[0]), str(paths[2])}


def test_thumbnails_and_counts_are_made_again(used):
    used.enroll(FACES / "gallery/D-001.jpg")
    (photo,), run = used.gallery.photos_of("D-001"), used.gallery.database.rows
    before, counts = used.gallery.thumbnail(photo.id), used.gallery.counts()
    altered = before[:-50] + bytes([before[-50] ^ 1]) + before[-49:]
    run("UPDATE thumbnails SET jpeg = ? WHERE photo = ?", altered, photo.id)
    run("UPDATE thumbnails SET jpeg = substr(jpeg, 1, 700) WHERE photo = 2")
    run("DELETE FROM thumbnails WHERE photo = 3")
    run("UPDATE tallies SET photos = 1")
    assert damage_of(used.check()) == [("database", True), *[("thumbnail", True)] * 3]
    assert (used.gallery.thumbnail(photo.id), used.gallery.counts()) == (before, counts)
    assert used.check().findings == []


@pytest.mark.parametrize("harm", [flip, cut, remove])
@pytest.mark.parametrize(
    "pattern",
    ["packs/small.onnx", "matchers/*/cohort-female.safetensors", "matchers/*/balanced.card.json"],
)
def test_a_damaged_model_is_named_and_left_alone(used, pattern, harm):
    harm(path := next(used.models.folder.glob(pattern)))
    (finding,) = used.check().findings
    assert finding.is_damage and finding.path.startswith(str(path.parent))
    assert "cannot be derived" in finding.remedy


def test_damaged_rates_are_measured_again(used):
    before = used.search(PROBE, matcher="small").candidates[0].rate
    for path in used.models.folder.glob("rates/*.safetensors"):
        flip(path)
    assert set(damage_of(used.check())) == {("model", True)}
    assert bool(used.search(PROBE, matcher="small").candidates[0].rate) == bool(before)


def test_leftovers_go_and_what_facetool_did_not_write_stays(used):
    hidden = "." + "a" * 32
    ours = [f"originals/ab/{'ab' * 32}.jpg", f"originals/ab/{hidden}", f"models/packs/{hidden}"]
    ours += ["models/packs/half.onnx", "models/rates/x.safetensors", "templates/lbp-0/owners.i32"]
    theirs = ["originals/ab/notes.txt", "models/matchers/README", "templates/lbp-0/mine.i8"]
    for path in (used.folder / name for name in ours + theirs):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"x")
    found = used.check(repair=False)
    assert found.is_sound and len(found.findings) == len(ours)
    used.check()
    assert [name for name in ours + theirs if (used.folder / name).exists()] == theirs


def test_a_broken_log_is_reported_and_costs_no_photo(used):
    used.gallery.database.rows("DELETE FROM audit_details")
    before = sorted(used.gallery.originals.rglob("*"))
    check = used.check()
    assert not check.is_sound and "has lost its details" in check.findings[0].problem
    assert sorted(used.gallery.originals.rglob("*")) == before


@pytest.mark.parametrize(
    ("name", "is_mended"), [("photos_by_content", True), ("photos", False), ("audit", False)]
)
def test_an_index_is_rebuilt_and_a_damaged_table_is_not_written_to(used, name, is_mended):
    database, path = used.gallery.database, used.folder / "workspace.db"
    page = database.value("SELECT rootpage FROM sqlite_master WHERE name = ?", name)
    size, sha256 = database.value("PRAGMA page_size"), used.gallery.photos([2])[0].sha256
    used.close()
    start = (page - 1) * size
    flip(path, path.read_bytes().index(sha256.encode(), start) if is_mended else start)
    before = path.read_bytes()
    with Workspace(used.folder) as reopened:
        assert damage_of(reopened.check()) == [("database", is_mended)]
        assert reopened.check().is_sound == is_mended
    assert (path.read_bytes() == before) != is_mended


@pytest.mark.parametrize("harm", [remove, lambda path: path.write_bytes(b""), cut])
def test_a_lost_database_is_never_started_afresh(used, harm):
    used.close()
    harm(used.folder / "workspace.db")
    with pytest.raises(FacetoolError, match=r"workspace\.db: .*gallery restore"):
        Workspace(used.folder)


def test_records_cannot_send_an_erasure_outside_the_workspace(used, tmp_path):
    (outside := tmp_path / "outside.txt").write_text("mine")
    used.close()
    with sqlite3.connect(used.folder / "workspace.db") as connection:
        moves = '[["../../../outside.txt", null]]'
        connection.execute("INSERT INTO settings VALUES ('pack-moves', ?)", (moves,))
    connection.close()
    Workspace(used.folder).close()
    assert outside.exists()
