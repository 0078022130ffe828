"""Which of a blind probe's candidates an examiner has seen scored, though the case hides it."""

import json
from collections.abc import Iterator

from facetool.audit.entry import Entry, entries_of
from facetool.audit.events.base import records_in
from facetool.audit.events.cases import CaseQuery, CaseSearched, Exposure, ScoresSeen
from facetool.audit.events.groups import FacesGrouped
from facetool.audit.events.photos import CasePhoto
from facetool.audit.events.searches import Comparison, Searched
from facetool.audit.log import NAMING, AuditLog
from facetool.cases.blinding import case_for
from facetool.cases.case import Case, CaseProbe
from facetool.groups.collection_store import CollectionStore

_SINCE = "account = ?2 AND number > coalesce((SELECT number FROM audit WHERE uid = ?3), 0)"
_OUTSIDE = f"""{NAMING.format("?4")} AND +case_id IS NOT ?1
    AND action IN ('search', 'examine', 'verify', 'matrix', 'grouping') AND {_SINCE}"""


def unlogged_scores(case: Case) -> list[ScoresSeen]:
    """Return what to record on showing this view: each blind probe that newly shows its scores."""
    unlogged: dict[str, None] = {}
    for entry in case.entries if case.is_blind else ():
        if isinstance(entry.event, CaseSearched):
            unlogged[entry.event.probe_id] = None
        elif isinstance(entry.event, ScoresSeen) and entry.author == case.viewer:
            unlogged.pop(entry.event.probe_id, None)
    return [ScoresSeen(probe_id=it) for it in unlogged]


def exposures(audit: AuditLog, whole: Case, probe: CaseProbe) -> dict[str, Exposure]:
    """Say, by key, how the examiner has seen a candidate's score. `whole` hides nothing.

    Anyone can type another's name, so whatever their OS account was shown counts as theirs.
    """
    seen = set(_photos_scored_outside(audit, whole, probe))
    found: dict[str, Exposure] = {
        it.key: "score seen outside the case"
        for it in probe.candidates
        if any(photo.sha256 in seen for photo in it.photos)
    }
    listed: set[str] = set()
    for entry in whole.entries:
        if isinstance(entry.event, CaseQuery) and entry.event.probe_id == probe.id:
            listed.update(it.key for it in entry.event.candidates)
        elif entry.event == ScoresSeen(probe_id=probe.id) and _is_theirs(audit, entry):
            found |= dict.fromkeys(listed, "scores shown on this account")
    return found


def is_shown(audit: AuditLog, entry: Entry) -> bool:
    """Whether the examiner can see an entry's scores: a blind case may still hide them."""
    if isinstance(entry.event, CaseSearched) and entry.case_id:
        case = case_for(audit.of_case(entry.case_id), audit.author)
        return not case.probe(entry.event.probe_id).is_masked
    return True


def _photos_scored_outside(audit: AuditLog, case: Case, probe: CaseProbe) -> Iterator[str]:
    """Yield the hashes of the photos in each comparison or grouping that may tell of this probe.

    That is any since the probe joined the case, and any earlier one that looks to be of a copy.
    """
    hashes = {photo.sha256 for it in probe.candidates for photo in it.photos}
    joined = probe.states[0].uid
    for entry in (*_outside(audit, case, joined, hashes), *_alike(audit, case, probe, hashes)):
        if _is_theirs(audit, entry) and is_shown(audit, entry):
            if isinstance(entry.event, Searched):
                yield from (it.image_sha256 for it in entry.event.candidates if it.image_sha256)
            else:
                yield from entry.event.scored_photos()
    collections = CollectionStore(audit.database)
    for case_id in collections.cases_holding(hashes):
        condition = f"case_id = ?1 AND action = ?4 AND {_SINCE}"
        runs = audit.where(condition, case_id, audit.account, joined, FacesGrouped.action)
        if any(_is_theirs(audit, it) for it in runs):
            yield from collections.hashes_if_any_enrolled(case_id)


def _alike(audit: AuditLog, case: Case, probe: CaseProbe, hashes: set[str]) -> Iterator[Entry]:
    """Yield each comparison of a face with the probe's very landmarks, as a lossless copy has.

    So too each search that put the same person first, as any copy or another still would. A review
    copy does not say who was first, so there it may be any of the candidates.
    """
    firsts = [
        it.result.candidates[:1] if it.result else it.query.candidates for it in probe.searches
    ]
    of_firsts = {it.sha256 for it in records_in(firsts, CasePhoto)}
    faces = [it.face for search in probe.searches for it in search.query.faces()]
    for entry in entries_of(_outside(audit, case, None, hashes), Comparison):
        listed = entry.event.candidates if isinstance(entry.event, Searched) else ()
        is_copy = any(it.face in faces for it in entry.event.faces())
        if is_copy or any(it.image_sha256 in of_firsts for it in listed[:1]):
            yield entry


def _outside(audit: AuditLog, case: Case, after: str | None, hashes: set[str]) -> list[Entry]:
    listed = json.dumps(list(hashes))
    return audit.where(_OUTSIDE, case.id, audit.account, after, listed) if hashes else []


def _is_theirs(audit: AuditLog, entry: Entry) -> bool:
    return entry.account == audit.account and not entry.is_imported
