"""Whether an archive's copy of an entry says the same as the one that is held here."""

from facetool.audit.entry import Entry
from facetool.audit.events.base import Event
from facetool.audit.events.cases import CaseOpened, Decided, MaskedSearch, OpinionsWithheld
from facetool.audit.figures import have_same_figures


def agrees(ours: Entry, theirs: Entry, has_gaps: bool) -> bool:
    """Allow only for what a review copy hides and, if the case `has_gaps`, what an expunge took."""
    if _heading(ours) != _heading(theirs):
        return False
    one, other = _as_masked_as(ours.event, theirs.event), _as_masked_as(theirs.event, ours.event)
    if one.to_stored() == other.to_stored():
        return True
    return has_gaps and one.to_stored()[0] == other.to_stored()[0] and have_same_figures(one, other)


def _heading(entry: Entry) -> tuple[str, ...]:
    return entry.action, entry.at, entry.examiner, entry.account


def _as_masked_as(event: Event, other: Event) -> Event:
    if isinstance(event, CaseOpened):
        return event.model_copy(update={"review_copy": False})
    if isinstance(event, Decided) and isinstance(other, OpinionsWithheld):
        return OpinionsWithheld(probe_id=event.probe_id, withheld=True)
    return (event.for_blind_examiner() or event) if isinstance(other, MaskedSearch) else event
