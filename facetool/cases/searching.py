"""Adding probes to a case, and searching within it."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from facetool.audit.events.cases import (
    CaseListing,
    CaseSearched,
    ProbeAdded,
    ProbeCorrected,
    ProbeRedetected,
)
from facetool.audit.events.photos import CasePhoto, FaceRecord, ProbeState
from facetool.audit.events.searches import Histogram
from facetool.cases.case import Case, CaseProbe, CaseSearch, is_examiners_change
from facetool.cases.store import CaseStore
from facetool.cases.unblinding import earlier_unblinding
from facetool.errors import FacetoolError, FileError
from facetool.extraction.probe import Probe, recorded_face
from facetool.gallery.records import GalleryPhoto
from facetool.gallery.seals import require_sealed
from facetool.imaging.decode import read_photo
from facetool.job import Job
from facetool.matching.selection import MatcherChoice
from facetool.models.cards import card_lines
from facetool.search.one_to_many import search_gallery, search_history
from facetool.search.pool import Pool, PooledFace
from facetool.search.preparation import Preparer
from facetool.search.query import Query
from facetool.search.results import SearchResult, Verification
from facetool.store.originals import store_original
from facetool.wording import LEAD_NOTICE

MAX_CASE_CANDIDATES = 200
_FEWEST_BLIND_CANDIDATES = 5
_KEY_LETTERS = "ACDEFGHJKLMNPQRTUVWXY"
R = TypeVar("R", SearchResult, Verification)


@dataclass(frozen=True)
class CaseSearchResult(Generic[R]):
    """The case and the probe as they stand after a search or a 1:1 examination."""

    case: Case
    probe: CaseProbe
    result: R | None
    """None while the case is blind to this examiner."""

    opened: Probe
    """The face that was searched. Of a group, it is the leading one."""

    def to_dict(self) -> dict[str, Any]:
        shown = self.result or self.probe
        return {"notice": LEAD_NOTICE, "case": self.case.name} | shown.to_dict()


@dataclass(frozen=True)
class CaseSearcher:
    """Run searches whose probes, candidates and photos a case keeps."""

    store: CaseStore
    preparer: Preparer

    def open_for_search(self, name: str) -> Case:
        """Return the case with nothing hidden, or refuse if nothing can be scored in it."""
        case = self.store.open_for_change(name, is_whole=True)
        if case.is_review_copy:
            raise FacetoolError("A review copy cannot be searched.")
        return case

    def add_probe(self, name: str, probe: Probe) -> CaseProbe:
        """Add the probe, or record the change if its edit or eyes differ from the case's."""
        _ = probe.quality  # Assessing it is slow, so it is done before the lock.
        with self.store.database.writing():
            case = self.store.open_for_change(name)
            known = case.probe_showing(probe.photo.sha256, probe.face_in_original())
            probe_id = self.keep_probe(case, probe, known)
            return self.store.get(name).probe(probe_id)

    def keep_probe(
        self,
        case: Case,
        probe: Probe,
        known: CaseProbe | None,
        is_examination: bool = False,
    ) -> str:
        """Record a new probe, or any change to the `known` one, and return its ID.

        Call it under the write lock.
        """
        audit, photo, face = self.store.audit, probe.original, probe.face_in_original()
        originals = self.store.gallery.originals
        kept = store_original(originals, photo.data, photo.sha256, photo.extension)
        state = ProbeState(
            **vars(probe.to_record()), original=kept, file_name=Path(photo.name).name
        )
        probe_id = known.id if known else secrets.token_hex(6)
        if known is None:
            seen = case.is_blind and earlier_unblinding(
                audit, probe_id, photo.sha256, face, probe.video
            )
            added = ProbeAdded(probe_id=probe_id, probe=state, is_examination=is_examination)
            audit.record(added, case.id)
            if seen:
                audit.record(seen, case.id)
        elif known.photo and _differs(known.photo, state):
            is_corrected = is_examiners_change(known.photo, state)
            change = ProbeCorrected if is_corrected else ProbeRedetected
            audit.record(change(probe_id=probe_id, probe=state), case.id)
        return probe_id

    def kept_photos(self, first: GalleryPhoto) -> list[CasePhoto]:
        """Return a subject's photos, `first` first, and keep a copy of any that is linked."""
        others = [it for it in self.store.gallery.photos_of(first.subject) if it.id != first.id]
        require_sealed(self.store.database, [it.id for it in others])
        return [self._kept(it) for it in (first, *others)]

    def search(
        self,
        name: str,
        probe: Probe,
        query: Query,
        job: Job,
        pool: Pool | None = None,
    ) -> CaseSearchResult:
        """Search with a probe, which may be a video's frame, and with a `pool` of more faces."""
        case = self.open_for_search(name)
        if query.top > MAX_CASE_CANDIDATES:
            raise FacetoolError(f"A case lists at most {MAX_CASE_CANDIDATES} candidates a search.")
        if case.is_blind:  # Lists of changing length would give the ranks away.
            probes = (it for it in case.probes if not it.is_examination)
            lengths = (search.query.top for it in probes for search in it.searches)
            query = replace(query, top=next(lengths, max(query.top, _FEWEST_BLIND_CANDIDATES)))

        def record(result: SearchResult) -> None:
            now = self.open_for_search(name)
            known = now.probe_showing(probe.photo.sha256, probe.face_in_original())
            probe_id = self.keep_probe(now, probe, known)
            if pool and now.is_blind:
                self._note_earlier_scoring(self.open_for_search(name), probe_id, pool)
            searched = known or CaseProbe(probe_id, len(now.probes) + 1)
            self.store.audit.record(self._event(now, searched, query, result, pool), now.id)

        result = search_gallery(self.preparer, probe, query, job, pool=pool, record=record)
        case = self.store.show(name)
        searched = case.probe_showing(probe.photo.sha256, probe.face_in_original())
        if searched is None:
            raise FacetoolError("The probe was expunged during the search.")
        return CaseSearchResult(case, searched, None if searched.is_masked else result, probe)

    def search_again(self, name: str, probe: str | int, job: Job) -> CaseSearchResult:
        """Repeat a probe's latest search, with the case's own copies of its photos."""
        known = self.store.open_for_change(name).probe(probe)
        if known.is_examination:
            raise FacetoolError(f"Probe {known.number} is a 1:1 examination, which is no search.")
        if not known.searches:
            raise FacetoolError(f"Probe {known.number} has not been searched yet.")
        last = known.searches[-1]
        query = Query(last.query.tags, MatcherChoice.parse(last.matcher_choice), last.query.top)
        return self.search(name, self.store.open_probe(known), query, job, self.pool_of(last))

    def pool_of(self, search: CaseSearch) -> Pool | None:
        """Read the further faces of a search from the case's own copies."""
        others = []
        for it in search.pooled:
            kept = self.store.open_photo(it, it.file_name)
            others.append(PooledFace.of(kept.original, recorded_face(it), it.video, kept.edit))
        group = search.query.pool
        return Pool(group.group, group.size, others, group.caution) if group else None

    def _event(
        self, case: Case, probe: CaseProbe, query: Query, result: SearchResult, pool: Pool | None
    ) -> CaseSearched:
        counts, edges = result.histogram
        place = result.probe.photo.sha256, result.probe.face_in_original()
        earlier: list[Any] = [*search_history(self.store.audit, *place)[-1:], *probe.searches[-1:]]
        found: dict[str, Any] = {"candidates": self._listings(case, probe, result)}
        if pool:
            found["pool"] = pool.to_record(result.faces.weights, self.store.gallery.originals)
        return CaseSearched(
            **vars(result.to_event()) | found,
            probe_id=probe.id,
            requested_matcher=str(query.matcher),
            top=query.top,
            earlier_searches=max((it.number for it in earlier), default=0),
            cautions=result.cautions,
            group=pool.group if pool else None,
            stills=len(pool.others) if pool and pool.group is None else 0,
            verdict=result.verdict,
            explanation=result.explanation,
            histogram=Histogram(
                counts=counts.tolist(), edges=edges.astype(float).round(4).tolist()
            ),
            curves=result.curves,
            card=card_lines(result.matcher),
            facetool=version("facetool"),
        )

    def _note_earlier_scoring(self, case: Case, probe_id: str, pool: Pool) -> None:
        """Scores that were seen for any of a group's faces tell of the whole group."""
        audit, probe = self.store.audit, case.probe(probe_id)
        pooled = {it.sha256 for search in probe.searches for it in search.pooled}
        for it in (it for it in pool.others if it.sha256 not in pooled):
            if seen := earlier_unblinding(audit, probe.id, it.sha256, it.face, it.video):
                if seen not in [entry.event for entry in probe.unblindings]:
                    audit.record(seen, case.id)
                return

    def _listings(self, case: Case, probe: CaseProbe, result: SearchResult) -> list[CaseListing]:
        """Give each candidate a key, which stays the same in every search of the probe."""
        key_of = {it.subject: it.key for it in probe.candidates}
        taken = case.keys
        return [
            CaseListing(
                **vars(it.to_record()),
                key=key_of.get(it.subject) or new_key(taken),
                photos=self.kept_photos(it.photo),
            )
            for it in result.candidates
        ]

    def _kept(self, enrolled: GalleryPhoto) -> CasePhoto:
        original, folder = enrolled.original, self.store.gallery.originals
        if original is None:
            with suppress(FileError):
                if (photo := read_photo(enrolled.path)).sha256 == enrolled.sha256:
                    original = store_original(folder, photo.data, photo.sha256, photo.extension)
        face = FaceRecord(**enrolled.face.to_dict())
        return CasePhoto(sha256=enrolled.sha256, original=original, face=face, date=enrolled.taken)


def new_key(taken: set[str]) -> str:
    """Draw a candidate's key that is not yet `taken`, and add it to those."""
    while (key := "".join(secrets.choice(_KEY_LETTERS) for _ in range(4))) in taken:
        pass
    taken.add(key)
    return key


def _differs(before: ProbeState, now: ProbeState) -> bool:
    """Eyes are recorded to a hundredth of a pixel, and a stretch and back can tip the rounding."""
    return np.abs(np.subtract(before.eyes, now.eyes)).max() > 0.015 or before.edit != now.edit
