"""Finding all that one workspace's records hold of a subject."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from facetool.audit.entry import Entry
from facetool.audit.events.base import records_in
from facetool.audit.events.gallery import ALIAS, MOVED_OUT, REMOVED, RecordChange
from facetool.audit.events.opinion import Opinion
from facetool.audit.events.photos import CasePhoto
from facetool.audit.events.searches import Listing
from facetool.audit.log import AuditLog
from facetool.audit.mentions import NameFinder
from facetool.audit.redaction import Person, erased, free_text
from facetool.cases.blinding import visible_entries
from facetool.cases.case import Case
from facetool.cases.folding import build_case
from facetool.cases.holds import cited_versions
from facetool.cases.store import read_draft
from facetool.gallery.particulars import Particulars
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.gallery.seals import require_sealed
from facetool.gallery.waiting import WaitingPhoto
from facetool.groups.collection_store import CollectionStore
from facetool.workspace.expunging.plan import Passage

_OUTSIDE_CASES = "The log outside the cases"


@dataclass(frozen=True)
class Part:
    """One case's entries, or those outside any case, that may hold the subject or their name."""

    case: Case | None
    entries: list[Entry]
    cleaned: list[Entry]
    """The same, without what is structured of the subject."""

    holds_them: bool
    passages: list[Passage]

    @property
    def is_on_hold(self) -> bool:
        return bool(self.case and self.case.is_on_hold)


@dataclass(frozen=True)
class Traces:
    """A subject as one workspace knows them. Every entry and record here has been verified."""

    person: Person
    sure_names: set[str]
    """Their names as they stand, but for any that another subject has too."""

    finder: NameFinder
    photos: list[GalleryPhoto]
    waiting: int
    parts: list[Part]
    drafts: list[tuple[str, str]]
    """The case and the text of each draft that may name them."""

    cited: dict[str, str]
    """The matchers' versions that held cases have used."""

    count: int
    """How many entries the log had."""

    @property
    def is_known(self) -> bool:
        return bool(self.photos or self.waiting or any(it.holds_them for it in self.parts))


def find_traces(
    audit: AuditLog, gallery: Gallery, subject: str, known_as: Traces | None = None
) -> Traces:
    """Read the gallery and the whole log. `known_as` adds names from another workspace."""
    with audit.database.reading():
        count, cited = audit.count(), cited_versions(audit)  # It refuses a log with a gap.
        particulars, waiting = _by_any_id(gallery, gallery.spelling_of(subject))
        subject, names = particulars.subject, set(particulars.names)
        photos = gallery.photos_of(subject)
        require_sealed(audit.database, [it.id for it in photos])
        person = Person(subject, names, set(), bool(photos or waiting), particulars.identifiers)
        person, held = _as_the_log_knows(audit, gallery, person, {it.sha256 for it in photos})

        # A former name may have been a slip, and so be someone else's.
        current = names if person.is_enrolled else _last_listed_name(person, held)
        if known_as and any(known_as.person.names):
            current = known_as.sure_names
        sure = {it for it in current if it and not _has_namesake(gallery, subject, it)}
        names = {*person.names, *(known_as.person.names if known_as else ()), *sure} - {""}
        files = {
            str(path)
            for it in photos
            if it.sha256 in person.photos
            for path in (it.source, it.path)
        }
        finder = NameFinder(subject, sure, files, names - sure, person.other_ids)
        drafts = drafts_naming(audit, finder)
        parts = list(_parts(audit, person, finder, held, drafts))
    return Traces(person, sure, finder, photos, len(waiting), parts, drafts, cited, count)


def drafts_naming(audit: AuditLog, finder: NameFinder) -> list[tuple[str, str]]:
    """Return the case and the text of each draft that may name the subject."""
    drafts = audit.database.rows("SELECT case_id, opinion FROM drafts")
    return [(case_id, text) for case_id, text in drafts if finder.may_be_in_json(text)]


def drafts_of(audit: AuditLog, case: Case) -> Iterator[tuple[int, str, bool, Opinion]]:
    """Yield each draft in a case, after its row, its key and whether it is the examiner's."""
    query = """SELECT rowid, candidate, examiner = ? AND account IN (?, ''), opinion
               FROM drafts WHERE case_id = ?"""
    owner = (audit.author.folded_name, audit.account)
    for row, key, is_own, text in audit.database.rows(query, *owner, case.id):
        yield row, key, is_own, read_draft(audit.database, text)


def gap_keys(cleaned: list[Entry]) -> set[str]:
    """Return the keys of the candidates on whom no draft may stay."""
    probes = build_case(cleaned).probes
    return {
        it.key for probe in probes for it in probe.candidates if it.is_expunged or not probe.photo
    }


def _by_any_id(gallery: Gallery, subject: str) -> tuple[Particulars, list[WaitingPhoto]]:
    """Return all their names and IDs, with those that only the review queue knows yet."""
    stated = (it for entry in gallery.waiting.of_subject(subject) for it in entry.record.ids)
    found = gallery.particulars(subject, *stated) or Particulars(subject)
    while True:
        known, waiting = found, []
        for entry in gallery.waiting.of_subject(*found.ids):
            record = entry.record
            if (gallery.particulars(*record.ids) or found).subject == found.subject:
                free = (it for it in record.ids if not gallery.particulars(it))
                found = found.adding([record.name, *record.aliases], free)
                waiting.append(entry)
        if found == known:
            return found, waiting


def _as_the_log_knows(
    audit: AuditLog, gallery: Gallery, person: Person, enrolled: set[str]
) -> tuple[Person, list[Entry]]:
    """Add their former names and the photos that only a case has. Returns their entries too."""
    names, hashes = set(person.names), set(enrolled)
    mentions, given_away = audit.mentioning(*person.ids, *enrolled), set[str]()
    for it in (it for entry in mentions for it in person.likenesses_in(entry)):
        if isinstance(it, Listing):
            names.add(it.name)
            hashes.update(photo.sha256 for photo in records_in(it, CasePhoto))
        elif isinstance(it, RecordChange) and it.subject in person.ids:
            if not it.other:
                names.update(change.old for change in it.changes if change.what in ("name", ALIAS))
            if it.photo and it.changes[0].what == MOVED_OUT:
                given_away.add(it.photo)
            elif it.photo and it.changes[0].what == REMOVED:
                hashes.add(it.photo)
                given_away.discard(it.photo)
    hashes -= given_away - enrolled  # Those were someone else's, though a case listed them here.
    # A group photo that someone else is enrolled from stays, as theirs.
    alone = {
        sha256
        for sha256 in hashes
        if all(it.subject == person.subject for it in gallery.photos_with_content(sha256))
    }
    person = replace(person, names=names, photos=alone)
    if alone - enrolled:
        mentions = audit.mentioning(*person.ids, *alone)
    return person, [entry for entry in mentions if any(person.likenesses_in(entry))]


def _last_listed_name(person: Person, held: list[Entry]) -> set[str]:
    likenesses = (it for entry in held for it in person.likenesses_in(entry))
    return set([it.name for it in likenesses if isinstance(it, Listing)][-1:])


def _has_namesake(gallery: Gallery, subject: str, name: str) -> bool:
    query = """SELECT 1 FROM subjects WHERE label != ?2 AND (name = ?1 COLLATE NOCASE
               OR id IN (SELECT subject FROM known_as WHERE text = ?1 COLLATE NOCASE)) LIMIT 1"""
    return bool(gallery.database.rows(query, name, subject))


def _parts(
    audit: AuditLog,
    person: Person,
    finder: NameFinder,
    held: list[Entry],
    drafts: list[tuple[str, str]],
) -> Iterator[Part]:
    holding = dict.fromkeys(entry.case_id for entry in held)
    holding |= dict.fromkeys(CollectionStore(audit.database).cases_holding(person.photos))
    by_case: dict[str | None, dict[str, Entry]] = defaultdict(dict)
    for entry in (*held, *audit.with_details(finder.may_be_in_json)):
        by_case[entry.case_id][entry.uid] = entry

    for case_id in holding | dict.fromkeys(by_case) | dict(drafts):
        entries = audit.of_case(case_id) if case_id else list(by_case[None].values())
        case, cleaned = build_case(entries) if case_id else None, erased(entries, person)
        near = {it.uid for it in (entries if case_id in holding and case else held)}
        found: dict[Passage, None] = {}
        for text, is_near, is_withheld in _texts(audit, case, cleaned, near):
            place = f"Case {case.name}" if case else _OUTSIDE_CASES
            for it in finder.find(text, is_near):
                found.setdefault(
                    Passage(case_id, text, it.start, it.end, place, it.is_sure, is_withheld)
                )
        if found or case_id in holding:
            yield Part(case, entries, cleaned, case_id in holding, list(found))


def _texts(
    audit: AuditLog, case: Case | None, entries: list[Entry], near: set[str]
) -> Iterator[tuple[str, bool, bool]]:
    """Yield each free text once, with whether it is near the subject and whether it is withheld."""
    visible = visible_entries(entries, audit.author) if case else entries
    shown = {text for entry in visible for text in free_text(entry.event)}
    texts = {
        (text, entry.uid in near): None for entry in entries for text in free_text(entry.event)
    }
    if case:
        gaps = gap_keys(entries)
        for _, key, is_own, draft in drafts_of(audit, case):
            notes = [] if key in gaps else free_text(draft)
            texts |= {(text, entries[0].uid in near): None for text in notes}
            shown.update(notes if is_own else ())
    yield from ((text, is_near, text not in shown) for text, is_near in texts)
