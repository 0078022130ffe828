"""Telling, quickly, whether others' work has changed a subject's traces since they were found."""

import json

from facetool.audit.events import cases, gallery, models, searches
from facetool.audit.log import AuditLog
from facetool.workspace.expunging.traces import Traces, drafts_naming

# These change no gallery record, no collection, no hold and no earlier entry.
_SELF_CONTAINED = (
    cases.CandidateViewed,
    cases.CaseOpened,
    cases.Decided,
    cases.Noted,
    cases.ProbeAdded,
    gallery.PhotoViewed,
    models.RatesFrozen,
    models.Trained,
    searches.RanksViewed,
    searches.Searched,
    searches.Verified,
)
_OTHER_WORK = """SELECT 1 FROM audit
    WHERE number > ? AND action NOT IN (SELECT value FROM json_each(?)) LIMIT 1"""
_DETAILS = "SELECT CAST(details AS TEXT) FROM audit_details WHERE number > ?"
_EVER_HELD = "SELECT 1 FROM audit WHERE case_id = ? AND action = ? LIMIT 1"


def is_overtaken(audit: AuditLog, traces: Traces) -> bool:
    """Return False only if finding them again would give the same. It reads only newer entries."""
    database, count = audit.database, traces.count
    if database.value(_OTHER_WORK, count, json.dumps([it.action for it in _SELF_CONTAINED])):
        return True
    entries = audit.where("number > ?", count)
    worked_on = {it.case_id for it in entries if it.case_id}
    return (
        audit.count() != count + len(entries)
        or any(part.case and part.case.id in worked_on for part in traces.parts)
        or any(database.value(_EVER_HELD, it, cases.Held.action) for it in worked_on)
        or any(any(traces.person.likenesses_in(it)) for it in entries)
        or any(map(traces.finder.may_be_in_json, database.column(_DETAILS, count)))
        or drafts_naming(audit, traces.finder) != traces.drafts
    )
