"""Cases: opening them, searching within them, and adjudicating. Each step is an audit entry."""

import json
import secrets
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2

from facetool.casework.audit import AuditLog, Details, Entry
from facetool.casework.blinding import case_for, is_finished
from facetool.casework.case import Case, CasePhoto, CaseProbe, build_case, is_same_examiner
from facetool.casework.opinion import Opinion, checked_text
from facetool.errors import FacetoolError, FileError
from facetool.gallery.originals import read_unchanged, store_original
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.imaging.align import transform_points
from facetool.imaging.decode import decode_photo, read_photo
from facetool.imaging.edit import Edit
from facetool.imaging.face import Face
from facetool.job import Job
from facetool.tags import NO_TAGS, Tags
from facetool.workspace.models import AUTO
from facetool.workspace.probe import Probe
from facetool.workspace.recording import (
    earlier_scoring,
    is_about,
    record_unblinding,
    record_unblindings,
)
from facetool.workspace.results import SearchResult
from facetool.workspace.searching import DEFAULT_TOP, Searcher

MAX_CASE_CANDIDATES = 200
_MAX_NAME_LENGTH = 100
_FEWEST_BLIND_CANDIDATES = 5
_KEY_LETTERS = "ACDEFGHJKLMNPQRTUVWXY"


@dataclass(frozen=True)
class CaseSearchResult:
    case: Case
    probe: CaseProbe
    result: SearchResult | None
    """None while the case is blind to this examiner."""


class Cases:
    """A case is named by its name, and every view of it is the current examiner's."""

    def __init__(self, audit: AuditLog, gallery: Gallery, searcher: Searcher) -> None:
        self._audit, self._gallery, self._searcher = audit, gallery, searcher
        self._database = audit.database

    def names(self) -> list[str]:
        """The newest first."""
        return [
            name for (name,) in self._database.rows("SELECT name FROM cases ORDER BY rowid DESC")
        ]

    def create(self, name: str, *, blind: bool = False) -> Case:
        case_id = uuid.uuid4().hex
        with self._database.writing():
            name = self.register(case_id, name)
            self._audit.record("open-case", {"blind": blind}, {"name": name}, case_id)
        return self.get(name)

    def register(self, case_id: str, name: str) -> str:
        name = " ".join(name.split())
        if not (0 < len(name) <= _MAX_NAME_LENGTH and name.isprintable()):
            raise FacetoolError(
                f"A case's name is from 1 to {_MAX_NAME_LENGTH} printable characters."
            )
        if name.casefold() in map(str.casefold, self.names()):
            raise FacetoolError(f"There is already a case named '{name}'.")
        self._database.rows("INSERT INTO cases VALUES (?, ?)", case_id, name)
        return name

    def entries(self, name: str) -> list[Entry]:
        """Unfiltered, for the layers that do the filtering. An interface calls `get`."""
        wanted = " ".join(name.split()).casefold().encode(errors="replace").decode()
        case_id = self._database.value("SELECT id FROM cases WHERE casefold(name) = ?", wanted)
        if case_id is None:
            raise FacetoolError(
                f"There is no case named '{name}'. `facetool case list` shows them."
            )
        return self._audit.of_case(case_id)

    def get(self, name: str) -> Case:
        case = case_for(self.entries(name), self._audit.examiner)
        query = "SELECT candidate, opinion FROM drafts WHERE case_id = ? AND examiner = ?"
        drafts = dict(self._database.rows(query, case.id, self._audit.examiner.casefold()))
        for candidate in (
            it for probe in case.probes for it in probe.candidates if it.key in drafts
        ):
            candidate.draft = Opinion.from_dict(json.loads(drafts[candidate.key]))
        return case

    def add_note(self, name: str, text: str) -> None:
        self._audit.record("note", details={"text": _required(text)}, case_id=self._open(name).id)

    def set_closed(self, name: str, is_closed: bool) -> None:
        if (case := self.get(name)).is_closed != is_closed:
            self._audit.record("close" if is_closed else "reopen", case_id=case.id)

    def set_hold(self, name: str, is_on_hold: bool) -> None:
        """A legal hold blocks the removal of anyone in the case, open or closed."""
        if (case := self.get(name)).is_on_hold != is_on_hold:
            self._audit.record("hold" if is_on_hold else "release", case_id=case.id)

    def reveal(self, name: str) -> None:
        """See the whole case without giving an opinion, as a supervisor would. It is recorded."""
        case = build_case(self.entries(name), self._audit.examiner)
        for probe in case.probes:
            examiners = {d.entry.examiner for it in probe.candidates for d in it.decisions}
            if (
                case.is_blind
                and probe.candidates
                and not any(is_finished(probe, e) for e in examiners)
            ):
                raise FacetoolError(
                    f"Case {case.name} stays blind until someone has decided on every candidate."
                )
        self._audit.record("reveal", case_id=case.id)

    def add_probe(self, name: str, probe: Probe) -> CaseProbe:
        """Add the probe, or record the change if its crop, turn or eyes differ from the case's."""
        photo, face = probe.original, probe.face_in_original()
        state = json.loads(json.dumps(probe.to_dict())) | {"file_name": Path(photo.name).name}
        with self._database.writing():
            case = self._open(name)
            state["original"] = store_original(
                self._gallery.originals, photo.data, photo.sha256, photo.extension
            )
            same_file = (it for it in case.probes if it.photo and it.photo.sha256 == photo.sha256)
            known = next((it for it in same_file if is_about(it.states[-1], face)), None)
            probe_id = known.id if known else secrets.token_hex(6)
            if known is None:
                earlier = case.is_blind and earlier_scoring(self._audit, photo.sha256, face)
                self._audit.record("add-probe", {"probe": probe_id}, {"probe": state}, case.id)
                if earlier:
                    record_unblinding(self._audit, case.id, probe_id, earlier)
            elif any(
                known.states[-1].details["probe"][key] != state[key] for key in ("edit", "eyes")
            ):
                self._audit.record("correct-probe", {"probe": probe_id}, {"probe": state}, case.id)
        return self.get(name).probe(probe_id)

    def note_features(self, name: str, probe: str | int, text: str) -> None:
        """The probe's own features, which a blind case needs before it shows any candidate."""
        case = self._open(name)
        self._audit.record(
            "note-features", {"probe": case.probe(probe).id}, {"text": _required(text)}, case.id
        )

    def search(
        self,
        name: str,
        probe: Probe,
        tags: Tags = NO_TAGS,
        *,
        matcher: str = AUTO,
        top: int = DEFAULT_TOP,
        job: Job | None = None,
    ) -> CaseSearchResult:
        case = self._open(name)
        if case.is_review_copy or top > MAX_CASE_CANDIDATES:
            limit = f"A case lists at most {MAX_CASE_CANDIDATES} candidates a search."
            raise FacetoolError(
                "A review copy cannot be searched." if case.is_review_copy else limit
            )
        if case.is_blind and top > 0:  # The search itself refuses any other length.
            # Lists of changing length would give the ranks away.
            first = next((s for p in case.probes for s in p.searches), None)
            top = first.entry.details["top"] if first else max(top, _FEWEST_BLIND_CANDIDATES)
        result = self._searcher.search(probe, tags, matcher, top, job or Job())
        with self._database.writing():
            probe_id = self.add_probe(name, probe).id
            details: Details = result.to_record() | {"requested_matcher": matcher, "top": top}
            self._add_photos(
                details["candidates"], result, build_case(self.entries(name), ""), probe_id
            )
            result = self._searcher.record(result, details, case.id, {"probe": probe_id})
        case = self.get(name)
        return CaseSearchResult(
            case, case.probe(probe_id), None if case.probe(probe_id).is_masked else result
        )

    def search_again(self, name: str, probe: str | int, job: Job | None = None) -> CaseSearchResult:
        """Repeat the probe's latest search on the gallery as it is now; see its `new_keys`."""
        known = self._open(name).probe(probe)
        if not known.searches:
            raise FacetoolError(f"Probe {known.number} has not been searched yet.")
        last = known.searches[-1].entry.details
        tags, matcher = Tags(**last["tags"]), last["requested_matcher"]
        return self.search(
            name, self.open_probe(known), tags, matcher=matcher, top=last["top"], job=job
        )

    def open_probe(self, probe: CaseProbe) -> Probe:
        """With its crop, turn and eyes as they were left."""
        if probe.photo is None:
            raise FacetoolError(f"Probe {probe.number} has been expunged.")
        whole, fields = (
            self.open_photo(probe.photo, probe.file_name),
            probe.states[-1].details["probe"]["edit"],
        )
        edit = Edit(fields["crop"] and tuple(fields["crop"]), fields["turns"])
        known = whole.required_face()
        points = transform_points(
            cv2.invertAffineTransform(edit.to_original(whole.photo)), known.points
        )
        face = Face(points, known.confidence, known.manual)
        return Probe(edit.apply(whole.photo), (face,), face, whole.photo, edit)

    def open_photo(self, photo: CasePhoto, title: str = "the candidate's photo") -> Probe:
        """The untouched original, checked against its hash."""
        if photo.original is None:
            raise FacetoolError(
                "This photo was linked, and could not be read at the time of the search."
            )
        data = read_unchanged(self._gallery.originals / photo.original, photo.sha256)
        return Probe.of(decode_photo(data, title), Face(**photo.face))

    def view_candidate(self, name: str, key: str, photo: int = 0) -> Probe:
        """One of a candidate's photos. Looking is recorded."""
        case = self.get(name)
        probe, candidate = case.candidate(key)
        if not 0 <= photo < len(candidate.photos):
            raise FacetoolError(f"{candidate.title} has no photo to show.")
        opened = self.open_photo(candidate.photos[photo], candidate.title)
        self._audit.record(
            "view", {"probe": probe.id, "candidate": candidate.key, "photo": photo}, case_id=case.id
        )
        return opened

    def save_draft(self, name: str, key: str, opinion: Opinion | None) -> None:
        """Drafts are the examiner's own, and can change until `commit`. None discards one."""
        with self._database.writing():
            case = self._open(name)
            if (candidate := case.candidate(key)[1]).is_expunged:
                raise FacetoolError("This candidate has been expunged.")
            self._put_draft(case, candidate.key, opinion)

    def commit(self, name: str, probe: str | int | None = None) -> int:
        """Make a decision of each draft with a conclusion, on one probe or on all of them."""
        with self._database.writing():
            case = self._open(name)
            return sum(
                self._commit(case, it)
                for it in (case.probes if probe is None else [case.probe(probe)])
            )

    def _commit(self, case: Case, probe: CaseProbe) -> int:
        examiner = self._audit.examiner
        has_revealed = any(
            e.action == "reveal" and is_same_examiner(e.examiner, examiner) for e in case.entries
        )
        is_blind = probe.is_masked and not (probe.unblindings or has_revealed)
        drafted = [
            (it, it.draft)
            for it in probe.candidates
            if it.draft and it.draft.conclusion is not None
        ]
        # In rank order, the log would show the ranks to an examiner who is still blind.
        for candidate, draft in sorted(drafted, key=lambda pair: pair[0].key):
            # Between two decisions on one candidate, the examiner may have seen everything.
            facts = {
                "probe": probe.id,
                "candidate": candidate.key,
                "blind": is_blind and not candidate.decision_of(examiner),
            }
            self._audit.record("decide", facts, {"opinion": draft.to_dict()}, case.id)
            self._put_draft(case, candidate.key, None)
        if (
            probe.is_masked
            and probe.photo
            and not (now := self.get(case.name).probe(probe.id)).is_masked
        ):
            record_unblindings(self._audit, now.searches[-1].entry, [probe.photo.sha256])
        return len(drafted)

    def _put_draft(self, case: Case, key: str, opinion: Opinion | None) -> None:
        place = (case.id, self._audit.examiner.casefold(), key)
        self._database.rows(
            "DELETE FROM drafts WHERE (case_id, examiner, candidate) = (?, ?, ?)", *place
        )
        if opinion is not None:
            self._database.rows(
                "INSERT INTO drafts VALUES (?, ?, ?, ?)", *place, json.dumps(opinion.to_dict())
            )

    def _open(self, name: str) -> Case:
        case = self.get(name)
        if case.is_closed:
            raise FacetoolError(f"Case {case.name} is closed. Reopen it to change it.")
        searchers = (it.entry.examiner for probe in case.probes for it in probe.searches)
        if case.is_review_copy and any(is_same_examiner(it, case.viewer) for it in searchers):
            raise FacetoolError(
                f"The first examiner is also named '{case.viewer}', so your review would replace "
                "their opinion. Set your own name on the Cases screen, or with --examiner."
            )
        return case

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


def _required(text: str) -> str:
    if not checked_text(text):
        raise FacetoolError("The note is empty.")
    return text.strip()
