"""Large galleries of synthetic templates, stored by the gallery's own code, with ten matchers."""

import csv
import shutil
from pathlib import Path

import numpy as np

from benchmarks.peer_face_recognition import models_folder
from facetool import Job, Workspace
from facetool.audit.events.gallery import RecordsSealed
from facetool.extraction.index import Index
from facetool.gallery.seals import PHOTOS_AN_ENTRY, seal
from facetool.intake.record import Record
from tests.faces import FACES

FAMILIES = ("4sf", "dlib")
PROBE = FACES / "probes/D-016.jpg"
MOST_WITH_TEN_MATCHERS = 2_000_000  # Each takes minutes to prepare beyond it.
_BATCH = 50_000
_RETURNING_SHARE = 0.35  # As in LFW's test set. They come back at any time, as arrestees do.


def gallery(scratch: Path, family: str, size: int) -> Path:
    """Built on first use, so that a kept scratch folder spares the next run."""
    folder, partial = scratch / f"{family}-{size}", scratch / f"{family}-{size}-partial"
    if not folder.exists():
        shutil.rmtree(partial, ignore_errors=True)
        with Workspace(partial) as workspace:
            if family == "dlib":
                workspace.models.add(models_folder())
            _train(workspace, scratch / "train.csv")
            fill(workspace, size)
        partial.rename(folder)
    return folder


def _train(workspace: Workspace, manifest: Path) -> None:
    """The cohorts are arbitrary thirds of the demo's people: only their number matters here."""
    with (FACES / "train.csv").open(newline="") as source, manifest.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "subject", *"abc"])
        for row in csv.DictReader(source):
            number = int(row["subject"][2:])
            parts = (f"{batch}-{number // 3**place % 3}" for place, batch in enumerate("abc"))
            writer.writerow([FACES / row["path"], row["subject"], *parts])
    assert len(workspace.train(manifest).matchers) == 10


def fill(workspace: Workspace, size: int) -> None:
    """With the mean and spread of the demo's templates, which come first."""
    workspace.enroll(FACES / "gallery.csv")
    records, index = workspace.gallery, Index(workspace.gallery, workspace.models.pipeline())
    real, random = index.store.snapshot().templates, np.random.default_rng(0)
    (model,), known = records.photos([1]), 1
    record, found = Record(model.path, "", tags=model.tags), (model.face, model.detector, b"")
    for start in range(len(real), size, _BATCH):
        numbers = range(start, min(start + _BATCH, size))
        noise = random.standard_normal((len(numbers), real.shape[1]), np.float32)
        templates = (noise * real.std(axis=0) + real.mean(axis=0)).clip(-127, 127)
        subjects, photos = [], []
        with records.database.writing():
            for number, (luck, earlier) in zip(numbers, random.random((_BATCH, 2)), strict=False):
                if luck < _RETURNING_SHARE:
                    subjects.append(1 + int(earlier * known))
                else:
                    subjects.append(known := records.add_subject(f"S{number:08}", ""))
                sha256 = f"{number:064x}"
                photos.append(records.add_photo(subjects[-1], record, sha256, None, *found, {}))
            index.store.add(photos, subjects, templates.astype(np.int8))
            for first in range(0, len(photos), PHOTOS_AN_ENTRY):
                seal(workspace.audit, photos[first : first + PHOTOS_AN_ENTRY], RecordsSealed)
    matchers = workspace.models.matchers(index.pipeline.family)
    for matcher in matchers if size <= MOST_WITH_TEN_MATCHERS else matchers[:1]:
        index.store.terms(matcher, index.store.snapshot(), Job())
