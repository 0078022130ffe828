"""Work out a case from its entries in the audit log, which are its only record."""

from collections.abc import Sequence

from facetool.audit.entry import Entry, Examiner, entries_of
from facetool.audit.events import cases as events
from facetool.audit.events.photos import ProbeState
from facetool.audit.events.searches import RanksViewed
from facetool.audit.queries import next_search_number
from facetool.cases.case import Case, CaseProbe, CaseSearch, Decision


def build_case(entries: Sequence[Entry], viewer: Examiner | None = None) -> Case:
    """Fold a case's entries, hiding nothing. `blinding.case_for` gives an examiner's view."""
    opened, case_id = entries[0].event, entries[0].case_id
    assert case_id
    case = Case(case_id, opened.name, opened.blind, opened.review_copy, viewer, entries)
    probes: dict[str, CaseProbe] = {}
    is_held_here = False
    ranks_viewed = {entry.event.search for entry in entries_of(entries, RanksViewed)}
    for entry in entries:
        match event := entry.event:
            case events.Described():
                case.details = event.details
            case events.Closed() | events.Reopened():
                case.is_closed = isinstance(event, events.Closed)
            case events.Held() | events.Released():
                # A release from another workspace cannot lift a hold that was placed in this one.
                if not entry.is_imported:
                    is_held_here = isinstance(event, events.Held)
                case.is_on_hold = is_held_here or isinstance(event, events.Held)
            case events.ProbeAdded():
                new = CaseProbe(event.probe_id, len(probes) + 1)
                (probe := probes.setdefault(event.probe_id, new)).states.append(entry)
                probe.photo = event.probe if isinstance(event.probe, ProbeState) else probe.photo
            case events.FeaturesNoted():
                probes[event.probe_id].features.append(entry)
            case events.Unblinded():
                probes[event.probe_id].unblindings.append(entry)
            case events.CaseQuery():
                _add_search(probes[event.probe_id], entry, entry.uid in ranks_viewed)
            case events.OpinionsWithheld():
                probes[event.probe_id].has_withheld_opinions = True
            case events.Decided():
                probes[event.probe_id].decisions.append(Decision(entry, case.is_own(entry)))
    case.probes = list(probes.values())
    return case


def _add_search(probe: CaseProbe, entry: Entry[events.CaseQuery], ranks_viewed: bool) -> None:
    last, new_keys = 0, []
    if probe.searches:
        last, earlier = probe.searches[-1].number, probe.keys
        new_keys = [it.key for it in entry.event.candidates if it.key not in earlier]
    number = next_search_number(last, entry.event.earlier_searches)
    probe.searches.append(CaseSearch(entry, number, new_keys, ranks_viewed))
