"""What a search is asked, and when an analyst's changes start one."""

from collections.abc import Sequence
from dataclasses import dataclass

from facetool.errors import FacetoolError
from facetool.extraction.probe import Probe
from facetool.imaging.face import is_same_place
from facetool.matching.selection import AUTO, MatcherChoice
from facetool.search.pool import distinct
from facetool.tags import NO_TAGS, Tags

DEFAULT_TOP, MAX_CANDIDATES = 20, 10_000


@dataclass(frozen=True)
class Query:
    """What one search is asked. With no tags, those of the probe's own record are used."""

    tags: Tags | None
    matcher: MatcherChoice
    top: int

    def __post_init__(self) -> None:
        if not 1 <= self.top <= MAX_CANDIDATES:
            limits = f"from 1 to {MAX_CANDIDATES:,} candidates"
            raise FacetoolError(f"A list holds {limits}, not {self.top}.")


@dataclass
class SearchSetup:
    """The probe and the choices that an analyst is working on.

    A probe's first search is its primary one, so that waits until they ask for it. From then on,
    each change is searched at once.
    """

    probe: Probe | None = None
    tags: Tags = NO_TAGS
    matcher: str = AUTO
    top: int = DEFAULT_TOP
    follows_changes: bool = False
    others: Sequence[Probe] = ()
    """Further stills of the probe's person."""

    @property
    def is_due(self) -> bool:
        """Whether the latest change is to be searched without being asked."""
        return bool(self.follows_changes and self.probe and self.probe.face)

    def begin(self, tags: Tags | None = None) -> None:
        """Clear the way for another probe. Given `tags`, it is searched as soon as it is set."""
        self.probe, self.tags, self.follows_changes = None, tags or NO_TAGS, tags is not None
        self.others = ()
        choice = MatcherChoice.parse(self.matcher)
        if choice.cohort and not choice.is_by_tags:
            self.matcher = AUTO  # A cohort picked for the last probe says nothing about this one.

    def set_others(self, others: Sequence[Probe]) -> bool:
        """Take these further stills, each once. Returns whether that changes anything."""
        first = [self.probe] if self.probe and self.probe.face else []
        before, self.others = self.others, list(distinct([*first, *others]))[len(first) :]
        return list(map(id, before)) != list(map(id, self.others))

    def set_probe(self, probe: Probe) -> bool:
        """Take a new probe, or a change to it. Returns whether a case must record a correction."""
        before, self.probe = self.probe, probe
        if before is None:
            if self.tags == NO_TAGS:  # Its record's tags stand until the analyst gives others.
                self.tags = probe.tags
            return False
        faces = [it.face_in_original() for it in (before, probe) if it.face]
        if len(faces) == 2 and not is_same_place(*faces):
            # Another person in the same photo is a new probe, with no tags and no search yet.
            self.tags, self.follows_changes, self.others = NO_TAGS, False, ()
        return bool(probe.face and (probe.face.manual or probe.edit != before.edit))
