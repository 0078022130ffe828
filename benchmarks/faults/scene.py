"""A small workspace in use, and the files that the commands are given."""

import csv
import grp
import os
import shlex
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from facetool import Workspace
from facetool.audit.events.opinion import Opinion
from facetool.models.training import TrainingOptions
from tests.faces import FACES
from tools.small_model import small_model, write_model

EXPUNGED, NAME, PROBE = "T-001", "Withdrawn Sample", FACES / "train/T-002_3.jpg"
_SUBJECTS = 30


def write_manifest(path: Path, name: str, keep: Callable[[int], bool]) -> Path:
    """Some rows of one of the demo's manifests. Only `EXPUNGED` has a name."""
    with (FACES / name).open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    kept = (row for number, row in enumerate(rows) if keep(number))
    named = ([FACES / row[0], *row[1:], NAME if row[1] == EXPUNGED else ""] for row in kept)
    return _write_table(path, [*header, "name"], *named)


def draft_all(workspace: Workspace, case: str) -> None:
    """Draft an opinion on each candidate of a case's first probe."""
    for candidate in workspace.cases.get(case).probes[0].candidates:
        workspace.cases.save_draft(case, candidate.key, Opinion(1, note="Alike"))


class Scene:
    """A trained gallery, a photo in the review queue, and three cases.

    "Closed" lists `EXPUNGED`, "Open" has three drafts, and "Media" has a group. Notes in the
    first two name `EXPUNGED`.
    """

    def __init__(self, scratch: Path) -> None:
        self.scratch, self._start = scratch, scratch / "start"
        self._write_inputs()
        with Workspace(self._start) as workspace:
            workspace.enroll(scratch / "first.csv", scratch / "waiting.csv")
            workspace.train(options=TrainingOptions([]))
            _add_cases(workspace)
            self.traces = _traces(workspace)
            self._words = {
                "in": scratch,
                "demo": FACES,
                "probe": PROBE,
                "key": workspace.cases.get("Open").probes[0].candidates[0].key,
                "group": grp.getgrgid(os.getgid()).gr_name,
            }
            workspace.backup(scratch / "backup")

    def copy_to(self, folder: Path) -> None:
        shutil.copytree(self._start, folder)

    def arguments(self, line: str, folder: Path) -> list[str]:
        """Split a command line, and fill in its braces. `{out}` lies beside the workspace."""
        return [it.format(out=folder.with_name("out"), **self._words) for it in shlex.split(line)]

    def _write_inputs(self) -> None:
        scratch, first = self.scratch, FACES / "gallery/D-001.jpg"
        write_manifest(
            scratch / "first.csv", "train.csv", lambda row: row < 3 * _SUBJECTS and row % 3 < 2
        )
        write_manifest(scratch / "more.csv", "gallery.csv", lambda row: row < 6)
        write_manifest(scratch / "many.csv", "gallery.csv", lambda row: row < 32)
        write_manifest(scratch / "unseen.csv", "train.csv", lambda row: 150 <= row < 162)
        for name, numbers in (("waiting", (102, 105)), ("pair", (103, 106))):
            faces = [np.asarray(Image.open(FACES / f"gallery/D-{n:03}.jpg")) for n in numbers]
            Image.fromarray(np.hstack(faces)).save(scratch / f"{name}.jpg", quality=60)
        header = ["path", "subject", "name", "gender"]
        _write_table(scratch / "waiting.csv", header, ["waiting.jpg", "W-1", "Waiting", "male"])
        _write_table(
            scratch / "changes.csv",
            header,
            ["waiting.jpg", "W-1", "Still waiting", "female"],
            [FACES / "train/T-003_1.jpg", "T-003", "Renamed", "male"],
        )
        _write_table(scratch / "pairs.csv", ["photo", "document"], [PROBE, first], [first, first])
        write_model(scratch / "models", "first", small_model(side=32), size=32)
        write_model(scratch / "models", "second", small_model(1, side=32), size=32)


def _write_table(path: Path, *rows: Sequence[object]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def _add_cases(workspace: Workspace) -> None:
    cases = workspace.cases
    for name, probe in (("Closed", FACES / f"train/{EXPUNGED}_3.jpg"), ("Open", PROBE)):
        cases.create(name)
        cases.search(name, workspace.open_probe(probe), top=3)
        cases.add_note(name, f"Ask whether {NAME} was seen")
        draft_all(workspace, name)
    cases.commit("Closed")
    cases.set_closed("Closed", True)
    cases.create("Media")
    workspace.groups.add("Media", *sorted(FACES.glob("train/T-04[01]_*.jpg")))


def _traces(workspace: Workspace) -> list[bytes]:
    """Byte strings that only the presence of `EXPUNGED` explains."""
    traces, extractor = [NAME.encode()], workspace.models.pipeline().extractor
    for photo in workspace.gallery.photos_of(EXPUNGED):
        opened = workspace.open_gallery_photo(photo)
        template = extractor.template(opened.photo.pixels, opened.required_face()).tobytes()
        traces += [photo.sha256.encode(), opened.photo.data[2000:2100], template]
    return traces
