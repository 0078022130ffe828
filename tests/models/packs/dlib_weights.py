"""Fixtures for the models whose real weights the tests can reach."""

from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

import pytest

from facetool.job import Job
from facetool.models.packs.store import ModelPacks


@pytest.fixture(scope="session")
def dlib_folder(unavailable):
    """dlib's four model files. Importing their package would need the removed pkg_resources."""
    if not find_spec("face_recognition_models"):
        unavailable("needs dlib and its weights: pip install '.[peers]'")
    package = distribution("face_recognition_models")
    return Path(package.locate_file("face_recognition_models/models"))


@pytest.fixture(scope="session")
def yunet_file(shared):
    return shared / "models" / "face_detection_yunet_2023mar.onnx"


@pytest.fixture(scope="session")
def mobilefacenet_folder(shared):
    return shared / "models" / "mobilefacenet"


@pytest.fixture(scope="session")
def real_packs(tmp_path_factory, dlib_folder, yunet_file):
    """YuNet and dlib's ResNet, installed once. Copy `.folder` before changing anything."""
    packs = ModelPacks(tmp_path_factory.mktemp("packs"))
    packs.add(dlib_folder, Job())
    packs.add(yunet_file, Job())
    return packs
