"""The demo: a workspace of its own, full of people who do not exist, and a tour of probes."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs

from facetool.extraction.datasets import Dataset, gallery_dataset, read_dataset
from facetool.extraction.index import Index
from facetool.files import replacing
from facetool.intake.manifest import read_manifest
from facetool.intake.record import Record
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.modelfile import CARD_SUFFIX
from facetool.models.training import TrainingOptions
from facetool.shipped import DEMO, MODELS
from facetool.tags import Tags
from facetool.workspace.api import Workspace

DEMO_NOTICE = (
    "These people do not exist: each face is a blend of three or more. Every rank is computed, "
    "but the probes are picked to show ranks moving, so the demo is no evidence of accuracy."
)
COHORTS = ("female", "male", "white", "black", "18-30", "30-50")
_FAMILY = "4sf"
_RISERS = 3


@dataclass(frozen=True)
class Example:
    """A probe of the tour, with the subject who is its mate if one is enrolled."""

    title: str
    path: Path
    tags: Tags
    mate: str | None


@dataclass(frozen=True)
class Demo:
    """The demo's workspace and its tour."""

    workspace: Workspace
    examples: list[Example]


def open_demo(job: Job | None = None, folder: Path | None = None) -> Demo:
    """Build the demo's workspace through the ordinary training and enrolment, or reopen it."""
    workspace = Workspace(folder or _cache_folder())
    probes = read_manifest(DEMO / "probes.csv")
    tour_file = workspace.folder / "tour.json"
    if not tour_file.exists():
        job = job or Job()
        options = TrainingOptions(COHORTS, source="the demo's composite faces")
        workspace.train(
            DEMO / "train.csv", features=_FAMILY, face="central", options=options, job=job
        )
        workspace.enroll(DEMO / "gallery.csv", face="central", job=job)
        tour = _plan_tour(workspace, probes, job)
        with replacing(tour_file) as file:
            file.write(json.dumps(tour).encode())
    record_of = {record.subject: record for record in probes}
    examples = []
    for subject, title in json.loads(tour_file.read_text("utf-8")).items():
        mate = subject if workspace.gallery.has_subject(subject) else None
        examples.append(Example(title, record_of[subject].path, record_of[subject].tags, mate))
    return Demo(workspace, examples)


def _cache_folder() -> Path:
    """Name a new folder whenever the shipped models or the demo's files change."""
    inputs = sorted([*MODELS.rglob(f"*{CARD_SUFFIX}"), *DEMO.rglob("*.*")])
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    return platformdirs.user_cache_path("facetool", False) / f"demo-{digest[:12]}"


def _plan_tour(workspace: Workspace, records: list[Record], job: Job) -> dict[str, str]:
    """Give a title to each probe that is worth showing, by where its mate ranks."""
    pipeline = workspace.models.pipeline(_FAMILY)
    gallery = gallery_dataset(Index(workspace.gallery, pipeline), job)
    probes = read_dataset(pipeline, records, None, job)
    matchers = workspace.models.matchers(_FAMILY)
    scores = {matcher.name: _scores(matcher, probes, gallery) for matcher in matchers}
    subjects = [record.subject for record in gallery.records]

    risers: list[tuple[float, str]] = []
    fallers: list[tuple[float, str]] = []
    margins, non_mated = [], []
    for row, probe in enumerate(probes.enrolled):
        name = workspace.models.select(f"{_FAMILY}/auto", probe.tags).matcher.name
        balanced, chosen = scores[_FAMILY][row], scores[name][row]
        if probe.subject not in subjects:
            non_mated.append((chosen.max(), probe.subject))
            continue
        mate = subjects.index(probe.subject)
        before, after = (int((each >= each[mate]).sum()) for each in (balanced, chosen))
        margins.append((chosen[mate] - np.delete(chosen, mate).max(), probe.subject))
        # The higher the mate scores, the clearer the photo tends to be.
        if after != before:
            (risers if after < before else fallers).append((-chosen[mate], probe.subject))
    tour = {subject: "Moves up" for _, subject in sorted(risers)[:_RISERS]}
    tour |= {subject: "Moves down" for _, subject in sorted(fallers)[:1]}
    return tour | {max(margins)[1]: "Widest margin", min(non_mated)[1]: "No mate"}


def _scores(matcher: Matcher, probes: Dataset, gallery: Dataset) -> np.ndarray:
    terms = matcher.scorer.terms(gallery.templates)
    return matcher.scorer.scores(probes.templates, gallery.templates, terms)
