"""Fixtures for the models whose real weights the tests can reach."""

from contextlib import closing
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

import pytest

from facetool.audit.log import AuditLog
from facetool.job import Job
from facetool.models.packs.catalogue import DLIB
from facetool.models.packs.store import ModelPacks
from facetool.store.database import Database


@pytest.fixture(scope="session")
def dlib_folder(unavailable):
    """dlib's four model files. Importing their package would need the removed pkg_resources."""
    if not find_spec("face_recognition_models"):
        unavailable("needs dlib and its weights: pip install '.[peers]'")
    package = distribution("face_recognition_models")
    return Path(package.locate_file("face_recognition_models/models"))


@pytest.fixture(scope="session")
def exact_dlib(dlib_folder):
    """dlib's ResNet as an ONNX file, in floats."""
    from facetool.models.packs.dlib_resnet import convert

    return convert((dlib_folder / DLIB.file_name).read_bytes())


@pytest.fixture(scope="session")
def yunet_file(shared):
    return shared / "models" / "face_detection_yunet_2023mar.onnx"


@pytest.fixture(scope="session")
def mobilefacenet_folder(shared):
    return shared / "models" / "mobilefacenet"


@pytest.fixture(scope="session")
def pack_log(tmp_path_factory):
    """An audit log for the changes to any test's folder of models, kept apart from them."""
    (path := tmp_path_factory.mktemp("log") / "log.db").touch()
    with closing(Database(path)) as database:
        yield AuditLog(database)


@pytest.fixture(scope="session")
def real_packs(tmp_path_factory, dlib_folder, yunet_file, pack_log):
    """YuNet and dlib's ResNet, installed once. Copy `.folder` before changing anything."""
    packs = ModelPacks(tmp_path_factory.mktemp("packs"))
    packs.add(dlib_folder, pack_log, Job())
    packs.add(yunet_file, pack_log, Job())
    return packs
