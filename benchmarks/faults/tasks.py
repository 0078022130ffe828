"""Every command that writes, and the calls for what only the window or the API writes."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.faults.scene import EXPUNGED, PROBE, draft_all
from facetool import Workspace

Step = str | Callable[[Path], object]
"""A command line for `Scene.arguments`, or a function of the workspace's folder."""

_OLD_WORKSPACE = Path(__file__).parents[2] / "tests/formats/kept/workspace-2.zip"


@dataclass(frozen=True)
class Task:
    name: str
    step: Step
    first: Sequence[Step] = ()
    """What is done to the scene beforehand."""

    in_part: Sequence[str] = ()
    """The starts of those keys of a `View` that may be ahead of the rest after a fault."""

    erases: bool = False
    """Whether it must leave no trace of `EXPUNGED`."""

    last_writes: int = 0
    """So many of its last writes each get a kill too, since they are few and decide the result."""

    code: int = 0
    """How it exits. An enrolment gives 1 while a photo waits for review."""

    starts_threads: bool = False
    """It then runs only in children, since a later fork would wait for those threads."""


def _api(call: Callable[[Workspace], object]) -> Step:
    def step(folder: Path) -> None:
        with Workspace(folder) as workspace:
            call(workspace)

    return step


def _damage(*patterns: str) -> Step:
    def step(folder: Path) -> None:
        for pattern in patterns:
            with min(folder.glob(pattern)).open("r+b") as file:
                file.seek(100)
                file.write(b"damage")

    return step


def _use_format_2(folder: Path) -> None:
    shutil.rmtree(folder)
    shutil.unpack_archive(_OLD_WORKSPACE, folder)


def _view_photo(workspace: Workspace) -> None:
    workspace.open_gallery_photo(workspace.gallery.photos_of(EXPUNGED)[0])


def _view_candidate(workspace: Workspace) -> None:
    workspace.cases.view_candidate("Open", workspace.cases.get("Open").probes[0].candidates[0].key)


def _redetect(workspace: Workspace) -> None:
    """Add a probe again with its face a pixel away, as another detector would find it."""
    probe = workspace.open_probe(PROBE)
    face = probe.required_face().moved(np.array([[1.0, 0, 1], [0, 1, 0]]))
    workspace.cases.add_probe("Open", replace(probe, face=face, faces=(face,)))


def _export_elsewhere(folder: Path) -> None:
    """Have another workspace make a case, and leave its archive in `{out}`."""
    other = folder.with_name("other")
    with Workspace(other, "Second examiner") as workspace:
        workspace.enroll(*sorted(PROBE.parent.glob("T-06[012]_1.jpg")))
        workspace.cases.create("Sent")
        workspace.cases.search("Sent", PROBE.with_name("T-060_2.jpg"), top=2)
        workspace.exports.archive("Sent", folder.with_name("out") / "sent.ftcase")
    shutil.rmtree(other)


_SEARCH_BLIND = "search {demo}/train/T-004_3.jpg --top 5"
_SEARCH_FIRST = "search {probe} --matcher lbp"
_NEW_BLIND = ("case new Blind --blind",)
_BLIND = (*_NEW_BLIND, f"{_SEARCH_BLIND} --case Blind")
_DRAFTED = (*_BLIND, "case features Blind 'A scar'", _api(lambda it: draft_all(it, "Blind")))
_DECIDED = (*_DRAFTED, "case commit Blind")
_EXPUNGE, _RESTORE = f"gallery expunge {EXPUNGED} --yes", "gallery restore {in}/backup --replace"
_ADD_MODELS, _SHARE = "models add {in}/models", "gallery share {group}"
_SPLIT, _TEMPLATES = "groups split Media 1 2", "templates/*/templates.i8"
_MERGE = "gallery merge T-003 T-004"
_WATCHED = ("log/freeze-rates", "log/screen", "log/raise-lead")
_ENROLLED = ("gallery", "scores", "log/enrol", *_WATCHED)
_CHANGED = ("gallery", "log/update-photo")
_GROUPED = ("groups", "unfinished", "log/add-files")

FAMILIES = {
    "Enrolling and the review queue": [
        Task("enroll", "enroll {in}/more.csv", in_part=_ENROLLED),
        Task("enroll-shared", "enroll {demo}/gallery/D-001.jpg", [_SHARE], ["access", *_ENROLLED]),
        Task("enroll-lead", "enroll {probe}", in_part=_ENROLLED),
        Task(
            "enroll-changes", "enroll {in}/changes.csv --accept-changes", in_part=_CHANGED, code=1
        ),
        Task("enroll-queued", "enroll {in}/pair.jpg", code=1),
        Task(
            "review-choose",
            "gallery review choose 1 --face 1",
            ["case close Open"],  # A second try is refused, so it could not finish a screening.
            ["log/review-view"],
        ),
        Task("duplicates", "gallery duplicates", in_part=["log/freeze-rates"]),
        Task("different", "gallery different T-002 T-003"),
        Task("review-dismiss", "gallery review dismiss 1"),
    ],
    "Correcting records": [
        Task("record-correct", "gallery correct T-003 --name Renamed --add-alias Other"),
        Task("record-eyes", "gallery correct-photo T-003 1 --eyes 122,190,196,192"),
        Task("record-move", "gallery move-photo T-003 2 --to T-004"),
        Task("record-remove", "gallery remove-photo T-003 2 --yes"),
        Task("record-merge", _MERGE),
        Task("record-undo-merge", "gallery undo-merge T-004", [_MERGE]),
    ],
    "Searching and comparing": [
        Task("search-first", _SEARCH_FIRST, in_part=["log/freeze-rates"]),
        Task("search-shared", _SEARCH_FIRST, [_SHARE], ["log/freeze-rates", "access"]),
        Task("search-all", "search {probe} --matcher all", in_part=["log/search"]),
        Task("search-mend", "search {probe}", [_damage(_TEMPLATES)], ["damage", "log/repair"]),
        Task("search-case", "search {demo}/train/T-005_3.jpg --case Open --top 3"),
        Task("search-corrected", "search {probe} --case Open --top 3 --stretch 1.1"),
        Task("search-blind", _BLIND[-1], _NEW_BLIND),
        Task("search-unblinding", _SEARCH_BLIND, _BLIND),
        Task("search-deferred", _SEARCH_BLIND, [*_BLIND, "case close Blind"]),
        Task("verify", "verify {probe} {demo}/gallery/D-001.jpg"),
        Task("check", "check --pairs {in}/pairs.csv --out {out}/checks.csv", in_part=["log"]),
        Task("matrix", "matrix {in}/unseen.csv --out {out}/scores.npy", in_part=["log"]),
        Task(
            "evaluate",
            "evaluate {in}/unseen.csv --matcher 4sf --out {out}/study",
            in_part=["log", "exported"],
        ),
    ],
    "Training and models": [
        Task("train", "train --features first --seed 1", [_ADD_MODELS, "models refresh first"]),
        Task(
            "learn",
            "search {probe} --matcher 4sf/greyscale",
            ["enroll {in}/many.csv"],
            ["models", "log/train", "log/freeze-rates"],
            starts_threads=True,
        ),
        Task("models-add", _ADD_MODELS),
        Task("models-remove", "models remove first", [_ADD_MODELS]),
        Task("models-prefer", "models prefer lbp"),
        Task("models-refresh", "models refresh"),
        Task("models-reset", "models reset 4sf"),
    ],
    "Cases": [
        Task("case-new", "case new Another"),
        Task("case-edit", "case edit Open --assignee Someone --review-by 2030-01-31"),
        Task("case-examine", "verify {probe} {demo}/train/T-005_3.jpg --case Open"),
        Task("case-delete", "case delete Closed --yes"),
        Task("case-note", "case note Open 'A second note'"),
        Task("case-features", "case features Blind 'A scar'", _BLIND),
        Task("case-decide", "case decide Open {key} strong-same --finding nose=similar"),
        Task("case-commit", "case commit Open"),
        Task("case-commit-blind", "case commit Blind", _DRAFTED),
        Task("case-show", "case show Blind", _DECIDED),
        Task("case-reveal", "--examiner Supervisor case reveal Blind", _DECIDED),
        Task("case-again", "case again Open"),
        Task("case-close", "case close Open"),
        Task("case-reopen", "case reopen Closed"),
        Task("case-hold", "case hold Open"),
        Task("case-release", "case release Open", ["case hold Open"]),
        Task("case-import", "case import {out}/sent.ftcase", [_export_elsewhere]),
    ],
    "Reports, lists and archives": [
        Task("report", "report Open --out {out}/report.pdf", in_part=["log"], starts_threads=True),
        Task(
            "report-lead",
            "report Open --lead --out {out}/lead.pdf",
            ["case decide Open {key} strong-same --note Ears", "case commit Open"],
            in_part=["log"],
            starts_threads=True,
        ),
        Task("export-archive", "case export Open --out {out}/case.ftcase", in_part=["log"]),
        Task(
            "export-review",
            "case export Closed --out {out}/case.ftcase --for-review",
            in_part=["log"],
        ),
        Task("export-lists", "case export Blind --out {out}/lists.csv", _DECIDED, ["log"]),
    ],
    "Groups": [
        Task("cluster", "cluster {probe} {demo}/train/T-002_1.jpg"),
        Task("cluster-case", "cluster {in}/unseen.csv --case Open", in_part=_GROUPED),
        Task(
            "groups-regroup", "groups regroup Media", [_ADD_MODELS, "models prefer first"], _GROUPED
        ),
        Task("groups-remove", "groups remove Media {demo}/train/T-040_1.jpg"),
        Task("groups-merge", "groups merge Media 1 2", [_SPLIT]),
        Task("groups-split", _SPLIT),
        Task("groups-move", "groups move Media 1 --to 0"),
        Task("groups-confirm", "groups confirm Media 1"),
        Task(
            "groups-tag",
            "groups tag Media 1 --gender male",
            in_part=["groups/Media/tags", "log/decide"],
        ),
        Task("groups-undo", "groups undo Media", [_SPLIT]),
        Task("groups-probe", "groups probe Media 1"),
        Task("groups-search", "groups search Media 1 --top 3"),
    ],
    "Expunging": [
        Task("expunge", _EXPUNGE, erases=True),
        Task("expunge-set-aside", _EXPUNGE, [_RESTORE], ["set aside"], erases=True),
        Task("expunge-held", _EXPUNGE, ["case hold Media"]),
        Task("release-erasing", "case release Media", ["case hold Media", _EXPUNGE], erases=True),
    ],
    "Upkeep": [
        Task("share", _SHARE, in_part=["access"]),
        Task("unshare", "gallery unshare", [_SHARE], ["access"]),
        Task("backup", "gallery backup {out}/backup", in_part=["log"], last_writes=15),
        Task("restore", _RESTORE, ["enroll {demo}/gallery/D-001.jpg"], last_writes=30),
        Task("repair", "gallery check", [_damage(_TEMPLATES, "templates/*/*.f32")], ["damage"]),
        Task("migrate", "gallery list", [_use_format_2]),
    ],
    # No command writes `view`. One writes `redetect-probe` only once YuNet has been downloaded.
    "Through the API": [
        Task("view-photo", _api(_view_photo)),
        Task("view-candidate", _api(_view_candidate)),
        Task("redetect", _api(_redetect)),
    ],
}
TASKS = {task.name: task for family in FAMILIES.values() for task in family}
