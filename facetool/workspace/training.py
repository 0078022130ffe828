"""Training a family's matchers from a dataset, and putting them in use."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from facetool.errors import FileError
from facetool.features.extractor import Extractor
from facetool.intake.record import Failure
from facetool.job import Job
from facetool.matching.cohorts import MIN_SUBJECTS, Population
from facetool.matching.learners import FoldedLearner
from facetool.matching.matcher import Matcher
from facetool.matching.training import train_matchers
from facetool.workspace.datasets import Dataset, fingerprints
from facetool.workspace.models import Models


@dataclass(frozen=True)
class TrainingOptions:
    cohorts: Collection[str] | None = None
    """Train only these. By default, every cohort that is large enough."""

    seed: int = 0
    source: str | None = None
    """What cards and false match rates call the data. By default, the manifest's name."""

    credit: str | None = None


@dataclass(frozen=True)
class Training:
    matchers: list[Matcher]
    skipped: dict[str, str]
    failed: list[Failure]

    def to_dict(self) -> dict[str, Any]:
        return {
            "matchers": [matcher.name for matcher in self.matchers],
            "skipped": [{"cohort": name, "reason": why} for name, why in self.skipped.items()],
            "failed": [failure.to_dict() for failure in self.failed],
        }


def train(
    models: Models,
    extractor: Extractor,
    data: Dataset,
    origin: str,
    options: TrainingOptions,
    job: Job,
) -> Training:
    """`origin` is the manifest or workspace that a refusal names."""
    records = data.enrolled
    # A file listed twice would pose as a perfect match of its subject.
    rows = list(
        {
            key: row
            for row, key in enumerate(zip((r.subject for r in records), data.hashes, strict=True))
        }.values()
    )
    subjects = [records[row].subject for row in rows]
    repeated = int((np.unique(np.array(subjects, object), return_counts=True)[1] > 1).sum())
    if repeated < MIN_SUBJECTS:
        unusable = "".join(
            f". {len(data.failed):,} photos could not be used, the first being {f.path}: {f.reason}"
            for f in data.failed[:1]
        )
        raise FileError(
            origin,
            f"too little training data: {repeated} subjects have two or more usable photos, and "
            f"training needs {MIN_SUBJECTS}{unusable}",
        )
    population = Population(subjects, [records[row].tags for row in rows])
    learner = FoldedLearner(extractor, data.templates[rows], population, options.seed)
    matchers, skipped = train_matchers(
        learner, options.source or Path(origin).name, job, options.cohorts
    )
    if options.credit:
        matchers = [replace(m, card=m.card | {"credit": options.credit}) for m in matchers]
    trained_on = np.unique(fingerprints([*subjects, *data.hashes]))
    return Training(models.install(matchers, trained_on), skipped, data.failed)
