"""Checking a photo against a document's photo: match, no match or refer (paper, scenario 3)."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from facetool.audit.events.photos import FileRecord
from facetool.audit.events.searches import ChecksExported, DocumentChecked, DocumentsChecked
from facetool.audit.log import AuditLog
from facetool.errors import CancelledError, FacetoolError, FileError
from facetool.extraction.pipeline import thumbnail
from facetool.extraction.probe import open_probe
from facetool.files import check_output
from facetool.imaging.face import FaceChoice
from facetool.intake.pair_table import Pair
from facetool.job import Job
from facetool.matching.calibration import MIN_FALSE_MATCHES
from facetool.matching.selection import MatcherChoice
from facetool.rates.confounding import is_unreliable
from facetool.rates.rate import Rate
from facetool.search.one_to_one import verify_pair
from facetool.search.preparation import Preparer
from facetool.search.results import Verification
from facetool.spreadsheet import csv_bytes
from facetool.wording import LEAD_NOTICE

Outcome = Literal["match", "no match", "refer", "not checked"]
_RAREST_RATE = 1e-12


@dataclass(frozen=True)
class CheckRates:
    """The false match rates that decide a document check. Each errs towards referring.

    A match is at `match_fmr` or rarer among people like the photo's. No match is at `no_match_fmr`
    or commoner in the whole gallery.
    """

    match_fmr: float = 1e-4
    no_match_fmr: float = 1e-2

    def __post_init__(self) -> None:
        if not _RAREST_RATE <= self.match_fmr <= self.no_match_fmr < 1:
            raise FacetoolError(
                "The rates lie between 0 and 1, and the rate for a match cannot be commoner "
                "than the rate for no match."
            )


DEFAULT_RATES = CheckRates()


@dataclass(frozen=True)
class DocumentCheck:
    """One pair's outcome and its basis. It keeps only thumbnails, so thousands fit in memory."""

    pair: Pair
    rates: CheckRates
    outcome: Outcome
    reason: str
    matcher: str | None = None
    matcher_reason: str | None = None
    score: float | None = None
    rate: Rate | None = None
    population: str | None = None
    qualities: tuple[str, str] = ("", "")
    thumbnails: tuple[bytes, bytes] = field(default=(b"", b""), repr=False)

    @property
    def basis(self) -> list[str]:
        if self.score is None:
            return []
        return [
            f"Score {self.score:.2f} ({self.pair.tags}). {self.matcher_reason}",
            f"Photo: {self.qualities[0]}",
            f"Document: {self.qualities[1]}",
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "line": self.pair.line,
            "reference": self.pair.reference,
            "photo": str(self.pair.photo),
            "document": str(self.pair.document),
            "outcome": self.outcome,
            "reason": self.reason,
            "score": self.score,
            "fmr": self.rate and self.rate.value,
            "fmr_is_bound": self.rate and self.rate.is_bound,
            "fmr_population": self.population,
            **asdict(self.rates),
            "tags": str(self.pair.tags),
            "matcher": self.matcher,
            "matcher_reason": self.matcher_reason,
            "photo_quality": self.qualities[0],
            "document_quality": self.qualities[1],
            "notice": LEAD_NOTICE,
        }


@dataclass(frozen=True)
class DocumentChecks:
    """The outcome of each row of a table, in order."""

    checks: list[DocumentCheck]
    cancelled: bool = False

    @property
    def counts(self) -> Counter[Outcome]:
        return Counter(check.outcome for check in self.checks)

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{n:,} {outcome}" for outcome, n in sorted(self.counts.items()))
        summary = f"{counts or 'No row was checked'}."
        return f"{summary} Stopped early." if self.cancelled else summary

    def to_dict(self) -> dict[str, Any]:
        checks = [check.to_dict() for check in self.checks]
        facts = {"notice": LEAD_NOTICE, "counts": self.counts, "cancelled": self.cancelled}
        return facts | {"checks": checks}


@dataclass(frozen=True)
class DocumentChecker:
    """Check pairs at the same rates, with the same choice of matcher and of face."""

    preparer: Preparer
    rates: CheckRates
    matcher: MatcherChoice
    face: FaceChoice

    def check(self, pair: Pair, job: Job) -> DocumentCheck:
        """Check one pair. The document's own record fills in any tag that the pair lacks."""
        pipeline = self.preparer.models.pipeline()
        photo = open_probe(pipeline, pair.photo, None if pair.eyes else self.face, pair.eyes)
        document = open_probe(pipeline, pair.document, self.face, image=pair.image)
        pair = replace(pair, tags=document.tags.overridden(**pair.tags.to_dict()))
        result = verify_pair(self.preparer, photo, document, pair.tags, self.matcher, job)
        outcome, reason = decide(result, self.rates)
        self.preparer.audit.record(
            DocumentChecked(
                **asdict(self.rates),
                outcome=outcome,
                matcher_version=result.matcher.version,
                photo=FileRecord(path=photo.photo.name, sha256=photo.photo.sha256),
                document=FileRecord(path=document.photo.name, sha256=document.photo.sha256),
            )
        )
        small = [thumbnail(it.photo.pixels, it.required_face()) for it in (photo, document)]
        return DocumentCheck(
            *(pair, self.rates, outcome, reason, result.matcher.name, result.reason, result.score),
            rate=result.meaning.rate,
            population=result.meaning.population,
            qualities=(photo.quality.summary, document.quality.summary),
            thumbnails=(small[0], small[1]),
        )

    def check_all(self, pairs: list[Pair], job: Job) -> DocumentChecks:
        """Check every row. A stopped job returns those that it finished."""
        # A wrong name or a damaged model is one refusal, not one for every row.
        self.preparer.for_pair(self.matcher, pairs[0].tags, None, job)
        checks: list[DocumentCheck] = []
        with suppress(CancelledError):
            for pair in job.each("Checking documents", pairs):
                checks.append(self._check_row(pair, job))
        result = DocumentChecks(checks, cancelled=len(checks) < len(pairs))
        self.preparer.audit.record(DocumentsChecked(outcomes=dict(result.counts.items())))
        return result

    def _check_row(self, pair: Pair, job: Job) -> DocumentCheck:
        if pair.problem:
            return DocumentCheck(pair, self.rates, "not checked", pair.problem)
        try:
            return self.check(pair, job)
        except FileError as error:
            return DocumentCheck(pair, self.rates, "not checked", str(error))


def decide(result: Verification, rates: CheckRates) -> tuple[Outcome, str]:
    """Return the outcome of a scored pair, and the reason for it."""
    rate, stated = result.meaning.rate, result.meaning.describe_rate()
    if doubt := _doubt_about_photos(result):
        return "refer", doubt
    if rate is None or result.gallery_share is None:
        return "refer", stated
    if rate.value <= rates.match_fmr:
        return "match", stated
    if result.gallery_share >= rates.no_match_fmr:
        if any(is_unreliable(side.quality.flaws) for side in (result.probe, result.other)):
            return "refer", "The score is low, but a face may be covered. Compare them by eye."
        share = Rate(result.gallery_share, is_bound=False)
        return "no match", f"In the whole gallery, {share}."
    needed = f"A match needs 1 in {1 / rates.match_fmr:,.0f} or rarer"
    if not rate.is_bound:
        return "refer", f"{stated} {needed}, so an examiner should compare the faces."
    people = math.ceil(math.sqrt(2 * MIN_FALSE_MATCHES / rates.match_fmr) + 1)
    return "refer", (
        f"{stated} {needed}, which so few cannot show. Enrol {people:,} or more people, or set a "
        f"rate that the data supports, 1 in {int(1 / rate.value):,} or commoner."
    )


def _doubt_about_photos(result: Verification) -> str | None:
    if result.probe.photo.sha256 == result.other.photo.sha256:
        return "The photo and the document are the same file. Take a new photo."
    for name, side in (("photo", result.probe), ("document's photo", result.other)):
        if faults := side.quality.faults:
            return f"The {name} is too poor to rely on: {faults}. Get a better one."
    return None


def write_checks(result: DocumentChecks, path: Path, audit: AuditLog) -> None:
    """Save the outcomes as a CSV file, as private as the workspace, and record it."""
    check_output(path, ".csv")
    rows = [check.to_dict() for check in result.checks]
    with audit.database.exporting(path) as file:
        audit.record(ChecksExported(rows=len(rows)))
        file.write(csv_bytes([*rows[:1], *(row.values() for row in rows)]))
