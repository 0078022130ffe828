"""What an expunge touches, what it asks about, and what it leaves."""

from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import Any

from facetool.wording import counted

_CONTEXT = 40


@dataclass(frozen=True)
class Holding:
    """A case that holds the subject."""

    case: str
    status: str
    blocks: bool


@dataclass(frozen=True)
class Passage:
    """Words in free text that may name the subject. Equal texts in one case are one passage."""

    case_id: str | None
    text: str = field(repr=False)
    start: int
    end: int
    place: str = field(compare=False)
    is_default: bool = field(compare=False)
    """Whether it is redacted unless the user says otherwise: a whole name or an ID."""

    is_withheld: bool = field(compare=False)
    """Whether its case hides the rest of the text from this examiner."""

    @property
    def words(self) -> str:
        return self.text[self.start : self.end]

    @property
    def excerpt(self) -> str:
        """The words in «quotes», with those around them."""
        if self.is_withheld:
            return f"«{self.words}», in text that is withheld from you"
        before, after = self.text[: self.start], self.text[self.end :]
        before = before if len(before) <= _CONTEXT else f"…{before[-_CONTEXT:]}"
        after = after if len(after) <= _CONTEXT else f"{after[:_CONTEXT]}…"
        return " ".join(f"{before}«{self.words}»{after}".split())

    def to_dict(self) -> dict[str, Any]:
        names = ("place", "words", "excerpt", "is_default")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Expunction:
    """What removing a subject touches, whether a case blocks it, and what it cannot reach."""

    subject: str
    photos: int
    cases: list[Holding]
    waiting: int
    """Their photos in the review queue."""

    passages: list[Passage]
    redacted: Collection[Passage]
    """Those of the passages that go. In a plan, the default ones."""

    set_aside: list[str]
    """The folders that a restore set aside, from which they go too."""

    out_of_reach: list[str]
    """A sentence for each place where something of theirs stays."""

    known_as: Collection[str] = ()
    """Their names and other IDs, if they have more than one of either."""

    @property
    def is_blocked(self) -> bool:
        return any(holding.blocks for holding in self.cases)

    @property
    def remaining(self) -> list[str]:
        """Say what remains and where, a line each."""
        kept = Counter(it.place for it in self.passages if it not in self.redacted)
        lines = [
            f"{place} keeps {counted(count, 'passage')} that may name them."
            for place, count in kept.items()
        ]
        return [*lines, *self.out_of_reach]

    def describe(self) -> list[str]:
        """Say what is held of the subject and where, a line each."""
        lines = [f"{self.subject} has {counted(self.photos, 'enrolled photo')}."]
        if self.known_as:
            lines.append(f"They go under all their names and IDs: {'; '.join(self.known_as)}.")
        if self.waiting:
            lines.append(f"Photos of theirs that wait for review: {self.waiting}.")
        for holding in self.cases:
            effect = "blocks the removal" if holding.blocks else "will keep a marked gap"
            lines.append(f"Case {holding.case} ({holding.status}) {effect}.")
        if not self.cases:
            lines.append("No case holds them.")
        return lines + [
            f"They are in {it} too, which a restore set aside." for it in self.set_aside
        ]

    def to_dict(self) -> dict[str, Any]:
        passages = [
            {"number": number, **it.to_dict(), "redacted": it in self.redacted}
            for number, it in enumerate(self.passages, 1)
        ]
        return {
            "subject": self.subject,
            "known_as": list(self.known_as),
            "photos": self.photos,
            "cases": [asdict(holding) for holding in self.cases],
            "waiting": self.waiting,
            "blocked": self.is_blocked,
            "passages": passages,
            "set_aside": self.set_aside,
            "remaining": self.remaining,
        }
