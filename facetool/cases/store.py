"""Load a case from the workspace: its entries, the examiner's drafts, and its photos."""

import json

from facetool.audit.chain import AlteredRecordError, parsing
from facetool.audit.entry import Entry
from facetool.audit.events.opinion import Opinion
from facetool.audit.events.photos import CasePhoto, EvidencePhoto
from facetool.audit.log import AuditLog
from facetool.cases.blinding import case_for
from facetool.cases.case import Case, CaseProbe
from facetool.cases.exposure import unlogged_scores
from facetool.cases.folding import build_case
from facetool.errors import FacetoolError
from facetool.extraction.probe import Probe, recorded_edit, recorded_face
from facetool.gallery.records import Gallery
from facetool.imaging.decode import decode_photo
from facetool.store.database import Database
from facetool.store.originals import read_unchanged

_MAX_NAME_LENGTH = 100
_OWN_DRAFTS = "case_id = ? AND examiner = ? AND account IN (?, '')"


class CaseStore:
    """The cases of one workspace, by name."""

    def __init__(self, audit: AuditLog, gallery: Gallery) -> None:
        self.audit, self.gallery, self.database = audit, gallery, audit.database

    def names(self) -> list[str]:
        """Name every case, the newest first."""
        return self.database.column("SELECT CAST(name AS TEXT) FROM cases ORDER BY rowid DESC")

    def register(self, case_id: str, name: str) -> str:
        """Take a name for a new case, and return it as it is stored."""
        name = " ".join(name.split())
        if not (0 < len(name) <= _MAX_NAME_LENGTH and name.isprintable()):
            raise FacetoolError(
                f"A case's name is from 1 to {_MAX_NAME_LENGTH} printable characters."
            )
        if self._id_of(name):
            raise FacetoolError(f"There is already a case named '{name}'.")
        self.database.rows("INSERT INTO cases VALUES (?, ?)", case_id, name)
        return name

    def id_of(self, name: str) -> str:
        """Return the ID of the case with this name, in any letter case."""
        if case_id := self._id_of(name):
            return case_id
        raise FacetoolError(f"There is no case named '{name}'. `facetool case list` shows them.")

    def entries(self, name: str) -> list[Entry]:
        """Return all of a case's entries, verified, with nothing hidden."""
        entries = self.audit.of_case(self.id_of(name))
        if not entries or folded_name(entries[0].event.name) != folded_name(name):
            problem = f"the name '{name}' is on a case that was opened under another"
            raise AlteredRecordError.of(self.database, problem)
        return entries

    def show(self, name: str) -> Case:
        """Return the case for the examiner's eyes. Seeing a blind probe's scores is recorded."""
        case = self.get(name)
        if self.database.is_read_only or not unlogged_scores(case):
            return case
        with self.database.writing():
            for event in unlogged_scores(self.get(name)):
                self.audit.record(event, case.id)
            return self.get(name)

    def get(self, name: str) -> Case:
        """Return the case as the current examiner may see it, with their drafts."""
        case = case_for(self.entries(name), self.audit.author)
        query = f"SELECT candidate, opinion FROM drafts WHERE {_OWN_DRAFTS}"
        drafts = dict(self.database.rows(query, *self._draft_owner(case)))
        drafted = (it for it in case.probes if drafts and not it.keys.isdisjoint(drafts))
        for candidate in (it for probe in drafted for it in probe.candidates):
            if candidate.key in drafts:
                candidate.draft = read_draft(self.database, drafts[candidate.key])
        return case

    def open_for_change(self, name: str, is_whole: bool = False) -> Case:
        """Return the case, or refuse if it is closed. One that `is_whole` is not for showing."""
        case = build_case(self.entries(name)) if is_whole else self.get(name)
        if case.is_closed:
            raise FacetoolError(f"Case {case.name} is closed. Reopen it to change it.")
        return case

    def put_draft(self, case: Case, key: str, opinion: Opinion | None) -> None:
        """Replace the examiner's draft on a candidate. None discards it."""
        place = (*self._draft_owner(case), key)
        self.database.rows(f"DELETE FROM drafts WHERE {_OWN_DRAFTS} AND candidate = ?", *place)
        if opinion is not None:
            text = json.dumps(opinion.to_dict())
            self.database.rows("INSERT INTO drafts VALUES (?, ?, ?, ?, ?)", *place, text)

    def draft_count(self, case: Case) -> int:
        """Count the drafts of every examiner in a case."""
        return self.database.value("SELECT count(*) FROM drafts WHERE case_id = ?", case.id)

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
        video = photo.video if isinstance(photo, EvidencePhoto) else None
        original = decode_photo(data, title)
        return Probe.of(original, recorded_face(photo), recorded_edit(photo), video)

    def _id_of(self, name: str) -> str | None:
        # The index serves a name as it is stored. Any other spelling reads them all.
        query = """SELECT coalesce((SELECT id FROM cases WHERE name = ?),
                                   (SELECT id FROM cases WHERE casefold(name) = ?))"""
        return self.database.value(query, name.encode(errors="replace").decode(), folded_name(name))

    def _draft_owner(self, case: Case) -> tuple[str, str, str]:
        return case.id, self.audit.author.folded_name, self.audit.account


def read_draft(database: Database, stored: str) -> Opinion:
    """Return the opinion in a draft's row."""
    with parsing(database, "a draft"):
        return Opinion.from_dict(json.loads(stored))


def folded_name(name: str) -> str:
    """Return a case's name in the form by which two spellings of it are one."""
    return " ".join(name.split()).casefold().encode(errors="replace").decode()
