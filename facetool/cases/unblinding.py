"""Noticing work elsewhere that may have shown someone who a blind probe is, and recording it."""

from collections.abc import Iterable, Sequence

from facetool.audit.entry import Entry, entries_of
from facetool.audit.events.base import records_in
from facetool.audit.events.cases import ProbeEvent, Unblinded, UnblindingDeferred
from facetool.audit.events.groups import FacesGrouped, FilesGrouped
from facetool.audit.events.photos import EvidencePhoto, Frame
from facetool.audit.events.searches import Searched
from facetool.audit.log import AuditLog
from facetool.audit.queries import blind_probes_holding, frames_from
from facetool.cases.blinding import case_for
from facetool.cases.case import Case, CaseProbe
from facetool.cases.exposure import is_shown
from facetool.cases.folding import build_case
from facetool.extraction.probe import recorded_face
from facetool.groups.collection_store import CollectionStore
from facetool.imaging.face import Face, is_same_place

GROUPING, REMOVAL_PREVIEW = FilesGrouped.action, "removal preview"


def record_unblindings(audit: AuditLog, cause: Entry, more: Iterable[str] = ()) -> None:
    """Mark each blind probe that is still at work on a photo whose scores `cause` showed.

    The audit log calls this for every new entry. `more` adds hashes that its event does not name.
    """
    hashes = {*cause.event.scored_photos(), *more}
    if isinstance(cause.event, FacesGrouped) and cause.case_id:
        # Beside an enrolled photo, a face is as good as named.
        hashes = CollectionStore(audit.database).hashes_if_any_enrolled(cause.case_id)
    if not hashes:
        return
    if isinstance(cause.event, FacesGrouped | FilesGrouped):  # Nothing else reads a video.
        hashes |= frames_from(audit, hashes)
    for case_id, probe_id in blind_probes_holding(audit, hashes):
        if _is_own_work(cause, case_id, probe_id):
            continue
        case = case_for(audit.of_case(case_id), audit.author)
        probe = case.probe(probe_id)
        if (probe.is_masked or not probe.searches) and probe.photo:
            held = [probe.photo, *(it for search in probe.searches for it in search.pooled)]
            scored = (it for it in held if it.sha256 in hashes)
            if any(_shows(audit, cause, it.sha256, recorded_face(it)) for it in scored):
                record_unblinding(audit, case_id, _unblinding(probe_id, cause))


def record_unblinding(audit: AuditLog, case_id: str, event: Unblinded) -> None:
    """Record it in the case, unless the work there is over and this examiner had no part in it."""
    case = build_case(audit.of_case(case_id), audit.author)
    probe = case.probe(event.probe_id)
    is_finished = probe.searches and probe.is_finished_by_anyone
    if case.is_closed or (is_finished and not any(map(case.is_own, probe.features))):
        audit.record(UnblindingDeferred(case=case_id, **vars(event)))
    elif event not in [it.event for it in probe.unblindings]:
        audit.record(event, case_id)


def record_deferred_unblindings(audit: AuditLog, case: Case, probe: CaseProbe) -> bool:
    """Bring into the case what this account learned before it took part. True if any."""
    if not probe.is_masked:
        return False
    deferred = audit.where(
        """case_id IS NULL AND action = ? AND account = ?
           AND json_extract(facts, '$.case', '$.probe') = json_array(?, ?)""",
        *(UnblindingDeferred.action, audit.account, case.id, probe.id),
    )
    known = [it.event for it in probe.unblindings]
    for event in dict.fromkeys(Unblinded(**vars(it.event)) for it in deferred):
        if event not in known:
            audit.record(event, case.id)
    return bool(deferred)


def earlier_unblinding(
    audit: AuditLog, probe_id: str, sha256: str, face: Face, video: Frame | None
) -> Unblinded | None:
    """Return the event to record if other work has already shown scores for this face."""
    file = video.sha256 if video else sha256
    for entry in reversed(audit.naming(sha256, file)):
        is_own = isinstance(entry.event, ProbeEvent) and entry.event.probe_id == probe_id
        if entry.event.scored_photos() and not is_own and _shows(audit, entry, sha256, face):
            return _unblinding(probe_id, entry)
    store = CollectionStore(audit.database)
    for case_id in store.cases_holding([file]):
        runs = entries_of(audit.of_case(case_id), FacesGrouped)
        if runs and store.hashes_if_any_enrolled(case_id):
            return _unblinding(probe_id, runs[-1])
    return None


def earlier_unblindings(audit: AuditLog, arriving: Sequence[Entry]) -> list[Unblinded]:
    """Return the same for each probe of a blind case whose faces are about to be imported."""
    faces = {
        (entry.event.probe_id, it.sha256): it
        for entry in entries_of(arriving, ProbeEvent)
        for it in records_in(entry.event, EvidencePhoto)
    }
    found: dict[str, Unblinded | None] = {}
    for (probe_id, sha256), it in faces.items():
        found[probe_id] = found.get(probe_id) or earlier_unblinding(
            audit, probe_id, sha256, recorded_face(it), it.video
        )
    return [it for it in found.values() if it]


def _unblinding(probe_id: str, cause: Entry) -> Unblinded:
    action = GROUPING if isinstance(cause.event, FacesGrouped) else cause.action
    return Unblinded(probe_id=probe_id, cause=action, cause_by=cause.examiner, cause_at=cause.at)


def _is_own_work(cause: Entry, case_id: str, probe_id: str) -> bool:
    """Grouping is not, since it can show whom a probe is like in the probe's own case too."""
    if cause.case_id != case_id or isinstance(cause.event, FacesGrouped):
        return False
    return not isinstance(cause.event, ProbeEvent) or cause.event.probe_id == probe_id


def _shows(audit: AuditLog, entry: Entry, sha256: str, face: Face) -> bool:
    """A search shows nothing of another face in the photo, or while its own case is blind."""
    if not isinstance(event := entry.event, Searched):
        return True
    return is_shown(audit, entry) and any(
        it.sha256 == sha256 and is_same_place(recorded_face(it), face) for it in event.faces()
    )
