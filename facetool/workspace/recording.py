"""Putting searches and scores on the record, and noticing when they unblind a case."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from facetool.casework.audit import AuditLog, Details, Entry
from facetool.casework.blinding import case_for
from facetool.imaging.face import Face, is_same_place
from facetool.tags import Tags


@dataclass(frozen=True)
class LoggedSearch:
    """It holds no candidates, since the search may be one of a blind case."""

    uid: str
    case_id: str | None
    searched_at: str
    examiner: str
    matcher: str
    tags: Tags
    all_ranks_viewed: bool


def is_about(entry: Entry, face: Face) -> bool:
    """Two people in one photo are two probes. `face` is in the original's pixels."""
    return is_same_place(Face(**entry.details["probe"]["face"]), face)


def search_history(audit: AuditLog, sha256: str, face: Face) -> list[LoggedSearch]:
    """A probe's searches, in any case or none. The first is its primary search."""
    entries = audit.of_probe(sha256)
    viewed = {entry.facts["search"] for entry in entries if entry.action == "view-ranks"}
    return [
        LoggedSearch(
            e.uid,
            e.case_id,
            e.at,
            e.examiner,
            e.details["matcher"],
            Tags(**e.details["tags"]),
            e.uid in viewed,
        )
        for e in entries
        if e.action == "search" and is_about(e, face)
    ]


def record_scoring(
    audit: AuditLog,
    action: str,
    facts: Details,
    details: Details,
    probes: Iterable[str],
    case_id: str | None = None,
) -> Entry:
    """Record work that shows scores for the photos with these hashes."""
    with audit.database.writing():
        entry = audit.record(action, facts, details, case_id)
        record_unblindings(audit, entry, probes)
    return entry


def record_unblindings(audit: AuditLog, cause: Entry, probes: Iterable[str]) -> None:
    """In each other blind case that is still working on one of these photos."""
    holders = audit.database.rows(
        """SELECT DISTINCT case_id, json_extract(facts, '$.probe') FROM audit_details
           JOIN audit USING (number)
           WHERE probe IN (SELECT value FROM json_each(?)) AND action = 'add-probe'""",
        json.dumps(list(probes)),
    )
    for case_id, probe_id in holders:
        case = case_for(audit.of_case(case_id), audit.examiner)
        probe = case.probe(probe_id)
        is_at_work = case.is_blind and (probe.is_masked or not probe.searches)
        if (
            is_at_work
            and case_id != cause.case_id
            and probe.photo
            and _shows(audit, cause, Face(**probe.photo.face))
        ):
            record_unblinding(audit, case_id, probe_id, cause)


def earlier_scoring(audit: AuditLog, sha256: str, face: Face) -> Entry | None:
    """The latest work that showed someone scores for this face."""
    scorings = (
        e for e in reversed(audit.mentioning(sha256)) if e.action in ("search", "verify", "matrix")
    )
    return next((entry for entry in scorings if _shows(audit, entry, face)), None)


def _shows(audit: AuditLog, entry: Entry, face: Face) -> bool:
    """A search shows nothing of another face in the photo, or while its own case is blind."""
    if entry.action != "search":
        return True
    case = entry.case_id and case_for(audit.of_case(entry.case_id), audit.examiner)
    is_masked = case and case.probe(entry.facts["probe"]).is_masked
    return "face" in entry.details["probe"] and not is_masked and is_about(entry, face)


def record_unblinding(audit: AuditLog, case_id: str, probe_id: str, cause: Entry) -> None:
    facts = {
        "probe": probe_id,
        "cause": cause.action,
        "cause_by": cause.examiner,
        "cause_at": cause.at,
    }
    audit.record("unblinding", facts, case_id=case_id)
