"""What searching with many probes returns: each file's own search, or why it has none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facetool.cases.case import CaseProbe
from facetool.extraction.probe import Probe
from facetool.intake.record import Failure
from facetool.rates.impostor_model import FPIR_LIMIT
from facetool.rates.rate import FPIR_HEADING
from facetool.search.pool import PooledFace
from facetool.search.query import Query
from facetool.search.results import SearchResult
from facetool.wording import LEAD_NOTICE, counted, qualified

BATCH_HEADERS = ("Probe", "Outcome", "Top candidate", FPIR_HEADING)


@dataclass(frozen=True)
class BatchSearch:
    """One file of a batch."""

    path: Path
    query: Query
    probe: Probe | None = None
    """It holds no pixels. `Workspace.probes.open_stills` reads them again."""

    others: Sequence[PooledFace] = ()
    """The further frames of a video's track."""

    result: SearchResult | None = None
    """None if it failed, and while its case is blind to this examiner."""

    case_probe: CaseProbe | None = None
    error: str | None = None
    warning: str | None = None
    """Why a part of a video could not be read."""

    @property
    def stands_out(self) -> bool:
        return bool(self.result and self.result.stands_out)

    @property
    def is_withheld(self) -> bool:
        return self.result is None and self.error is None

    @property
    def cautions(self) -> list[str]:
        """What its search warned of, with nobody named, and any damage to its video."""
        if self.result:
            cautions: Sequence[str] = self.result.cautions
        else:
            cautions = self.case_probe.searches[-1].notes if self.case_probe else ()
        return [*cautions, *filter(None, [self.warning])]

    @property
    def outcome(self) -> str:
        if self.error:
            return f"Not searched: {self.error}"
        verdict = self.result.verdict if self.result else "Recorded, for blind adjudication"
        doubts = {
            "poor probe": self.probe and self.probe.quality.warning,
            "probe's own file": self.result and self.result.candidates[0].is_probe_file,
            "damaged video": self.warning,
        }
        return qualified(verdict, doubts)

    @property
    def row(self) -> tuple[str, str, str, str]:
        """Its cells under `BATCH_HEADERS`."""
        top = self.result.candidates[0] if self.result else None
        figures = (top.photo.title, top.fpir_text) if top else ("", "")
        return str(self.path), self.outcome, *figures

    def to_dict(self) -> dict[str, Any]:
        shown = self.result or self.case_probe
        said = {"path": str(self.path), "error": self.error, "warning": self.warning}
        facts = {key: text for key, text in said.items() if text}
        return facts | (shown.to_dict() if shown else {})


@dataclass(frozen=True)
class Batch:
    """The searches of many probes."""

    searches: list[BatchSearch]
    """Those that stand out first and failures last. If any is withheld, in the files' order."""

    skipped: list[Failure]
    """Files in a folder that are not photos or videos. They are no error."""

    case: str | None = None

    def __post_init__(self) -> None:
        if not self._is_blind:
            self.searches.sort(key=_prominence)

    @property
    def _is_blind(self) -> bool:
        return any(it.is_withheld for it in self.searches)

    @property
    def failed(self) -> list[BatchSearch]:
        return [it for it in self.searches if it.error]

    @property
    def searched(self) -> int:
        return len(self.searches) - len(self.failed)

    @property
    def expected_by_chance(self) -> float:
        """The most searches in which a stranger stands out, on average, if nobody is enrolled."""
        return round(self.searched * FPIR_LIMIT, 2)

    @property
    def summary(self) -> str:
        searched, count = (
            counted(self.searched, "probe"),
            sum(it.stands_out for it in self.searches),
        )
        if self._is_blind:
            outcome = f"The case is blind, so the results for {searched} are withheld."
        else:
            outcome = (
                f"A candidate stands out for {count:,} of {searched}." if self.searched else ""
            )
        failed = (
            f"{counted(len(self.failed), 'file')} could not be searched." if self.failed else ""
        )
        return f"{outcome} {failed}".strip()

    @property
    def chance(self) -> str:
        odds = f"By chance, a stranger can stand out in 1 search of {1 / FPIR_LIMIT:.0f}."
        if self.expected_by_chance < 1:
            return odds
        most = math.ceil(self.expected_by_chance)
        return f"{odds} On average, that is at most {most:,} of these {self.searched:,} searches."

    def to_dict(self) -> dict[str, Any]:
        heading = {"notice": LEAD_NOTICE} | ({"case": self.case} if self.case else {})
        return heading | {
            "searches": [heading | it.to_dict() for it in self.searches],
            "skipped": [it.to_dict() for it in self.skipped],
            "expected_by_chance": self.expected_by_chance,
            "chance": self.chance,
        }


def _prominence(it: BatchSearch) -> tuple[bool, bool, float]:
    """Scores of different matchers cannot be compared, but how often a stranger gets as far can."""
    fpir = it.result.fpir if it.result else None
    return bool(it.error), not it.stands_out, 2 if fpir is None else fpir
