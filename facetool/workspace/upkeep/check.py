"""Checking a whole workspace, and rebuilding whatever can be derived.

The reading is done without the write lock. What looks wrong is looked at again under it, since
it may only have been someone else's work in progress.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from facetool.audit.events.workspace import Repaired
from facetool.audit.log import AuditLog
from facetool.errors import FileError
from facetool.gallery.records import Gallery
from facetool.job import Job
from facetool.models.packs.changes import finish_pack_changes
from facetool.models.registry import Models
from facetool.workspace.upkeep import contents
from facetool.workspace.upkeep.check_derived import (
    check_templates,
    check_thumbnails,
    check_unsolved_probes,
)
from facetool.workspace.upkeep.check_models import check_models
from facetool.workspace.upkeep.check_originals import check_originals, check_waiting_photos
from facetool.workspace.upkeep.check_records import (
    check_collections,
    check_database,
    check_key,
    check_tallies,
    verify_record,
)
from facetool.workspace.upkeep.erasure import finish_erasures, is_erasing
from facetool.workspace.upkeep.findings import FROM_BACKUP, Finding, WorkspaceCheck, derivable
from facetool.workspace.upkeep.leftovers import Leftovers


def finish_interrupted_work(gallery: Gallery) -> None:
    """Finish interrupted model changes and expunges, when a workspace is opened.

    What cannot be finished now, as on a full disk, waits and blocks nothing. What someone
    else is finishing is left to them.
    """
    with suppress(FileError):
        finish_pack_changes(gallery.database, gallery.folder / contents.PACKS)
        finish_erasures(gallery, wait=0)


def check_workspace(
    gallery: Gallery, models: Models, audit: AuditLog, repair: bool, job: Job
) -> WorkspaceCheck:
    """Look for damage in every part of a workspace, and with `repair` mend what can be derived."""
    database = gallery.database
    repair = repair and not database.is_read_only
    job.report("Checking the database", 0, 1)
    findings = list(check_database(database, repair))
    if any(finding.is_damage for finding in findings):  # Nothing else can be judged by it.
        return WorkspaceCheck(findings)
    job.report("Checking the audit log", 0, 1)
    if problem := verify_record(database).problem:
        findings.append(Finding("audit", str(database.path), problem.rstrip("."), FROM_BACKUP))
    try:
        for stage in (
            _check_erasures(gallery, repair),
            check_key(database),
            check_tallies(database, repair),
            check_collections(database),
            check_models(gallery, repair, job),
            check_originals(gallery, repair, job),
            check_waiting_photos(gallery, job),
            check_thumbnails(gallery, repair, job),
            check_templates(gallery, models, repair, job),
            check_unsolved_probes(gallery, repair),
            # A log that has lost details may have lost the name of a case's photo.
            _check_leftovers(gallery, repair and not problem, job),
        ):
            for finding in stage:
                findings.append(finding)  # One by one, to be kept if the stage fails.
    finally:
        if mended := Counter[str](finding.part for finding in findings if finding.is_mended):
            audit.record(Repaired(**mended))
    return WorkspaceCheck(findings)


def _check_erasures(gallery: Gallery, repair: bool) -> Iterator[Finding]:
    if repair:  # As opening does, but here a failure is shown.
        finish_pack_changes(gallery.database, gallery.folder / contents.PACKS)
        finish_erasures(gallery)
    elif is_erasing(gallery.database):
        problem = "an expunge has not finished erasing"
        yield derivable("database", gallery.database.path, problem, "", False)


def _check_leftovers(gallery: Gallery, repair: bool, job: Job) -> Iterator[Finding]:
    job.report("Looking for leftovers", 0, 1)
    if not any(leftovers := Leftovers(gallery)):
        return
    with gallery.database.at_rest():
        paths = leftovers.remove() if repair else list(leftovers)
    for path in paths:
        yield derivable("leftover", path, "no record names it", "It was deleted", repair)
