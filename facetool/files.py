"""Reading a file within limits, and writing one so that it is either whole or as it was."""

import hashlib
import os
import re
import shutil
import stat
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

from facetool.errors import FileError, naming_file

MAX_FILE_BYTES = 200_000_000
"""The largest photo that is read."""

PARTIAL_NAME = re.compile(r"\.[0-9a-f]{32}")
_HASHED_AT_ONCE = 2**18


def ordinary_size(path: str | os.PathLike[str]) -> int:
    """A file's length. Ask before opening it: a pipe would wait for ever, and a device not end."""
    with naming_file(path):
        status = Path(path).stat()
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder, not a file" if stat.S_ISDIR(status.st_mode) else "not an ordinary file"
        raise FileError(path, f"this is {kind}")
    return status.st_size


def file_sha256(path: Path, check: Callable[[], None] = lambda: None) -> str:
    """`check` runs for every block, and may raise: a video can take minutes."""
    ordinary_size(path)
    digest = hashlib.sha256()
    with naming_file(path), path.open("rb") as file:
        while block := file.read(_HASHED_AT_ONCE):
            check()
            digest.update(block)
    return digest.hexdigest()


def read_at_most(path: str | os.PathLike[str], limit: int) -> bytes:
    """A larger file is refused unread."""
    if ordinary_size(path) > limit:
        raise FileError(path, f"the file is larger than the limit of {limit // 10**6:,} MB")
    with naming_file(path):
        return Path(path).read_bytes()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    partial = partial_beside(path)
    with naming_file(path):
        try:
            with durable(partial) as file:
                yield file
            partial.replace(path)
        except BaseException:
            with suppress(OSError):
                partial.unlink()
            raise
        sync_folder(path.parent)


def partial_beside(path: Path) -> Path:
    """A hidden name, by which `gallery check` knows what interrupted work has left."""
    return path.with_name(f".{uuid.uuid4().hex}")


@contextmanager
def durable(path: Path, mode: Literal["wb", "r+b"] = "wb") -> Iterator[BinaryIO]:
    """What was written is on the disk when the block ends."""
    with path.open(mode) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """A new, renamed or deleted name outlasts a power cut only once its folder is synced."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def make_folder(folder: Path) -> None:
    """With its parents, each durably."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


def delete(path: Path) -> None:
    """A file or a whole folder, if it is there."""
    with naming_file(path):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif os.path.lexists(path):
            path.unlink()
        else:
            return
        sync_folder(path.parent)


def within(folder: Path, name: str) -> Path:
    """A name from the records, which must not lead out of `folder` whoever wrote them."""
    if Path(name).anchor or ".." in Path(name).parts or not Path(name).parts:
        raise FileError(folder, f"the records name {name!r}, which is outside this folder")
    return folder / name


def check_output(path: Path, *suffixes: str) -> None:
    """The folder must exist, and a slip must not overwrite another kind of file."""
    with naming_file(path):
        if path.is_dir() or not path.absolute().parent.is_dir():
            raise FileError(path, "give the name of a file in a folder that exists")
        if path.exists() and path.suffix.lower() not in suffixes:
            kind = " or ".join(suffixes)
            raise FileError(
                path, f"this file exists and is not a {kind} file, so it is not overwritten"
            )
