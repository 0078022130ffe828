"""Backing up a workspace while others use it. A backup is a workspace itself."""

import glob
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facetool.audit.events.gallery import Expunged, PhotoUpdated, RecordsCorrected
from facetool.audit.events.models import ModelRemoved, ModelsAdded
from facetool.audit.events.workspace import BackedUp, Repaired
from facetool.audit.log import AuditLog
from facetool.errors import FileError, naming_file
from facetool.files import DATABASE_NAME, FOLDER_MODE, delete, partial_beside, sync_folder
from facetool.gallery.records import Gallery
from facetool.job import Job
from facetool.models.packs.changes import finish_pack_changes
from facetool.models.registry import Models
from facetool.store.database import Database
from facetool.workspace.access import close_to_others, copy_access
from facetool.workspace.upkeep import contents
from facetool.workspace.upkeep.check import check_workspace
from facetool.workspace.upkeep.copying import copy_files, files_under
from facetool.workspace.upkeep.erasure import finish_erasures
from facetool.workspace.upkeep.findings import WorkspaceCheck
from facetool.workspace.upkeep.leftovers import Leftovers

# Other work only adds files that the copied records do not name, or rows past their counts.
_CHANGES_FILES = (Expunged, ModelsAdded, ModelRemoved, PhotoUpdated, RecordsCorrected, Repaired)


@dataclass(frozen=True)
class Backup:
    """A finished backup, with the result of checking it."""

    folder: Path
    head: str
    """The number and hash of the last entry in its audit log."""

    photos: int
    linked_photos: int
    """These lie outside the workspace, and so outside the backup."""

    check: WorkspaceCheck

    def describe(self) -> list[str]:
        """Return the lines that tell the user what was backed up."""
        lines = [f"Backed up {self.photos:,} photos, the models and the cases to {self.folder}."]
        if self.linked_photos:
            lines.append(f"{self.linked_photos:,} photos are linked, so their files are not in it.")
        return [*lines, f"Its audit log ends at {self.head}"]

    def to_dict(self) -> dict[str, Any]:
        return {
            "folder": str(self.folder),
            "head": self.head,
            "photos": self.photos,
            "linked_photos": self.linked_photos,
        }


def back_up(gallery: Gallery, audit: AuditLog, folder: Path, job: Job) -> Backup:
    """Copy a workspace to a new or empty folder, which appears whole and checked or not at all."""
    _require_free(folder, gallery.folder)
    staged = folder.with_name(f".{folder.name}{partial_beside(folder).name}")
    with naming_file(folder):
        for interrupted in folder.parent.glob(f".{glob.escape(folder.name)}.{'[0-9a-f]' * 32}"):
            delete(interrupted)
        staged.mkdir(FOLDER_MODE)
        close_to_others(staged)
    try:
        count = audit.count()
        _copy(gallery, staged, job)
        with gallery.database.at_rest():
            if audit.has_since(count, *_CHANGES_FILES):
                _copy(gallery, staged, job)
        backup = _settle(staged, folder, job)
        job.report("Setting who may read the copy", 0, 1)
        copy_access(gallery.folder, staged)
        try:  # Recorded first, since an expunge goes by the log to warn of backups.
            if not gallery.database.is_read_only:
                audit.record(BackedUp(head=backup.head))
        finally:  # A workspace that has no room for the entry still gets its backup.
            _put_in_place(staged, folder)
    finally:
        delete(staged)
    return backup


def _put_in_place(staged: Path, folder: Path) -> None:
    with naming_file(folder):
        if folder.exists():
            folder.rmdir()
        staged.rename(folder)
        sync_folder(folder.parent)


def _require_free(folder: Path, workspace: Path) -> None:
    with naming_file(folder):
        if folder.resolve().is_relative_to(workspace.resolve()):
            raise FileError(folder, "a backup must lie outside the workspace")
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise FileError(folder, "this exists already. Give a new or empty folder")


def _copy(gallery: Gallery, staged: Path, job: Job) -> None:
    """Copy the records and then the files, which were written before the records that name them.

    A second pass keeps the originals that the first has copied.
    """
    job.report("Copying the records", 0, 1)
    if not gallery.database.is_read_only:
        finish_pack_changes(gallery.database, gallery.folder / contents.PACKS)
    for name in (DATABASE_NAME, "templates", "models"):
        delete(staged / name)
    gallery.database.copy_to(staged / DATABASE_NAME, job)
    with closing(Database(staged / DATABASE_NAME, is_ours_alone=True)) as copied:
        names = [f"templates/{name}" for name in contents.row_files(copied)]
        names += files_under(gallery.folder, "models")
        originals = (f"originals/{it}" for it in sorted(contents.originals_in_use(copied)))
        names += [name for name in originals if not (staged / name).exists()]
    copy_files(gallery.folder, staged, names, job)


def _settle(staged: Path, folder: Path, job: Job) -> Backup:
    """Drop what was copied of other people's unfinished work, and check the rest."""
    with closing(Database(staged / DATABASE_NAME, is_ours_alone=True)) as database:
        gallery, audit = Gallery(database, staged), AuditLog(database)
        finish_erasures(gallery)
        Leftovers(gallery).remove()
        check = check_workspace(gallery, Models(audit, staged / "models"), audit, False, job)
        linked = database.value("SELECT count(*) FROM photos WHERE original IS NULL")
        _, photos = gallery.counts()
        return Backup(folder, audit.head(), photos, linked, check.moved(staged, folder))
