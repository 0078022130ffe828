"""Adding probes to a case, and searching within it."""

import json
import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facetool.audit.log import AuditLog, Details
from facetool.cases.case import Case, CasePhoto, CaseProbe, CaseSearch, build_case
from facetool.cases.pool import Pool, PooledFace
from facetool.cases.store import CaseBook
from facetool.cases.unblinding import earlier_scoring, record_unblinding, search_history
from facetool.errors import FacetoolError, FileError
from facetool.extraction.probe import Probe
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.imaging.decode import read_photo
from facetool.imaging.edit import Edit
from facetool.job import Job
from facetool.models.registry import AUTO
from facetool.search.gallery_search import DEFAULT_TOP, Searcher
from facetool.search.results import SearchResult
from facetool.store.originals import store_original
from facetool.tags import Tags

MAX_CASE_CANDIDATES = 200
_FEWEST_BLIND_CANDIDATES = 5
_KEY_LETTERS = "ACDEFGHJKLMNPQRTUVWXY"


@dataclass(frozen=True)
class CaseSearchResult:
    case: Case
    probe: CaseProbe
    result: SearchResult | None
    """None while the case is blind to this examiner."""

    opened: Probe
    """The face that was searched. Of a group, it is the leading one."""


class CaseSearching(CaseBook):
    def __init__(self, audit: AuditLog, gallery: Gallery, searcher: Searcher) -> None:
        super().__init__(audit, gallery)
        self._searcher = searcher

    def add_probe(self, name: str, probe: Probe, video: Details | None = None) -> CaseProbe:
        """Add the probe, or record the change if its edit or eyes differ from the case's.

        For a frame, `video` has its video's `sha256` and its `timestamp`.
        """
        photo, face = probe.original, probe.face_in_original()
        state = json.loads(json.dumps(probe.to_dict())) | {"file_name": Path(photo.name).name}
        state |= {"video": video} if video else {}
        with self._database.writing():
            case = self.open_for_change(name)
            state["original"] = store_original(
                self._gallery.originals, photo.data, photo.sha256, photo.extension
            )
            known = case.probe_showing(photo.sha256, face)
            probe_id = known.id if known else secrets.token_hex(6)
            if known is None:
                earlier = case.is_blind and earlier_scoring(
                    self._audit, photo.sha256, face, video, probe_id
                )
                self._audit.record("add-probe", {"probe": probe_id}, {"probe": state}, case.id)
                if earlier:
                    record_unblinding(self._audit, case.id, probe_id, earlier)
            elif _is_correction(known.states[-1].details["probe"], state):
                self._audit.record("correct-probe", {"probe": probe_id}, {"probe": state}, case.id)
        return self.get(name).probe(probe_id)

    def search(
        self,
        name: str,
        probe: Probe,
        tags: Tags | None = None,
        *,
        matcher: str = AUTO,
        top: int = DEFAULT_TOP,
        job: Job | None = None,
        pool: Pool | None = None,
        video: Details | None = None,
    ) -> CaseSearchResult:
        """`pool` and `video` are for `Groups`, which searches with more faces, and with frames."""
        case, tags = self.open_for_change(name), probe.tags if tags is None else tags
        if case.is_review_copy or top > MAX_CASE_CANDIDATES:
            limit = f"A case lists at most {MAX_CASE_CANDIDATES} candidates a search."
            raise FacetoolError(
                "A review copy cannot be searched." if case.is_review_copy else limit
            )
        if case.is_blind and top > 0:  # The search itself refuses any other length.
            # Lists of changing length would give the ranks away.
            first = next((s for p in case.probes for s in p.searches), None)
            top = first.entry.details["top"] if first else max(top, _FEWEST_BLIND_CANDIDATES)
        others = [it.open for it in pool.others] if pool else []
        result = self._searcher.search(probe, tags, matcher, top, job or Job(), others)
        if pool and pool.caution:
            result = replace(result, notes=(pool.caution, *result.notes))
        with self._database.writing():
            probe_id = (known := self.add_probe(name, probe, video)).id
            details: Details = result.to_record() | {"requested_matcher": matcher, "top": top}
            self._add_photos(
                details["candidates"], result, build_case(self.entries(name), ""), probe_id
            )
            facts: Details = {"probe": probe_id}
            history = search_history(self._audit, probe.photo.sha256, probe.face_in_original())
            if history and not known.searches:
                facts["earlier_searches"] = len(history)
            if pool:
                if case.is_blind:
                    self._note_earlier_scoring(case, known, pool)
                facts["group"], details["pool"] = pool.group, pool.keep(self._gallery.originals)
            result = self._searcher.record(result, details, case.id, facts)
        case = self.get(name)
        searched = case.probe(probe_id)
        return CaseSearchResult(case, searched, None if searched.is_masked else result, probe)

    def search_again(self, name: str, probe: str | int, job: Job | None = None) -> CaseSearchResult:
        """Repeat the probe's latest search on the gallery as it is now; see its `new_keys`."""
        known = self.open_for_change(name).probe(probe)
        if not known.searches:
            raise FacetoolError(f"Probe {known.number} has not been searched yet.")
        last = known.searches[-1].entry.details
        tags, matcher = Tags(**last["tags"]), last["requested_matcher"]
        probe_now, pool = self.open_probe(known), self._pool_of(known.searches[-1])
        return self.search(
            name, probe_now, tags, matcher=matcher, top=last["top"], job=job, pool=pool
        )

    def _pool_of(self, search: CaseSearch) -> Pool | None:
        """From the case's own copies, so it is the same whatever has become of the group."""
        others = []
        for it in search.pooled:
            kept = self.open_photo(photo := CasePhoto.from_dict(it), it["file_name"])
            others.append(PooledFace.of(kept.photo, kept.required_face(), it["video"], photo.edit))
        pool = search.pool
        return Pool(pool["group"], pool["size"], others, pool["caution"]) if pool else None

    def _note_earlier_scoring(self, case: Case, probe: CaseProbe, pool: Pool) -> None:
        """Scores that were seen for any of a group's faces tell of the whole group."""
        pooled = {it["sha256"] for search in probe.searches for it in search.pooled}
        for it in (it for it in pool.others if it.sha256 not in pooled):
            if earlier := earlier_scoring(self._audit, it.sha256, it.face, it.video, probe.id):
                noted = {(e.facts["cause"], e.facts["cause_at"]) for e in probe.unblindings}
                if (earlier.action, earlier.at) not in noted:
                    record_unblinding(self._audit, case.id, probe.id, earlier)
                return

    def _add_photos(
        self, listed: list[Details], result: SearchResult, case: Case, probe_id: str
    ) -> None:
        """Give each candidate a key, and the photos that the case must be able to show for ever."""
        key_of = {it.subject: it.key for it in case.probe(probe_id).candidates}
        taken = {it.key for probe in case.probes for it in probe.candidates}
        for item, candidate in zip(listed, result.candidates, strict=True):
            while candidate.subject not in key_of:
                key = "".join(secrets.choice(_KEY_LETTERS) for _ in range(4))
                key_of |= {} if key in taken else {candidate.subject: key}
                taken.add(key)
            others = (p for p in self._gallery.photos_of(candidate.subject) if p != candidate.photo)
            item["key"] = key_of[candidate.subject]
            item["photos"] = [self._kept(photo) for photo in (candidate.photo, *others)]

    def _kept(self, enrolled: GalleryPhoto) -> Details:
        original = enrolled.original
        if original is None:
            with suppress(FileError):
                if (photo := read_photo(enrolled.path)).sha256 == enrolled.sha256:
                    original = store_original(
                        self._gallery.originals, photo.data, photo.sha256, photo.extension
                    )
        face = enrolled.face.to_dict()
        return {
            "sha256": enrolled.sha256,
            "original": original,
            "face": face,
            "date": enrolled.taken,
        }


def _is_correction(before: Details, now: Details) -> bool:
    """Eyes are recorded to a hundredth of a pixel, and a stretch and back can tip the rounding."""
    has_moved = np.abs(np.subtract(before["eyes"], now["eyes"])).max() > 0.015
    return has_moved or Edit.from_dict(before["edit"]) != Edit.from_dict(now["edit"])
