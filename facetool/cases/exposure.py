"""Which of a blind probe's candidates an examiner has seen scored, though the case hides it."""

import json
from collections.abc import Iterator

from facetool.audit.entry import Entry, entries_of
from facetool.audit.events.base import records_in
from facetool.audit.events.cases import CaseQuery, CaseSearched, Exposure, ScoresSeen
from facetool.audit.events.photos import CasePhoto
from facetool.audit.events.searches import Comparison, Searched
from facetool.audit.log import AuditLog
from facetool.cases.blinding import case_for
from facetool.cases.case import Case, CaseProbe

_OUTSIDE = """case_id IS NOT ?1 AND action IN ('search', 'verify')
    AND account = ?2 AND number > coalesce((SELECT number FROM audit WHERE uid = ?3), 0)
    AND EXISTS (SELECT 1 FROM json_each(?4) WHERE instr(details, value))"""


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
    """Yield the hashes of the photos in each comparison that may tell of this probe.

    That is any since the probe joined the case. Before that, it is a search that put the same
    person first, as one with a copy of the probe or with another still would.
    """
    photos = [photo for it in probe.candidates for photo in it.photos]
    firsts = [it.result.candidates[:1] for it in probe.searches if it.result]
    of_firsts = {it.sha256 for it in records_in(firsts, CasePhoto)}
    since = _outside(audit, case, probe.states[0].uid, {it.sha256 for it in photos})
    alike = [
        entry
        for entry in entries_of(_outside(audit, case, None, of_firsts), Searched)
        if any(it.image_sha256 in of_firsts for it in entry.event.candidates[:1])
    ]
    for entry in entries_of([*since, *alike], Comparison):
        if _is_theirs(audit, entry) and is_shown(audit, entry):
            if isinstance(entry.event, Searched):
                yield from (it.image_sha256 for it in entry.event.candidates if it.image_sha256)
            else:
                yield from entry.event.scored_photos()


def _outside(audit: AuditLog, case: Case, after: str | None, hashes: set[str]) -> list[Entry]:
    listed = json.dumps(list(hashes))
    return audit.where(_OUTSIDE, case.id, audit.account, after, listed) if hashes else []


def _is_theirs(audit: AuditLog, entry: Entry) -> bool:
    return entry.account == audit.account and not entry.is_imported
