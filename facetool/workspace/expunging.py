"""Removing a subject from everything that the workspace holds."""

import json
from dataclasses import dataclass, replace

from facetool.casework.audit import AuditLog, Entry
from facetool.casework.blinding import case_for
from facetool.casework.case import Case, build_case
from facetool.casework.redaction import Person, parts_of, redacted, without_mentions
from facetool.errors import FacetoolError, naming_file
from facetool.gallery.records import Gallery
from facetool.gallery.templates import erase_subject
from facetool.matching.reference import fingerprints
from facetool.workspace.models import Models
from facetool.workspace.recording import record_unblinding


@dataclass(frozen=True)
class Holding:
    """A case that holds the subject."""

    case: str
    status: str
    blocks: bool


@dataclass(frozen=True)
class Expunction:
    subject: str
    photos: int
    cases: list[Holding]

    @property
    def is_blocked(self) -> bool:
        return any(holding.blocks for holding in self.cases)

    def describe(self) -> list[str]:
        lines = [f"{self.subject} has {self.photos} enrolled photo{'s' * (self.photos != 1)}."]
        for holding in self.cases:
            effect = "blocks the removal" if holding.blocks else "will keep a marked gap"
            lines.append(f"Case {holding.case} ({holding.status}) {effect}.")
        return lines if self.cases else [*lines, "No case holds them."]


class Expunger:
    def __init__(self, audit: AuditLog, gallery: Gallery, models: Models) -> None:
        self._audit, self._gallery, self._models = audit, gallery, models

    def plan(self, subject: str) -> Expunction:
        plan, person, entries, cases = self._find(subject)
        # That a blind list holds this subject is a name given away.
        listing = {
            e.facts.get("probe")
            for e in entries
            if any(person.is_shown_by(it, e) for it in e.details.get("candidates", ()))
        }
        cause = Entry("removal preview", self._audit.examiner, self._audit.account)
        for case in cases:
            for probe in case_for(case.entries, self._audit.examiner).probes:
                if probe.is_masked and probe.id in listing:
                    record_unblinding(self._audit, case.id, probe.id, cause)
        return plan

    def expunge(self, subject: str) -> Expunction:
        """Files go first and records last, so that a second try finishes an interrupted one."""
        database = self._audit.database
        self.plan(subject)  # A refusal names the cases too.
        with database.writing():
            plan, person, entries, cases = self._find(subject)
            if plan.is_blocked:
                raise FacetoolError(
                    " ".join([f"{subject} cannot be expunged.", *plan.describe()[1:]])
                )
            photos = self._gallery.photos_of(subject)
            for sha256 in person.photos:
                for path in self._gallery.originals.glob(f"{sha256[:2]}/{sha256}.*"):
                    with naming_file(path):
                        path.unlink()
            if photos:
                erase_subject(database, self._gallery.templates, photos[0].subject_id)
            stale = self._models.forget(fingerprints([subject, *person.photos]))
            self._gallery.remove_subject(subject)

            changed = redacted(entries, person)
            for case in cases:
                whole = [replace(e, details=changed.get(e.uid, e.details)) for e in case.entries]
                self._clean_drafts(build_case(whole, ""), person)
            self._audit.record(
                "expunge", {"photos": len(photos), "redacted": self._audit.redact(changed)}
            )
            for case in cases:
                self._audit.record("gap", case_id=case.id)
        self._models.delete_sets(stale)
        database.erase_deleted()
        return plan

    def _clean_drafts(self, case: Case, person: Person) -> None:
        database = self._audit.database
        gaps = {c.key for p in case.probes for c in p.candidates if c.is_expunged or not p.photo}
        for row, key, opinion in database.rows(
            "SELECT rowid, candidate, opinion FROM drafts WHERE case_id = ?", case.id
        ):
            if key in gaps:
                database.rows("DELETE FROM drafts WHERE rowid = ?", row)
            else:
                cleaned = json.dumps(without_mentions(json.loads(opinion), person))
                database.rows("UPDATE drafts SET opinion = ? WHERE rowid = ?", cleaned, row)

    def _find(self, subject: str) -> tuple[Expunction, Person, list[Entry], list[Case]]:
        subject = subject.encode(errors="replace").decode()
        photos = self._gallery.photos_of(subject)
        person = Person(subject, {photo.name for photo in photos}, set(), is_enrolled=bool(photos))
        hashes, names = {photo.sha256 for photo in photos}, set(person.names)
        for entry in self._audit.mentioning(subject):
            for part in (it for it in parts_of(entry.details) if person.is_shown_by(it, entry)):
                names.add(part.get("name", ""))
                hashes.update(
                    photo["sha256"] for photo in part.get("photos", ()) if "sha256" in photo
                )
        # A group photo that someone else is enrolled from stays, as theirs.
        alone = {
            h
            for h in hashes
            if all(p.subject == subject for p in self._gallery.photos_with_content(h))
        }
        person = replace(person, names=names, photos=alone)

        mentions = {e.uid: e for text in (subject, *alone) for e in self._audit.mentioning(text)}
        held = [
            e
            for e in mentions.values()
            if any(person.is_shown_by(p, e) for p in parts_of(e.details))
        ]
        if not (photos or held):
            raise FacetoolError(f"There is no subject '{subject}' in the gallery or in any case.")
        case_ids = dict.fromkeys(entry.case_id for entry in held if entry.case_id)
        cases = [build_case(self._audit.of_case(case_id), "") for case_id in case_ids]
        holdings = [Holding(c.name, c.status, not c.is_closed or c.is_on_hold) for c in cases]
        entries = [e for e in held if not e.case_id] + [e for case in cases for e in case.entries]
        return Expunction(subject, len(photos), holdings), person, entries, cases
