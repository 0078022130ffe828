import pytest

from facetool.packs import ModelPacks
from tests.packs.dlib_weights import dlib_folder, real_packs, yunet_file  # noqa: F401


@pytest.fixture
def packs(tmp_path):
    return ModelPacks(tmp_path / "workspace" / "packs")
