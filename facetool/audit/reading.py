"""The log in plain words. It shows nothing that could unblind a case."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

from facetool.audit.chain import Row, problem_with, rows_where
from facetool.audit.entry import MISSHAPEN
from facetool.audit.events.base import JsonObject, event_type, records_in
from facetool.audit.events.cases import CaseDeleted
from facetool.audit.events.gallery import (
    PhotoUpdated,
    RecordChange,
    RecordsCorrected,
    WaitingPhotoUpdated,
)
from facetool.store.database import Database

HEADERS = ("Entry", "When", "Examiner", "Account", "Case", "What")
WORDS = {
    "add-files": "Added photos and videos to be grouped: {files}",
    "add-models": "Installed {models}",
    "add-probe": "Added a probe",
    "backup": "Made a backup, which ends at entry {head}",
    "check-document": "Checked a photo against a document: {outcome}",
    "check-documents": "Checked a table of photos against documents",
    "close": "Closed the case",
    "correct-probe": "Corrected a probe's edit or eyes",
    "correct-records": "Corrected the gallery",
    "decide": "Committed a decision",
    "decide-groups": "Made a decision on group {group}: {kind}",
    "defer-unblinding": "May have learned what a blind case hides ({cause})",
    "delete-case": "Deleted the case, leaving a gap of {entries} entries",
    "deleted-search": "Kept a search of a deleted case in its probe's history",
    "describe-case": "Set the case's details",
    "enrol": "Enrolled photos: {photos}",
    "evaluate": "Evaluated matchers",
    "examine": "Scored a 1:1 examination",
    "examine-group": "Re-examined group {group} with {matcher}",
    "export": "Exported: {kind}",
    "export-checks": "Saved the outcomes of document checks: {rows}",
    "expunge": "Expunged a person. Photos removed: {photos}",
    "freeze-rates": "Measured a matcher's rates in the gallery",
    "gap": "Left a gap where a person was expunged",
    "group-faces": "Grouped faces: {faces}, into groups: {groups}",
    "grouping": "Grouped faces outside any case: {faces}",
    "hold": "Placed a legal hold",
    "import": "Imported entries from an archive: {entries}",
    "matrix": "Scored photos against one another: {photos}",
    "note": "Added a note",
    "note-features": "Noted a probe's own features",
    "open-case": "Opened the case",
    "prefer-family": "Set the preferred family to {family}",
    "queue-for-review": "Queued photos with several faces, as numbers {entries}",
    "raise-lead": "Found a new lead for probe {probe_number}",
    "redetect-probe": "Found a probe's face again, with another detector",
    "release": "Lifted a legal hold",
    "remove-files": "Removed photos and videos from the groups: {files}",
    "remove-model": "Removed the model {model}",
    "reopen": "Reopened the case",
    "repair": "Mended damage",
    "replace-matchers": "Took an expunged person out of the {family} matchers",
    "reset-family": "Went back to the {family} family's own matchers",
    "restore": "Restored a backup, which ends at entry {head}",
    "reveal": "Saw the case whole without giving an opinion",
    "review-dismiss": "Dismissed number {entry} from the review queue",
    "review-enrol": "Enrolled number {entry} from the review queue",
    "review-view": "Viewed number {entry} in the review queue",
    "screen": "Searched new photos against unsolved probes: {probes}",
    "seal-records": "Tied older gallery records to the log",
    "search": "Searched the gallery",
    "see-scores": "Was shown a blind probe's names and scores",
    "seek-duplicates": "Looked for duplicate records. Pairs: {pairs}",
    "share": "Changed who may use the workspace",
    "tell-apart": "Found two records to be different people: photos {one}, and {other}",
    "train": "Put new {family} matchers in use",
    "unblinding": "Noted that {cause_by} may have learned what is hidden ({cause})",
    "undo-groups": "Undid a decision on the groups",
    "update-photo": "Updated gallery photo {photo}",
    "update-waiting": "Updated number {entry} in the review queue",
    "verify": "Scored a pair",
    "view": "Viewed a photo",
    "view-ranks": "Viewed a search's ranks under every matcher",
}
"""What each action is called. A name in braces is one of the facts that anyone may see."""


@dataclass(frozen=True)
class LogLine:
    """One entry, with only the facts that anyone may see."""

    number: int
    action: str
    examiner: str
    account: str
    case_id: str | None
    uid: str
    at: str
    facts: JsonObject
    case: str
    text: str
    problem: str | None
    """What is wrong with this entry. Only verifying the whole log finds one that is missing."""

    def cells(self) -> tuple[object, ...]:
        """Return its row under `HEADERS`."""
        when = f"{str(self.at)[:19].replace('T', ' ')} UTC"
        text = f"NOT SOUND: it {self.problem}. {self.text}" if self.problem else self.text
        return self.number, when, self.examiner, self.account, self.case, text

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def log_lines(database: Database, count: int, before: int | None = None) -> list[LogLine]:
    """Return the latest `count` entries, or those just `before` a number, oldest first."""
    condition = "number < coalesce(?, 9e18) ORDER BY number DESC LIMIT ?"
    with database.reading():
        return [_line(database, it) for it in rows_where(database, condition, before, count)][::-1]


def _line(database: Database, row: Row) -> LogLine:
    problem = problem_with(database, row)
    try:
        facts, text = _described(row)
    except MISSHAPEN:
        facts, text, problem = {}, str(row.action), problem or "is damaged"
    case = _case_name(database, row)
    who = (row.examiner, row.account, row.case_id, row.uid, row.at)
    return LogLine(row.number, row.action, *who, facts, case, text, problem)


def _case_name(database: Database, row: Row) -> str:
    if deletion := row.deletion or (row.action == CaseDeleted.action and row.number):
        query = """SELECT json_extract(details, '$.name') FROM audit_details
                   WHERE number = ? AND json_valid(details)"""
        return f"{database.value(query, deletion) or ''} (deleted)".strip()
    return database.value("SELECT name FROM cases WHERE id = ?", row.case_id) or ""


def _described(row: Row) -> tuple[JsonObject, str]:
    stored = row.stored()
    facts = event_type(row.action, bool(row.case_id), {}).shown_facts(stored.facts)
    text = WORDS[row.action].format_map(
        defaultdict(str, {k: _words(it) for k, it in facts.items()})
    )
    if row.action in (PhotoUpdated.action, RecordsCorrected.action, WaitingPhotoUpdated.action):
        text = ". ".join([text, *map(str, records_in(stored.parsed().event, RecordChange))])
    if "imported" in stored.facts:
        return facts | {"imported": True}, f"{text} (in another workspace)"
    return facts, text


def _words(fact: object) -> str:
    if isinstance(fact, dict | list):
        return ", ".join(map(str, fact))
    return f"{fact:,}" if isinstance(fact, int) else str(fact)
