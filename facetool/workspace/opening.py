"""Opening a workspace's database, with those steps of an upgrade that SQL cannot do."""

from pathlib import Path

from facetool.audit.events.gallery import RecordsSealed
from facetool.audit.log import AuditLog
from facetool.cases.archive.signing import make_key
from facetool.gallery.seals import PHOTOS_AN_ENTRY, seal
from facetool.job import Job
from facetool.store.database import Database

_FIRST_SEALED_FORMAT = 3


def open_database(
    path: Path, examiner: str | None, *, is_ours_alone: bool = False, job: Job | None = None
) -> Database:
    """Open a database in the current format. The `examiner` signs any entry of an upgrade."""

    def finish_upgrade(database: Database, old_format: int) -> None:
        if old_format < _FIRST_SEALED_FORMAT:
            audit = AuditLog(database, examiner)
            audit.seal_cases()
            _seal_gallery(audit, job or Job())
            make_key(database)

    return Database(path, is_ours_alone=is_ours_alone, on_upgrade=finish_upgrade, job=job)


def _seal_gallery(audit: AuditLog, job: Job) -> None:
    """Seal the gallery's records as they are found."""
    photos = audit.database.column("SELECT id FROM photos ORDER BY id")
    for start in range(0, len(photos), PHOTOS_AN_ENTRY):
        job.report("Sealing the gallery's records", start, len(photos))
        seal(audit, photos[start : start + PHOTOS_AN_ENTRY], RecordsSealed)
