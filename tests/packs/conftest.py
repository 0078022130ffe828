import pytest

from facetool.packs import ModelPacks


@pytest.fixture
def packs(tmp_path):
    return ModelPacks(tmp_path / "workspace" / "packs")
