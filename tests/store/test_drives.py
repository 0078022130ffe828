import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from facetool import FacetoolError, Workspace


@pytest.fixture
def share(tmp_path, monkeypatch):
    """A folder that is reached as a network drive is. It is a mock, except on Windows."""
    (folder := tmp_path / "share").mkdir()
    if sys.platform == "win32":
        folder = Path(f"//localhost/{folder.drive[0]}$", *folder.parts[1:])
        return folder if folder.is_dir() else pytest.skip("needs this drive's administrative share")
    mounts = {"/": "ext4", folder: "nfs4", folder / "disk": "ext4"}
    listed = [SimpleNamespace(mountpoint=str(at), fstype=kind) for at, kind in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda **_: listed)
    return folder


def test_a_network_drive_takes_a_backup_and_no_live_workspace(share, workspace, tmp_path):
    workspace.cases.create("C-1")
    backup = workspace.backup(share / "monday")
    assert backup.check.findings == []
    for use in (
        lambda: Workspace(share / "new" / "deeper"),
        lambda: Workspace(backup.folder),
        lambda: Workspace.restore(backup.folder, share / "new"),
    ):
        with pytest.raises(FacetoolError, match="on a network drive"):
            use()
    assert list(share.iterdir()) == [backup.folder]
    Workspace.restore(backup.folder, tmp_path / "share-not")
    with Workspace(tmp_path / "share-not") as restored:
        assert restored.cases.names() == ["C-1"]


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX mounts")
def test_the_nearest_mount_counts_and_links_are_followed(share, tmp_path):
    Workspace(share / "disk" / "workspace").close()
    (tmp_path / "link").symlink_to(share)
    with pytest.raises(FacetoolError, match="on a network drive"):
        Workspace(tmp_path / "link" / "workspace")
