"""What an evaluation returns."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from facetool.evaluation import charts, tables
from facetool.evaluation.export import write_report
from facetool.evaluation.figures import Item, Overview, Pictures, Section, Table
from facetool.evaluation.findings import overview
from facetool.evaluation.measuring import MatcherResult
from facetool.intake.record import Failure
from facetool.intake.score_table import Words
from facetool.tags import EVERYONE, Cohort
from facetool.wording import LEAD_NOTICE


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The figures of each matcher in each cohort, and the report that is drawn from them."""

    source: str
    far: float
    seed: int
    matchers: list[MatcherResult]
    words: Words
    notes: list[str]
    failed: list[Failure] = field(default_factory=list)
    training_subjects: dict[Cohort, int] = field(default_factory=dict)
    mean_faces: list[Pictures] = field(default_factory=list)
    rank_changes: list[Pictures] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """The matchers that were trained here and are now in use."""

    notice: str = LEAD_NOTICE
    """That a candidate is only a lead. Every view shows it."""

    limits: list[str] = field(default_factory=list)
    """What the way that the scores came about keeps the study from saying."""

    @cached_property
    def overview(self) -> Overview:
        """Who is missed more, who is falsely matched more, what helped, and what is not known."""
        return overview(self.matchers, self.far, self.limits)

    @cached_property
    def sections(self) -> list[Section]:
        """The report's tables, charts and pictures, less those with nothing to show."""
        results, far = self.matchers, self.far
        sizes = tables.sizes(results, self.training_subjects, self.words)
        by_training: list[Item] = [*tables.grids(results, far), *charts.by_training(results)]
        contents: dict[str, Iterable[Item]] = {
            "Summary": [self.overview],
            "Who was tested": [sizes, *self.mean_faces],
            "Accuracy": [tables.accuracy(results, far)],
            "One shared threshold": [tables.shared_threshold(results, far), tables.gaps(results)],
            "Like for like": [tables.matched(results, far)],
            "Error trade-offs": charts.error_curves(results),
            "Cohort matchers": [*by_training, *self.rank_changes],
            "Score distributions": charts.distributions(results),
            "Searches": [*tables.searches(results), *charts.cumulative_matches(results)],
            "Do stated rates hold?": [tables.calibration(results), *charts.tippett(results)],
        }
        return [
            Section(title, shown)
            for title, items in contents.items()
            if (shown := [item for item in items if not isinstance(item, Table) or item.rows])
        ]

    @property
    def summary(self) -> Table:
        """The table of the main error rates."""
        return tables.summary(self.matchers, self.far)

    def to_dict(self) -> dict[str, Any]:
        """Return every figure, unrounded, as `facetool evaluate --json` prints them."""
        rows = self._rows()
        overall = [row for row in rows if row["cohort"] == EVERYONE.name]
        return {
            "source": self.source,
            "far": self.far,
            "seed": self.seed,
            "summary": {it.key: it.answer for it in self.overview.findings},
            "cohorts": [row for row in rows if row["cohort"] != EVERYONE.name] or overall,
            "overall": overall,
            "matchers": [result.to_dict() for result in self.matchers],
            "gaps": [
                {"matcher": result.name, "demographic": demographic, "rate": rate, **asdict(gap)}
                for result in self.matchers
                for demographic, rate, gap in result.gaps()
            ],
            "training_subjects": {c.name: count for c, count in self.training_subjects.items()},
            "kept": self.kept,
            "failed": [failure.to_dict() for failure in self.failed],
            "notes": [*self.notes, *self.limits],
            "notice": self.notice,
        }

    def export(self, folder: str | os.PathLike[str]) -> Path:
        """Write report.html and the CSV tables. Returns the report's path."""
        records = {"cohorts": self._rows(), "failed": [it.to_dict() for it in self.failed]}
        heading = {"source": self.source, "notice": self.notice, "notes": self.notes}
        return write_report(Path(folder), heading, self.sections, records)

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {"matcher": result.name, "cohort": cohort.name}
            | {"label": tables.source_label(cohort, self.words), **figures.to_dict()}
            for result in self.matchers
            for cohort, figures in result.cohorts.items()
        ]
