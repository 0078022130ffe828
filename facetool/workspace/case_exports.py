"""What leaves a case: reports, candidate lists and archives."""

from facetool.casework.audit import AuditLog
from facetool.gallery.records import Gallery
from facetool.workspace.cases import Cases


class CaseExports:
    def __init__(self, cases: Cases, audit: AuditLog, gallery: Gallery) -> None:
        self._cases, self._audit, self._gallery = cases, audit, gallery
