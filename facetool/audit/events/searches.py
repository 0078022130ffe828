"""Comparing faces outside a case. A search within one extends these, in `cases`."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from facetool.audit.events.base import (
    CaseEvent,
    Event,
    Fact,
    Id,
    Identity,
    Impersonal,
    Number,
    Personal,
    Public,
    Record,
    Sha256,
    Shown,
    StoredTags,
    records_in,
)
from facetool.audit.events.photos import (
    EvidencePhoto,
    FileRecord,
    Likeness,
    LocatedFace,
    OrGap,
    ProbeRecord,
)
from facetool.tags import NO_TAGS

Share = Annotated[float, Field(gt=1e-100, le=1)]


class Curve(Record):
    """A distribution of scores, as it was drawn."""

    name: str
    population: str
    source: Literal["gallery", "training", ""] = ""
    scores: Annotated[list[Number], Field(min_length=1)]
    density: list[Number]

    @model_validator(mode="after")
    def _has_a_density_for_each_score(self) -> Self:
        if len(self.scores) != len(self.density):
            raise ValueError("a curve's scores and densities differ in number")
        return self


class Histogram(Record):
    """The scores of every photo in the gallery."""

    counts: list[Annotated[int, Field(ge=0, lt=10**12)]]
    edges: list[Number]

    @model_validator(mode="after")
    def _has_an_edge_round_each_count(self) -> Self:
        if len(self.edges) != len(self.counts) + 1:
            raise ValueError("a histogram's edges do not fit its counts")
        return self


class GalleryState(Record):
    """The gallery at a search. `rows` is the length of the template store, which only grows."""

    subjects: int
    photos: int
    rows: int
    unsearched_subjects: int = 0
    """How many more had a photo that could not be read."""


class RatedScore(Record):
    """A score, with its false match rate (FMR) and likelihood ratio where it has them."""

    score: Impersonal[Number]
    fmr: Impersonal[Share | None]
    fmr_is_bound: Impersonal[bool]
    fmr_population: Impersonal[str | None]
    why_unrated: Personal[str] = ""
    likelihood_ratio: float | None = None
    likelihood_ratio_is_capped: bool = False
    likelihood_ratio_population: Personal[str | None] = None


class Listing(Likeness, RatedScore):
    """One candidate on a search's list."""

    rank: Impersonal[int]
    subject: Identity[str | None] = None
    name: Personal[str] = ""
    image: str | None = None
    image_sha256: Identity[Sha256 | None] = None
    poor: Personal[str | None] = None
    """The photo's poor flaws in words. None if it was never assessed."""

    expected_unrelated: Impersonal[Number | None]
    fpir: Impersonal[Share | None] = None
    stands_out: Impersonal[bool | None] = None
    """None in a search by release 0.1.0, whose rates could be too low."""

    is_probe_file: Impersonal[bool] = False
    """Whether the photo is the very file that was searched with."""

    expunged: Impersonal[bool] = False

    def figures(self, names: Iterable[str]) -> dict[str, Any]:
        """Return these fields, but for any that an expunge has erased."""
        return self.model_dump(include=set(names), exclude_defaults=self.expunged)


class Comparison(Event):
    """What any comparison was asked to do."""

    probe: Shown[OrGap[ProbeRecord]]
    tags: Shown[StoredTags] = NO_TAGS
    matcher: Public[str]
    matcher_version: Fact[str]
    matcher_parts: Public[dict[str, str]] = Field(default_factory=dict)
    """If the matcher is made of others, the version of each by its name."""

    reason: Shown[str]

    def faces(self) -> list[LocatedFace]:
        """Return the faces that were compared, but for any that have been expunged."""
        return list(records_in(self.probe, LocatedFace))

    def scored_photos(self) -> set[str]:
        return {face.sha256 for face in self.faces()}


class PoolRecord(Record):
    """The faces that were searched with a probe: further stills, or the rest of a group."""

    group: Impersonal[int | None] = None
    size: Impersonal[int]
    """With the probe. A whole group may have more faces than were pooled."""

    members: Impersonal[str]
    """A name for just these faces."""

    caution: Impersonal[str | None]
    photos: Sequence[OrGap[EvidencePhoto]]
    """Only a case keeps their originals."""

    shares: Impersonal[Sequence[Share]] = ()
    """Each face's share of a score, the probe's first. Release 0.1.0 recorded none."""

    @model_validator(mode="after")
    def _has_a_share_for_each_face(self) -> Self:
        if self.shares and len(self.shares) != 1 + len(self.photos):
            raise ValueError("a pool's shares and faces differ in number")
        return self


class PooledComparison(Comparison):
    """A comparison whose probe may be several faces of one person."""

    pool: Shown[PoolRecord | None] = None

    def faces(self) -> list[LocatedFace]:
        return list(records_in([self.probe, self.pool], LocatedFace))


class Compared(Comparison):
    """What any comparison said beside its scores."""

    notice: Impersonal[str]
    gallery_rates_version: Impersonal[str | None]
    notes: list[str]


class Verified(Compared, RatedScore, action="verify"):
    """One pair was scored."""

    other: OrGap[ProbeRecord]

    def faces(self) -> list[LocatedFace]:
        return list(records_in([self.probe, self.other], LocatedFace))


class Searched(Compared, PooledComparison, action="search"):
    """The gallery was searched."""

    pooled_faces: Impersonal[int] = 1
    stands_out: Impersonal[bool]
    fpir: Annotated[Impersonal[float | None], Field(alias="chance_without_mate")]
    gallery: Public[GalleryState]
    templates: Impersonal[str]
    candidates: Sequence[Listing]


class RanksViewed(CaseEvent, action="view-ranks"):
    """A search's ranks under every matcher were viewed, in a case or outside one."""

    needs_open_case = False
    search: Fact[Id]
    probe: Shown[OrGap[FileRecord]]


class BatchEvent(Event):
    """Work that showed how many photos score against one another."""

    photos: Sequence[OrGap[FileRecord]] = ()

    def scored_photos(self) -> set[str]:
        return {it.sha256 for it in records_in(self.photos, FileRecord) if it.sha256}


class MatrixScored(BatchEvent, action="matrix"):
    """Every photo of a manifest was scored against every other."""

    photo_count: Fact[int]


class DocumentChecked(Event, action="check-document"):
    """A photo was checked against a document's, at these two false match rates."""

    outcome: Fact[str]
    matcher_version: Fact[str]
    match_fmr: Fact[float]
    no_match_fmr: Fact[float]
    photo: OrGap[FileRecord]
    document: OrGap[FileRecord]


class DocumentsChecked(Event, action="check-documents"):
    """A table of pairs was checked, with this many of each outcome."""

    outcomes: Fact[dict[str, int]]


class ChecksExported(Event, action="export-checks"):
    """The outcomes of a table of pairs were saved."""

    rows: Fact[int]
