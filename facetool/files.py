"""Reading a file within limits, and writing one atomically with the right permissions."""

import errno
import functools
import hashlib
import os
import re
import shutil
import stat
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

from facetool.errors import FileError, naming_file

if sys.platform == "win32":
    from facetool import windows
elif sys.platform == "darwin":
    import fcntl

MAX_FILE_BYTES = 200_000_000
"""The largest photo that is read."""

DATABASE_NAME = "workspace.db"
SUBFOLDERS = ("originals", "templates", "models")
FOLDER_MODE = 0o777 if sys.platform == "win32" else 0o700
"""For `mkdir` within a workspace. On Windows, 0o700 would cut it off from the workspace's list."""

PARTIAL_NAME = re.compile(r"\.[0-9a-f]{32}")
_HASHED_AT_ONCE = 2**18
# A file system serves the syncs that wait together with one write of its journal.
_SYNCS_AT_ONCE = 8


def ordinary_size(path: str | os.PathLike[str]) -> int:
    """Return a file's length in bytes, refusing a folder, pipe or device.

    Ask before opening it: a pipe would wait for ever, and a device never end.
    """
    with naming_file(path):
        status = Path(path).stat()
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder, not a file" if stat.S_ISDIR(status.st_mode) else "not an ordinary file"
        raise FileError(path, f"this is {kind}")
    return status.st_size


def file_sha256(path: Path, check: Callable[[], None] = lambda: None) -> str:
    """Hash a file. `check` runs for every block and may raise, since a video can take minutes."""
    ordinary_size(path)
    digest = hashlib.sha256()
    with naming_file(path), path.open("rb") as file:
        while block := file.read(_HASHED_AT_ONCE):
            check()
            digest.update(block)
    return digest.hexdigest()


def read_at_most(path: str | os.PathLike[str], limit: int) -> bytes:
    """Read a whole file, or refuse it unread if it is larger than `limit` bytes."""
    if ordinary_size(path) > limit:
        raise FileError(path, f"the file is larger than the limit of {limit // 10**6:,} MB")
    with naming_file(path):
        return Path(path).read_bytes()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file for writing, and put it in place of `path` only if the block succeeds."""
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


@contextmanager
def exporting(path: Path, database: Path) -> Iterator[BinaryIO]:
    """Replace a file outside the workspace, and share it as the workspace with this `database` is.

    A file that was closed to its group stays so.
    """
    with replacing(path) as file:
        if sys.platform == "win32":
            windows.restrict_like(Path(file.name), database.parent, replaced=path)
        elif is_shared(database) and (not path.exists() or path.stat().st_mode & stat.S_IRGRP):
            with suppress(PermissionError):  # Some drives have no groups. It is then private.
                os.fchown(file.fileno(), -1, database.stat().st_gid)
                os.fchmod(file.fileno(), 0o660)
        yield file


def partial_beside(path: Path) -> Path:
    """Return a new hidden name beside `path`, which `gallery check` knows as unfinished work."""
    return path.with_name(f".{uuid.uuid4().hex}")


@contextmanager
def durable(path: Path, mode: Literal["wb", "r+b"] = "wb") -> Iterator[BinaryIO]:
    """Open a file for writing, and sync it when the block ends. A new one is private."""
    with open(path, mode, opener=functools.partial(os.open, mode=0o600)) as file:
        if mode == "wb":
            give_workspace_access(path)
        yield file
        file.flush()
        sync(file.fileno())


def sync(descriptor: int) -> None:
    """Wait until what was written to an open file is on the disk."""
    if sys.platform == "darwin":  # Its fsync stops at the drive's cache.
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:  # Some shares have only fsync.
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                raise
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Sync a folder, so that its new, renamed and deleted names outlast a power cut."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def sync_together(files: Iterable[Path] = (), folders: Iterable[Path] = ()) -> None:
    """Sync files and folders that have been written, far faster than one by one."""
    with ThreadPoolExecutor(_SYNCS_AT_ONCE) as threads:
        list(threads.map(_sync_file, files))
        list(threads.map(sync_folder, folders))


def _sync_file(path: Path) -> None:
    with path.open("r+b", buffering=0) as file:
        sync(file.fileno())


def make_folder(folder: Path) -> None:
    """Create a folder and its missing parents, each durably."""
    if folder.is_dir():
        give_workspace_access(folder)  # A kill may have come between the two steps below.
    else:
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        give_workspace_access(folder)
        sync_folder(folder.parent)


def make_file(path: Path) -> None:
    """Create an empty file in a workspace, durably, unless it is there."""
    if path.exists():
        give_workspace_access(path)  # As for a folder.
    else:
        make_folder(path.parent)
        path.touch(0o600)
        give_workspace_access(path)
        sync_folder(path.parent)


def give_workspace_access(path: Path) -> None:
    """Make a new file or folder as private, or as shared, as its workspace's database is.

    Anything but the database's side files and the contents of `SUBFOLDERS` is left as it is.
    On Windows, each inherits the access list of the workspace's folder instead.
    """
    for part in (path, *path.parents):
        if part.name in SUBFOLDERS or part.name.startswith(DATABASE_NAME):
            # It may lie in no workspace, or be another member's, who has set its access already.
            with suppress(FileNotFoundError, PermissionError):
                set_mode(path, is_shared(part.with_name(DATABASE_NAME)))
                return


def log_of(database: Path) -> Path:
    """Return the path of a database's write-ahead log."""
    return database.with_name(f"{database.name}-wal")


def is_shared(database: Path) -> bool:
    """Return whether an OS group may write to the workspace that has this database."""
    return sys.platform != "win32" and bool(database.stat().st_mode & stat.S_IWGRP)


def may_write(path: Path) -> bool:
    """Return whether this account may change a file, or add files to a folder."""
    if sys.platform == "win32":  # There, os.access ignores access lists.
        return windows.may_write(path)
    return os.access(path, os.W_OK)


def set_mode(path: Path, for_group: bool) -> None:
    """Open a file or folder to its owner alone, or to its group too, which new entries inherit."""
    folder_mode, file_mode = (0o2770, 0o660) if for_group else (0o700, 0o600)
    path.chmod(folder_mode if path.is_dir() else file_mode)


def delete(path: Path) -> None:
    """Delete a file or a whole folder durably, if it is there."""
    with naming_file(path):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif os.path.lexists(path):
            path.unlink()
        else:
            return
        sync_folder(path.parent)


def within(folder: Path, name: str) -> Path:
    """Join a name from the records to `folder`, refusing one that leads out of it."""
    if Path(name).anchor or ".." in Path(name).parts or not Path(name).parts:
        raise FileError(folder, f"the records name {name!r}, which is outside this folder")
    return folder / name


def check_output(path: Path, *suffixes: str) -> None:
    """Refuse an output path whose folder is missing, or that holds another kind of file."""
    with naming_file(path):
        if path.is_dir() or not path.absolute().parent.is_dir():
            raise FileError(path, "give the name of a file in a folder that exists")
        if path.exists() and path.suffix.lower() not in suffixes:
            kind = " or ".join(suffixes)
            raise FileError(
                path, f"this file exists and is not a {kind} file, so it is not overwritten"
            )
