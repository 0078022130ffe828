import itertools
import os
import stat
import sys
from pathlib import Path

import pytest

from facetool import FacetoolError, Job, Workspace
from facetool.models.training import TrainingOptions
from tests.cli.conftest import cli  # noqa: F401
from tests.faces import FACES
from tests.formats.kept_files import contents


def once(stage, work):
    """A job that does `work` the first time that it reaches `stage`."""
    to_do = [work]
    return Job(lambda reached, *_: reached == stage and to_do and to_do.pop()())


def test_a_restored_backup_holds_everything(used, scores, stored, tmp_path):
    before = scores(used)
    tables, files = stored(used)
    backup = used.backup(tmp_path / "backup")
    assert backup.check.findings == [] and backup.photos == 32
    kept = contents(backup.folder)
    Workspace.restore(backup.folder, tmp_path / "new")
    assert contents(backup.folder) == kept
    with Workspace(tmp_path / "new") as restored:
        new_tables, new_files = stored(restored)
        assert new_tables | {"audit": new_tables["audit"][:-1]} == tables
        assert sorted(new_files.values()) == sorted(files.values())
        assert restored.verify_audit(backup.head).problem is None
        assert scores(restored) == before


@pytest.mark.parametrize("stage", ["Copying the records", "Copying files"])
def test_a_backup_is_whole_while_others_enrol_expunge_and_remove_a_model(used, tmp_path, stage):
    (photo,) = used.gallery.photos_of("T-030")

    def meanwhile():
        with Workspace(used.folder) as other:
            other.enroll(FACES / "gallery/D-001.jpg")
            other.expunge("T-030")
            other.models.remove("small")

    backup = used.backup(tmp_path / "backup", once(stage, meanwhile))
    assert backup.check.findings == []
    assert not list(backup.folder.rglob(f"{photo.sha256}*"))
    assert photo.sha256.encode() not in (backup.folder / "workspace.db").read_bytes()
    with Workspace(backup.folder) as copy:
        assert copy.gallery.has_subject("D-001") and copy.models.packs() == []


def test_training_never_brings_back_someone_expunged_meanwhile(used, manifest_of, demo_rows):
    before = [it.version for it in used.models.matchers("small")]
    job = once("Reading photos", lambda: used.expunge("T-030"))
    with pytest.raises(FacetoolError, match="expunged meanwhile"):
        manifest = manifest_of(demo_rows("train")[:90])
        used.train(manifest, features="small", options=TrainingOptions([]), job=job)
    assert [it.version for it in used.models.matchers("small")] == before


def test_a_backup_overwrites_nothing_and_a_stopped_one_leaves_nothing(used, tmp_path):
    (tmp_path / "full").mkdir()
    (tmp_path / "full/mine.txt").touch()
    for name in ("full", "full/mine.txt", "used/inside", "absent/deeper"):
        with pytest.raises(FacetoolError, match=name.replace("/", ".")):
            used.backup(tmp_path / name)
    job = once("Copying files", lambda: job.cancel())
    with pytest.raises(FacetoolError, match="Cancelled"):
        used.backup(tmp_path / "stopped", job)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["full", "used"]


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_a_backup_is_as_private_as_its_workspace(used, tmp_path):
    import grp

    def modes(folder):
        return {stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.rglob("*"))}

    mask = os.umask(0o022)
    try:
        used.share(None)
        assert modes(used.backup(tmp_path / "private").folder) == {0o700, 0o600}
        used.share(grp.getgrgid(os.getgid()).gr_name)
        assert modes(used.backup(tmp_path / "shared").folder) == {0o2770, 0o660}
        Workspace.restore(tmp_path / "shared", tmp_path / "elsewhere")
        assert modes(tmp_path / "elsewhere") == {0o700, 0o600}
    finally:
        os.umask(mask)


def test_a_restore_waits_its_turn_asks_first_and_keeps_what_it_replaces(used, tmp_path):
    backup = used.backup(tmp_path / "backup").folder
    used.enroll(FACES / "gallery/D-001.jpg")
    used.expunge("T-030")
    with pytest.raises(FacetoolError, match="another facetool window or command is using"):
        Workspace.restore(backup, used.folder, replace=True)
    head = used.audit.head()
    used.close()
    before = contents(used.folder)
    with pytest.raises(FacetoolError, match=r"Expunges among them: 1\..*--replace"):
        Workspace.restore(backup, used.folder)
    assert contents(used.folder) == before

    done = Workspace.restore(backup, used.folder, replace=True)
    with Workspace(used.folder) as now, Workspace(used.folder / done.set_aside) as old:
        assert now.gallery.has_subject("T-030") and not now.gallery.has_subject("D-001")
        assert now.read_log(1)[0].facts["replaced_head"] == head == old.audit.head()
        assert now.check().findings == old.check().findings == []


def test_a_backups_own_entry_is_no_loss(used, tmp_path):
    backup = used.backup(tmp_path / "backup").folder
    assert "lacks no work" in Workspace.plan_restore(backup, used.folder).describe()[-1]
    used.cases.create("Later")
    assert Workspace.plan_restore(backup, used.folder).restoration.entries_undone == 1


@pytest.mark.parametrize("renames", range(1, 10))
def test_a_restore_stopped_between_any_two_renames_is_finished_by_the_next(
    used, used_folder, monkeypatch, renames
):
    used.enroll(FACES / "gallery/D-001.jpg")
    used.close()
    rename, count = Path.rename, itertools.count()

    def rename_or_stop(path, target):
        if next(count) == renames:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", rename_or_stop)
    with pytest.raises(KeyboardInterrupt):
        Workspace.restore(used_folder, used.folder, replace=True)
    with pytest.raises(FacetoolError, match="a restore is running or was interrupted"):
        Workspace(used.folder)
    done = Workspace.restore(used_folder, used.folder)
    for folder, photos in ((used.folder, 32), (used.folder / done.set_aside, 33)):
        with Workspace(folder) as opened:
            assert (opened.gallery.counts()[1], opened.check().findings) == (photos, [])


def test_a_damaged_backup_replaces_nothing(used, tmp_path):
    database = used.backup(tmp_path / "backup").folder / "workspace.db"
    used.close()
    before, data = contents(used.folder), database.read_bytes()
    for damaged in (data[:8192] + bytes(8192) + data[16384:], data[:9000], b"junk" * 999, b""):
        database.write_bytes(damaged)
        with pytest.raises(FacetoolError, match=r"backup.workspace\.db"):
            Workspace.restore(database.parent, used.folder, replace=True)
    assert contents(used.folder) == before


def test_the_commands_take_a_workspace_from_ruin_back_to_work(used, cli, tmp_path):  # noqa: F811
    def gallery(*arguments):
        return cli("gallery", *arguments, "--workspace", used.folder)

    original = used.gallery.photos([2])[0].path
    used.close()
    assert gallery("check").out == "No damage was found.\n"
    assert gallery("backup", tmp_path / "backup", "--json").json["ok"]
    original.unlink()
    check = gallery("check", "--json")
    assert (check.code, check.json["findings"][0]["path"]) == (1, str(original))
    assert gallery("backup", tmp_path / "poor").code == 1
    (used.folder / "workspace.db").write_bytes(b"ruin" * 999)
    assert "gallery restore" in gallery("check").err
    restored = gallery("restore", tmp_path / "backup", "--replace")
    assert restored.code == 0 and "before-restore-" in restored.out and original.exists()
