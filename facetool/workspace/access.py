"""Who may read a workspace: its owner alone, or an OS group that the owner shares it with."""

import itertools
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from facetool.errors import FacetoolError, FileError, naming_file
from facetool.files import (
    DATABASE_NAME,
    FOLDER_MODE,
    SUBFOLDERS,
    is_shared,
    make_file,
    make_folder,
    set_mode,
)
from facetool.gallery.store_files import OWNERS
from facetool.store.drives import require_local

if sys.platform == "win32":
    from facetool import windows

RESTORING = ".restoring"
"""The subfolder that holds a checked backup while it takes the workspace's place."""

RESTORE_COPY = ".restore-copy"
"""The subfolder into which a restore first copies the backup."""


def prepare_folder(folder: Path, create: bool) -> None:
    """Refuse a workspace that is half restored or lost. `create` a private one if there is none."""
    database = folder / DATABASE_NAME
    with naming_file(folder):
        require_local(folder)
        if (folder / RESTORING).exists():
            reason = "a restore is running or was interrupted. `facetool gallery restore` ends it"
            raise FileError(folder, reason)
        # Starting afresh would hide the loss, and make leftovers of every photo.
        if not (database.exists() and database.stat().st_size) and _has_files(folder):
            reason = "the database is missing or empty. `facetool gallery restore` brings it back"
            raise FileError(database, reason)
        if not create and not (database.exists() and database.stat().st_size):
            reason = f"this is not a workspace: it has no {DATABASE_NAME}. Check the folder's name"
            raise FileError(folder, reason)
        if not database.exists():
            make_private_folder(folder)
            for name in SUBFOLDERS:
                (folder / name).mkdir(FOLDER_MODE, exist_ok=True)
            make_file(database)


def _has_files(folder: Path) -> bool:
    """Return whether photos or templates have been stored here."""
    stored = (f"originals/??/{'[0-9a-f]' * 64}.*", f"templates/*/{OWNERS}")
    return any(any(folder.glob(pattern)) for pattern in stored)


def make_private_folder(folder: Path) -> None:
    """Create a folder, and close it to others if it is empty and ours."""
    if folder.is_file():
        raise FileError(folder, "a workspace is a folder, and this is a file")
    make_folder(folder)
    # A folder that holds other things is not ours to lock, but what goes into it is.
    if not any(folder.iterdir()):
        close_to_others(folder)


def close_to_others(folder: Path) -> None:
    """Make an empty folder, and whatever goes into it, private if it is ours."""
    if sys.platform == "win32":
        with suppress(OSError):  # Some drives have no access lists.
            if windows.is_ours(folder):
                windows.restrict(folder)
    elif _is_ours(folder):
        folder.chmod(0o700)


def copy_access(workspace: Path, copy: Path) -> None:
    """Make a copy of a workspace, outside it or within it, as private or as shared as it is."""
    if sys.platform != "win32":
        database = workspace / DATABASE_NAME
        is_open = database.exists() and is_shared(database)
        _set_modes(copy, database.stat().st_gid if is_open else None)
    elif copy.parent != workspace:  # What lies within it has inherited its list.
        windows.restrict_like(copy, workspace)


def share_folder(folder: Path, group: str | None) -> None:
    """Give `group` the same access as the owner. None takes it away again."""
    try:
        if sys.platform == "win32":
            with naming_file(folder):
                windows.restrict(folder, [windows.group_entry(group)] if group else [])
                for name in SUBFOLDERS:  # Release 0.1.0 could give each a list of its own.
                    windows.inherit(folder / name)
        else:
            _set_modes(folder, group or None)
    except LookupError:
        raise FacetoolError(f"There is no group named '{group}'.") from None


def _set_modes(folder: Path, group: str | int | None) -> None:
    """Open a whole workspace to `group` as well as its owner, or with None to its owner alone."""
    ours = itertools.chain(
        [folder],
        folder.glob(f"{DATABASE_NAME}*"),
        *((folder / name, *(folder / name).rglob("*")) for name in SUBFOLDERS),
    )
    for path in ours:
        # Files that others made while it was shared are theirs, and lie behind our folders.
        with naming_file(path), suppress(FileNotFoundError):
            if path == folder or _is_ours(path):
                if group is not None:
                    shutil.chown(path, group=group)
                set_mode(path, for_group=group is not None)


def _is_ours(path: Path) -> bool:
    return path.stat().st_uid == os.getuid()
