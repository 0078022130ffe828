"""How events record a photo. Points are in the pixels of the untouched original."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from facetool.audit.events.base import Identity, Number, Personal, Record, Sha256, T
from facetool.store.originals import is_address_of

GAP = "[expunged]"
Coordinate = Annotated[float, Field(gt=-1e6, lt=1e6)]
Landmark = tuple[Coordinate, Coordinate]
Stretch = Annotated[float, Field(ge=0.25, le=4)]


class Likeness(Record):
    """A record that shows one person. Expunging them leaves only its impersonal fields."""


class Gap(Record):
    """Where a photo of someone who has been expunged was."""

    expunged: Literal[True]


OrGap = Annotated[Gap | T, Field(union_mode="left_to_right")]


class FileRecord(Likeness):
    """A file or a folder, by its path, its hash or both."""

    path: str = ""
    sha256: Identity[Sha256 | None] = None


class FaceRecord(Record):
    """The fields of an `imaging.face.Face`."""

    points: Annotated[list[Landmark], Field(min_length=5, max_length=5)]
    confidence: Number
    manual: bool

    @model_validator(mode="after")
    def _has_two_eyes(self) -> Self:
        if math.dist(*self.points[:2]) <= 0.1:
            raise ValueError("the eyes are in one place")
        return self


class EditRecord(Record):
    """The fields of an `imaging.edit.Edit`."""

    crop: tuple[int, int, int, int] | None = None
    turns: int = 0
    deinterlace: bool = False
    stretch: Stretch = 1.0
    mirror: bool = False
    gamma: Annotated[float, Field(ge=0.25, le=4)] = 1.0
    contrast: Annotated[float, Field(ge=0.25, le=4)] = 1.0
    brightness: Annotated[float, Field(ge=-100, le=100)] = 0.0


class FindingRecord(Record):
    """The fields of an `imaging.quality.Finding`."""

    aspect: str
    value: float
    level: str
    words: str


class QualityRecord(Record):
    """A photo's quality, in the words that the examiner saw."""

    summary: str
    warning: str | None
    findings: list[FindingRecord]
    stretch: float | None = None


class Frame(Record):
    """The video that a photo was taken from, and when in it."""

    sha256: Personal[Sha256]
    timestamp: Personal[str]


class LocatedFace(Likeness):
    """One face in a photo, and what was done to the photo before it was scored."""

    sha256: Identity[Sha256]
    face: FaceRecord
    edit: EditRecord = Field(default_factory=EditRecord)


class ProbeRecord(LocatedFace):
    """A photo as it was compared."""

    path: str
    eyes: tuple[Landmark, Landmark]
    eyes_marked_by_hand: bool
    quality: Personal[QualityRecord]
    video: Personal[Frame | None] = None


class CasePhoto(LocatedFace):
    """A photo of which a case keeps a copy."""

    original: Personal[str | None]
    """Its address under `originals/`. None if it was linked and could not be read."""

    date: Personal[str | None] = None

    @model_validator(mode="after")
    def _is_stored_by_hash(self) -> Self:
        if self.original is not None and not is_address_of(self.original, self.sha256):
            raise ValueError("a photo has an address other than its hash")
        return self


class EvidencePhoto(CasePhoto):
    """A photo or a video frame that was brought to a case, as a candidate's was not."""

    file_name: str
    video: Personal[Frame | None] = None


class ProbeState(ProbeRecord, EvidencePhoto):
    """A case's probe, as it was added or corrected."""
