"""An examiner's opinion on one pair. It holds none of the algorithm's figures."""

import functools
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, TypeAdapter

from facetool.audit.events.base import Impersonal, Personal
from facetool.audit.events.photos import GAP
from facetool.errors import FacetoolError

MAX_NOTE_LENGTH = 20_000
MAX_MARKS = 200

COMPONENTS = (
    "skin", "face/head outline", "face/head composition", "hair", "forehead", "eyebrows", "eyes",
    "cheeks", "nose", "ears", "mouth", "chin/jawline", "neck", "facial hair", "facial lines",
    "scars", "facial marks", "alterations", "other",
)  # fmt: skip
"""FISWG's morphological components."""

FINDINGS = ("similar", "different", "not visible")
CONCLUSIONS = {
    -2: "Strong support for different people",
    -1: "Some support for different people",
    0: "Inconclusive",
    1: "Some support for the same person",
    2: "Strong support for the same person",
}

Point = tuple[float, float]


@dataclass(frozen=True)
class Observation:
    """What an examiner found of one component: one of `FINDINGS`, and a note."""

    finding: Personal[str | None] = None
    note: str = ""


@dataclass(frozen=True)
class Mark:
    """One feature, in the pixels of the probe's original and of the `photo` with this hash.

    A point is None on the side that lacks the feature.
    """

    on_probe: Point | None
    on_candidate: Point | None
    photo: Personal[Annotated[str, BeforeValidator(str)]]  # Release 0.1.0 stored any value.
    note: str = ""

    @property
    def is_one_sided(self) -> bool:
        return self.on_probe is None or self.on_candidate is None

    @property
    def sides(self) -> str:
        if not self.is_one_sided:
            return "both"
        return "candidate only" if self.on_probe is None else "probe only"

    @property
    def description(self) -> str:
        """Its note, after its side if it has only one."""
        return f"({self.sides}) {self.note}".strip() if self.is_one_sided else self.note


@dataclass(frozen=True)
class Opinion:
    """A conclusion from -2 (different people) to 2 (the same person), and what it rests on."""

    conclusion: Impersonal[int | None] = None
    checklist: Mapping[str, Observation] = field(default_factory=dict)
    marks: tuple[Mark, ...] = ()
    note: str = ""

    def __post_init__(self) -> None:
        if self.conclusion not in (None, *CONCLUSIONS):
            raise FacetoolError("A conclusion is a whole number from -2 to 2.")
        for component, observation in self.checklist.items():
            if component not in COMPONENTS:
                raise FacetoolError(f"'{component}' is not one of: {', '.join(COMPONENTS)}.")
            if observation.finding not in (None, *FINDINGS):
                raise FacetoolError(
                    f"'{observation.finding}' is not one of: {', '.join(FINDINGS)}."
                )
        pairs = [(mark.on_probe, mark.on_candidate) for mark in self.marks]
        if any(left is None and right is None for left, right in pairs):
            raise FacetoolError("A mark needs a point on the probe, on the candidate or on both.")
        points = [point for pair in pairs for point in pair if point is not None]
        if len(self.marks) > MAX_MARKS or not all(math.isfinite(x + y) for x, y in points):
            raise FacetoolError(f"A pair takes at most {MAX_MARKS} marks, each at a finite point.")
        for part in (self, *self.checklist.values(), *self.marks):
            checked_text(part.note)  # type: ignore[attr-defined]

    @property
    def conclusion_text(self) -> str:
        return "No conclusion" if self.conclusion is None else CONCLUSIONS[self.conclusion]

    @property
    def lacks_reason(self) -> bool:
        """Whether it takes a side without saying why, and so can make no lead."""
        return bool(self.conclusion) and not self.note.strip()

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Read what `to_dict` gave."""
        return _reader().validate_python(fields)


@functools.cache
def _reader() -> TypeAdapter:
    return TypeAdapter(Opinion)


def checked_text(text: str) -> str:
    """Return a note without its outer spaces, or refuse one that is too long."""
    if (
        len(text.replace(GAP, "...")) > MAX_NOTE_LENGTH
    ):  # A gap may be longer than what it replaced.
        raise FacetoolError(f"A note takes at most {MAX_NOTE_LENGTH:,} characters.")
    return text.strip()
