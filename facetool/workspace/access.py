"""Who may read a workspace: its owner alone, or an OS group that the owner shares it with."""

import os
import shutil
import stat
import sys
from pathlib import Path

from facetool.errors import FacetoolError, FileError, naming_file

DATABASE_NAME = "workspace.db"
_SUBFOLDERS = ("originals", "templates", "models")


def prepare_folder(folder: Path) -> None:
    with naming_file(folder):
        if folder.is_file():
            raise FileError(folder, "a workspace is a folder, and this is a file")
        database = folder / DATABASE_NAME
        if not database.exists():
            folder.mkdir(parents=True, exist_ok=True)
            # A folder that holds other things is not ours to lock, but what goes into it is.
            if not any(folder.iterdir()) and (
                sys.platform == "win32" or folder.stat().st_uid == os.getuid()
            ):
                folder.chmod(0o700)
            for name in _SUBFOLDERS:
                (folder / name).mkdir(mode=0o700, exist_ok=True)
            database.touch(mode=0o600)
        elif sys.platform != "win32" and database.stat().st_mode & stat.S_IWGRP:
            _let_the_group_write()


def share_folder(folder: Path, group: str | None) -> None:
    """Give `group` the same access as the owner. None takes it away again."""
    if sys.platform == "win32":
        raise FacetoolError("On Windows, share the workspace's folder from its Security tab.")
    ours = [folder, *folder.glob(f"{DATABASE_NAME}*")]
    ours += [path for name in _SUBFOLDERS for path in (folder / name, *(folder / name).rglob("*"))]
    # Files that others made while it was shared are theirs, and lie behind our folders.
    for path in (it for it in ours if it == folder or it.stat().st_uid == os.getuid()):
        with naming_file(path):
            try:
                if group:
                    shutil.chown(path, group=group)
            except LookupError:
                raise FacetoolError(f"There is no group named '{group}'.") from None
            folder_mode, file_mode = (0o2770, 0o660) if group else (0o700, 0o600)
            path.chmod(folder_mode if path.is_dir() else file_mode)
    if group:
        _let_the_group_write()


def _let_the_group_write() -> None:
    """The mask is the process's. Without it, one examiner could not add to another's files."""
    os.umask(os.umask(0o077) & ~0o070)
