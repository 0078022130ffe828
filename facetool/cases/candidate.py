"""A candidate in a case, and the examiners' decisions on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import Any, Self

from facetool.audit.entry import Entry
from facetool.audit.events import cases as events
from facetool.audit.events.opinion import Opinion
from facetool.audit.events.photos import GAP, CasePhoto


@dataclass(frozen=True)
class Decision:
    """A committed opinion. Only the next under that name, account and workspace supersedes it."""

    entry: Entry[events.Decided]
    is_own: bool
    """Whether it is the viewer's."""

    is_superseded: bool = False

    @property
    def opinion(self) -> Opinion:
        return self.entry.event.opinion

    @property
    def was_blind(self) -> bool:
        return self.entry.event.blind

    def to_dict(self) -> dict[str, Any]:
        states: dict[str, Any] = {"blind": self.was_blind, "superseded": self.is_superseded}
        states |= {"exposure": self.entry.event.exposure, "settles": self.entry.event.settles}
        opinion = self.opinion.to_dict() | {"conclusion_text": self.opinion.conclusion_text}
        return self.entry.signature() | opinion | states


@dataclass
class CaseCandidate:
    """Someone whom any search of a probe has listed, with the opinions on them."""

    key: str
    """Random, and the same in every search of the probe. A blind list is in its order."""

    subject: str | None = None
    """None while the case is blind, after an expunge, and for a reference that is a file."""

    name: str = ""
    """The subject's name, or the reference's file name."""

    is_expunged: bool = False
    photos: list[CasePhoto] = field(default_factory=list)
    """The one that matched, and then the subject's others."""

    decisions: list[Decision] = field(default_factory=list)
    draft: Opinion | None = None

    @classmethod
    def of(cls, listed: events.MaskedListing) -> Self:
        """Make a candidate as a search listed them, with no decision yet."""
        photos = [photo for photo in listed.photos if isinstance(photo, CasePhoto)]
        if not isinstance(listed, events.CaseListing):
            return cls(listed.key, None, "", listed.expunged, photos)
        name = listed.name if listed.subject else PureWindowsPath(listed.image or "").name
        return cls(listed.key, listed.subject, name, listed.expunged, photos)

    def add(self, decision: Decision) -> None:
        """Add a decision, which supersedes its examiner's earlier ones."""
        author = decision.entry.author
        self.decisions = [
            replace(it, is_superseded=True) if it.entry.author == author else it
            for it in self.decisions
        ]
        self.decisions.append(decision)

    @property
    def title(self) -> str:
        unnamed = f"{GAP} {self.key}" if self.is_expunged else f"Candidate {self.key}"
        return f"{self.subject or ''} {self.name}".strip() or unnamed

    @property
    def standing(self) -> list[Decision]:
        """Each examiner's latest decision."""
        return [decision for decision in self.decisions if not decision.is_superseded]

    @property
    def settlement(self) -> Decision | None:
        """The decision that ended a disagreement, unless someone has differed from it since."""
        standing = self.standing
        for place, it in enumerate(standing):
            if it.entry.event.settles and differ(standing[:place]) and not differ(standing[place:]):
                return it
        return None

    @property
    def is_disputed(self) -> bool:
        return differ(self.standing) and not self.settlement

    @property
    def finding(self) -> list[Decision]:
        """The decisions that count: a settlement, or else all of them if they agree."""
        if settlement := self.settlement:
            return [settlement]
        return [] if self.is_disputed else self.standing

    @property
    def is_lead(self) -> bool:
        """Whether the examiners support the same person, and each has said why."""
        return bool(self.finding and not self.is_expunged) and all(
            (it.opinion.conclusion or 0) > 0 and not it.opinion.lacks_reason for it in self.finding
        )

    @property
    def own_decision(self) -> Decision | None:
        """The viewer's latest decision, if they have made one."""
        return next((it for it in reversed(self.standing) if it.is_own), None)

    def to_dict(self) -> dict[str, Any]:
        return {
            "key": self.key,
            "expunged": self.is_expunged,
            "decisions": [decision.to_dict() for decision in self.decisions],
            "disputed": self.is_disputed,
            "lead": self.is_lead,
        }


def differ(decisions: Sequence[Decision]) -> bool:
    """Whether the decisions reach more than one conclusion."""
    return len({it.opinion.conclusion for it in decisions}) > 1
