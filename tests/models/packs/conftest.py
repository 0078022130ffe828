import pytest

from facetool.models.packs import ModelPacks


@pytest.fixture
def packs(tmp_path):
    return ModelPacks(tmp_path / "workspace" / "packs")
