"""What the cases that are on legal hold cite, and so must be kept."""

from collections.abc import Iterator
from contextlib import suppress

from facetool.audit.events.cases import CaseQuery, CaseSearched, Held
from facetool.audit.events.groups import FacesGrouped, GroupExamined
from facetool.audit.log import AuditLog
from facetool.audit.verification import require_none_missing
from facetool.cases.folding import build_case
from facetool.errors import FacetoolError
from facetool.matching.selection import MatcherChoice
from facetool.models.packs.catalogue import YUNET
from facetool.models.registry import Models

Citation = CaseQuery | FacesGrouped | GroupExamined


def cited_versions(audit: AuditLog) -> dict[str, str]:
    """Return the version of each matcher that a held case has used here, with that case's name."""
    return {
        version: case
        for case, event in _citations(audit)
        for version in (event.matcher_version, *getattr(event, "matcher_parts", {}).values())
    }


def refuse_if_cited(models: Models, name: str) -> None:
    """Refuse the removal of a deep model, or of the detector, that a held case has used."""
    for case, event in _citations(models.sets.audit):
        families = MatcherChoice.parse(event.matcher).families
        is_detector = name == YUNET.name and _used_todays_detector(models, families[0], event)
        if name in families or is_detector:
            raise FacetoolError(
                f"Case {case} is on legal hold, and its work was done with {name}. The model "
                "stays until the hold is lifted."
            )


def _citations(audit: AuditLog) -> Iterator[tuple[str, Citation]]:
    require_none_missing(audit.database)
    query = """SELECT DISTINCT case_id FROM audit JOIN case_seals USING (case_id)
               WHERE action = ? AND deletion IS NULL"""
    for case_id in audit.database.column(query, Held.action):
        case = build_case(audit.of_case(case_id))
        for entry in case.entries if case.is_on_hold else ():
            if isinstance(entry.event, Citation) and not entry.is_imported:
                yield case.name, entry.event


def _used_todays_detector(models: Models, family: str, event: Citation) -> bool:
    with suppress(FacetoolError):  # Where that cannot be told, it may have.
        if not isinstance(event, CaseSearched | FacesGrouped):
            return False
        return event.templates in ("", models.pipeline(family).key)  # A 1:1 names none.
    return True
