"""The faults. Each runs a trial's command once, and returns the trial's verdict."""

import ctypes
import itertools
import os
import resource
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.faults.child import Child, Outcome, before_each_write, command
from benchmarks.faults.trial import Trial
from benchmarks.faults.view import query, require

_CAPABILITY_VERSION = 0x20080522
_READS = (("gallery", "list"), ("audit", "verify"), ("gallery", "check"), ("case", "show", "Open"))


def kill(trial: Trial, write: int, delay: float | None) -> str:
    """SIGKILL just before the task's nth write, or `delay` seconds into it.

    With `write` one past the last, the kill comes as soon as the task has reported success.
    """

    def work(send: Callable[[Any], None]) -> None:
        counter = itertools.count()

        def step() -> None:
            if next(counter) == write:
                send("there")
                if delay is None:
                    os.kill(os.getpid(), signal.SIGKILL)

        before_each_write(folder.parent, step)
        send(trial.run(folder))
        step()
        time.sleep(10)  # A timed kill may come after the end.

    with trial.workspace() as folder:
        child = Child(work)
        sent: list[Any] = list(iter(lambda: child.receive() or "there", "there"))
        if delay is not None:
            time.sleep(delay)
            child.process.kill()
        sent += child.rest()
        require(child.process.exitcode == -signal.SIGKILL, "the task was not killed")
        require(all(it.code == trial.task.code for it in sent), f"it says {sent}")
        return trial.judge(folder, is_acknowledged=bool(sent))


def limit_file_size(trial: Trial, size: int) -> str:
    """Writes past `size` bytes fail as on a full disk. It needs no privilege."""
    with _at_rest(trial, None) as folder:
        limit = (resource.RLIMIT_FSIZE, (size, size))
        outcome = _run(partial(trial.run, folder), lambda: resource.setrlimit(*limit))
        return _judge_refusal(trial, folder, outcome)


def fill_disk(trial: Trial, disk: Path, free: int) -> str:
    with _at_rest(trial, disk) as folder:
        (filler := disk / "filler").write_bytes(bytes(max(shutil.disk_usage(disk).free - free, 0)))
        outcome = _run(partial(trial.run, folder))
        filler.unlink()
        return _judge_refusal(trial, folder, outcome)


def make_read_only(trial: Trial, disk: Path | None) -> str:
    """By its permissions, or by mounting `disk` read-only. Reading must go on working."""
    with _at_rest(trial, disk) as folder:
        before = _contents(folder)
        with _mounted_read_only(disk) if disk else _without_write_permission(folder):
            outcome = _run(partial(trial.run, folder), _drop_privileges)
            require(outcome.code == 1 and "read-only" in outcome.err, f"it says {outcome}")
            for reading in (*_READS, ("gallery", "backup", trial.scene.scratch / "rescued")):
                read = _run(partial(command, folder, reading), _drop_privileges)
                require(read.code == 0, f"{reading} says {read}")
        shutil.rmtree(trial.scene.scratch / "rescued")
        require(_contents(folder) == before, "the workspace has changed")
        return trial.judge(folder, False)


@contextmanager
def small_disk(folder: Path) -> Iterator[Path | None]:
    """A 40 MB file system in memory, or None where this account may not mount one."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", str(folder)]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        yield None
        return
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def _at_rest(trial: Trial, disk: Path | None) -> Iterator[Path]:
    """The trial's workspace with no write-ahead log, which SQLite deletes as it closes."""
    with trial.workspace(disk) as folder:
        query(folder, "PRAGMA wal_checkpoint")
        yield folder


def _run(run: Callable[[], Outcome], first: Callable[[], object] = lambda: None) -> Outcome:
    def work(send: Callable[[Any], None]) -> None:
        first()
        send(run())

    outcomes = Child(work).rest()
    require(outcomes, "the command crashed")
    return outcomes[0]


def _judge_refusal(trial: Trial, folder: Path, outcome: Outcome) -> str:
    is_clear = outcome.code == 1 and str(folder.parent) in outcome.err
    require(outcome.code == 0 or is_clear, f"the refusal names no file: {outcome}")
    return trial.judge(folder, outcome.code == 0)


def _contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def _without_write_permission(folder: Path) -> Iterator[None]:
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


@contextmanager
def _mounted_read_only(disk: Path) -> Iterator[None]:
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    try:
        yield
    finally:
        subprocess.run(["mount", "-o", "remount,rw", disk], check=True)


def _drop_privileges() -> None:
    """Root ignores permissions until it has given up its capabilities."""
    header, none = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    require(ctypes.CDLL(None).capset(header, none) == 0, "privileges cannot be dropped")
