"""Putting a backup in a workspace's place. What was there is moved aside, and never deleted."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from facetool.audit.events.gallery import Expunged
from facetool.audit.events.workspace import BackedUp, Restored
from facetool.audit.log import AuditLog
from facetool.errors import FacetoolError, FileError, NewerFormatError, naming_file
from facetool.files import (
    DATABASE_NAME,
    FOLDER_MODE,
    SUBFOLDERS,
    delete,
    replacing,
    sync_folder,
    within,
)
from facetool.job import Job
from facetool.store.database import Database, refuse_unknown_format
from facetool.store.drives import require_local
from facetool.store.locks import BusyError, holding_open
from facetool.workspace.access import RESTORE_COPY, RESTORING, copy_access, make_private_folder
from facetool.workspace.opening import open_database
from facetool.workspace.upkeep.check_records import check_database
from facetool.workspace.upkeep.copying import copy_files, files_under

SET_ASIDE = "before-restore-"
"""How the name of a folder starts that holds what a restore replaced."""

_PLAN = "plan.json"
_DATABASE_SIDE_FILES = (f"{DATABASE_NAME}-wal", f"{DATABASE_NAME}-shm")
_WAIT_SECONDS = 2


@dataclass(frozen=True)
class Restoration:
    """What a restore put in place, and what it set aside."""

    head: str
    """The number and hash of the last entry in the backup's audit log."""

    set_aside: str | None = None
    """The name of the folder, within the workspace, that holds what was there."""

    replaced_head: str | None = None
    """The same for the log that was replaced. None if there was none that could be read."""

    entries_undone: int = 0
    expunges_undone: int = 0

    def describe(self, folder: Path) -> list[str]:
        """Return the lines that tell the user what was restored to `folder`."""
        lines = [f"Restored {folder} to audit entry {self.head}"]
        if self.set_aside:
            lines.append(
                f"What it held is now in {folder / self.set_aside}, a workspace of its own. "
                "Delete it once it is no longer needed."
            )
            lines += self.losses()
        return lines

    def losses(self) -> list[str]:
        """Return the lines that warn of work that the backup lacks."""
        if self.set_aside and not self.replaced_head:
            return ["Its log cannot be read, so repeat any expunge made since the backup."]
        if not self.entries_undone:
            return ["The backup lacks no work that is in the audit log."]
        lines = [f"Audit entries that the backup lacks: {self.entries_undone:,}."]
        if self.expunges_undone:
            lines.append(
                f"Expunges among them: {self.expunges_undone:,}. The backup may hold those "
                "people, so expunge them again."
            )
        return lines

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class RestorePlan:
    """What restoring a backup would do."""

    backup: Path
    folder: Path
    restoration: Restoration | None
    """None if an earlier restore was interrupted, which is finished instead."""

    last_entry_at: str | None = None

    def describe(self) -> list[str]:
        """Say how old the backup is, what would be set aside, and what the backup lacks."""
        if self.restoration is None:
            return ["A restore was interrupted. This finishes it, with the backup chosen then."]
        at = self.last_entry_at
        age = f"holds the work up to {at[:16].replace('T', ' ')} UTC" if at else "holds no work"
        lines = [f"The backup in {self.backup} {age}."]
        if self.restoration.set_aside:
            aside = (
                "The workspace as it is now, with its photos, cases and drafts, will be set aside "
                f"in {self.folder / SET_ASIDE}DATE, and not deleted."
            )
            lines.append(" ".join([aside, *self.restoration.losses()]))
        return lines


def plan_restore(backup: Path, folder: Path) -> RestorePlan:
    """Compare a backup with a workspace, which may be open or damaged, and change neither."""
    _require_restorable(backup, folder)
    if (folder / RESTORING).exists():
        return RestorePlan(backup, folder, None)
    with _reading(backup) as source:
        audit = AuditLog(source)
        at = source.value("SELECT CAST(at AS TEXT) FROM audit ORDER BY number DESC LIMIT 1")
        return RestorePlan(backup, folder, _compare(folder, audit, audit.head()), at)


def folder_to_restore(refusal: FacetoolError) -> Path | None:
    """Return the workspace that refused to open, if a restore could put that right."""
    if not isinstance(refusal, FileError) or isinstance(refusal, BusyError | NewerFormatError):
        return None
    path = Path(refusal.path)
    if path.name == DATABASE_NAME:
        return path.parent
    return path if os.path.exists(path / RESTORING) else None  # noqa: PTH110 (It never raises.)


def restore(
    backup: Path, folder: Path, replace: bool, examiner: str | None, job: Job
) -> Restoration:
    """Make `folder`, which nobody may have open, a copy of the backup.

    After a kill, running it again finishes it.
    """
    _require_restorable(backup, folder)
    with naming_file(folder):
        make_private_folder(folder)
    try:
        with holding_open(folder / DATABASE_NAME, alone=True, wait=_WAIT_SECONDS):
            if not (folder / RESTORING).exists():
                _stage(backup, folder, replace, examiner, job)
            with naming_file(folder):
                return _swap(folder)
    except BusyError as error:
        raise FileError(error.path, f"{error.reason}. Close it first") from None


def _require_restorable(backup: Path, folder: Path) -> None:
    require_local(folder)
    if not (backup / DATABASE_NAME).is_file():
        raise FileError(backup, f"this is not a backup: it has no {DATABASE_NAME}")
    if folder.resolve().is_relative_to(backup.resolve()) or any(
        backup.resolve().is_relative_to(folder.resolve() / name) for name in SUBFOLDERS
    ):
        raise FileError(backup, "a backup and the workspace cannot lie within one another")
    for each in (backup, folder):
        refuse_unknown_format(each / DATABASE_NAME)


@contextmanager
def _reading(backup: Path) -> Iterator[Database]:
    with closing(Database(backup / DATABASE_NAME, as_it_is=True)) as source:
        if not source.value("PRAGMA user_version"):
            raise FileError(source.path, "this backup cannot be restored: it is empty")
        yield source


def _stage(backup: Path, folder: Path, replace: bool, examiner: str | None, job: Job) -> None:
    """Copy and check the backup inside the workspace, which is unchanged until the last rename."""
    staged = folder / RESTORE_COPY
    delete(staged)
    try:
        with naming_file(staged):
            staged.mkdir(FOLDER_MODE)
        with _reading(backup) as source:
            source.copy_to(staged / DATABASE_NAME, job)
            head = AuditLog(source).head()  # Upgrading the copy adds entries.
        copy = open_database(staged / DATABASE_NAME, examiner, is_ours_alone=True, job=job)
        with closing(copy) as database:
            job.report("Checking the database", 0, 1)
            if any(finding.is_damage for finding in check_database(database, repair=True)):
                reason = "this backup cannot be restored: its database is damaged"
                raise FileError(backup / DATABASE_NAME, reason)
            audit = AuditLog(database, examiner)
            plan = _compare(folder, audit, head)
            if plan.set_aside and not replace:
                advice = "Restore into a new folder, or give --replace to move it aside"
                reason = " ".join(["there is a workspace here.", *plan.losses(), advice])
                raise FileError(folder, reason)
            audit.record(Restored(**plan.to_dict()))
        copy_files(backup, staged, files_under(backup, *SUBFOLDERS), job)
        job.report("Setting who may read the copy", 0, 1)
        copy_access(folder, staged)
        with replacing(staged / _PLAN) as file:
            file.write(json.dumps(plan.to_dict()).encode())
        with naming_file(folder):
            shutil.copymode(staged / DATABASE_NAME, staged / _PLAN)
            staged.rename(folder / RESTORING)
            sync_folder(folder)
    finally:
        delete(staged)


def _compare(folder: Path, restored: AuditLog, restored_head: str) -> Restoration:
    """Work out what the workspace holds that the backup does not."""
    path, aside = folder / DATABASE_NAME, _free_name(folder)
    holds_files = any(it.is_file() for name in SUBFOLDERS for it in (folder / name).rglob("*"))
    if not (holds_files or path.exists()):
        return Restoration(restored_head)
    try:
        with closing(Database(path, as_it_is=True)) as database:
            # The entry that records this very backup follows it, and is no lost work.
            query = "SELECT hash, action FROM audit WHERE NOT (action = ? AND instr(facts, ?))"
            entries = database.rows(query, BackedUp.action, json.dumps(restored_head))
            head = AuditLog(database).head()
    except FileError:
        return Restoration(restored_head, aside)
    if not (entries or holds_files):
        return Restoration(restored_head)
    known = set(restored.database.column("SELECT hash FROM audit"))
    undone = [action for own, action in entries if own not in known]
    return Restoration(restored_head, aside, head, len(undone), undone.count(Expunged.action))


def _free_name(folder: Path) -> str:
    name = datetime.now(UTC).strftime(f"{SET_ASIDE}%Y%m%d-%H%M%S")
    while (folder / name).exists():
        name += "+"
    return name


def _swap(folder: Path) -> Restoration:
    """Move the old parts aside and the staged ones in.

    Each step can be repeated: while a part is still staged, what has its name is the old one.
    """
    staged = folder / RESTORING
    plan = Restoration(**json.loads((staged / _PLAN).read_bytes()))
    aside = within(folder, plan.set_aside) if plan.set_aside else staged / "empty"
    if not aside.exists():
        aside.mkdir(FOLDER_MODE)
        shutil.copymode(staged, aside)
    for part in (*SUBFOLDERS, DATABASE_NAME):
        if (staged / part).exists():
            for old in (*_DATABASE_SIDE_FILES, part) if part == DATABASE_NAME else (part,):
                if (folder / old).exists():
                    (folder / old).rename(aside / old)
            sync_folder(aside)
            (staged / part).rename(folder / part)
            sync_folder(folder)
    staged.rename(folder / RESTORE_COPY)
    delete(folder / RESTORE_COPY)
    return plan
