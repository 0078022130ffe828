"""The outcome of an enrolment, or of one batch of it."""

from dataclasses import dataclass, field
from typing import Any, Self

from facetool.enrolment.alerts import Duplicate, NewLead
from facetool.intake.record import Record
from facetool.intake.spool import Failures
from facetool.wording import LEAD_NOTICE


@dataclass
class Enrolment:
    """What became of the photos that were offered to the gallery."""

    enrolled: int = 0
    unchanged: int = 0
    updated: int = 0
    """Photos that were there already, and whose name, tags or address the source has changed."""

    held_back: int = 0
    """How many of the failed would change a name, tag or date, and await consent."""

    waiting: int = 0
    """How many of the failed are in the review queue."""

    failed: Failures = field(default_factory=Failures)
    skipped: Failures = field(default_factory=Failures)
    flagged: Failures = field(default_factory=Failures)
    """Enrolled, but worth a look."""

    changes: Failures = field(default_factory=Failures)
    """Each row that overwrites a name, tag or date, with both values, whether applied or not."""

    new_leads: list[NewLead] = field(default_factory=list)
    duplicates: list[Duplicate] = field(default_factory=list)
    cancelled: bool = False

    def add(self, batch: Self) -> None:
        """Count a batch that has been committed."""
        self.enrolled += batch.enrolled
        self.unchanged += batch.unchanged
        self.updated += batch.updated
        self.held_back += batch.held_back
        self.waiting += batch.waiting
        self.changes.extend(batch.changes)
        self.failed.extend(batch.failed)
        self.flagged.extend(batch.flagged)

    def previewed(self) -> list[Record]:
        """Return the rows of `changes`. Enrolling them with `accept_changes` applies just those."""
        return [change.record for change in self.changes if change.record]

    def summary(self) -> str:
        """Give the counts in a sentence or two."""
        counts = {"updated": self.updated, "failed": len(self.failed), "skipped": len(self.skipped)}
        parts = [f"{self.enrolled:,} enrolled", f"{self.unchanged:,} unchanged"]
        parts += [f"{count:,} {word}" for word, count in counts.items() if count]
        sentences = [f"{', '.join(parts)}."]
        if self.waiting:
            sentences.append(f"Of the failed, {self.waiting:,} went to the review queue.")
        if self.held_back:
            held = f"{self.held_back:,} would change what is on record"
            sentences.append(f"Of the failed, {held}, which needs your consent.")
        if self.cancelled:
            sentences.append("Stopped early: enrol the same source again to finish.")
        return " ".join(sentences)

    def alerts(self) -> list[str]:
        """Give a line for each new lead and possible duplicate, and then the warning."""
        lines = [f"New lead: {it}." for it in self.new_leads]
        lines += [f"Possible duplicate: {it}." for it in self.duplicates]
        return [*lines, LEAD_NOTICE] if lines else []

    def to_dict(self) -> dict[str, Any]:
        return {
            key: [it.to_dict() for it in value] if isinstance(value, Failures | list) else value
            for key, value in vars(self).items()
        }
