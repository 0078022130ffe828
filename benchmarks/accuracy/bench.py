"""The data sets, and throwaway workspaces in each state that a user can be in."""

import csv
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.peer_face_recognition import models_folder
from facetool.intake.manifest import read_manifest
from facetool.intake.record import Record
from facetool.tags import NO_TAGS, Tags
from facetool.workspace.api import Workspace

YUNET_FILE = "face_detection_yunet_2023mar.onnx"
GENDERS = {"Women": "female", "Men": "male"}
_OTHER_GENDER = {"female": "male", "male": "female"}
TAGGINGS: dict[str, Callable[[Tags], Tags]] = {
    "right": lambda tags: tags,
    "wrong": lambda tags: Tags(_OTHER_GENDER.get(tags.gender or ""), tags.race, tags.age),
    "unknown": lambda tags: NO_TAGS,
}


@dataclass(frozen=True)
class Setup:
    """With dlib comes YuNet; the built-in families use the embedded finder."""

    label: str
    family: str
    is_trained_on_lfw: bool = False


SHIPPED = Setup("`4sf`", "4sf")
UNTRAINED_DLIB = Setup("`dlib` untrained", "dlib")
TRAINED_DLIB = Setup("`dlib` trained", "dlib", is_trained_on_lfw=True)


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
    def __init__(self, data: Path, yunet: Path, scratch: Path) -> None:
        self.data, self._yunet, self._scratch = data, yunet, scratch
        self._prepared: dict[Setup, Path] = {}

    def photos(self, manifest: str) -> Photos:
        return Photos(self.data / manifest)

    @contextmanager
    def workspace(self, setup: Setup) -> Iterator[Workspace]:
        """A fresh copy with an empty gallery, so that nothing frozen carries over."""
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            shutil.copytree(self._prepare(setup), folder, dirs_exist_ok=True)
            with Workspace(folder) as workspace:
                yield workspace

    def manifest(self, records: Sequence[Record]) -> Path:
        path = Path(tempfile.mkdtemp(dir=self._scratch), "photos.csv")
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
            with Workspace(tempfile.mkdtemp(dir=self._scratch)) as workspace:
                if setup.family == "dlib":
                    workspace.models.add(models_folder())
                    workspace.models.add(self._yunet)
                if setup.is_trained_on_lfw:
                    training = self.data / "lfw" / "train.csv"
                    workspace.train(training, features=setup.family, face="central")
            self._prepared[setup] = workspace.folder
        return self._prepared[setup]
