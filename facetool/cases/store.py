"""Opening, reading and closing cases. Each step is an audit entry."""

import json
import uuid

from facetool.audit.log import AuditLog, Entry
from facetool.cases.blinding import case_for, is_finished
from facetool.cases.case import Case, CasePhoto, CaseProbe, build_case, is_same_examiner
from facetool.cases.opinion import Opinion, checked_text
from facetool.errors import FacetoolError
from facetool.extraction.probe import Probe
from facetool.gallery.records import Gallery
from facetool.imaging.decode import decode_photo
from facetool.imaging.face import Face
from facetool.store.originals import read_unchanged

_MAX_NAME_LENGTH = 100


class CaseBook:
    """What searching and adjudicating both stand on."""

    def __init__(self, audit: AuditLog, gallery: Gallery) -> None:
        self._audit, self._gallery, self._database = audit, gallery, audit.database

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

    def open_for_change(self, name: str) -> Case:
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

    def add_note(self, name: str, text: str) -> None:
        self._audit.record(
            "note", details={"text": required_note(text)}, case_id=self.open_for_change(name).id
        )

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

    def open_probe(self, probe: CaseProbe) -> Probe:
        """With its crop, turn, stretch and eyes as they were left."""
        if probe.photo is None:
            raise FacetoolError(f"Probe {probe.number} has been expunged.")
        whole = self.open_photo(probe.photo, probe.file_name)
        return Probe.of(whole.photo, whole.required_face(), probe.photo.edit)

    def open_photo(self, photo: CasePhoto, title: str = "the candidate's photo") -> Probe:
        """The untouched original, checked against its hash."""
        if photo.original is None:
            raise FacetoolError(
                "This photo was linked, and could not be read at the time of the search."
            )
        data = read_unchanged(self._gallery.originals / photo.original, photo.sha256)
        return Probe.of(decode_photo(data, title), Face(**photo.face))


def required_note(text: str) -> str:
    if not checked_text(text):
        raise FacetoolError("The note is empty.")
    return text.strip()
