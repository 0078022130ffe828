"""Work out what the files in a user's folder are, and make each ready to install."""

import hashlib
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from facetool.errors import FileError, naming_file
from facetool.files import ordinary_size
from facetool.job import Job
from facetool.models.packs import catalogue, dlib_resnet
from facetool.models.packs.catalogue import Descriptor, KnownFile
from facetool.models.packs.descriptor import read_descriptor
from facetool.models.packs.record import InstalledPack
from facetool.models.packs.trial import try_embedding

# Protocol buffers, and so ONNX files, end here.
MAX_MODEL_BYTES = 2**31 - 1
_STAGE = "Checking model files"
_NOTHING_RECOGNISED = (
    "no model was recognised. facetool takes the files of YuNet, SFace, AuraFace and dlib's "
    "ResNet, InsightFace's recognition files, and any other NAME.onnx embedding that has a "
    "descriptor NAME.json beside it. It does not look in subfolders"
)

ReadyPack = tuple[InstalledPack, bytes]
"""The record and ONNX file of a model that has passed every check and is not yet installed."""

IsInstalled = Callable[[str, str], bool]
"""Tells whether the workspace has a record of a model with this name and hash."""


def recognise(source: Path, job: Job, is_installed: IsInstalled) -> list[ReadyPack]:
    """Find and check the models in a folder, or the one in a file."""
    with naming_file(source):
        source.stat()
        paths = sorted(source.iterdir()) if source.is_dir() else [source]
        # macOS leaves a hidden companion beside each file that it copies to a stick.
        files = [path for path in paths if path.is_file() and not path.name.startswith("._")]
    found: dict[str, ReadyPack] = {}
    for path in job.each(_STAGE, files):
        if ready := _recognise_file(path, is_installed):
            name = ready[0].name
            if found.setdefault(name, ready) != ready:
                raise FileError(path, f"another model in this folder is named {name!r} too")
    job.report(_STAGE, len(files), len(files))
    if not found:
        raise FileError(source, _NOTHING_RECOGNISED)
    return list(found.values())


def prepare_known(
    known: KnownFile, content: bytes, origin: str, is_installed: IsInstalled
) -> ReadyPack:
    """Convert and check a known file, whose `content` has already matched its hash."""
    if known is catalogue.DLIB:
        exact = dlib_resnet.convert(content)
        # Version 0.1 installed the exact form, and that workspace's matchers are tied to it.
        is_kept = is_installed(known.name, _sha256(exact))
        content = exact if is_kept else dlib_resnet.quantised(exact)
    return _prepare(known, content, origin)


def _recognise_file(path: Path, is_installed: IsInstalled) -> ReadyPack | None:
    with naming_file(path):
        size = path.stat().st_size
    for known in catalogue.KNOWN_FILES:
        if size == known.size and _sha256(content := _read(path)) == known.sha256:
            return prepare_known(known, content, str(path), is_installed)
    if path.suffix.lower() == ".onnx" and path.with_suffix(".json").is_file():
        return _prepare(read_descriptor(path.with_suffix(".json")), _read(path), str(path))
    if path.name.lower() in catalogue.INSIGHTFACE_FILES:
        return _prepare(catalogue.insightface(path.stem.lower()), _read(path), str(path))
    for known in catalogue.KNOWN_FILES:
        if path.name.lower() == known.file_name:
            raise FileError(
                path,
                f"this is not the published {known.title} file: its SHA-256 should be "
                f"{known.sha256}. It may be damaged or cut short",
            )
    return None


def _prepare(descriptor: Descriptor, model: bytes, origin: str) -> ReadyPack:
    settings = descriptor.settings
    dimensions = try_embedding(origin, descriptor.name, model, settings) if settings else None
    described = {it.name: getattr(descriptor, it.name) for it in fields(Descriptor)}
    pack = InstalledPack(**described, sha256=_sha256(model), size=len(model), dimensions=dimensions)
    return pack, model


def _read(path: Path) -> bytes:
    with naming_file(path):
        if ordinary_size(path) > MAX_MODEL_BYTES:
            raise FileError(path, "the file is larger than the 2 GB that an ONNX model can be")
        return path.read_bytes()


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
