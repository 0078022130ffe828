"""A candidate's gallery record as it is today, which a case knows only as it was listed."""

from collections.abc import Sequence
from dataclasses import dataclass

from facetool.cases.case import Case, CaseCandidate, CaseProbe, CaseSearch
from facetool.cases.store import CaseStore
from facetool.gallery.history import corrections_since
from facetool.gallery.subject_record import subject_record


@dataclass(frozen=True)
class RecordToday:
    """A record, and what has become of it since a search or an examination listed it."""

    subject: str
    name: str
    lines: Sequence[tuple[str, str]] = ()
    """Its further particulars, each with a label."""

    aliases: Sequence[str] = ()
    identifiers: Sequence[str] = ()
    corrections: Sequence[str] = ()
    """A sentence for each. They may name other people."""

    is_here: bool = True
    """False for a case from another gallery, where the same ID may be someone else's."""

    has_photo: bool = True
    """Whether the photo that was compared is still this record's."""

    @property
    def title(self) -> str:
        return f"{self.subject} {self.name}".strip()


def records_today(store: CaseStore, case: Case) -> dict[str, RecordToday]:
    """Return by key the record of each candidate whose name the viewer may see."""
    with store.database.reading():
        return {
            it.key: _record(store, probe, it, it.subject)
            for probe in case.probes
            for it in probe.candidates
            if it.subject and not it.is_expunged and not probe.is_masked
        }


def first_search(probe: CaseProbe, candidate: CaseCandidate) -> CaseSearch:
    """Return the first of a probe's searches that listed a candidate."""
    return next(
        search
        for search in probe.searches
        if any(it.key == candidate.key for it in search.query.candidates)
    )


def _record(
    store: CaseStore, probe: CaseProbe, candidate: CaseCandidate, subject: str
) -> RecordToday:
    if (listed := first_search(probe, candidate).entry).is_imported:
        return RecordToday(subject, candidate.name, is_here=False)
    corrections = corrections_since(store.audit, subject, listed)
    if (now := subject_record(store.gallery, subject)) is None:
        return RecordToday(subject, candidate.name, corrections=corrections, has_photo=False)
    has_photo = {it.sha256 for it in candidate.photos[:1]} <= {it.sha256 for it in now.photos}
    particulars = now.subject, now.name, now.lines(), now.aliases, now.identifiers
    return RecordToday(*particulars, corrections, has_photo=has_photo)
