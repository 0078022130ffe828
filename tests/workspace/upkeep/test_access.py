"""A workspace's files are as private or as shared as it is, whatever the umask."""

import os
import stat

import pytest

from facetool import Workspace
from facetool.models.training import TrainingOptions
from tools.small_model import small_model, write_model

grp = pytest.importorskip("grp", reason="POSIX permissions")


@pytest.fixture(params=[0o077, 0o022], ids=oct)
def umask(request):
    before = os.umask(request.param)
    yield request.param
    assert os.umask(before) == request.param, "facetool changed the umask"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def modes(folder):
    return {mode(it) for it in (folder, *folder.rglob("*"))}


@pytest.mark.parametrize("is_shared", [False, True])
def test_new_files_and_exports_follow_the_workspace(
    tmp_path, umask, is_shared, photos, manifest_of, demo_rows
):
    folder, expected = tmp_path / "w", {0o2770, 0o660} if is_shared else {0o700, 0o600}
    with Workspace(folder) as workspace:
        if is_shared:
            workspace.share(grp.getgrgid(os.getgid()).gr_name)
    (folder / "workspace.db.open-lock").unlink()
    (exports := tmp_path / "models").mkdir()  # Only its name is that of a workspace's subfolder.
    exports.chmod(0o2770)

    with Workspace(folder) as workspace:
        workspace.enroll(manifest_of(demo_rows("train")[:90]))
        workspace.models.add(write_model(tmp_path / "m", "small", small_model(side=32), size=32))
        workspace.train(features="small", options=TrainingOptions([]))
        workspace.cases.create("C-1")
        workspace.cases.search("C-1", workspace.open_probe(photos["probe"]))
        for pattern in ("*.db-wal", "*-lock", "*.sums", "*.onnx", "rates/*", "matchers/*/*"):
            assert any(folder.rglob(pattern))
        assert modes(folder) == expected
        assert modes(workspace.backup(tmp_path / "backup").folder) == expected
        (private := exports / "private.csv").touch(0o600)
        (public := exports / "public.json").touch()
        public.chmod(0o666)
        written = [
            workspace.exports.archive("C-1", exports / "c.ftcase"),
            workspace.exports.report("C-1", exports / "r.pdf"),
            workspace.exports.candidate_lists("C-1", public),
        ]
        assert set(map(mode, written)) == {min(expected)}
        assert mode(workspace.exports.candidate_lists("C-1", private)) == 0o600

    assert Workspace.restore(tmp_path / "backup", folder, replace=True).set_aside
    assert modes(folder) == expected
