"""Putting searches and scores on the record, and noticing when they unblind a case."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from facetool.audit.log import AuditLog, Details, Entry
from facetool.cases.blinding import case_for
from facetool.cases.case import searched_photos
from facetool.groups.collection_store import CollectionStore
from facetool.imaging.face import Face, is_same_place
from facetool.tags import Tags

GROUPING = "grouping"
_SCORINGS = ("search", "verify", "matrix", GROUPING)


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
    members: str | None = None
    """Where a group's other faces were searched with it, a name for just those faces."""


def search_history(audit: AuditLog, sha256: str, face: Face) -> list[LoggedSearch]:
    """A probe's searches, in any case or none. The first is its primary search.

    Two people in one photo are two probes. `face` is in the original's pixels.
    """
    rows = audit.database.rows(
        """SELECT action, uid, case_id, at, examiner, json_extract(facts, '$.search'),
                  json_extract(details, '$.probe.face', '$.matcher', '$.tags', '$.pool.members')
           FROM audit_details JOIN audit USING (number)
           WHERE probe = ? AND action IN ('search', 'view-ranks') ORDER BY number""",
        sha256,
    )
    viewed = {search for *_, search, _ in rows}
    history = []
    for action, uid, case_id, at, examiner, _, extract in rows:
        place, matcher, tags, members = json.loads(extract)
        if action == "search" and is_same_place(Face(**place), face):
            facts = (matcher, Tags(**tags), uid in viewed, members)
            history.append(LoggedSearch(uid, case_id, at, examiner, *facts))
    return history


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
    """For each other blind probe that is still at work on one of these photos, or its group is."""
    hashes = {*probes, *(photo["sha256"] for photo in _faces_of(cause))}
    if cause.action == GROUPING:  # Nothing else reads a video.
        hashes |= _frames_from(audit, hashes)
    for case_id, probe_id in _holders(audit, hashes):
        is_own_work = case_id == cause.case_id and cause.facts.get("probe") in (None, probe_id)
        case = case_for(audit.of_case(case_id), audit.examiner)
        probe = case.probe(probe_id)
        is_at_work = case.is_blind and (probe.is_masked or not probe.searches)
        if is_at_work and not is_own_work and probe.photo:
            held = [(probe.photo.sha256, probe.photo.face)]
            held += [(it["sha256"], it["face"]) for s in probe.searches for it in s.pooled]
            if any(it in hashes and _shows(audit, cause, it, Face(**face)) for it, face in held):
                record_unblinding(audit, case_id, probe_id, cause)


def record_grouping_of_named_faces(audit: AuditLog, run: Entry, hashes: Iterable[str]) -> None:
    """A collection that holds an enrolled photo can show whom a probe is like, in its own case too."""
    record_unblindings(audit, _as_grouping(run), hashes)


def earlier_scoring(
    audit: AuditLog, sha256: str, face: Face, video: Details | None, probe_id: str
) -> Entry | None:
    """The latest work, but for this probe's own, that showed someone scores for this face."""
    file = video["sha256"] if video else sha256
    for entry in reversed(audit.mentioning(sha256, file)):
        is_other = entry.action in _SCORINGS and entry.facts.get("probe") != probe_id
        if is_other and _shows(audit, entry, sha256, face):
            return entry
    store = CollectionStore(audit.database)
    for case_id in store.cases_holding([file]):
        runs = [entry for entry in audit.of_case(case_id) if entry.action == "group-faces"]
        if runs and store.holds_an_enrolled_photo(case_id):
            return _as_grouping(runs[-1])
    return None


def record_unblinding(audit: AuditLog, case_id: str, probe_id: str, cause: Entry) -> None:
    facts = {
        "probe": probe_id,
        "cause": cause.action,
        "cause_by": cause.examiner,
        "cause_at": cause.at,
    }
    audit.record("unblinding", facts, case_id=case_id)


def _as_grouping(run: Entry) -> Entry:
    return Entry(GROUPING, run.examiner, run.account, at=run.at)


def _holders(audit: AuditLog, hashes: Iterable[str]) -> list[tuple[str, str]]:
    """The cases and probes that have one of these photos, as the probe or pooled with it."""
    return audit.database.rows(
        """SELECT case_id, json_extract(facts, '$.probe') FROM audit_details
           JOIN audit USING (number)
           WHERE probe IN (SELECT value FROM json_each(?1)) AND action = 'add-probe'
           UNION
           SELECT case_id, json_extract(facts, '$.probe') FROM audit
           CROSS JOIN audit_details USING (number), json_each(details, '$.pool.photos') AS pooled
           WHERE case_id IN (SELECT id FROM cases) AND action = 'search'
             AND json_extract(facts, '$.group')
             AND json_extract(pooled.value, '$.sha256') IN (SELECT value FROM json_each(?1))""",
        json.dumps(list(hashes)),
    )


def _frames_from(audit: AuditLog, videos: Iterable[str]) -> set[str]:
    """The hashes of the frames that cases have taken from these videos, as probes or pooled."""
    rows = audit.database.rows(
        """WITH held (photo) AS (
               SELECT json_extract(details, '$.probe') FROM audit JOIN audit_details USING (number)
               WHERE action = 'add-probe'
               UNION ALL
               SELECT pooled.value FROM audit
               CROSS JOIN audit_details USING (number), json_each(details, '$.pool.photos') pooled
               WHERE action = 'search' AND json_extract(facts, '$.group'))
           SELECT json_extract(photo, '$.sha256') FROM held
           WHERE json_extract(photo, '$.video.sha256') IN (SELECT value FROM json_each(?))""",
        json.dumps(list(videos)),
    )
    return {sha256 for (sha256,) in rows}


def _faces_of(entry: Entry) -> Iterator[Details]:
    return searched_photos(entry.details) if entry.action == "search" else iter(())


def _shows(audit: AuditLog, entry: Entry, sha256: str, face: Face) -> bool:
    """A search shows nothing of another face in the photo, or while its own case is blind."""
    if entry.action != "search":
        return True
    case = entry.case_id and case_for(audit.of_case(entry.case_id), audit.examiner)
    is_masked = case and case.probe(entry.facts["probe"]).is_masked
    return not is_masked and any(
        it["sha256"] == sha256 and is_same_place(Face(**it["face"]), face)
        for it in _faces_of(entry)
    )
