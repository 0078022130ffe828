"""Correcting, moving, merging and removing, judged against galleries that were enrolled so."""

import shutil

import numpy as np
import pytest

from facetool import FacetoolError, Workspace
from facetool.audit.entry import entries_of
from facetool.audit.events.cases import CaseSearched
from facetool.workspace.upkeep.restore import SET_ASIDE
from tests.faces import FACES

EYE_COLUMNS = ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
PROBE = FACES / "train/T-002_3.jpg"
ROWS = [
    {"path": "train/T-001_1.jpg", "subject": "KEEP-1", "name": "Ann Keeler", "dob": "25/03/1990"},
    {"path": "train/T-001_2.jpg", "subject": "KEEP-1", "photo_date": "2020-01-01"},
    {"path": "train/T-002_1.jpg", "subject": "GONE-2", "name": "Zora Quist", "gender": "f"},
    {"path": "train/T-002_2.jpg", "subject": "GONE-2", "name": "Zora Quist"},
    {"path": "train/T-003_1.jpg", "subject": "ELSE-3", "name": "Bo Chan"},
]


@pytest.fixture
def gallery(workspace, manifest_of):
    assert workspace.enroll(manifest_of(ROWS)).enrolled == len(ROWS)
    yield workspace
    assert workspace.check(repair=False).findings == []


def scores(workspace, matcher="auto"):
    return {it.subject: it.score for it in workspace.search(PROBE, matcher=matcher).candidates}


def held(workspace, *texts):
    data = b"".join(it.read_bytes() for it in workspace.folder.rglob("*") if it.is_file())
    return [it for it in texts if it.encode() in data]


def searched_case(workspace):
    workspace.cases.create("C")
    workspace.cases.search("C", PROBE, top=3)
    return entries_of(workspace.cases.get("C").entries, CaseSearched)[0]


def test_a_correction_is_logged_with_both_values_and_found_by_the_filter(gallery):
    assert gallery.records.get("KEEP-1").birth_date == "1990-03-25"
    record = gallery.records.correct(
        "KEEP-1",
        name="Ann Keller",
        birth_date="1991-03-25",
        tags={"race": "W"},
        add_aliases=["Annie Zed"],
        add_ids=["77AB1"],
    )
    assert (record.name, record.aliases, record.birth_date) == (
        "Ann Keller",
        ["Annie Zed"],
        "1991-03-25",
    )
    assert [(it.tags.race, it.tags.age) for it in record.photos] == [("white", None), ("white", 28)]
    logged = gallery.read_log(1)[0].text
    assert "from “Ann Keeler” to “Ann Keller”" in logged
    assert "from “1990-03-25” to “1991-03-25”" in logged
    for text in ("zed", "77ab"):
        assert [it.photo.subject for it in gallery.gallery.subjects(text)] == ["KEEP-1"]
    swapped = gallery.records.correct("77AB1", name="Annie Zed")
    assert (swapped.name, swapped.aliases) == ("Annie Zed", ["Ann Keller"])


@pytest.mark.parametrize(
    "statement",
    ["DELETE FROM known_as", "UPDATE known_as SET kind = 'ID'", "UPDATE photos SET born = '1999'"],
)
def test_aliases_and_birth_dates_are_sealed(workspace, manifest_of, statement):
    workspace.enroll(manifest_of(ROWS[:1]))
    workspace.records.add_alias("KEEP-1", "Annie")
    workspace.gallery.database.rows(statement)
    assert workspace.verify_audit().problem
    with pytest.raises(FacetoolError, match="not the one in the audit log"):
        workspace.records.add_alias("KEEP-1", "Another")


def test_a_refusal_changes_nothing(gallery, stored):
    records, before = gallery.records, stored(gallery)
    only, one = records.get("ELSE-3").photos[0], records.get("KEEP-1").photos[0]
    for why, refused in {
        "no subject": lambda: records.merge("KEEP-1", "nobody"),
        "one record": lambda: records.merge("KEEP-1", "KEEP-1"),
        "No merge": lambda: records.undo_merge("KEEP-1"),
        "only photo": lambda: records.remove_photo(only),
        "not as Cy": lambda: records.move_photo(one, "ELSE-3", "Cy"),
        "merge the records": lambda: records.correct("KEEP-1", add_ids=["ELSE-3"]),
        "more than one day": lambda: records.correct("KEEP-1", birth_date="01/02/1990"),
        "not a number": lambda: records.correct("KEEP-1", name="New", tags={"age": "old"}),
    }.items():
        with pytest.raises(FacetoolError, match=why):
            refused()
    assert stored(gallery) == before


def test_corrected_eyes_in_a_manifest_give_what_enrolling_with_them_gives(
    gallery, manifest_of, tmp_path
):
    before = [scores(gallery, it) for it in ("4sf", "lbp")]
    old = gallery.records.get("ELSE-3").photos[0]
    eyes = dict(zip(EYE_COLUMNS, np.round(old.face.eyes.ravel()) + 5, strict=True))
    manifest = manifest_of([*ROWS[:-1], ROWS[-1] | eyes])
    listed = gallery.enroll(manifest)
    assert (listed.unchanged, listed.held_back) == (4, 1)
    assert "eyes from" in listed.changes[0].reason
    assert scores(gallery, "4sf") == before[0]
    assert gallery.enroll(manifest, accept_changes=True).updated == 1
    assert gallery.enroll(manifest).unchanged == 5
    with Workspace(tmp_path / "fresh") as fresh:
        fresh.enroll(manifest)
        for matcher, earlier in zip(("4sf", "lbp"), before, strict=True):
            assert (
                scores(gallery, matcher) == pytest.approx(scores(fresh, matcher), 1e-5) != earlier
            )
        assert gallery.gallery.thumbnail(old.id) == fresh.gallery.thumbnail(old.id)


def test_a_merge_is_searched_as_one_record_and_its_undoing_restores_both(gallery, manifest_of):
    twin = {"path": "train/T-001_1.jpg", "subject": "GONE-2", "race": "white"}
    gallery.enroll(manifest_of([twin], "twin.csv"))
    records, apart = gallery.records, scores(gallery)
    before = [records.get(it).to_dict() for it in ("KEEP-1", "GONE-2")]
    search = searched_case(gallery)
    merged = records.merge("KEEP-1", "GONE-2")
    assert (merged.aliases, merged.identifiers, len(merged.photos)) == (
        ["Zora Quist"],
        ["GONE-2"],
        4,
    )
    assert gallery.gallery.counts() == (2, 5)
    assert scores(gallery).keys() == {"KEEP-1", "ELSE-3"}
    assert gallery.search(PROBE).candidates[0].subject == "KEEP-1"
    assert gallery.enroll(manifest_of(ROWS), accept_changes=True).unchanged == len(ROWS)
    assert gallery.check(repair=False).findings == []
    records.correct("KEEP-1", add_aliases=["Later"])
    assert [it.to_dict() | {"aliases": []} for it in records.undo_merge("GONE-2")] == before
    # The subjects are now in another order, which may change a float32 product's last bits.
    assert scores(gallery) == pytest.approx(apart, abs=1e-4)
    records.add_alias("KEEP-1", "Unrelated")
    merging, alias, undoing = records.corrections("GONE-2", search)
    assert "record GONE-2 was merged into KEEP-1" in merging
    assert "Later" in alias
    assert "was undone" in undoing
    assert records.corrections("ELSE-3", search) == []
    assert records.corrections("KEEP-1", gallery.audit.count()) == []


def test_merges_of_merged_records_are_undone_from_the_outside_in(gallery):
    records = gallery.records
    before = [records.get(it).to_dict() for it in ("ELSE-3", "KEEP-1", "GONE-2")]
    records.merge("KEEP-1", "GONE-2")
    assert records.merge("ELSE-3", "GONE-2").identifiers == ["GONE-2", "KEEP-1"]
    with pytest.raises(FacetoolError, match="Undo the merge of KEEP-1 first"):
        records.undo_merge("GONE-2")
    with pytest.raises(FacetoolError, match="Undo the merge"):
        records.correct("ELSE-3", drop_ids=["GONE-2"])
    records.undo_merge("ELSE-3")
    records.undo_merge("GONE-2")
    assert [records.get(it).to_dict() for it in ("ELSE-3", "KEEP-1", "GONE-2")] == before


def test_a_merged_id_can_be_dropped_once_its_photos_have_left(gallery):
    records = gallery.records
    records.move_photo(records.merge("KEEP-1", "ELSE-3").photos[-1], "GONE-2")
    with pytest.raises(FacetoolError, match="would have no photo"):
        records.undo_merge("ELSE-3")
    assert records.correct("KEEP-1", drop_ids=["ELSE-3"]).identifiers == []
    assert records.merged_into("KEEP-1") == []


def test_an_expunge_takes_every_name_and_id_of_a_merged_person(gallery, tmp_path):
    searched_case(gallery)
    gallery.cases.add_note("C", "Ask Zora Quist (GONE-2), who also says Zelda Marsh")
    gallery.backup(tmp_path / "backup")
    gallery.records.correct("KEEP-1", name="Ann Keller", add_aliases=["Zelda Marsh"])
    hashes = [it.sha256 for it in gallery.records.merge("KEEP-1", "GONE-2").photos]
    theirs = ["KEEP-1", "GONE-2", "Quist", "Keeler", "Keller", "Zelda", "1990-03-25", *hashes]
    assert held(gallery, *theirs) == theirs
    gallery.cases.examine("C", FACES / "train/T-001_3.jpg", subject="GONE-2")
    assert gallery.plan_expunge("GONE-2").is_blocked
    gallery.cases.set_closed("C", True)
    shutil.copytree(tmp_path / "backup", gallery.folder / f"{SET_ASIDE}1")
    assert gallery.expunge("GONE-2").photos == 4
    assert held(gallery, *theirs, "Bo Chan") == ["Bo Chan"]


def test_a_moved_photo_belongs_to_its_new_subject_in_a_search_and_an_expunge(gallery, manifest_of):
    photo = gallery.records.get("GONE-2").photos[1]
    gallery.search(FACES / "train/T-001_3.jpg")
    assert gallery.records.move_photo(photo, "NEW-4", "Di Park").name == "Di Park"
    assert gallery.search(photo.path).candidates[0].subject == "NEW-4"
    assert "comes back" in gallery.enroll(manifest_of(ROWS)).changes[0].reason
    gallery.expunge("GONE-2")
    assert held(gallery, "GONE-2", "Quist") == []
    assert gallery.search(PROBE).candidates[0].photo.sha256 == photo.sha256


def test_a_removed_photo_stays_only_in_the_case_that_lists_it_until_an_expunge(gallery):
    records = gallery.records
    uncited, cited = (records.get(it).photos[0] for it in ("KEEP-1", "GONE-2"))
    records.remove_photo(uncited)
    assert not uncited.path.exists()
    search = searched_case(gallery)
    gallery.cases.set_hold("C", True)
    with pytest.raises(FacetoolError, match="legal hold"):
        records.remove_photo(cited)
    gallery.cases.set_hold("C", False)
    records.remove_photo(cited)
    assert cited.path.exists()
    assert gallery.search(PROBE).gallery_photos == 3
    assert f"photo {cited.sha256[:12]} was removed" in records.corrections("GONE-2", search)[0]
    gallery.cases.view_candidate("C", gallery.cases.get("C").probes[0].candidates[0].key)
    gallery.cases.set_closed("C", True)
    for subject in ("GONE-2", "KEEP-1"):
        gallery.expunge(subject)
    assert not cited.path.exists()
    assert held(gallery, cited.sha256, uncited.sha256) == []
