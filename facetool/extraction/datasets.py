"""A manifest, or the gallery, as labelled templates: for training and for scoring in bulk."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facetool.extraction.index import Index
from facetool.extraction.pipeline import Pipeline
from facetool.imaging.face import FaceChoice
from facetool.intake.record import Failure, Record
from facetool.job import Job


@dataclass(frozen=True, eq=False)
class Dataset:
    """`templates` and `hashes` are those of the records at `positions`; the rest have `failed`."""

    records: Sequence[Record]
    positions: np.ndarray
    templates: np.ndarray
    hashes: list[str]
    failed: list[Failure]

    @property
    def notes(self) -> list[str]:
        """What the source says that needs a look."""
        return [note for record in self.records for note in record.notes]

    @property
    def enrolled(self) -> list[Record]:
        return [self.records[position] for position in self.positions]


def read_dataset(
    pipeline: Pipeline, records: Sequence[Record], choice: FaceChoice, job: Job
) -> Dataset:
    positions: list[int] = []
    hashes, failed = [], []
    templates = np.empty((len(records), len(pipeline.extractor.step)), np.int8)
    readings = pipeline.read_records(records, choice, job, len(records))
    for position, (_, reading) in enumerate(readings):
        if isinstance(reading, Failure):
            failed.append(reading)
        else:
            templates[len(positions)] = reading.template
            positions.append(position)
            hashes.append(reading.sha256)
    return Dataset(records, np.array(positions, int), templates[: len(positions)], hashes, failed)


def gallery_dataset(index: Index, job: Job) -> Dataset:
    failed, snapshot = index.update(job), index.store.snapshot()
    rows = snapshot.live_rows
    photos = index.photos_at(snapshot, rows)
    records = [Record(photo.path, photo.subject, photo.name, photo.tags) for photo in photos]
    hashes = [photo.sha256 for photo in photos]
    return Dataset(records, np.arange(len(records)), snapshot.templates[rows], hashes, failed)
