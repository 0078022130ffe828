"""Every search of a case's probe: in the case, outside it, and in the workspaces it came from."""

import math
from itertools import takewhile

from facetool.audit.chain import AlteredRecordError
from facetool.audit.entry import entries_of
from facetool.audit.events.cases import Exported, PastSearch
from facetool.audit.events.photos import Gap
from facetool.audit.log import AuditLog
from facetool.cases.case import Case, CaseProbe, CaseSearch
from facetool.extraction.probe import recorded_face
from facetool.search.one_to_many import search_history


def probe_history(audit: AuditLog, case: Case, probe: CaseProbe) -> list[PastSearch]:
    """List the searches by their numbers, which come from the chain and never from a clock.

    A 1:1 examination lists each scoring of its own pair.
    """
    _require_none_lost(audit, probe)
    found = {
        it.entry.uid: PastSearch(
            probe=probe.id,
            uid=it.entry.uid,
            at=it.entry.at,
            examiner=it.entry.examiner,
            matcher=it.query.matcher,
            tags=it.query.tags,
            members=it.query.pool.members if it.query.pool else None,
            all_ranks_viewed=it.all_ranks_viewed,
            number=it.number,
        )
        for it in probe.searches
    }
    if (photo := probe.photo) and not probe.is_examination:
        for it in search_history(audit, photo.sha256, recorded_face(photo)):
            found.setdefault(it.uid, PastSearch(probe=probe.id, at=it.searched_at, **vars(it)))
    before_the_case = probe.searches[0].number - 1 if probe.searches else math.inf
    for export in reversed(entries_of(case.entries, Exported)):
        elsewhere = (it for it in export.event.searches_elsewhere if it.probe == probe.id)
        for place, past in enumerate(elsewhere, 1):
            if past.number is None and place <= before_the_case:  # Listed by release 0.1.0.
                past = past.model_copy(update={"number": place})
            found.setdefault(past.uid, past)
    return sorted(found.values(), key=lambda it: it.number or math.inf)


def _require_none_lost(audit: AuditLog, probe: CaseProbe) -> None:
    """Refuse unless the log still has as many earlier searches as each of the case's counted."""
    last = 0
    for search in probe.searches:
        counted = search.query.earlier_searches
        if counted > last and not search.entry.is_imported and _has_lost_some(audit, search):
            problem = f"the audit log has lost an earlier search of probe {probe.number}"
            raise AlteredRecordError.of(audit.database, problem)
        last = search.number


def _has_lost_some(audit: AuditLog, search: CaseSearch) -> bool:
    if isinstance(photo := search.query.probe, Gap):
        return False
    history = search_history(audit, photo.sha256, recorded_face(photo))
    earlier = takewhile(lambda it: it.uid != search.entry.uid, history)
    return max((it.number for it in earlier), default=0) < search.query.earlier_searches
