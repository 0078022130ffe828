"""A workspace in use, the commands to interrupt in it, and what it holds as a user would see it."""

import csv
import hashlib
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facetool import Workspace
from facetool.audit.events.opinion import Opinion
from facetool.models.training import TrainingOptions
from facetool.shipped import DEMO
from tools.small_model import small_model, write_model

EXPUNGED, PROBE = "T-001", DEMO / "train/T-002_3.jpg"
OLD_WORKSPACE = Path(__file__).parents[2] / "tests/formats/kept/workspace-2.zip"
_SUBJECTS = 30
_RECORDED = ("train", "add-models", "expunge", "decide")


@dataclass(frozen=True)
class Task:
    name: str
    arguments: Sequence[object]
    prepare: Callable[[Path], object]
    """Makes the workspace that the command starts from."""


@dataclass(frozen=True)
class State:
    photos: frozenset[tuple[str, str]]
    """Each subject and hash, from reading the original."""

    matchers: tuple[str, ...]
    models: tuple[str, ...]
    decisions: int
    drafts: int
    gaps: int
    recorded: dict[str, int]


def state_of(workspace: Workspace) -> State:
    gallery = workspace.gallery
    photos = [p for it in gallery.subjects() for p in gallery.photos_of(it.photo.subject)]
    cases = map(workspace.cases.get, workspace.cases.names())
    candidates = [it for case in cases for probe in case.probes for it in probe.candidates]
    actions = Counter(line.action for line in workspace.read_log(10**6))
    return State(
        frozenset((p.subject, hashlib.sha256(p.path.read_bytes()).hexdigest()) for p in photos),
        tuple(matcher.version for matcher in workspace.models.matchers("4sf")),
        tuple(pack.name for pack in workspace.models.packs()),
        sum(len(it.decisions) for it in candidates),
        sum(it.draft is not None for it in candidates),
        sum(it.is_expunged for it in candidates),
        {action: actions[action] for action in _RECORDED},
    )


def scores_of(workspace: Workspace) -> dict[str, float]:
    found = workspace.search(PROBE, matcher="4sf", top=1000)
    return {candidate.subject: candidate.score for candidate in found.candidates}


def write_manifest(path: Path, name: str, keep: Callable[[int], bool]) -> Path:
    """Some rows of one of the demo's manifests."""
    with (DEMO / name).open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    with path.open("w", encoding="utf-8", newline="") as file:
        kept = ([DEMO / row[0], *row[1:]] for number, row in enumerate(rows) if keep(number))
        csv.writer(file).writerows([header, *kept])
    return path


class Scene:
    """A trained gallery, a closed case that lists `EXPUNGED`, and an open one with three drafts."""

    def __init__(self, scratch: Path) -> None:
        self.scratch, self._start = scratch, scratch / "start"
        enrolled = write_manifest(
            scratch / "first.csv", "train.csv", lambda row: row < 3 * _SUBJECTS and row % 3 < 2
        )
        with Workspace(self._start) as workspace:
            workspace.enroll(enrolled)
            workspace.train(options=TrainingOptions([]))
            for name, probe in (("Closed", DEMO / f"train/{EXPUNGED}_3.jpg"), ("Open", PROBE)):
                workspace.cases.create(name)
                found = workspace.cases.search(name, workspace.open_probe(probe), top=3)
                for candidate in found.probe.candidates:
                    workspace.cases.save_draft(name, candidate.key, Opinion(1, note="Alike"))
            workspace.cases.commit("Closed")
            workspace.cases.set_closed("Closed", True)
            self.traces = _traces(workspace)
            workspace.backup(scratch / "backup")

    def copy_to(self, folder: Path) -> None:
        shutil.copytree(self._start, folder)

    def tasks(self) -> list[Task]:
        more = write_manifest(self.scratch / "more.csv", "gallery.csv", lambda row: row < 6)
        write_model(self.scratch / "models", "first", small_model(side=32), size=32)
        write_model(self.scratch / "models", "second", small_model(1, side=32), size=32)
        commands: dict[str, Sequence[object]] = {
            "enrol": ("enroll", more),
            "train": ("train", "--features", "4sf", "--cohort", "female", "--seed", 1),
            "add a model": ("models", "add", self.scratch / "models"),
            "expunge": ("gallery", "expunge", EXPUNGED, "--yes"),
            "commit a decision": ("case", "commit", "Open"),
        }
        return [Task(name, arguments, self.copy_to) for name, arguments in commands.items()]

    def upkeep_tasks(self) -> list[Task]:
        restore = ("gallery", "restore", self.scratch / "backup", "--replace")
        return [
            Task(
                "migrate", ("gallery", "list"), lambda to: shutil.unpack_archive(OLD_WORKSPACE, to)
            ),
            Task("repair", ("gallery", "check"), self._copy_damaged),
            Task("restore", restore, self._copy_changed),
        ]

    def _copy_damaged(self, folder: Path) -> None:
        self.copy_to(folder)
        for pattern in ("templates.i8", "*.f32"):
            with next(folder.glob(f"templates/*/{pattern}")).open("r+b") as file:
                file.seek(100)
                file.write(b"damage")

    def _copy_changed(self, folder: Path) -> None:
        self.copy_to(folder)
        with Workspace(folder) as workspace:
            workspace.enroll(DEMO / "gallery/D-001.jpg")


def _traces(workspace: Workspace) -> list[Any]:
    """Byte strings that only the presence of `EXPUNGED` explains."""
    traces, extractor = [], workspace.models.pipeline().extractor
    for photo in workspace.gallery.photos_of(EXPUNGED):
        opened = workspace.open_gallery_photo(photo)
        template = extractor.template(opened.photo.pixels, opened.required_face()).tobytes()
        traces += [photo.sha256.encode(), opened.photo.data[2000:2100], template]
    return traces
