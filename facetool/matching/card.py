"""A matcher's card: what it was trained on, and how it did on held-out subjects."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Accuracy(_Frozen):
    """The true accept rate at a false accept rate, with its 95% interval. Rates are fractions."""

    subjects: int
    far: float
    tar: float
    interval: tuple[float, float]


class Gain(_Frozen):
    """Powers of ten by which the false match rate is below another matcher's, at 95%."""

    mean: float
    interval: tuple[float, float]


class OnGallery(_Frozen):
    """A family's accuracy on one gallery, with good probes and with CCTV-grade ones."""

    good: Accuracy
    poor: Accuracy
    method: str
    gallery_subjects: int


class Card(_Frozen):
    """The contents of a matcher's `.card.json`. An untrained matcher has only the first few."""

    kind: str = "matcher"
    format_version: int | None = None
    name: str = ""
    family: str = ""
    version: str = ""
    """The hash of the card and the arrays. It is empty until the matcher is saved."""

    training_data: str | None = None
    credit: str | None = None
    subjects: int | None = None
    subjects_with_two_photos: int | None = None
    photos: int | None = None
    settings: dict[str, float | int | None] | None = None
    validation: str | None = None
    held_out: dict[str, Accuracy] = {}
    """By the name of the cohort that was tested."""

    cllr: float | None = None
    balanced_held_out: Accuracy | None = None
    gain: Gain | None = None

    baseline: str | None = None
    """The matcher that those two compare it with, if that is not the balanced one."""

    is_from_gallery: bool = False
    """Whether it was learned from the gallery's photos and synthetic variation of them."""

    on_gallery: OnGallery | None = None
    """For a family's balanced matcher. The workspace keeps it, so it is no part of the version."""

    condition: str = ""
    parts: dict[str, str] = {}
    """If it is made of other matchers, the version of each by its name."""

    cohort: dict[str, str] = {}
    calibrations: list[dict[str, Any]] = []
    templates: str = ""
    """The key of the extractor whose templates it scores."""

    cohort_files: list[str] = []
    before_expunge: str | None = None
    """The version that this one replaced when someone was taken out of it."""

    @property
    def is_trained(self) -> bool:
        """Whether `facetool train` made it. What the gallery gave unasked does not count."""
        return bool(self.held_out) and not self.is_from_gallery

    @property
    def is_harmful(self) -> bool:
        """Whether validation showed it to do worse than the matcher that it would replace."""
        return bool(self.gain and self.gain.interval[1] < 0)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)
