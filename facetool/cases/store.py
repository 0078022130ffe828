"""Load a case from the workspace: its entries, the examiner's drafts, and its photos."""

import json

from facetool.audit.events.opinion import Opinion
from facetool.audit.events.photos import CasePhoto
from facetool.audit.log import AuditLog, Entry
from facetool.cases.blinding import case_for
from facetool.cases.case import Case, CaseProbe, is_by
from facetool.errors import FacetoolError
from facetool.extraction.probe import Probe, recorded_edit, recorded_face
from facetool.gallery.records import Gallery
from facetool.imaging.decode import decode_photo
from facetool.store.originals import read_unchanged

_MAX_NAME_LENGTH = 100


class CaseStore:
    """The cases of one workspace, by name."""

    def __init__(self, audit: AuditLog, gallery: Gallery) -> None:
        self.audit, self.gallery, self.database = audit, gallery, audit.database

    def names(self) -> list[str]:
        """Name every case, the newest first."""
        return self.database.column("SELECT name FROM cases ORDER BY rowid DESC")

    def register(self, case_id: str, name: str) -> str:
        """Take a name for a new case, and return it as it is stored."""
        name = " ".join(name.split())
        if not (0 < len(name) <= _MAX_NAME_LENGTH and name.isprintable()):
            raise FacetoolError(
                f"A case's name is from 1 to {_MAX_NAME_LENGTH} printable characters."
            )
        if name.casefold() in map(str.casefold, self.names()):
            raise FacetoolError(f"There is already a case named '{name}'.")
        self.database.rows("INSERT INTO cases VALUES (?, ?)", case_id, name)
        return name

    def entries(self, name: str) -> list[Entry]:
        """Return all of a case's entries, with nothing hidden. An interface calls `get`."""
        wanted = " ".join(name.split()).casefold().encode(errors="replace").decode()
        case_id = self.database.value("SELECT id FROM cases WHERE casefold(name) = ?", wanted)
        if case_id is None:
            raise FacetoolError(
                f"There is no case named '{name}'. `facetool case list` shows them."
            )
        return self.audit.of_case(case_id)

    def get(self, name: str) -> Case:
        """Return the case as the current examiner may see it, with their drafts."""
        case = case_for(self.entries(name), self.audit.examiner)
        query = "SELECT candidate, opinion FROM drafts WHERE case_id = ? AND examiner = ?"
        drafts = dict(self.database.rows(query, case.id, self.audit.examiner.casefold()))
        for candidate in (it for probe in case.probes for it in probe.candidates):
            if candidate.key in drafts:
                candidate.draft = Opinion.from_dict(json.loads(drafts[candidate.key]))
        return case

    def open_for_change(self, name: str) -> Case:
        """Return the case, or refuse if this examiner may not add to it."""
        case = self.get(name)
        if case.is_closed:
            raise FacetoolError(f"Case {case.name} is closed. Reopen it to change it.")
        searches = (it.entry for probe in case.probes for it in probe.searches)
        if case.is_review_copy and any(is_by(it, case.viewer) for it in searches):
            raise FacetoolError(
                f"The first examiner is also named '{case.viewer}', so your review would replace "
                "their opinion. Set your own name on the Cases screen, or with --examiner."
            )
        return case

    def put_draft(self, case: Case, key: str, opinion: Opinion | None) -> None:
        """Replace the examiner's draft on a candidate. None discards it."""
        place = (case.id, self.audit.examiner.casefold(), key)
        self.database.rows(
            "DELETE FROM drafts WHERE (case_id, examiner, candidate) = (?, ?, ?)", *place
        )
        if opinion is not None:
            text = json.dumps(opinion.to_dict())
            self.database.rows("INSERT INTO drafts VALUES (?, ?, ?, ?)", *place, text)

    def open_probe(self, probe: CaseProbe) -> Probe:
        """Read a case's probe as it was last corrected."""
        if probe.photo is None:
            raise FacetoolError(f"Probe {probe.number} has been expunged.")
        return self.open_photo(probe.photo, probe.file_name)

    def open_photo(self, photo: CasePhoto, title: str = "the candidate's photo") -> Probe:
        """Read the case's copy, checked against its hash, with its recorded face and edit."""
        if photo.original is None:
            raise FacetoolError(
                "This photo was linked, and could not be read at the time of the search."
            )
        data = read_unchanged(self.gallery.originals / photo.original, photo.sha256)
        return Probe.of(decode_photo(data, title), recorded_face(photo), recorded_edit(photo))
