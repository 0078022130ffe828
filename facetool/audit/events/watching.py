"""Searches that facetool runs by itself: for duplicate records, and for unsolved probes."""

from facetool.audit.events.base import Event, Fact, HiddenFact, Impersonal, Number
from facetool.audit.events.cases import Milestone, ProbeEvent


class DuplicatesSought(Event, action="seek-duplicates"):
    """The photos from `first_photo` on were searched against the earlier ones."""

    first_photo: Fact[int]
    pairs: Fact[int]
    matcher_version: Fact[str]
    gallery_rates_version: Fact[str]


class ToldApart(Event, action="tell-apart"):
    """An examiner found two records to be different people. Each is named by its photos."""

    one: Fact[list[int]]
    other: Fact[list[int]]


class Screened(Event, action="screen"):
    """New photos were searched against the unsolved probes that use one matcher."""

    first_photo: Fact[int]
    last_photo: Fact[int]
    probes: Fact[int]
    matcher_version: Fact[str]
    gallery_rates_version: Fact[str]


class LeadRaised(ProbeEvent, Milestone, action="raise-lead"):
    """A new photo stood out for an unsolved probe. Only its number is kept, which names nobody."""

    title = "A newly enrolled photo stood out for a probe"
    probe_number: Fact[int]
    photo: HiddenFact[int]
    score: Impersonal[Number]
    matcher: Impersonal[str]
    matcher_version: Fact[str]

    def __str__(self) -> str:
        return f"A newly enrolled photo stood out for probe {self.probe_number} ({self.matcher})"
