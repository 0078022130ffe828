"""Copying a workspace's files, for a backup or from one."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from facetool.errors import naming_file
from facetool.files import SUBFOLDERS, sync_together, within
from facetool.job import Job

_BLOCK_BYTES, _FILES_A_SYNC = 2**20, 1000


def files_under(folder: Path, *subfolders: str) -> list[str]:
    """Return the names within `folder` of all files in its subfolders, but for unfinished ones."""
    names = []
    for subfolder in subfolders:
        for parent, inner, files in os.walk(folder / subfolder):
            inner[:] = (it for it in inner if not it.startswith("."))
            prefix = Path(parent).relative_to(folder).as_posix()
            names += [f"{prefix}/{it}" for it in files if not it.startswith(".")]
    return sorted(names)


def copy_files(source: Path, target: Path, names: Sequence[str], job: Job) -> None:
    """Copy the named files durably and privately, and give `target` a workspace's subfolders.

    A file that is missing is passed over, for a check of the copy to report.
    """
    folders = {target, *(target / name for name in SUBFOLDERS)}
    with naming_file(target):
        for folder in folders:
            folder.mkdir(exist_ok=True)
    written: list[Path] = []
    for name in job.each("Copying files", names):
        old, new = within(source, name), target / name
        with naming_file(old):
            if not old.is_file():  # A pipe would wait for ever.
                continue
            try:
                original = old.open("rb", buffering=0)
            except FileNotFoundError:
                continue
        with original, naming_file(new):
            if new.parent not in folders:
                new.parent.mkdir(parents=True, exist_ok=True)
                folders.update(target / it for it in Path(name).parents)
            with open(new, "wb", opener=_private) as copy:
                shutil.copyfileobj(original, copy, _BLOCK_BYTES)
        written.append(new)
        if len(written) == _FILES_A_SYNC:
            with naming_file(target):
                sync_together(written)
            written.clear()
    with naming_file(target):
        sync_together(written, folders)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
