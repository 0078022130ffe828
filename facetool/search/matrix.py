"""All-against-all scores for a dataset."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facetool.audit.log import AuditLog
from facetool.cases.unblinding import record_scoring
from facetool.errors import FileError
from facetool.extraction.datasets import Dataset, read_dataset
from facetool.files import replacing
from facetool.imaging.face import FaceChoice
from facetool.intake.manifest import TablePath, read_manifest
from facetool.intake.record import Failure
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.models.registry import Models
from facetool.tags import NO_TAGS, Tags

MAX_MATRIX_PHOTOS = 40_000
_ROWS_A_BLOCK = 512


@dataclass(frozen=True, eq=False)
class ScoreMatrix:
    scores: np.ndarray
    """float32, in manifest order. Row i is photo i as the probe; NaN where one did not enrol."""

    matchers: list[str]
    failed: list[Failure]
    notes: list[str]

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            np.save(file, self.scores)


def score_manifest(
    models: Models, audit: AuditLog, manifest: TablePath, matcher: str, face: FaceChoice, job: Job
) -> ScoreMatrix:
    records = read_manifest(manifest)
    if len(records) > MAX_MATRIX_PHOTOS:
        raise FileError(manifest, f"a matrix takes at most {MAX_MATRIX_PHOTOS:,} photos")
    pipeline = models.pipeline(models.select(matcher, NO_TAGS).matcher.family)
    data = read_dataset(pipeline, records, face, job)
    result = score_matrix(data, lambda tags: models.select(matcher, tags).matcher, job)
    details = {"photos": [{"sha256": it} for it in data.hashes]}
    record_scoring(audit, "matrix", {"photos": len(records)}, details, data.hashes)
    return result


def score_matrix(data: Dataset, matcher_for: Callable[[Tags], Matcher], job: Job) -> ScoreMatrix:
    rows_of_tags = defaultdict(list)
    for row, record in enumerate(data.enrolled):
        rows_of_tags[record.tags].append(row)
    rows_of_matcher: dict[str, tuple[Matcher, list[int]]] = {}
    for tags, rows in rows_of_tags.items():
        matcher = matcher_for(tags)
        rows_of_matcher.setdefault(matcher.name, (matcher, []))[1].extend(rows)

    scores = np.full((len(data.records), len(data.records)), np.nan, np.float32)
    done = 0
    for matcher, rows in rows_of_matcher.values():
        terms = matcher.scorer.terms(data.templates)
        for start in range(0, len(rows), _ROWS_A_BLOCK):
            job.report("Scoring", done, len(data.positions))
            block = rows[start : start + _ROWS_A_BLOCK]
            found = matcher.scorer.scores(data.templates[block], data.templates, terms)
            scores[np.ix_(data.positions[block], data.positions)] = found
            done += len(block)
    return ScoreMatrix(scores, sorted(rows_of_matcher), data.failed, data.notes)
