import shutil

import pytest

from facetool import Workspace
from tests.formats.kept_files import KEPT, PROBE


@pytest.fixture(scope="session")
def used_folder(tmp_path_factory):
    """The kept workspace, brought up to date: two families, trained matchers and two cases."""
    folder = tmp_path_factory.mktemp("used")
    shutil.unpack_archive(KEPT / "workspace-2.zip", folder)
    with Workspace(folder) as workspace:
        workspace.models.prefer("4sf")  # It made the groups.
        for matcher in ("4sf", "small"):
            workspace.search(PROBE, matcher=matcher)
        assert workspace.check().findings == []
    return folder


@pytest.fixture
def used(used_folder, tmp_path):
    with Workspace(shutil.copytree(used_folder, tmp_path / "used"), "First examiner") as opened:
        yield opened


@pytest.fixture
def scores():
    def search(workspace):
        found = workspace.search(PROBE, matcher="4sf", top=100)
        return {candidate.subject: candidate.score for candidate in found.candidates}

    return search
