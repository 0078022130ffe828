"""Questions about the whole log that SQLite answers without loading every event."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from facetool.audit.chain import require_sound, rows_where
from facetool.audit.events.photos import FaceRecord
from facetool.audit.log import NAMING, AuditLog
from facetool.tags import Tags

_LISTED = "(SELECT value FROM json_each(?1))"
_IS_BLIND = """EXISTS (SELECT 1 FROM audit AS opened WHERE opened.case_id = audit.case_id
    AND opened.action = 'open-case' AND json_extract(opened.facts, '$.blind'))"""
_NAMED = f"audit JOIN audit_details USING (number) WHERE {NAMING.format('?1')} AND {_IS_BLIND}"
_PROBES = f"{_NAMED} AND action = 'add-probe'"
_POOLED = f"""(SELECT case_id, facts, details FROM {_NAMED} AND action = 'search'
      AND (json_extract(facts, '$.group') OR json_extract(facts, '$.stills'))),
    json_each(details, '$.pool.photos') AS pooled WHERE true"""


@dataclass(frozen=True)
class LoggedSearch:
    """One search of a probe. It holds no candidates, since it may be one of a blind case."""

    uid: str
    case_id: str | None
    searched_at: str
    examiner: str
    matcher: str
    tags: Tags
    all_ranks_viewed: bool
    number: int
    """Its place among the probe's searches, from 1. The same in a result, a case and a report."""

    members: str | None = None
    """Where other faces were searched with it, a name for just those faces."""

    def to_dict(self) -> dict[str, object]:
        return vars(self) | {"tags": self.tags.to_dict()}


def searches_of_face(
    audit: AuditLog, sha256: str, is_the_face: Callable[[FaceRecord], bool]
) -> list[LoggedSearch]:
    """Return each search of one face in a photo, in any case or none, in the chain's order."""
    database = audit.database
    with database.reading():
        for row in rows_where(database, "probe = ?", sha256):
            require_sound(database, row)
        # A deleted case's search keeps its place, time and examiner, which are in the chain.
        rows = database.rows(
            """SELECT own.action, own.uid, own.case_id, own.at, own.examiner,
                      iif(json_extract(kept.facts, '$.all_ranks_viewed'), own.uid,
                          json_extract(own.facts, '$.search')),
                      json_extract(own.facts, '$.earlier_searches'),
                      json_extract(details, '$.probe.face', '$.matcher', '$.tags', '$.pool.members')
               FROM audit_details JOIN audit AS kept USING (number) CROSS JOIN audit AS own
               ON own.uid = iif(kept.action = 'deleted-search',
                                json_extract(kept.facts, '$.search'), kept.uid)
               WHERE probe = ? AND own.action IN ('search', 'view-ranks') ORDER BY own.number""",
            sha256,
        )
    viewed = {search for *_, search, _, _ in rows}
    found, number = [], 0
    for action, uid, case_id, at, examiner, _, earlier, extract in rows:
        face, matcher, tags, members = json.loads(extract)
        if action == "search" and is_the_face(FaceRecord(**face)):
            number = next_search_number(number, earlier or 0)
            query = (matcher, Tags(**tags or {}), uid in viewed, number, members)
            found.append(LoggedSearch(uid, case_id, at, examiner, *query))
    return found


def next_search_number(last: int, earlier_searches: int) -> int:
    """Number a search, whose own count may include some that are not among those at hand."""
    return max(last, earlier_searches) + 1


def blind_probes_holding(audit: AuditLog, hashes: Iterable[str]) -> list[tuple[str, str]]:
    """Return the IDs of each blind case and probe that has one of these photos, or pools it."""
    query = f"""SELECT case_id, json_extract(facts, '$.probe') FROM {_PROBES} AND probe IN {_LISTED}
                UNION SELECT case_id, json_extract(facts, '$.probe') FROM {_POOLED}
                AND json_extract(pooled.value, '$.sha256') IN {_LISTED}"""
    return audit.database.rows(query, json.dumps(list(hashes)))


def frames_from(audit: AuditLog, videos: Iterable[str]) -> set[str]:
    """Return the hashes of the frames that blind cases have taken from these videos."""
    query = f"""SELECT probe FROM {_PROBES}
                AND json_extract(details, '$.probe.video.sha256') IN {_LISTED}
                UNION SELECT json_extract(pooled.value, '$.sha256') FROM {_POOLED}
                AND json_extract(pooled.value, '$.video.sha256') IN {_LISTED}"""
    return set(audit.database.column(query, json.dumps(list(videos))))
