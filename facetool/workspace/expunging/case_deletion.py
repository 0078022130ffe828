"""Deleting a closed case. The chain keeps who did what and when, and a record of the gap."""

from facetool.audit.entry import Entry
from facetool.audit.events.base import records_in
from facetool.audit.events.cases import CaseDeleted, DeletedSearch
from facetool.audit.events.opinion import checked_text
from facetool.audit.events.photos import CasePhoto, Gap, LocatedFace
from facetool.cases.case import Case
from facetool.cases.folding import build_case
from facetool.cases.store import CaseStore
from facetool.errors import FacetoolError
from facetool.workspace.upkeep.erasure import erase_now, promise_erasure


def delete_case(store: CaseStore, name: str, reason: str) -> int:
    """Erase a case's records, and each photo that only it kept. Returns its number of entries."""
    audit, database = store.audit, store.database
    with database.writing():
        case = build_case(store.entries(name))
        if case.is_on_hold:
            raise FacetoolError(f"Case {case.name} is on legal hold, so it cannot be deleted.")
        if not case.is_closed:
            raise FacetoolError(f"Case {case.name} is open. Only a closed case can be deleted.")
        for kept in _searches_to_keep(case):  # Appending is not a fresh sight of the scores.
            audit.append(Entry(kept, audit.examiner, audit.account))
        count, why = len(case.entries), checked_text(reason)
        audit.delete_case(CaseDeleted(case=case.id, entries=count, name=case.name, reason=why))
        for table in ("drafts", "collection_files"):
            database.rows(f"DELETE FROM {table} WHERE case_id = ?", case.id)
        database.rows("DELETE FROM cases WHERE id = ?", case.id)
        photos = records_in([it.event for it in case.entries], CasePhoto)
        promise_erasure(database, 0, {it.sha256 for it in photos}, ())
    erase_now(store.gallery, f"Case {case.name}")
    return count


def _searches_to_keep(case: Case) -> list[DeletedSearch]:
    """Deleting a case must not hide that matchers were tried on a probe."""
    return [
        DeletedSearch(
            search=it.entry.uid,
            all_ranks_viewed=it.all_ranks_viewed,
            probe=LocatedFace(sha256=photo.sha256, face=photo.face),
            matcher=it.query.matcher,
            tags=it.query.tags,
        )
        for probe in case.probes
        for it in probe.searches
        if not probe.is_examination and not isinstance(photo := it.query.probe, Gap)
    ]
