"""Every search of a case's probe: in the case, outside it, and in the workspaces it came from."""

import math

from facetool.audit.entry import entries_of
from facetool.audit.events.cases import Exported, PastSearch
from facetool.audit.log import AuditLog
from facetool.cases.case import Case, CaseProbe
from facetool.extraction.probe import recorded_face
from facetool.search.one_to_many import search_history


def probe_history(audit: AuditLog, case: Case, probe: CaseProbe) -> list[PastSearch]:
    """List the searches by their numbers, which come from the chain and never from a clock."""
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
    if photo := probe.photo:
        # Reading them verifies them.
        audit.where("probe = ? AND case_id IS NOT ?", photo.sha256, case.id)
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
