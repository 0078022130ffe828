"""What searching and verifying return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np

from facetool.cases.unblinding import LoggedSearch
from facetool.extraction.probe import Probe
from facetool.gallery.records import GalleryPhoto
from facetool.imaging.quality import Flaws, describe_flaws
from facetool.matching.matcher import Matcher
from facetool.models.cards import card_lines
from facetool.rates.curves import Curve
from facetool.rates.impostor_model import FPIR_LIMIT
from facetool.rates.rate import FPIR_HEADING, Rate, describe_count
from facetool.rates.score_rates import ScoreRates
from facetool.tags import Tags

LEAD_NOTICE = "A candidate is an investigative lead, never an identification."
OtherFaces = Sequence[Callable[[], Probe]]
"""The further faces of a group, opened one at a time since photos are large."""


@dataclass(frozen=True)
class Scored:
    """What any result rests on."""

    probe: Probe
    tags: Tags
    matcher: Matcher
    reason: str
    notes: tuple[str, ...]
    rates_version: str | None
    """Of the impostor model that was frozen from the gallery."""

    curves: list[Curve] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "notice": LEAD_NOTICE,
            "probe": self.probe.to_dict(),
            "tags": self.tags.to_dict(),
            "matcher": self.matcher.name,
            "matcher_version": self.matcher.version,
            "gallery_rates_version": self.rates_version,
            "reason": self.reason,
            "notes": list(self.notes),
        }


@dataclass(frozen=True)
class Verification(Scored):
    other: Probe
    score: float
    meaning: ScoreRates
    gallery_share: float | None
    """The share of the gallery's unrelated subjects, of any cohort, who surely score as high."""

    def to_dict(self) -> dict[str, Any]:
        facts = super().to_dict() | {"score": self.score} | self.meaning.to_dict()
        return facts | {"other": self.other.to_dict()}


@dataclass(frozen=True)
class Candidate:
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
        """A sentence for each thing that is known of the score, the most useful first."""
        sentences = [self.meaning.describe_rate()]
        if self.expected_unrelated is not None:
            count = describe_count(self.expected_unrelated)
            sentences = [
                f"{FPIR_HEADING} {self.fpir_text}.",
                *sentences,
                f"Unrelated subjects here who should score as high: {count}.",
            ]
        if words := describe_flaws(self.flaws):
            sentences.append(f"The gallery's photo is poor: {words}.")
        return sentences

    def to_dict(self) -> dict[str, Any]:
        return {
            "rank": self.rank,
            "subject": self.subject,
            "name": self.photo.name,
            "image": str(self.photo.source),
            "image_sha256": self.photo.sha256,
            "poor": describe_flaws(self.flaws),
            "score": self.score,
            **self.meaning.to_dict(),
            "expected_unrelated": self.expected_unrelated,
            "fpir": self.fpir and self.fpir.value,
            "stands_out": self.stands_out,
        }


@dataclass(frozen=True)
class SearchResult(Scored):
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
    templates: np.ndarray = field(repr=False)
    """The probe's, and then those of `others`."""

    others: OtherFaces = field(default=(), repr=False)
    history: list[LoggedSearch] = field(default_factory=list, repr=False)
    """Every search of this probe, ending with this one."""

    @property
    def stands_out(self) -> bool:
        return self.standing_out > 0

    @property
    def chance_without_mate(self) -> float | None:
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
            sentences = [f"A stranger gets as far as the top candidate in {top.fpir_text}."]
        else:
            sentences = [f"The top score has no rate. {top.meaning.why_unrated}"]
        if top.fpir and top.fpir.value <= 0.5 and not self.stands_out:
            sentences.append(f"Standing out takes 1 in {1 / FPIR_LIMIT:.0f} or rarer.")
        if self.standing_out > 1:
            sentences.append("They may be one person under several IDs, or close relatives.")
        if self.others:
            sentences.append(f"Each score is the mean over {len(self.templates)} faces of a group.")
        return " ".join(sentences)

    @property
    def history_text(self) -> str:
        if len(self.history) <= 1:
            return "Recorded as this probe's primary search."
        first = self.history[0]
        return (
            f"Recorded as search {len(self.history)} of this probe. The primary search used "
            f"{first.matcher} ({first.tags})."
        )

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "pooled_faces": len(self.templates),
            "stands_out": self.stands_out,
            "chance_without_mate": self.chance_without_mate,
            "gallery": {
                "subjects": self.gallery_subjects,
                "photos": self.gallery_photos,
                "rows": self.gallery_rows,
            },
            "templates": self.templates_key,
            "candidates": [candidate.to_dict() for candidate in self.candidates],
        }

    def to_record(self) -> dict[str, Any]:
        """With all that a report needs to show the search as it was seen."""
        counts, edges = self.histogram
        return self.to_dict() | {
            "verdict": self.verdict,
            "explanation": self.explanation,
            "histogram": {
                "counts": counts.tolist(),
                "edges": edges.astype(float).round(4).tolist(),
            },
            "curves": self.curves,
            "card": card_lines(self.matcher),
            "facetool": version("facetool"),
        }


@dataclass(frozen=True)
class RankChanges:
    """Where the same subjects stand under each matcher (paper, Fig. 7)."""

    chosen: str
    balanced: str
    ranks: dict[str, dict[str, int]]
    """By matcher and then subject, for everyone who is on any matcher's list."""

    photos: dict[str, GalleryPhoto]

    def movement(self, subject: str) -> int:
        """The places that the subject rises from the balanced matcher to the chosen one."""
        return self.ranks[self.balanced][subject] - self.ranks[self.chosen][subject]
