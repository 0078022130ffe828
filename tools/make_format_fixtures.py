"""Write a small workspace, model and case archive in this release's formats, from demo faces.

Run `python -m tools.make_format_fixtures` when a format's number rises, and commit what it adds
to tests/formats/kept/. It never replaces a file there: later releases must open each as it is.
"""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from PIL import Image

from facetool import Tags, Workspace, modelfile
from facetool.audit.events.opinion import Mark, Observation, Opinion
from facetool.cases.archive import file as archive
from facetool.imaging.edit import Edit
from facetool.models.training import TrainingOptions
from tests.faces import FACES
from tools.small_model import small_model, write_model

KEPT = Path(__file__).parents[1] / "tests/formats/kept"
# The records hold their sources' addresses, so the folder must say nothing of its maker.
SCRATCH = Path("/tmp/facetool-fixtures")
FAMILY, CASE, PROBE = "small", "Open case", "train/T-002_3.jpg"
_GALLERY_SUBJECTS, _TRAINING_SUBJECTS = 32, 80


def main() -> None:
    SCRATCH.mkdir()
    try:
        shutil.copytree(FACES / "train", SCRATCH / "train")
        with (
            mock.patch("facetool.audit.log.os_account", return_value="examiner"),
            Workspace(SCRATCH / "workspace", "First examiner") as workspace,
        ):
            _fill(workspace)
            _add_queue_and_collection(workspace)
            case = workspace.exports.archive(CASE, SCRATCH / "case.ftcase")
            expected = _expected(workspace)
            matchers = workspace.models.sets.folder_of(workspace.models.pipeline(FAMILY).extractor)
        with closing(sqlite3.connect(workspace.folder / "workspace.db")) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
        KEPT.mkdir(parents=True, exist_ok=True)
        if not (stem := KEPT / f"workspace-{version}").with_suffix(".zip").exists():
            shutil.make_archive(str(stem), "zip", workspace.folder)
            stem.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n", "utf-8")
        if not (kept := KEPT / f"case-{archive.FORMAT_VERSION}.ftcase").exists():
            shutil.copyfile(case, kept)
        if matchers and not (kept := KEPT / f"model-{modelfile.FORMAT_VERSION}").exists():
            shutil.copytree(matchers, kept / "matchers")
            shutil.copytree(workspace.folder / "models/packs", kept / "packs")
    finally:
        shutil.rmtree(SCRATCH)


def _fill(workspace: Workspace) -> None:
    """A trained `4sf` set is megabytes, so the trained matchers are those of a tiny model."""
    with (FACES / "train.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    manifests = {
        "gallery.csv": [*rows[: 3 * _GALLERY_SUBJECTS : 3], rows[4]],
        "training.csv": rows[-3 * _TRAINING_SUBJECTS :],
    }
    for name, chosen in manifests.items():
        with (SCRATCH / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *chosen])
    workspace.enroll(SCRATCH / "gallery.csv")
    model = small_model(side=48, dimensions=48)
    workspace.models.add(write_model(SCRATCH / "model", FAMILY, model, size=48))
    workspace.models.prefer("4sf")  # The generated network recognises nobody.
    workspace.train(SCRATCH / "training.csv", features=FAMILY, options=TrainingOptions(["female"]))

    cases = workspace.cases
    for name, probe in (("Closed case", "train/T-001_3.jpg"), (CASE, PROBE)):
        cases.create(name)
        found = cases.search(name, workspace.open_probe(SCRATCH / probe), Tags("male"), top=3)
        mate, second, third = found.probe.candidates
        mark = Mark((60, 70), (61, 72), mate.photos[0].sha256)
        alike = Opinion(2, {"nose": Observation("similar")}, (mark,), "The noses agree")
        cases.save_draft(name, mate.key, alike)
        cases.save_draft(name, second.key, Opinion(-1))
        cases.commit(name)
        cases.add_note(name, "Demo faces: these people do not exist")
        if name == CASE:
            cases.save_draft(name, third.key, Opinion(0, note="Not yet sure"))
            stretched = workspace.open_probe(SCRATCH / "train/T-050_1.jpg", edit=Edit(stretch=1.1))
            cases.add_probe(name, stretched)
        else:
            cases.set_closed(name, True)
            workspace.expunge("T-001")


def _add_queue_and_collection(workspace: Workspace) -> None:
    """Workspaces have had these since format 2."""
    pair = [np.asarray(Image.open(FACES / f"gallery/D-00{n}.jpg")) for n in (2, 5)]
    Image.fromarray(np.hstack(pair)).save(SCRATCH / "pair.jpg", quality=60)
    workspace.enroll(SCRATCH / "pair.jpg")
    workspace.cases.create("Pile case")
    workspace.groups.add("Pile case", *sorted(SCRATCH.glob("train/T-04[01]_*.jpg")))


def _expected(workspace: Workspace) -> dict[str, Any]:
    """What only the release that wrote the workspace can say."""
    scores = {}
    for name in (FAMILY, f"{FAMILY}/female"):
        found = workspace.search(SCRATCH / PROBE, matcher=name, top=5)
        scores[name] = {it.subject: round(it.score, 2) for it in found.candidates}
    versions = {it.name: it.version for it in workspace.models.matchers(FAMILY)}
    collection = workspace.groups.get("Pile case")
    return {
        "head": workspace.audit.head(),
        "versions": versions,
        "scores": scores,
        "flaws": {it.photo.subject: it.photo.flaws for it in workspace.gallery.subjects()},
        "waiting": [it.record.subject for it in workspace.gallery.waiting.oldest()],
        "collections": {"Pile case": [len(group.faces) for group in collection.groups]},
    }


if __name__ == "__main__":
    main()
