"""Hashing a file, and writing one so that it is either whole or as it was."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from facetool.errors import FileError, naming_file


def file_sha256(path: Path) -> str:
    with naming_file(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    partial = path.with_name(f".{uuid.uuid4().hex}")
    with naming_file(path):
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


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
