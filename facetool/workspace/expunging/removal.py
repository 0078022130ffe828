"""Taking a subject out of one workspace's records, in one transaction."""

import json
from collections import defaultdict
from collections.abc import Collection
from functools import partial

from facetool.audit.entry import Entry
from facetool.audit.events.cases import GapLeft
from facetool.audit.events.gallery import Expunged
from facetool.audit.log import AuditLog
from facetool.audit.mentions import Span
from facetool.audit.redaction import SpansIn, blanked_entries, blanked_opinion
from facetool.cases.unsolved import forget_probes
from facetool.gallery.records import Gallery
from facetool.groups.collection_store import CollectionStore
from facetool.models.registry import Models
from facetool.workspace.expunging.held_models import forget_in_matchers
from facetool.workspace.expunging.plan import Passage
from facetool.workspace.expunging.traces import Part, Traces, drafts_of, gap_keys
from facetool.workspace.upkeep.erasure import promise_erasure


def remove_traces(
    gallery: Gallery, models: Models, traces: Traces, confirmed: Collection[Passage]
) -> None:
    """Remove the records, and promise the files. Call it inside `Database.writing`."""
    audit, person, photos = models.sets.audit, traces.person, traces.photos
    stale = forget_in_matchers(models, person, traces.cited)
    gallery.remove_subject(person.subject)
    for subject in person.ids:
        gallery.waiting.remove_subject(subject)
    CollectionStore(audit.database).erase(person.photos)
    promise_erasure(audit.database, photos[0].subject_id if photos else 0, person.photos, stale)

    changed: list[Entry] = []
    parts = [it for it in traces.parts if not it.is_on_hold]
    chosen = [[it for it in part.passages if it in confirmed] for part in parts]
    for part, passages in zip(parts, chosen, strict=True):
        cleaned = blanked_entries(part.cleaned, _spans(passages))
        changed += (it for it, before in zip(cleaned, part.entries, strict=True) if it != before)
        _clean_drafts(audit, part, _spans(passages))
    removal = partial(Expunged, photos=len(photos), removed=[it.id for it in photos])
    audit.redact(changed, lambda digests: removal(redacted=digests))
    for part, passages in zip(parts, chosen, strict=True):
        if part.case and (part.holds_them or passages):
            forget_probes(audit.database, part.case.id)
            audit.record(GapLeft(), part.case.id)


def _spans(passages: list[Passage]) -> SpansIn:
    by_text: dict[str, list[Span]] = defaultdict(list)
    for passage in passages:
        by_text[passage.text].append((passage.start, passage.end))
    return lambda text: by_text.get(text, ())


def _clean_drafts(audit: AuditLog, part: Part, spans_in: SpansIn) -> None:
    if part.case is None:
        return
    gaps = gap_keys(part.cleaned)
    for row, key, _, draft in list(drafts_of(audit, part.case)):
        if key in gaps:
            audit.database.rows("DELETE FROM drafts WHERE rowid = ?", row)
        else:
            cleaned = json.dumps(blanked_opinion(draft, spans_in).to_dict())
            audit.database.rows("UPDATE drafts SET opinion = ? WHERE rowid = ?", cleaned, row)
