"""What searching and verifying return."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from facetool.audit.events.searches import (
    Compared,
    Curve,
    GalleryState,
    Listing,
    Searched,
    Verified,
)
from facetool.audit.queries import LoggedSearch
from facetool.extraction.probe import Probe
from facetool.gallery.records import GalleryPhoto
from facetool.imaging.quality import Flaws, describe_flaws
from facetool.matching.matcher import Matcher
from facetool.rates.impostor_model import FPIR_LIMIT
from facetool.rates.rate import FPIR_HEADING, Rate
from facetool.rates.score_rates import ScoreRates
from facetool.search.faces import Faces, PhotoShare
from facetool.search.preparation import Part
from facetool.tags import Tags
from facetool.wording import LEAD_NOTICE


@dataclass(frozen=True)
class Scored:
    """What any comparison rests on: the probe, its tags, and the matcher and why it was chosen."""

    probe: Probe
    tags: Tags
    matcher: Matcher
    reason: str
    notes: tuple[str, ...]
    rates_version: str | None
    """Of the impostor model that was frozen from the gallery."""

    curves: list[Curve] = field(repr=False)

    def to_event(self) -> Compared:
        """Describe it as the audit log records it."""
        return Compared(
            notice=LEAD_NOTICE,
            probe=self.probe.to_record(),
            tags=self.tags,
            matcher=self.matcher.name,
            matcher_version=self.matcher.version,
            matcher_parts=self.matcher.card.parts,
            gallery_rates_version=self.rates_version,
            reason=self.reason,
            notes=list(self.notes),
        )


@dataclass(frozen=True)
class Verification(Scored):
    """One pair's score, where higher is more alike, and the rates in its `meaning`."""

    other: Probe
    other_flaws: Flaws
    score: float
    meaning: ScoreRates
    gallery_share: float | None
    """The share of the gallery's unrelated subjects, of any cohort, who surely score as high."""

    def to_event(self) -> Verified:
        rated = self.meaning.to_record(self.score)
        return Verified(**vars(super().to_event()), **vars(rated), other=self.other.to_record())

    def to_dict(self) -> dict[str, Any]:
        return self.to_event().model_dump(mode="json")


@dataclass(frozen=True)
class Candidate:
    """One subject on a search's list. Ranks count from 1."""

    rank: int
    photo: GalleryPhoto
    """The subject's best-scoring photo."""

    score: float
    flaws: Flaws
    meaning: ScoreRates
    expected_unrelated: float | None = None
    """How many unrelated subjects of this gallery should score as high."""

    fpir: Rate | None = None
    """The share of searches with no mate in which any of them does."""

    stands_out: bool = False
    is_probe_file: bool = False
    """Whether the photo is the very file that was searched with."""

    @property
    def subject(self) -> str:
        return self.photo.subject

    @property
    def rate(self) -> Rate | None:
        return self.meaning.rate

    @property
    def fpir_text(self) -> str:
        return self.fpir.in_searches if self.fpir else "no rate"

    def describe(self) -> list[str]:
        """Return a sentence for each thing that is known of the score, the most useful first."""
        sentences = [self.meaning.describe_rate()]
        if self.fpir:
            sentences.insert(0, f"{FPIR_HEADING} {self.fpir_text}.")
        if words := describe_flaws(self.flaws):
            sentences.append(f"The gallery's photo is poor: {words}.")
        if self.is_probe_file:
            sentences.insert(0, "This photo is the probe's own file, so its score is no evidence.")
        return sentences

    def to_record(self) -> Listing:
        """Describe the candidate as the audit log records them."""
        return Listing(
            **vars(self.meaning.to_record(self.score)),
            rank=self.rank,
            subject=self.subject,
            name=self.photo.name,
            image=str(self.photo.source),
            image_sha256=self.photo.sha256,
            poor=describe_flaws(self.flaws),
            expected_unrelated=self.expected_unrelated,
            fpir=self.fpir.value if self.fpir else None,
            stands_out=self.stands_out,
            is_probe_file=self.is_probe_file,
        )

    def to_dict(self) -> dict[str, Any]:
        return self.to_record().model_dump(mode="json")


@dataclass(frozen=True)
class SearchResult(Scored):
    """The best-scoring subjects of the gallery, the most alike first."""

    candidates: list[Candidate]
    standing_out: int
    """How many records do. A short list may not show them all."""

    histogram: tuple[np.ndarray, np.ndarray] = field(repr=False)
    """Counts and bin edges of every photo's score."""

    gallery_subjects: int
    gallery_photos: int
    gallery_rows: int
    """The length of the template store, which only grows: with its key, the gallery's state."""

    templates_key: str
    faces: Faces = field(repr=False)
    parts: list[Part] = field(repr=False)
    """Each family's share of the matcher, with the gallery as it was."""

    cautions: list[str] = field(default_factory=list)
    """Those of the notes that a blind examiner needs too, with nobody named."""

    unsearched: list[str] = field(default_factory=list)
    """The subjects who have a photo that could not be read."""

    history: list[LoggedSearch] = field(default_factory=list, repr=False)
    """Every search of this probe, ending with this one."""

    stands_out_from: float | None = None
    """The score that parts those who stand out from the rest, if there is one."""

    @property
    def is_balanced(self) -> bool:
        """Whether its matcher is the one that movement is measured against."""
        return self.matcher.name == self.parts[0].matcher.family

    @property
    def photos(self) -> list[PhotoShare]:
        """Those that were searched with, the probe first, each with its share of a score."""
        return self.faces.shares

    @property
    def stands_out(self) -> bool:
        return self.standing_out > 0

    @property
    def fpir(self) -> float | None:
        """The share of searches with no mate in this gallery that would reach the top score."""
        fpir = self.candidates[0].fpir
        return fpir.value if fpir else None

    @property
    def verdict(self) -> str:
        if self.standing_out > 1:
            return f"The top {self.standing_out} candidates stand out together"
        return "The top candidate stands out" if self.stands_out else "No candidate stands out"

    @property
    def explanation(self) -> str:
        top = self.candidates[0]
        if top.fpir:
            sentences = [f"A stranger gets as far as rank 1 by chance in {top.fpir_text}."]
        else:
            sentences = [f"The top score has no rate. {top.meaning.why_unrated}"]
        if top.fpir and top.fpir.value <= 0.5 and not self.stands_out:
            sentences.append(f"To stand out, that must be 1 in {1 / FPIR_LIMIT:.0f} or rarer.")
        if self.standing_out > 1:
            sentences.append("They may be one person under several IDs, or close relatives.")
        if self.faces.others:
            count = len(self.faces.captures)
            sentences.append(f"Each score is the mean over {count} faces, weighted by quality.")
        return " ".join(sentences)

    @property
    def number(self) -> int:
        """Its place among the probe's searches. The primary search is 1."""
        return self.history[-1].number if self.history else 0

    @property
    def history_text(self) -> str:
        if self.number <= 1:
            return "Recorded as this probe's primary search."
        first = self.history[0]
        return (
            f"Recorded as search {self.number} of this probe. The primary search used "
            f"{first.matcher} ({first.tags})."
        )

    def of_probe(self, probe: Probe) -> Self:
        """Put the same probe in place of its own, with its pixels or without."""
        return replace(self, probe=probe, faces=replace(self.faces, probe=probe))

    def to_event(self) -> Searched:
        pool = self.faces.pool
        return Searched(
            **vars(super().to_event()),
            pool=pool.to_record(self.faces.weights) if pool else None,
            pooled_faces=len(self.faces.captures),
            stands_out=self.stands_out,
            fpir=self.fpir,
            gallery=GalleryState(
                subjects=self.gallery_subjects,
                photos=self.gallery_photos,
                rows=self.gallery_rows,
                unsearched_subjects=len(self.unsearched),
            ),
            templates=self.templates_key,
            candidates=[candidate.to_record() for candidate in self.candidates],
        )

    def to_dict(self) -> dict[str, Any]:
        unlogged = {"search_number": self.number, "unsearched": self.unsearched}
        photos = {"photos": [it._asdict() for it in self.photos]}
        return self.to_event().model_dump(mode="json", exclude={"pool"}) | photos | unlogged
