"""What leaves a case: reports, candidate lists and archives."""

from pathlib import Path

from facetool.casework.audit import AuditLog
from facetool.gallery.records import Gallery
from facetool.job import Job
from facetool.workspace.cases import Cases


class CaseExports:
    def __init__(self, cases: Cases, audit: AuditLog, gallery: Gallery) -> None:
        self._cases, self._audit, self._gallery = cases, audit, gallery

    def report(self, name: str, out: Path, job: Job | None = None) -> Path:
        raise NotImplementedError

    def candidate_lists(self, name: str, out: Path) -> Path:
        raise NotImplementedError

    def archive(self, name: str, out: Path, *, for_review: bool = False) -> Path:
        raise NotImplementedError

    def import_archive(self, path: Path) -> str:
        raise NotImplementedError
