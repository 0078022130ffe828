"""Untouched copies of enrolled photos, named by their content."""

import hashlib
from pathlib import Path

from facetool.errors import FileError, naming_file
from facetool.files import replacing


def read_unchanged(path: Path, sha256: str) -> bytes:
    with naming_file(path):
        data = path.read_bytes()
    if hashlib.sha256(data).hexdigest() != sha256:
        raise FileError(path, "the file has changed since its hash was recorded")
    return data


def store_original(folder: Path, data: bytes, sha256: str, extension: str) -> str:
    """Returns the copy's address within `folder`. A copy is either whole or absent."""
    name = f"{sha256[:2]}/{sha256}{extension}"
    destination = folder / name
    with naming_file(destination):
        if not (destination.exists() and destination.read_bytes() == data):
            destination.parent.mkdir(parents=True, exist_ok=True)
            with replacing(destination) as file:
                file.write(data)
    return name
