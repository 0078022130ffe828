"""All that a user can see of a workspace and of what it has exported, as one flat dictionary."""

import csv
import hashlib
import json
import math
import shutil
import sqlite3
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.faults.scene import PROBE
from facetool import Workspace
from facetool.cases.archive.file import open_archive
from facetool.cases.store import CaseStore
from facetool.files import DATABASE_NAME, SUBFOLDERS, is_shared
from facetool.groups.collection import MediaCollection
from facetool.workspace.upkeep.restore import SET_ASIDE

View = dict[str, object]
"""Values by paths such as `cases/Open/notes/0/text`. What is None or False is left out."""

# Times and random identifiers, which differ from one run of a command to the next.
_BY_CHANCE = {"at", "cause_at", "queued_at", "key", "new", "probe", "workspace", "signer"}


class BrokenPromiseError(Exception):
    """What a fault has done to a workspace."""


def require(is_true: object, otherwise: str) -> None:
    if not is_true:
        raise BrokenPromiseError(otherwise)


def differences(view: View, other: View) -> set[str]:
    return {key for key in view.keys() | other.keys() if not _alike(view.get(key), other.get(key))}


def view_of(folder: Path, copy: Path, traces: Sequence[bytes] = ()) -> View:
    """Look at a `copy`, since opening and searching finish and record things.

    It says which of the `traces` are in any file once the workspace has been opened.
    """
    shutil.copytree(folder.parent, copy)
    try:
        opened = copy / folder.name
        seen: dict[str, Any] = {"format": query(opened, "PRAGMA user_version")}
        seen["access"] = _access(opened)
        with Workspace(opened, create=False) as workspace:
            seen["traces"] = _found(traces, opened)
            seen |= _records(workspace)
            seen["scores"] = scores = scores_of(workspace)
            require(scores.keys() == seen["gallery"].keys(), "a subject is not searched")
            require(workspace.check().is_sound, "a check cannot mend it")
            left = [it.name for it in opened.rglob(".*") if SET_ASIDE not in str(it)]
            require(not left, f"a check leaves {left}")
        seen["set aside"] = [_inner_workspace(it) for it in sorted(opened.glob(f"{SET_ASIDE}*"))]
        seen["exported"] = _exported(copy / "out")
        return dict(_flattened("", seen))
    finally:
        shutil.rmtree(copy)


def scores_of(workspace: Workspace) -> dict[str, float]:
    found = workspace.search(PROBE, matcher="4sf", top=1000)
    return {candidate.subject: candidate.score for candidate in found.candidates}


def query(folder: Path, sql: str) -> list[Any]:
    """Read the database without facetool, which would upgrade it."""
    with closing(sqlite3.connect(folder / DATABASE_NAME)) as connection:
        return connection.execute(sql).fetchall()


def _alike(one: object, other: object) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, abs_tol=1e-3)
    return one == other


def _flattened(path: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict | list | tuple):
        for key, it in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in _BY_CHANCE:
                yield from _flattened(f"{path}/{key}", it)
    elif value is not None and value is not False:
        yield path[1:], value


def _records(workspace: Workspace) -> dict[str, Any]:
    problem = workspace.verify_audit().problem
    require(not problem, f"the log does not verify: {problem}")
    findings, models = workspace.check(repair=False).findings, workspace.models
    log = Counter(f"{line.action}/{line.case}" for line in workspace.read_log(10**6))
    sets = {*workspace.folder.glob("models/matchers/*")} - {Path(it.path) for it in findings}
    used = ["4sf", *(pack.name for pack in models.packs())]
    collections = {name: workspace.groups.get(name) for name in workspace.cases.names()}
    return {
        "damage": {it.part: True for it in findings if it.is_damage},
        "log": {what: [True] * count for what, count in log.items()},
        "gallery": _gallery(workspace),
        "queue": {it.id: it.to_dict() for it in workspace.review_queue.entries()},
        "cases": {name: _case(workspace, name) for name in collections},
        "groups": {name: _groups(it) for name, it in collections.items()},
        "unfinished": {name: it.is_unfinished for name, it in collections.items()},
        "models": {
            "installed": {pack.name: pack.sha256 for pack in models.packs()},
            "sets": {it.name: True for it in sets},
            "preferred": models.preferred_family(),
            "matchers": {it.name: it.version for name in used for it in models.matchers(name)},
        },
    }


def _gallery(workspace: Workspace) -> dict[str, Any]:
    gallery = workspace.gallery
    return {
        subject: [
            (it.name, str(it.tags), it.taken, hashlib.sha256(it.path.read_bytes()).hexdigest())
            for it in gallery.photos_of(subject)
        ]
        for subject in (it.photo.subject for it in gallery.subjects())
    }


def _case(workspace: Workspace, name: str) -> dict[str, Any]:
    case = CaseStore(workspace.audit, workspace.gallery).get(name)  # It records no look.
    return case.to_dict() | {
        "status": case.status,
        "features": [[it.event.text for it in probe.features] for probe in case.probes],
        "eyes": [probe.photo and probe.photo.eyes for probe in case.probes],
        "drafts": [it.draft and it.draft.to_dict() for p in case.probes for it in p.candidates],
    }


def _groups(collection: MediaCollection) -> dict[str, Any]:
    faces = map(collection.face, collection.ids.tolist())
    return {
        "files": {it.path.name: it.sha256 for it in collection.all_files()},
        "faces": {it.id: (it.title, it.group, it.is_confirmed) for it in faces},
        "tags": {it.number: it.tags.to_dict() for it in collection.groups},
        "certainty": {n: collection.face(n).certainty for n in collection.ids.tolist()},
    }


def _access(folder: Path) -> dict[str, bool]:
    """Whether the OS group can get in, and whether anything within is then closed to it."""
    inner = (it for name in SUBFOLDERS for it in (folder / name).rglob("[!.]*"))
    is_open = is_shared(folder / DATABASE_NAME)
    return {
        "folder": bool(folder.stat().st_mode & stat.S_IWGRP),
        "database": is_open,
        "uneven": any(bool(it.stat().st_mode & stat.S_IWGRP) != is_open for it in inner),
    }


def _found(traces: Sequence[bytes], folder: Path) -> list[bool]:
    files = [it.read_bytes() for it in folder.rglob("*") if it.is_file()] if traces else []
    return [any(trace in data for data in files) for trace in traces]


def _inner_workspace(folder: Path) -> dict[str, Any]:
    with Workspace(folder, create=False) as workspace:
        return _records(workspace)


def _exported(folder: Path) -> dict[str, object]:
    """Read each file to its end, in its own format. A hidden one is unfinished."""
    return {it.name: _contents(it) for it in folder.glob("[!.]*")}


def _contents(path: Path) -> object:
    if path.is_dir():
        return _inner_workspace(path) if (path / DATABASE_NAME).exists() else _exported(path)
    match path.suffix:
        case ".ftcase":
            with open_archive(path) as archive:  # It checks the signature.
                return sorted({entry.action for entry in archive.entries})
        case ".npy":
            return np.load(path).tolist()
        case ".json":
            return sorted(json.loads(path.read_bytes()))
        case ".csv":
            return [len(row) for row in csv.reader(path.read_text("utf-8-sig").splitlines())]
        case _:  # A PDF or an HTML page, each of which has a closing word.
            return path.read_bytes().split()[-1]
