"""All-against-all scores for the photos of a manifest."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facetool.audit.events.photos import FileRecord
from facetool.audit.events.searches import MatrixScored
from facetool.errors import FileError
from facetool.extraction.datasets import read_dataset
from facetool.files import replacing
from facetool.imaging.face import FaceChoice
from facetool.intake.manifest import TablePath, read_manifest
from facetool.intake.record import Failure
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.matching.selection import MatcherChoice
from facetool.search.preparation import Preparer
from facetool.tags import NO_TAGS, Tags

MAX_MATRIX_PHOTOS = 40_000


@dataclass(frozen=True, eq=False)
class ScoreMatrix:
    """Every photo's score against every other, and the names of the matchers that gave them."""

    scores: np.ndarray
    """(photos, photos) float32, in manifest order. Row i is photo i as the probe, or NaN if it
    failed to enrol."""

    matchers: list[str]
    failed: list[Failure]
    notes: list[str]

    def save(self, path: Path) -> None:
        """Write the scores as a `.npy` file."""
        with replacing(path) as file:
            np.save(file, self.scores)

    def to_dict(self) -> dict[str, Any]:
        """Describe the matrix, without its scores."""
        failed = [failure.to_dict() for failure in self.failed]
        return {"photos": len(self.scores), "matchers": self.matchers, "failed": failed}


def score_manifest(
    preparer: Preparer,
    manifest: TablePath,
    choice: MatcherChoice,
    face: FaceChoice,
    job: Job,
) -> ScoreMatrix:
    """Score a manifest's photos against one another, and record that it was done."""
    records = read_manifest(manifest)
    if len(records) > MAX_MATRIX_PHOTOS:
        raise FileError(manifest, f"a matrix takes at most {MAX_MATRIX_PHOTOS:,} photos")
    index = preparer.index(choice.family)

    @functools.cache
    def matcher_for(tags: Tags) -> Matcher:
        return preparer.for_cohort(index, choice, tags, job)

    matcher_for(NO_TAGS)  # Refuse a wrong name before any photo is read.
    data = read_dataset(index.pipeline, records, face, job)
    scores, names = data.score_all(matcher_for, job)
    photos = [FileRecord(sha256=it) for it in data.hashes]
    preparer.audit.record(MatrixScored(photo_count=len(records), photos=photos))
    return ScoreMatrix(scores, names, data.failed, data.notes)
