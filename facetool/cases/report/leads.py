"""Gathering a case's leads by person, so that each person has one page."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

from facetool.audit.events.cases import CaseListing
from facetool.cases.case import Case, CaseCandidate, CaseProbe, CaseSearch
from facetool.cases.report.outcomes import leads_of, why_no_lead
from facetool.cases.report.records import RecordToday, first_search
from facetool.errors import FacetoolError
from facetool.extraction.probe import recorded_face
from facetool.imaging.face import is_same_place

_MOST_EXPLAINED = 10


@dataclass(frozen=True, eq=False)
class Pair:
    """A probe and one of its candidates, who has a record unless they are a reference file."""

    probe: CaseProbe
    candidate: CaseCandidate
    record: RecordToday | None

    @property
    def listing(self) -> CaseListing:
        """The first on record. The best of several tries would flatter."""
        return self.probe.listings(self.candidate.key)[0][1]

    @property
    def search(self) -> CaseSearch:
        """The search, or the scoring of a 1:1, that gave that listing."""
        return first_search(self.probe, self.candidate)

    def is_of(self, other: "Pair") -> bool:
        """Whether both candidates are one record, or else one face in one file."""
        if (own := self.record) and (theirs := other.record) and own.is_here == theirs.is_here:
            return own.subject == theirs.subject
        return any(
            one.sha256 == two.sha256 and is_same_place(recorded_face(one), recorded_face(two))
            for one, two in product(self.candidate.photos, other.candidate.photos)
        )


@dataclass(frozen=True)
class Lead:
    """One person who is a lead, with all else that the viewer can see in the case."""

    shown: Pair
    same: list[Pair]
    """Every other pair with this person, whatever was concluded."""

    others: list[Pair]


def gather_leads(
    case: Case, records: Mapping[str, RecordToday], probe: str | int | None = None
) -> list[Lead]:
    """Return the leads of one probe or of all, or refuse with the reason that there is none."""
    probes = case.probes if probe is None else [case.probe(probe)]
    pairs = {
        it.key: Pair(each, it, records.get(it.key))
        for each in case.probes
        for it in each.candidates
        if not each.is_masked and not it.is_expunged
    }
    wanted = [pairs[it.key] for each in probes if each.photo for it in leads_of(each)]
    leads: list[Lead] = []
    # A record says more of a person than a file does, and a reviewed opinion more than a lone one.
    for shown in sorted(wanted, key=lambda it: (not it.record, len(it.candidate.standing) < 2)):
        if not any(shown.is_of(it.shown) for it in leads):
            rest = [it for it in pairs.values() if it is not shown]
            same = [it for it in rest if it.is_of(shown)]
            leads.append(Lead(shown, same, [it for it in rest if it not in same]))
    if not leads:
        reasons = [f"Probe {it.number}: {why_no_lead(it)}." for it in probes[:_MOST_EXPLAINED]]
        if len(probes) > _MOST_EXPLAINED:
            reasons.append("Name a later probe to see its reason.")
        whose = f"Case {case.name}" if probe is None else f"This probe of case {case.name}"
        why = " ".join(reasons) or "It has no probe."
        raise FacetoolError(f"{whose} has no lead that you can report. {why}")
    return sorted(leads, key=lambda it: it.shown.probe.number)
