"""Opening a workspace's database, with those steps of an upgrade that SQL cannot do."""

from pathlib import Path

from facetool.audit.log import AuditLog
from facetool.cases.archive.signing import make_key
from facetool.gallery.seals import seal_older_records
from facetool.store.database import Database

_FIRST_SEALED_FORMAT = 3


def open_database(path: Path, examiner: str | None, *, is_ours_alone: bool = False) -> Database:
    """Open a database in the current format. The `examiner` signs any entry of an upgrade."""

    def finish_upgrade(database: Database, old_format: int) -> None:
        if old_format < _FIRST_SEALED_FORMAT:
            audit = AuditLog(database, examiner)
            audit.seal_cases()
            seal_older_records(audit)
            make_key(database)

    return Database(path, is_ours_alone=is_ours_alone, on_upgrade=finish_upgrade)
