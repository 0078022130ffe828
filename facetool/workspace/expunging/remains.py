"""What an expunge cannot reach, in a sentence for each place."""

import os
from collections.abc import Iterator

from facetool.audit.entry import entries_of
from facetool.audit.events.cases import Exported
from facetool.audit.events.workspace import BackedUp
from facetool.gallery.records import Gallery
from facetool.models.registry import Models
from facetool.wording import counted
from facetool.workspace.expunging.held_models import sets_on_hold
from facetool.workspace.expunging.traces import Traces

_ROWS_A_READ, _MOST_NAMED = 10_000, 5
_FURTHER_TAGS = """(SELECT group_concat(key || '=' || value, ', ')
    FROM json_each(iif(json_valid({0}), {0}, 0), '$.{1}'))"""
# Each gives a row's number, a text that facetool needs as it is, and the subject that it is of.
_NEEDED_TEXTS = {
    "The name of a case": "SELECT rowid, name, '' FROM cases WHERE rowid > ?",
    "The ID or name of another subject": """SELECT id, trim(label || ' ' || name), label
        FROM subjects WHERE id > ?""",
    "An alias or other ID of another subject": """SELECT id, (SELECT group_concat(text, '; ')
        FROM known_as WHERE subject = subjects.id) || ' (' || label || ')', label
        FROM subjects WHERE id > ?""",
    "A tag of another subject": f"""SELECT photos.id,
        {_FURTHER_TAGS.format("tags", "other")} || ' (' || label || ')', label
        FROM photos JOIN subjects ON subjects.id = subject
        WHERE photos.id > ? AND NOT instr(tags, '"other": {{}}')""",
    "The name or a tag of a photo in the review queue": f"""SELECT id,
        trim(subject || ' ' || json_extract(record, '$.name') || ' '
             || coalesce({_FURTHER_TAGS.format("record", "tags.other")}, '')), subject
        FROM review_queue WHERE id > ?""",
    "The path of another subject's photo": """SELECT photos.id, source, label
        FROM photos JOIN subjects ON subjects.id = subject WHERE photos.id > ?""",
    "The path of a photo in the review queue": """SELECT id, json_extract(record, '$.path'), subject
        FROM review_queue WHERE id > ?""",
    "The path of a file in a case's groups": """SELECT id, source, sha256
        FROM collection_files WHERE id > ?""",
}


def remains(gallery: Gallery, models: Models, traces: Traces) -> Iterator[str]:
    """Say what will stay of the subject within one workspace."""
    for part in traces.parts:
        if part.case and part.is_on_hold and not part.holds_them:
            passages = counted(len(part.passages), "passage")
            yield f"Case {part.case.name}, on legal hold, keeps {passages} that may name them."
    for name, (case, _) in sets_on_hold(models, traces.person, traces.cited).items():
        yield (
            f"The matchers in models/matchers/{name} hold their face or fingerprint. Case {case} "
            "is on legal hold and used them, so they are deleted when the hold is lifted."
        )
    for photo in traces.photos:
        if photo.sha256 not in traces.person.photos:
            yield f"The photo {photo.source.name} stays, since someone else is enrolled from it."
    for what, query in _NEEDED_TEXTS.items():
        if texts := list(dict.fromkeys(_naming_them(gallery, query, traces))):
            yield f"{what} may name them: {_some(texts)}."


def remains_outside(gallery: Gallery, traces: Traces) -> Iterator[str]:
    """Say where else they may be, as far as the log shows."""
    if traces.photos:
        sources = [str(photo.source) for photo in traces.photos]
        yield f"The files that they were enrolled from are untouched: {_some(sources)}."
    for part in traces.parts:
        if part.case and part.holds_them and (exports := entries_of(part.entries, Exported)):
            count = counted(len(exports), "export")
            yield f"Case {part.case.name} has had {count}, which may hold them."
    query = "SELECT count(*) FROM audit WHERE case_id IS NULL AND action = ?"
    if backups := gallery.database.value(query, BackedUp.action):
        yield f"The workspace has had {counted(backups, 'backup')}, which may hold them."
    if any(part.case and part.holds_them for part in traces.parts):
        yield "A probe, photo or video in a case stays if it is another picture of them."


def _naming_them(gallery: Gallery, query: str, traces: Traces) -> Iterator[str]:
    finder, going, last = traces.finder, {*traces.person.ids, *traces.person.photos}, 0
    while rows := gallery.database.rows(f"{query} ORDER BY 1 LIMIT ?", last, _ROWS_A_READ):
        last = rows[-1][0]
        for _, stored, owner in rows:
            text = os.fsdecode(stored or "")
            if owner not in going and finder.may_be_in(text) and finder.find(text, is_near=False):
                yield text


def _some(texts: list[str]) -> str:
    more = f", and {len(texts) - _MOST_NAMED:,} more" if len(texts) > _MOST_NAMED else ""
    return "; ".join(texts[:_MOST_NAMED]) + more
