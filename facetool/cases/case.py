"""A case as it stands, and its probes. Whoever reads a case imports all its parts from here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from facetool.audit.entry import Entry, Examiner, StoredEntry, entries_of
from facetool.audit.events import cases as events
from facetool.audit.events.base import records_in
from facetool.audit.events.photos import GAP, Frame, Gap, ProbeState
from facetool.cases.candidate import CaseCandidate, Decision
from facetool.cases.case_search import CaseSearch
from facetool.errors import FacetoolError
from facetool.extraction.probe import recorded_face
from facetool.imaging.face import Face, is_same_place
from facetool.wording import LEAD_NOTICE, signed_by

__all__ = ["Case", "CaseCandidate", "CaseProbe", "CaseSearch", "Decision", "is_examiners_change"]

_LISTED = {
    "subject", "name", "rank", "score", "fmr", "fmr_is_bound", "fpir", "stands_out", "poor",
    "is_probe_file",
}  # fmt: skip


@dataclass
class CaseProbe:
    """One face under examination in a case, with its searches and their candidates.

    In a 1:1 examination it is the questioned photo, and its only candidate is the reference.
    """

    id: str
    number: int
    photo: ProbeState | None = None
    """As it was last corrected. None after an expunge."""

    states: list[Entry[events.ProbeAdded]] = field(default_factory=list)
    """Its addition, and each correction."""

    features: list[Entry[events.FeaturesNoted]] = field(default_factory=list)
    searches: list[CaseSearch] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    unblindings: list[Entry[events.Unblinded]] = field(default_factory=list)
    has_withheld_opinions: bool = False
    needs_features: bool = False
    """No candidate appears until this examiner has noted the probe's own features."""

    @cached_property
    def candidates(self) -> list[CaseCandidate]:
        """The latest search's first, in its order, or while it is masked in the order of keys.

        They are made on first use, so that work on one probe pays little for the case's others.
        """
        latest: dict[str, events.MaskedListing] = {}
        for search in reversed(self.searches):
            latest |= {it.key: it for it in search.query.candidates if it.key not in latest}
        found = {key: CaseCandidate.of(latest[key]) for key in latest}
        for decision in self.decisions:
            found[decision.entry.event.candidate].add(decision)
        return [found[key] for key in (sorted(found) if self.is_masked else found)]

    @property
    def keys(self) -> set[str]:
        return {it.key for search in self.searches for it in search.query.candidates}

    @property
    def file_name(self) -> str:
        return self.photo.file_name if self.photo else GAP

    @property
    def is_examination(self) -> bool:
        return self.states[0].event.is_examination

    @property
    def title(self) -> str:
        kind = " (1:1)" if self.is_examination else ""
        return f"Probe {self.number}{kind}: {self.file_name}"

    @property
    def leads(self) -> list[CaseCandidate]:
        """There may be several, where one person has several records."""
        return [it for it in self.candidates if it.is_lead] if self.decisions else []

    @property
    def lead(self) -> CaseCandidate | None:
        return next(iter(self.leads), None)

    @property
    def is_masked(self) -> bool:
        return any(search.result is None for search in self.searches)

    @property
    def is_finished_by_viewer(self) -> bool:
        """Whether the viewer has decided on every candidate who can still be shown."""
        return all(it.own_decision for it in self._to_decide)

    @property
    def is_finished_by_anyone(self) -> bool:
        """Whether any one examiner has."""
        return not self._to_decide or bool(self.finishers)

    @property
    def finishers(self) -> set[Examiner]:
        """Those who have decided on every candidate who can still be shown."""
        deciders = [{own.entry.author for own in it.decisions} for it in self._to_decide]
        return set.intersection(*deciders) if deciders else set()

    @property
    def _to_decide(self) -> list[CaseCandidate]:
        return [it for it in self.candidates if it.photos and not it.is_expunged]

    @property
    def corrections(self) -> list[Entry[events.ProbeAdded]]:
        """The changes that an examiner made. Release 0.1.0 logged a new detector's eyes as one."""
        pairs = zip(self.states, self.states[1:], strict=False)
        return [
            entry
            for before, entry in pairs
            if isinstance(entry.event, events.ProbeCorrected)
            and is_examiners_change(before.event.probe, entry.event.probe)
        ]

    @property
    def video(self) -> Frame | None:
        return next(records_in(self.states[0].event, Frame), None)

    def listings(self, key: str) -> list[tuple[events.CaseSearched, events.CaseListing]]:
        """Return the searches that listed a candidate, each with its rank and rates there."""
        results = (search.result for search in self.searches if search.result)
        return [(result, it) for result in results for it in result.candidates if it.key == key]

    def latest_listing(self, key: str) -> events.CaseListing | None:
        """Return a candidate's figures in the last search to list them, unless withheld."""
        return next((listing for _, listing in reversed(self.listings(key))), None)

    def to_dict(self) -> dict[str, Any]:
        listed = [(it, self.latest_listing(it.key)) for it in self.candidates]
        return {
            "number": self.number,
            "kind": "examination" if self.is_examination else "search",
            "file": self.file_name,
            "sha256": self.photo and self.photo.sha256,
            "video": self.video and self.video.model_dump(),
            "masked": self.is_masked,
            "needs_features": self.needs_features,
            "notes": list(self.searches[-1].notes) if self.searches else [],
            "unblindings": [StoredEntry.of(entry).facts for entry in self.unblindings],
            "searches": [search.to_dict() for search in self.searches],
            "candidates": [
                it.to_dict() | (own.figures(_LISTED) if own else {}) for it, own in listed
            ],
        }


@dataclass
class Case:
    """A case as one examiner, the `viewer`, may see it."""

    id: str
    name: str
    is_blind: bool
    is_review_copy: bool
    viewer: Examiner | None
    entries: Sequence[Entry]
    """All that the viewer may see, in order. The first opened the case."""

    details: events.CaseDetails = field(default_factory=events.CaseDetails)
    is_closed: bool = False
    is_on_hold: bool = False
    probes: list[CaseProbe] = field(default_factory=list)

    @property
    def notes(self) -> list[Entry[events.Noted]]:
        return entries_of(self.entries, events.Noted)

    @property
    def status(self) -> str:
        flags = {
            "closed" if self.is_closed else "open": True,
            "blind": self.is_blind,
            "legal hold": self.is_on_hold,
            "review copy": self.is_review_copy,
        }
        return ", ".join(flag for flag, applies in flags.items() if applies)

    @property
    def has_withheld_parts(self) -> bool:
        return any(probe.is_masked or probe.has_withheld_opinions for probe in self.probes)

    @property
    def keys(self) -> set[str]:
        return {key for probe in self.probes for key in probe.keys}

    @property
    def imports(self) -> list[Entry[events.Imported]]:
        """Each archive that was imported into the case in this workspace."""
        return [it for it in entries_of(self.entries, events.Imported) if not it.is_imported]

    def is_own(self, entry: Entry) -> bool:
        """Whether an entry is the viewer's own work, for deciding what they may see.

        A whole case that has moved here shows its examiner's name what it showed them before. A
        review, in either direction, is always someone else's.
        """
        if self.viewer is None or not entry.is_imported:
            return entry.author == self.viewer
        has_moved = not self.is_review_copy and entry.route[-1:] == self.entries[0].route[-1:]
        return has_moved and entry.author.folded_name == self.viewer.folded_name

    def probe(self, which: str | int) -> CaseProbe:
        """Find a probe by its ID, or by its number from 1."""
        for probe in self.probes:
            if str(which) in (probe.id, str(probe.number)):
                return probe
        raise FacetoolError(f"Case {self.name} has no probe {which}.")

    def probes_showing(self, sha256: str, face: Face) -> list[CaseProbe]:
        """Find the probes of one face in a photo, which is given in the original's pixels."""
        photos = ((it, it.photo) for it in self.probes if it.photo and it.photo.sha256 == sha256)
        return [it for it, photo in photos if is_same_place(recorded_face(photo), face)]

    def probe_showing(self, sha256: str, face: Face) -> CaseProbe | None:
        """Find the one that is searched with. A face may be in 1:1 examinations too."""
        return next((it for it in self.probes_showing(sha256, face) if not it.is_examination), None)

    def candidate(self, key: str) -> tuple[CaseProbe, CaseCandidate]:
        """Find a candidate by their key, with the probe that they are listed for."""
        for probe in (it for it in self.probes if key.upper() in it.keys):
            for candidate in probe.candidates:
                if candidate.key == key.upper():
                    return probe, candidate
        raise FacetoolError(f"Case {self.name} shows no candidate with the key '{key}'.")

    def to_dict(self) -> dict[str, Any]:
        return {
            "notice": LEAD_NOTICE,
            "name": self.name,
            "blind": self.is_blind,
            "closed": self.is_closed,
            "legal_hold": self.is_on_hold,
            **self.details.model_dump(),
            "imports": [_receipt(it) for it in self.imports],
            "notes": [note.signature() | {"text": note.event.text} for note in self.notes],
            "probes": [probe.to_dict() for probe in self.probes],
        }


def is_examiners_change(before: ProbeState | Gap, now: ProbeState | Gap) -> bool:
    """Whether two states of a probe differ by an edit or by marked eyes, and not by detector."""
    if isinstance(before, Gap) or isinstance(now, Gap):
        return True
    return before.edit != now.edit or before.eyes_marked_by_hand or now.eyes_marked_by_hand


def _receipt(entry: Entry[events.Imported]) -> dict[str, Any]:
    signer = entry.event.signer
    return entry.signature() | {"signer": signer, "signature": signed_by(signer)}
