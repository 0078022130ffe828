"""The data sets, and throwaway workspaces in each state that a user can be in."""

import csv
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.peer_face_recognition import models_folder
from facetool import FacetoolError
from facetool.extraction.probe import Probe
from facetool.intake.manifest import read_manifest
from facetool.intake.record import Record
from facetool.tags import NO_TAGS, Tags
from facetool.workspace.api import Workspace

YUNET_FILE = "face_detection_yunet_2023mar.onnx"
GENDERS = {"Women": "female", "Men": "male"}
_OTHER = {"female": "male", "male": "female", "white": "black", "black": "asian", "asian": "white"}
Person = list[Record]
TAGGINGS: dict[str, Callable[[Tags], Tags]] = {
    "right": lambda tags: tags,
    "wrong": lambda tags: Tags(_OTHER.get(tags.gender or ""), _OTHER.get(tags.race or "")),
    "unknown": lambda tags: NO_TAGS,
}


@dataclass(frozen=True)
class Setup:
    """With a deep family comes YuNet; the built-in families use the embedded detector."""

    label: str
    family: str
    is_trained_on_lfw: bool = False

    @property
    def has_trained_cohorts(self) -> bool:
        return self.is_trained_on_lfw or self.family == "4sf"


SHIPPED = Setup("`4sf`", "4sf")
UNTRAINED_DLIB = Setup("`dlib` untrained", "dlib")
TRAINED_DLIB = Setup("`dlib` trained", "dlib", is_trained_on_lfw=True)
MOBILEFACENET = Setup("`mobilefacenet`", "mobilefacenet")
FUSED = Setup("`mobilefacenet` and `dlib`", "mobilefacenet+dlib")
SETUPS = {
    "4sf": SHIPPED,
    "dlib": UNTRAINED_DLIB,
    "dlib-trained": TRAINED_DLIB,
    "mobilefacenet": MOBILEFACENET,
    "fused": FUSED,
}


class Photos:
    """A manifest's rows. `subjects` numbers the people from 0."""

    def __init__(self, manifest: Path) -> None:
        self.records = read_manifest(manifest)
        self.subjects = np.unique([r.subject for r in self.records], return_inverse=True)[1]
        self.people = int(self.subjects.max()) + 1
        self.genders = np.array([r.tags.gender or "" for r in self.records])
        self.first = np.unique(self.subjects, return_index=True)[1]
        later = np.delete(np.arange(len(self.records)), self.first)
        self.second = later[np.unique(self.subjects[later], return_index=True)[1]]

    def pick(self, rows: np.ndarray) -> list[Record]:
        return [self.records[row] for row in rows]

    def tagged(self, tagging: str) -> list[Record]:
        return [replace(r, tags=TAGGINGS[tagging](r.tags)) for r in self.records]

    def halves(self) -> tuple[np.ndarray, np.ndarray]:
        """Two seeded, disjoint sets of subjects with the same mix of genders."""
        luck = np.random.default_rng(0).random(self.people)
        order = np.lexsort([luck, self.genders[self.first]])
        return order[::2], order[1::2]


class Bench:
    def __init__(self, data: Path, models: Path, scratch: Path, setups: Sequence[Setup]) -> None:
        self.data, self.models, self.scratch, self.setups = data, models, scratch, setups
        self._prepared: dict[Setup, Path] = {}
        self._probes: dict[tuple[str, Path], Probe | None] = {}

    def photos(self, manifest: str) -> Photos:
        return Photos(self.data / manifest)

    def people(self, manifest: str) -> list[Person]:
        photos = defaultdict(list)
        for record in self.with_races(read_manifest(self.data / manifest)):
            photos[record.subject].append(record)
        return list(photos.values())

    def with_races(self, records: Sequence[Record]) -> list[Record]:
        """LFW's subjects get their model-labelled race, where they have one."""
        with (self.data / "lfw" / "race_model_labelled.csv").open(encoding="utf-8") as file:
            races = {row["subject"]: row["race"] for row in csv.DictReader(file)}
        return [
            replace(it, tags=replace(it.tags, race=races.get(it.subject, it.tags.race)))
            for it in records
        ]

    def probe(self, workspace: Workspace, record: Record) -> Probe | None:
        """The central face, found once for each detector. None if there is none."""
        key = (workspace.models.pipeline().detector.key, record.path)
        if key not in self._probes:
            try:
                self._probes[key] = workspace.open_probe(record.path, "central")
            except FacetoolError:
                self._probes[key] = None
        return self._probes[key]

    @contextmanager
    def workspace(self, setup: Setup) -> Iterator[Workspace]:
        """A fresh copy with an empty gallery, so that nothing frozen carries over."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            shutil.copytree(self._prepare(setup), folder, dirs_exist_ok=True)
            with Workspace(folder) as workspace:
                yield workspace

    def manifest(self, records: Sequence[Record]) -> Path:
        path = Path(tempfile.mkdtemp(dir=self.scratch), "photos.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["path", "subject", "gender", "race", "age"])
            writer.writerows(
                [r.path, r.subject, r.tags.gender, r.tags.race, r.tags.age] for r in records
            )
        return path

    def scores(self, workspace: Workspace, records: Sequence[Record], matcher: str) -> np.ndarray:
        return workspace.matrix(self.manifest(records), matcher=matcher, face="central").scores

    def _prepare(self, setup: Setup) -> Path:
        if setup not in self._prepared:
            with Workspace(tempfile.mkdtemp(dir=self.scratch)) as workspace:
                for family in setup.family.split("+") if setup.family != "4sf" else ():
                    workspace.models.add(
                        models_folder() if family == "dlib" else self.models / family
                    )
                    workspace.models.add(self.models / YUNET_FILE)
                if setup.is_trained_on_lfw:
                    training = self.data / "lfw" / "train.csv"
                    workspace.train(training, features=setup.family, face="central")
            self._prepared[setup] = workspace.folder
        return self._prepared[setup]
