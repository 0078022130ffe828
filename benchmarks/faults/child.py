"""Running a command in a forked process, so that a fault lands in its work and not in start-up."""

import contextlib
import io
import multiprocessing
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from facetool.cli.main import run
from facetool.store.database import Database

_FILE_CHANGES = ("os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate", "os.chmod")
_PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class Outcome:
    code: object
    """The exit code, or "traceback"."""

    out: str
    err: str


def command(folder: Path, arguments: Sequence[object]) -> Outcome:
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            run([str(it) for it in ("--workspace", folder, *arguments)])
        except SystemExit as stop:
            return Outcome(stop.code, out.getvalue(), err.getvalue())
        except Exception:
            traceback.print_exc()
    return Outcome("traceback", out.getvalue(), err.getvalue())


class Child:
    """`work` is given a function by which it sends things to the parent."""

    def __init__(self, work: Callable[[Callable[[Any], None]], object]) -> None:
        context = multiprocessing.get_context("fork")
        self._pipe: Connection
        self._pipe, theirs = context.Pipe(duplex=False)
        self.process: BaseProcess = context.Process(target=lambda: work(theirs.send))
        self.process.start()
        theirs.close()

    def receive(self) -> Any:
        """The next thing sent, or None once the child has ended."""
        if not self._pipe.poll(_PATIENCE_SECONDS):
            self.process.kill()
            raise TimeoutError("A command hangs.")
        try:
            return self._pipe.recv()
        except EOFError:
            self.process.join()
            return None

    def rest(self) -> list[Any]:
        return list(iter(self.receive, None))


def before_each_write(folder: Path, step: Callable[[], object]) -> None:
    """Call `step` before each SQL statement that writes, and each change to a file under `folder`.

    It lasts as long as the process, so only a child may call it.
    """
    rows, fsync = Database.rows, os.fsync

    def watched_rows(database: Database, sql: str, *parameters: Any) -> list[Any]:
        if not sql.lstrip().startswith(("SELECT", "WITH")) and sql != "PRAGMA user_version":
            step()
        return rows(database, sql, *parameters)

    def watched_fsync(descriptor: Any) -> None:
        step()
        fsync(descriptor)

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            path, is_change = str(arguments[0]), arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if is_change and path.startswith(str(folder)) and not path.endswith("-lock"):
                step()
        elif event in _FILE_CHANGES:
            step()

    Database.rows = watched_rows  # type: ignore[method-assign,assignment]
    os.fsync = watched_fsync  # type: ignore[assignment]
    sys.addaudithook(on_event)
