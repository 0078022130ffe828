"""What an expunge does to free text, and to the workspaces that restores set aside."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from facetool import FacetoolError, Opinion, Tags, Workspace
from tests.faces import FACES

NOTE = "Brown eyes. Mark 3 is a scar, 142 px from the chin"


@pytest.fixture
def booked(workspace, manifest_of, tmp_path):
    """Mark Brown is subject 142, and is listed in the closed case C-1 with two others."""
    shutil.copy(FACES / "gallery/D-016.jpg", photo := tmp_path / "IMG_77.jpg")
    shutil.copy(FACES / "probes/D-016.jpg", probe := tmp_path / "MARK_BROWN_cctv.jpg")
    rows = [{"path": f"gallery/D-00{n}.jpg", "subject": f"S{n}", "name": ""} for n in (1, 2)]
    workspace.enroll(manifest_of([{"path": photo, "subject": "142", "name": "Mark Brown"}, *rows]))
    cases = workspace.cases
    cases.create("C-1")
    other = cases.search("C-1", probe).probe.candidates[1]
    cases.save_draft("C-1", other.key, Opinion(-1, note=NOTE))
    cases.commit("C-1")
    cases.add_note("C-1", "Interview BROWN, MARK (subject 142). Mr Brown is at work.")
    cases.set_closed("C-1", True)
    workspace.search(probe)
    return workspace


def texts(workspace):
    case = workspace.cases.get("C-1")
    probe = case.probes[0]
    return probe.file_name, probe.candidates[1].decisions[0].opinion.note, case.notes[0].event.text


def files_naming_him(folder):
    forms = (b"mark brown", b"mark_brown", b"brown, mark", b"img_77")
    files = (it for it in folder.rglob("*") if it.is_file())
    return [it for it in files if any(form in it.read_bytes().lower() for form in forms)]


def test_whole_names_and_ids_go_and_what_is_said_of_others_stays(booked):
    done = booked.expunge("142")
    assert texts(booked) == (
        "[expunged]_cctv.jpg",
        NOTE,
        "Interview [expunged] (subject [expunged]). Mr Brown is at work.",
    )
    assert files_naming_him(booked.folder) == [] and booked.verify_audit().problem is None
    assert "Case C-1 keeps 4 passages that may name them." in done.remaining
    assert any("IMG_77.jpg" in line for line in done.remaining)


def test_just_the_passages_that_are_confirmed_go(booked):
    passages = booked.plan_expunge("142").passages
    booked.expunge("142", [it for it in passages if "Mr «Brown»" in it.excerpt])
    assert texts(booked)[1:] == (
        NOTE,
        "Interview BROWN, MARK (subject 142). Mr [expunged] is at work.",
    )


def test_cases_that_never_listed_them_are_searched_too_and_a_held_one_is_only_named(booked):
    for name in ("Open", "Held", "Re Mark Brown"):
        booked.cases.create(name)
        booked.cases.add_note(name, "Mark 142 may be Mark Brown")
    booked.cases.set_hold("Held", True)
    remaining = " ".join(booked.expunge("142").remaining)
    notes = [booked.cases.get(name).notes[0].event.text for name in ("Open", "Held")]
    assert notes == ["Mark 142 may be [expunged]", "Mark 142 may be Mark Brown"]
    assert "Case Held, on legal hold, keeps 1 passage" in remaining
    assert "The name of a case may name them: Re Mark Brown" in remaining


@pytest.mark.parametrize("is_someone_elses", [False, True])
def test_a_former_name_is_only_offered_and_leaves_the_real_one_ticked(
    booked, manifest_of, tmp_path, is_someone_elses
):
    his = {"path": tmp_path / "IMG_77.jpg", "subject": "142"}
    rows = [his | {"name": "Peter Jones"}, his | {"name": "Mark Brown"}]
    if is_someone_elses:
        rows.append({"path": "gallery/D-001.jpg", "subject": "S1", "name": "Peter Jones"})
    for row in rows:
        booked.enroll(manifest_of([row]), accept_changes=True)
    booked.cases.create("Other")
    booked.cases.add_note("Other", "Witness Peter Jones saw Mark Brown")
    assert "Case Other keeps 1 passage that may name them." in booked.expunge("142").remaining
    assert booked.cases.get("Other").notes[0].event.text == "Witness Peter Jones saw [expunged]"


def test_a_searchs_tag_loses_the_name_and_another_subjects_is_reported(booked, manifest_of):
    row = {"path": "gallery/D-003.jpg", "subject": "S3", "alias": "Mark Brown"}
    booked.enroll(manifest_of([row]))
    probe = FACES / "probes/X-001.jpg"
    booked.search(probe, Tags("male", other={"who": "Mark Brown", "region": "north"}))
    remaining = booked.expunge("142").remaining
    assert "A tag of another subject may name them: alias=mark-brown (S3)." in remaining
    (search,) = booked.search_history(probe)
    assert search.tags == Tags("male", other={"who": "expunged", "region": "north"})
    assert "mark-brown" not in str(booked.audit.database.rows("SELECT * FROM audit_details"))
    assert booked.verify_audit().problem is None


def test_facetools_own_notes_lose_them_too(booked, tmp_path):
    (tmp_path / "IMG_77.jpg").rename(tmp_path / "moved.jpg")
    booked.gallery.photos_of("142")[0].path.unlink()
    assert "subject 142" in booked.search(FACES / "probes/X-001.jpg", matcher="lbp").notes[0]
    sha256 = booked.gallery.photos_of("142")[0].sha256
    booked.expunge("142")
    left = (booked.folder / "workspace.db").read_bytes()
    assert b"subject 142" not in left and sha256.encode() not in left


def test_a_plan_does_not_show_what_a_case_withholds(booked):
    with Workspace(booked.folder, "Someone else") as other:
        excerpts = " ".join(it.excerpt for it in other.plan_expunge("142").passages)
    assert "scar" not in excerpts and "withheld from you" in excerpts


def test_equal_keys_in_two_cases_are_two_candidates(booked, monkeypatch):
    cases = booked.cases
    gone, *others = (it.key for it in cases.get("C-1").probes[0].candidates)
    keys = iter([others[0], gone, others[1]])
    monkeypatch.setattr("facetool.cases.searching.new_key", lambda _: next(keys))
    cases.create("C-2")
    cases.search("C-2", FACES / "probes/D-016.jpg")
    cases.save_draft("C-2", gone, Opinion(-1, note="Another nose"))
    cases.commit("C-2")
    cases.set_closed("C-2", True)
    booked.expunge("142")
    assert cases.get("C-2").candidate(gone)[1].decisions[0].opinion.note == "Another nose"


def restored(workspace, tmp_path, since_the_backup):
    backup = workspace.backup(tmp_path / "backup").folder
    since_the_backup()
    workspace.close()
    aside = Workspace.restore(backup, workspace.folder, replace=True).set_aside
    return Workspace(workspace.folder), workspace.folder / aside


def test_a_workspace_that_a_restore_set_aside_loses_them_too(booked, tmp_path):
    def since():
        booked.cases.set_closed("C-1", False)
        booked.cases.add_note("C-1", "Only the old copy says Mark Brown")
        booked.enroll(FACES / "gallery/D-009.jpg")

    workspace, aside = restored(booked, tmp_path, since)
    with workspace:
        assert workspace.expunge("142").set_aside == [aside.name]
        assert files_naming_him(workspace.folder) == []
        assert workspace.expunge("D-009").set_aside == [aside.name]
    with Workspace(aside) as old:
        assert old.gallery.counts() == (2, 2) and old.check().findings == []


@pytest.mark.parametrize("cause", ["on legal hold there", "cannot be cleaned"])
def test_one_that_must_keep_them_is_named(booked, tmp_path, cause):
    workspace, aside = restored(booked, tmp_path, lambda: booked.cases.set_hold("C-1", True))
    if cause == "cannot be cleaned":
        (aside / "workspace.db").write_bytes(b"Mark Brown, and no database" * 99)
    with workspace:
        assert any(aside.name in it and cause in it for it in workspace.expunge("142").remaining)
        with pytest.raises(FacetoolError, match=f"no subject '142'.*{cause}"):
            workspace.expunge("142")
    assert files_naming_him(workspace.folder) == [aside / "workspace.db"]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE photos SET tags = 'junk'",
        "UPDATE audit_details SET details = substr(details, 1, 400) || '\\'",
        "CREATE TRIGGER stuck BEFORE DELETE ON photos BEGIN SELECT raise(ABORT, 'stuck'); END",
    ],
)
def test_a_damaged_one_is_named_and_stops_nothing(booked, tmp_path, damage):
    workspace, aside = restored(booked, tmp_path, lambda: None)
    with closing(sqlite3.connect(aside / "workspace.db")) as connection, connection:
        connection.execute(damage)
    with workspace:
        done = workspace.expunge("142")
        assert not workspace.gallery.has_subject("142") and done.set_aside == []
    assert any(f"{aside} may hold them, and cannot be cleaned" in it for it in done.remaining)
