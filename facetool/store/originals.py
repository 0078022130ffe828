"""Untouched copies of enrolled photos, named by their content."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import Self

from facetool.errors import FileError, naming_file
from facetool.files import (
    MAX_FILE_BYTES,
    file_sha256,
    give_workspace_access,
    make_folder,
    read_at_most,
    replacing,
    sync_together,
)


def read_unchanged(path: Path, sha256: str) -> bytes:
    """Read a photo, and refuse it unless it still has this hash."""
    data = read_at_most(path, MAX_FILE_BYTES)
    check_unchanged(path, data, sha256)
    return data


def check_unchanged(path: Path, data: bytes, sha256: str) -> None:
    """Refuse a file's content unless it still has this hash."""
    if hashlib.sha256(data).hexdigest() != sha256:
        raise FileError(path, "the file has changed since its hash was recorded")


def is_intact(path: Path, sha256: str) -> bool:
    """Return whether a file can be read and has this hash."""
    with suppress(FileError):
        return file_sha256(path) == sha256
    return False


def is_address_of(address: str, sha256: str) -> bool:
    """Return whether this is where a photo with that hash would be stored."""
    stem, _, extension = address.partition(".")
    return stem == _address(sha256, "") and bool(re.fullmatch("[a-z0-9]+", extension))


def store_original(folder: Path, data: bytes, sha256: str, extension: str) -> str:
    """Copy a photo into `folder` atomically, and return its address there."""
    address = _address(sha256, extension)
    destination = folder / address
    with naming_file(destination):
        if not is_intact(destination, sha256):
            make_folder(destination.parent)
            with replacing(destination) as file:
                file.write(data)
    return address


class OriginalsBatch:
    """Copies that reach the disk together as the block ends, far faster than one by one.

    Enter it inside `Database.writing`. Then the copies are durable before the commit that names
    them, no expunge comes between, and what a killed run left is overwritten by the next.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._partials: dict[Path, Path] = {}
        self._subfolders: set[str] = set()

    def add(self, data: bytes, sha256: str, extension: str) -> str:
        """Stage a copy of a photo, and return the address that it will have."""
        address = _address(sha256, extension)
        destination, subfolder = self._folder / address, address.partition("/")[0]
        with naming_file(destination):
            if subfolder not in self._subfolders:
                destination.parent.mkdir(exist_ok=True)
                give_workspace_access(destination.parent)
                self._subfolders.add(subfolder)
            if destination not in self._partials and not is_intact(destination, sha256):
                self._partials[destination] = partial = self._folder / _address(sha256, ".partial")
                partial.write_bytes(data)
                give_workspace_access(partial)
        return address

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        try:
            if self._subfolders and not error_type:
                self._finish()
        finally:
            for partial in self._partials.values():
                with suppress(OSError):
                    partial.unlink()

    def _finish(self) -> None:
        folders = [self._folder, *(self._folder / name for name in self._subfolders)]
        with naming_file(self._folder):
            sync_together(self._partials.values())
            for destination, partial in list(self._partials.items()):
                partial.replace(destination)
                del self._partials[destination]
            sync_together(folders=folders)


def _address(sha256: str, extension: str) -> str:
    return f"{sha256[:2]}/{sha256}{extension}"
