"""Who has a workspace on Windows. Wine keeps only whether a path is open to Everyone."""

import re

import pytest

from facetool import FacetoolError, Workspace
from tests.faces import FACES

security = pytest.importorskip("win32security", reason="Windows' access lists")
EVERYONE = security.LookupAccountSid(None, security.ConvertStringSidToSid("S-1-1-0"))[0]
DACL, FILE = security.DACL_SECURITY_INFORMATION, security.SE_FILE_OBJECT


def access_list(path):
    descriptor = security.GetNamedSecurityInfo(str(path), FILE, DACL)
    return security.ConvertSecurityDescriptorToStringSecurityDescriptor(descriptor, 1, DACL)


def set_access_list(path, text):
    descriptor = security.ConvertStringSecurityDescriptorToSecurityDescriptor(text, 1)
    parts = DACL | security.PROTECTED_DACL_SECURITY_INFORMATION
    security.SetNamedSecurityInfo(
        str(path), FILE, parts, None, None, descriptor.GetSecurityDescriptorDacl(), None
    )


def is_open(path):
    return bool(re.search(r"\(A;[^)]*;WD\)", access_list(path)))


@pytest.fixture
def public(tmp_path):
    """A folder in which whatever is made is open to Everyone."""
    (folder := tmp_path / "public").mkdir()
    set_access_list(folder, "D:(A;OICI;FA;;;WD)")
    if not access_list(folder).startswith("D:P"):
        # Wine cannot stop inheritance, and opens new files by itself.
        folder = tmp_path
    (folder / "new").touch()
    assert is_open(folder / "new")
    return folder


@pytest.fixture
def enforced(public, tmp_path):
    if public == tmp_path:
        pytest.skip("needs a system that keeps and enforces access lists, which Wine does not")


def test_a_workspace_its_backups_and_its_exports_are_private_until_shared(public):
    def made(name):
        report = workspace.exports.archive("C-1", public / f"{name}.ftcase")
        return [
            is_open(it) for it in (public / "w", workspace.backup(public / name).folder, report)
        ]

    with Workspace(public / "w") as workspace:
        workspace.cases.create("C-1")
        assert made("private") == [False] * 3
        workspace.share(EVERYONE)
        assert made("shared") == [True] * 3
        assert not is_open(workspace.exports.archive("C-1", public / "private.ftcase"))
        with pytest.raises(FacetoolError, match="no group named"):
            workspace.share("No such group")
        workspace.share(None)
        assert made("again") == [False] * 3


def test_all_within_a_workspace_follows_its_folder(enforced, public):
    def within():
        return {is_open(it) for it in folder.rglob("*")}

    with Workspace(folder := public / "w") as workspace:
        workspace.enroll(FACES / "gallery/D-001.jpg")
        workspace.backup(public / "backup")
        assert within() == {False}
    set_access_list(folder, access_list(folder) + "(A;OICI;FA;;;WD)")  # As the Security tab does.
    assert Workspace.restore(public / "backup", folder, replace=True).set_aside
    assert within() == {True}
    set_access_list(folder / "originals", "D:(A;OICI;FA;;;WD)")
    with Workspace(folder) as workspace:
        workspace.share(None)
        assert within() == {False}


def test_a_workspace_that_its_list_closes_to_writing_is_read_only(enforced, public):
    Workspace(folder := public / "w").close()
    set_access_list(folder, "D:(A;OICI;FRFX;;;WD)")
    try:
        with Workspace(folder) as workspace, pytest.raises(FacetoolError, match="read-only, and"):
            workspace.cases.create("C-1")
    finally:
        set_access_list(folder, "D:(A;OICI;FA;;;WD)")
