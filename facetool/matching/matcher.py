"""A matcher: a scorer for one family and cohort, with what is known of its scores."""

from dataclasses import dataclass, field
from typing import Any

from facetool.imaging.conditions import CONDITIONS, Condition
from facetool.matching.calibration import Calibration
from facetool.matching.card import Card
from facetool.matching.scorer import Scorer
from facetool.tags import EVERYONE, Cohort


@dataclass(frozen=True, eq=False)
class Matcher:
    """A scorer of one family's templates, for one cohort and one condition of the probe.

    The balanced one is for everyone, and for good photos.
    """

    family: str
    cohort: Cohort
    scorer: Scorer = field(repr=False)
    calibration: Calibration | None = field(default=None, repr=False)
    """From held-out subjects of its own cohort, if it was trained."""

    card: Card = field(default_factory=Card, repr=False)

    @property
    def name(self) -> str:
        words = [self.cohort.name] if self.cohort != EVERYONE else []
        purpose = "+".join(filter(None, [*words, self.card.condition]))
        return f"{self.family}/{purpose}" if purpose else self.family

    @property
    def condition(self) -> Condition:
        return CONDITIONS[self.card.condition]

    @property
    def version(self) -> str:
        return self.card.version

    def to_dict(self) -> dict[str, Any]:
        """Return the matcher's card, with its name, family and version."""
        identity = {"name": self.name, "family": self.family, "version": self.version}
        return self.card.to_dict() | identity
