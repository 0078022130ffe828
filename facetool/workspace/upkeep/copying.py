"""Copying a workspace's files, for a backup or from one."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from facetool.errors import naming_file
from facetool.files import SUBFOLDERS, durable, sync_folder, within
from facetool.job import Job

_BLOCK_BYTES = 2**20


def files_under(folder: Path, *subfolders: str) -> list[str]:
    """Return the names within `folder` of all files in its subfolders, but for unfinished ones."""
    paths = (path for name in subfolders for path in (folder / name).rglob("*") if path.is_file())
    names = (path.relative_to(folder) for path in paths)
    return sorted(it.as_posix() for it in names if not any(p.startswith(".") for p in it.parts))


def copy_files(source: Path, target: Path, names: Sequence[str], job: Job) -> None:
    """Copy the named files durably, and give `target` all of a workspace's subfolders.

    A file that is missing is passed over, for a check of the copy to report.
    """
    folders = {target, *(target / name for name in SUBFOLDERS)}
    with naming_file(target):
        for folder in folders:
            folder.mkdir(exist_ok=True)
    for name in job.each("Copying files", names):
        old, new = within(source, name), target / name
        with naming_file(old):
            try:
                original = old.open("rb")
            except FileNotFoundError:
                continue
        with original, naming_file(new):
            new.parent.mkdir(parents=True, exist_ok=True)
            with durable(new) as copy:
                shutil.copyfileobj(original, copy, _BLOCK_BYTES)
        folders.update(target / it for it in Path(name).parents)
    with naming_file(target):
        for folder in folders:
            sync_folder(folder)
