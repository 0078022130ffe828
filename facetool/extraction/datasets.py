"""A manifest, or the gallery, as labelled templates: for training and for scoring in bulk."""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from facetool.errors import FileError
from facetool.extraction.index import Index, all_photos
from facetool.extraction.pipeline import Pipeline
from facetool.imaging.face import FaceChoice
from facetool.intake.record import Failure, Record
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.tags import Tags

_ROWS_A_BLOCK = 512


@dataclass(frozen=True, eq=False)
class Dataset:
    """Records with their templates.

    `templates` is (photos, dimensions) int8. Its rows and `hashes` belong to the records at
    `positions`, and every other record is in `failed`.
    """

    records: Sequence[Record]
    positions: np.ndarray
    templates: np.ndarray
    hashes: list[str]
    failed: list[Failure]

    @property
    def notes(self) -> list[str]:
        """Remarks on the source's rows that the user should look at."""
        return [note for record in self.records for note in record.notes]

    @property
    def enrolled(self) -> list[Record]:
        """The records that gave a template."""
        return [self.records[position] for position in self.positions]

    def score_all(
        self, matcher_for: Callable[[Tags], Matcher], job: Job
    ) -> tuple[np.ndarray, list[str]]:
        """Score every photo against every other, with the matcher that the probe's tags choose.

        Returns the (records, records) float32 scores, and the names of the matchers used. Row i is
        record i as the probe, and a record that failed has NaN.
        """
        rows_of, chosen = defaultdict(list), functools.cache(matcher_for)
        for row, record in enumerate(self.enrolled):
            rows_of[chosen(record.tags)].append(row)
        scores = np.full((len(self.records), len(self.records)), np.nan, np.float32)
        done = 0
        for matcher, rows in rows_of.items():
            terms = matcher.scorer.terms(self.templates)
            for start in range(0, len(rows), _ROWS_A_BLOCK):
                job.report("Scoring", done, len(self.positions))
                block = rows[start : start + _ROWS_A_BLOCK]
                found = matcher.scorer.scores(self.templates[block], self.templates, terms)
                scores[np.ix_(self.positions[block], self.positions)] = found
                done += len(block)
        return scores, sorted(matcher.name for matcher in rows_of)


def read_dataset(
    pipeline: Pipeline, records: Sequence[Record], choice: FaceChoice, job: Job
) -> Dataset:
    """Extract a template from the photo of each record."""
    positions: list[int] = []
    hashes, failed = [], []
    templates = np.empty((len(records), len(pipeline.extractor.step)), np.int8)
    readings = pipeline.read_records(records, choice, job)
    for position, (record, reading) in enumerate(readings):
        if isinstance(reading, FileError):
            failed.append(Failure.of(reading, record))
        else:
            templates[len(positions)] = reading.template
            positions.append(position)
            hashes.append(reading.sha256)
    return Dataset(records, np.array(positions, int), templates[: len(positions)], hashes, failed)


def gallery_dataset(index: Index, job: Job) -> Dataset:
    """Return the gallery's photos and templates, after making any templates that are missing."""
    failed, snapshot = index.update(job), index.store.snapshot()
    rows = snapshot.live_rows
    photos = all_photos(index.gallery, snapshot.photos[rows].tolist())
    records = [Record(photo.path, photo.subject, photo.name, photo.tags) for photo in photos]
    hashes = [photo.sha256 for photo in photos]
    return Dataset(records, np.arange(len(records)), snapshot.templates[rows], hashes, failed)
