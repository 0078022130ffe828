import pytest

from facetool.models.packs.store import ModelPacks


@pytest.fixture
def packs(tmp_path):
    return ModelPacks(tmp_path / "workspace" / "packs")
