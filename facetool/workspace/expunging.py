"""Removing a subject from everything that the workspace holds."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from facetool.audit.events.base import records_in
from facetool.audit.events.cases import CaseSearched, GapLeft, Unblinded
from facetool.audit.events.gallery import Expunged
from facetool.audit.events.opinion import Opinion
from facetool.audit.events.photos import CasePhoto
from facetool.audit.events.searches import Listing
from facetool.audit.log import AuditLog, Entry, entries_of, now
from facetool.audit.redaction import Person, redacted, without_mentions
from facetool.cases.blinding import case_for
from facetool.cases.case import Case
from facetool.cases.folding import build_case
from facetool.cases.unblinding import REMOVAL_PREVIEW
from facetool.errors import FacetoolError, FileError
from facetool.gallery.records import Gallery
from facetool.groups.collection_store import CollectionStore
from facetool.matching.reference import fingerprints
from facetool.models.registry import Models
from facetool.wording import counted
from facetool.workspace.upkeep.erasure import finish_erasures, promise_erasure


@dataclass(frozen=True)
class Holding:
    """A case that holds the subject."""

    case: str
    status: str
    blocks: bool


@dataclass(frozen=True)
class Expunction:
    """What removing a subject touches, and whether a case blocks it."""

    subject: str
    photos: int
    cases: list[Holding]
    waiting: int = 0
    """Their photos in the review queue."""

    @property
    def is_blocked(self) -> bool:
        return any(holding.blocks for holding in self.cases)

    def describe(self) -> list[str]:
        """Say what is held of the subject and where, a line each."""
        lines = [f"{self.subject} has {counted(self.photos, 'enrolled photo')}."]
        if self.waiting:
            lines.append(f"Photos of theirs that wait for review: {self.waiting}.")
        for holding in self.cases:
            effect = "blocks the removal" if holding.blocks else "will keep a marked gap"
            lines.append(f"Case {holding.case} ({holding.status}) {effect}.")
        return lines if self.cases else [*lines, "No case holds them."]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"blocked": self.is_blocked}


@dataclass(frozen=True)
class _Found:
    plan: Expunction
    person: Person
    entries: list[Entry]
    cases: list[Case]


class Expunger:
    """Find a subject in the gallery, the log, the cases and the models, and remove them."""

    def __init__(self, audit: AuditLog, gallery: Gallery, models: Models) -> None:
        self._audit, self._gallery, self._models = audit, gallery, models

    def plan(self, subject: str) -> Expunction:
        """Find what an expunge would touch. For a blind case, asking is an unblinding."""
        found = self._find(subject)
        self._record_unblindings(found)
        return found.plan

    def expunge(self, subject: str) -> Expunction:
        """Remove the subject. The records go in one transaction, and the files after it."""
        finish_erasures(self._gallery)
        with self._audit.database.writing():
            found = self._find(subject)
            self._record_unblindings(found)  # A refusal names the cases too.
            if not found.plan.is_blocked:
                self._remove(found)
        if found.plan.is_blocked:
            reasons = found.plan.describe()[1:]
            raise FacetoolError(" ".join([f"{subject} cannot be expunged.", *reasons]))
        try:
            finish_erasures(self._gallery)
        except FileError as error:
            raise FacetoolError(
                f"{subject} has left the records, but is not yet erased from the disk: {error}. "
                "Once that is put right, `facetool gallery check` finishes it."
            ) from None
        return found.plan

    def _record_unblindings(self, found: _Found) -> None:
        """That a blind list holds this subject is a name given away."""
        listing = {
            search.event.probe_id
            for search in entries_of(found.entries, CaseSearched)
            if any(isinstance(it, Listing) for it in found.person.likenesses_in(search))
        }
        examiner = self._audit.examiner
        for case in found.cases:
            for it in case_for(case.entries, examiner).probes:
                if it.is_masked and it.id in listing:
                    event = Unblinded(
                        probe_id=it.id, cause=REMOVAL_PREVIEW, cause_by=examiner, cause_at=now()
                    )
                    self._audit.record(event, case.id)

    def _remove(self, found: _Found) -> None:
        person = found.person
        photos = self._gallery.photos_of(person.subject)
        stale = self._models.sets.forget(fingerprints([person.subject, *person.photos]))
        self._gallery.remove_subject(person.subject)
        CollectionStore(self._audit.database).erase(person.photos)
        subject_id = photos[0].subject_id if photos else 0
        promise_erasure(self._audit.database, subject_id, person.photos, stale)

        cleaned = redacted(found.entries, person)
        changed = [it for it, before in zip(cleaned, found.entries, strict=True) if it != before]
        self._audit.record(Expunged(photos=len(photos), redacted=self._audit.redact(changed)))
        for case in found.cases:
            self._clean_drafts(build_case([it for it in cleaned if it.case_id == case.id]), person)
            self._audit.record(GapLeft(), case.id)

    def _clean_drafts(self, case: Case, person: Person) -> None:
        database = self._audit.database
        gaps = {c.key for p in case.probes for c in p.candidates if c.is_expunged or not p.photo}
        for row, key, opinion in database.rows(
            "SELECT rowid, candidate, opinion FROM drafts WHERE case_id = ?", case.id
        ):
            if key in gaps:
                database.rows("DELETE FROM drafts WHERE rowid = ?", row)
            else:
                draft = without_mentions(Opinion.from_dict(json.loads(opinion)), person)
                cleaned = json.dumps(draft.to_dict())
                database.rows("UPDATE drafts SET opinion = ? WHERE rowid = ?", cleaned, row)

    def _find(self, subject: str) -> _Found:
        subject = self._gallery.spelling_of(subject)
        photos = self._gallery.photos_of(subject)
        waiting = self._gallery.waiting.of_subject(subject)
        person = Person(
            subject, {photo.name for photo in photos}, set(), is_enrolled=bool(photos or waiting)
        )
        hashes, names = {photo.sha256 for photo in photos}, set(person.names)
        names.update(it.record.name for it in waiting)
        enrolled = set(hashes)
        mentions = self._audit.mentioning(subject, *enrolled)
        for it in (it for entry in mentions for it in person.likenesses_in(entry)):
            if isinstance(it, Listing):
                names.add(it.name)
                hashes.update(photo.sha256 for photo in records_in(it, CasePhoto))
        # A group photo that someone else is enrolled from stays, as theirs.
        alone = {
            h
            for h in hashes
            if all(p.subject == subject for p in self._gallery.photos_with_content(h))
        }
        person = replace(person, names=names, photos=alone)

        if alone - enrolled:  # Photos that only a case knows to be theirs.
            mentions = self._audit.mentioning(subject, *alone)
        held = [e for e in mentions if any(person.likenesses_in(e))]
        if not (photos or waiting or held):
            raise FacetoolError(f"There is no subject '{subject}' in the gallery or in any case.")
        case_ids = dict.fromkeys(entry.case_id for entry in held if entry.case_id)
        case_ids |= dict.fromkeys(CollectionStore(self._audit.database).cases_holding(alone))
        cases = [build_case(self._audit.of_case(case_id)) for case_id in case_ids]
        holdings = [Holding(c.name, c.status, not c.is_closed or c.is_on_hold) for c in cases]
        entries = [e for e in held if not e.case_id] + [e for case in cases for e in case.entries]
        plan = Expunction(subject, len(photos), holdings, len(waiting))
        return _Found(plan, person, entries, cases)
