"""The window and two command lines, on one workspace at once."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.faults.child import Child, command
from benchmarks.faults.scene import PROBE, Scene, write_manifest
from benchmarks.faults.view import require, scores_of
from facetool import Workspace

Send = Callable[[Any], None]
_RETRY = "expunged"
"""The one refusal that shared use may cause: someone was expunged during a search or a training."""


def work_together(scene: Scene, rounds: int, with_window: bool) -> Counter[str]:
    """Counts the commands and the window's steps by how they ended."""
    folder, stop = scene.scratch / "shared", scene.scratch / "stop"
    scene.copy_to(folder)
    with Workspace(folder) as workspace:
        held = {it.subject for it in workspace.cases.get("Open").probes[0].candidates}
        subjects = {it.photo.subject for it in workspace.gallery.subjects()}
    leaving = sorted(subjects - held)[:rounds]
    first: list[Sequence[object]] = []
    second: list[Sequence[object]] = []
    for n, subject in enumerate(leaving):
        rows = range(4 * n, 4 * n + 6)  # Two of them are the other command line's too.
        ours = write_manifest(scene.scratch / f"a{n}.csv", "gallery.csv", rows.__contains__)
        theirs = write_manifest(scene.scratch / f"b{n}.csv", "gallery.csv", rows[:2].__contains__)
        backup = scene.scratch / f"backup-{n}"
        first += [("enroll", ours), ("gallery", "backup", backup), ("gallery", "check")]
        first += [("search", PROBE, "--top", 1000), ("case", "note", "Open", f"First {n}")]
        second += [("enroll", theirs), ("gallery", "expunge", subject, "--yes")]
        second += [("train", scene.scratch / "first.csv", "--cohort", "female", "--seed", n)]

    window = Child(lambda send: _use_window(folder, stop, send)) if with_window else None
    require(not window or window.receive() == "open", "the window does not open")
    lines = [Child(lambda send, todo=todo: _type(folder, todo, send)) for todo in (first, second)]  # type: ignore[misc]
    outcomes = [outcome for line in lines for outcome in line.rest()]
    stop.touch()
    steps = window.rest() if window else []
    require(not window or window.process.exitcode == 0, "the window crashed")

    require(len(outcomes) == len(first) + len(second), "a command line crashed")
    for arguments, outcome in zip(first + second, outcomes, strict=True):
        is_retry = outcome.code == 1 and _RETRY in outcome.err
        require(outcome.code == 0 or is_retry, f"{arguments} says {outcome}")
        require("Mended" not in outcome.out, f"check took live work for damage: {outcome.out}")
    for problem in (it for kind, it in steps if kind == "refused"):
        require(_RETRY in problem, f"the window says {problem}")
    with Workspace(folder) as workspace:
        require(not workspace.check(repair=False).findings, "check finds something")
        enrolled = {f"D-{n + 1:03}" for n in range(4 * rounds + 2)}
        expected = (subjects - set(leaving)) | enrolled
        require(set(scores_of(workspace)) == expected, "the wrong subjects are searched")
        require(workspace.gallery.counts()[1] == 2 * len(expected) - len(enrolled), "duplicates")
        notes = {entry.event.text for entry in workspace.cases.get("Open").notes[1:]}
        written = {it for kind, it in steps if kind == "noted"}
        require(notes == written | {f"First {n}" for n in range(rounds)}, "a note is lost")
    for each in (folder, *scene.scratch.glob("backup-*")):
        shutil.rmtree(each)
    ends = ("command done" if outcome.code == 0 else "command refused" for outcome in outcomes)
    return Counter([*ends, *(f"window {kind}" for kind, _ in steps)])


def _type(folder: Path, commands: list[Sequence[object]], send: Send) -> None:
    for arguments in commands:
        send(command(folder, arguments))


def _use_window(folder: Path, stop: Path, send: Send) -> None:
    """Search and write a case note by turns, through the window's own session."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    os.environ["QT_LOGGING_RULES"] = "default.warning=false"  # It lacks size hints, and says so.
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from facetool.gui.shell.main_window import MainWindow

    def settle() -> None:
        while session.tasks.busy_lanes or session.is_saving:
            QTest.qWait(5)

    application = QApplication([])
    window = MainWindow(Workspace(folder), stop.with_name("window.ini"))
    session = window.session
    window.show()
    settle()
    send("open")
    for n in range(10**6):
        session.open_case(None)
        settle()
        session.open_probe(PROBE)
        settle()
        session.search()
        settle()
        send(("searched", None) if session.result else ("refused", session.problem))
        session.open_case("Open")
        settle()
        note = f"Window {n}"
        session.change_case(lambda name, note=note: session.workspace.cases.add_note(name, note))  # type: ignore[misc]
        settle()
        require(session.case and session.case.notes, "the window lost its case")
        send(("noted", note))
        if stop.exists():
            break
    window.close()
    application.quit()
