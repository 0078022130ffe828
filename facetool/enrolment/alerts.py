"""What an enrolment's new photos turn out to resemble."""

from dataclasses import asdict, dataclass
from typing import Any

from facetool.gallery.records import GalleryPhoto


@dataclass(frozen=True)
class NewLead:
    """Someone who was enrolled after a probe's last search, and who stands out for it."""

    case: str
    probe: int
    """Its number in the case."""

    subject: str | None
    """None in a blind case."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        who = f"subject {self.subject}" if self.subject else "someone newly enrolled"
        return f"{who} stands out for probe {self.probe} of case {self.case}"


@dataclass(frozen=True)
class Duplicate:
    """Two records that are probably one person, by their most alike photos."""

    photos: tuple[GalleryPhoto, GalleryPhoto]
    """The older record's comes first."""

    score: float

    @property
    def subjects(self) -> tuple[str, str]:
        return self.photos[0].subject, self.photos[1].subject

    def to_dict(self) -> dict[str, Any]:
        return {"subjects": list(self.subjects), "score": self.score}

    def __str__(self) -> str:
        return "subjects {} and {} may be one person".format(*self.subjects)
