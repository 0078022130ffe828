"""Results to stdout; progress and messages to stderr. Users' text is never read as markup."""

import itertools
import json
import multiprocessing
import os
import signal
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import typer

from facetool.intake.record import Failure
from facetool.job import Job, ProgressListener

_MOST_FAILURES_SHOWN = 50
_ROWS_MEASURED = 20_000
_running = ContextVar[Job]("terminal job")


@dataclass(frozen=True)
class Table:
    """Rows for `say` to print in columns. They are read only as they are printed."""

    headers: Sequence[str]
    rows: Iterable[Sequence[object]]


def printable(text: object) -> str:
    """Escape control characters, so that a name cannot move the cursor or start a line."""
    if (plain := str(text)).isprintable():
        return plain
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in plain)


def say(*lines: object) -> None:
    """Print each line, `Table` or iterator of them to stdout, passing over any None."""
    for line in lines:
        if isinstance(line, Table):
            _say_table(line)
        elif isinstance(line, Iterator):
            say(*line)
        elif line is not None:
            print(printable(line))


def warn(*lines: object) -> None:
    """Print each line that is not empty to stderr."""
    for line in filter(None, lines):
        print(printable(line), file=sys.stderr)


def agrees(question: str, default: bool = False) -> bool:
    """Ask at the terminal. With nobody there to answer, it is no."""
    return sys.stdin.isatty() and typer.confirm(printable(question), default, err=True)


def say_json(result: Any) -> None:
    """Print a result as JSON."""
    print(json.dumps(result, indent=1))


def say_json_list(key: str, items: Iterable[Any]) -> None:
    """Print an object with one list, an item a line, without holding the list in memory."""
    print(f"{{{json.dumps(key)}: [", end="")
    for number, item in enumerate(items):
        print("," if number else "", json.dumps(item), sep="\n ", end="")
    print("\n]}")


def _say_table(table: Table) -> None:
    """The first rows set the columns' widths, so that the rest need not be held."""
    from rich.cells import cell_len  # Wide scripts take two columns a letter.

    rows = itertools.chain([table.headers], table.rows)
    lines = ([printable(cell) for cell in row] for row in rows)
    first = list(itertools.islice(lines, _ROWS_MEASURED))
    widths = [max(map(cell_len, column)) for column in zip(*first, strict=True)]
    for line in itertools.chain(first, lines):
        cells = (cell + " " * (w - cell_len(cell)) for cell, w in zip(line, widths, strict=True))
        print("  ".join(cells).rstrip())


def warn_of(word: str, failures: Sequence[Failure]) -> None:
    """Print the first failures to stderr, each after `word`."""
    warn(*(f"{word}: {f.path}: {f.reason}" for f in failures[:_MOST_FAILURES_SHOWN]))
    if len(failures) > _MOST_FAILURES_SHOWN:
        warn(f"{word}: {len(failures) - _MOST_FAILURES_SHOWN:,} more; --json lists them all")


@contextmanager
def terminal_job() -> Iterator[Job]:
    """Yield a job that draws a progress bar. Ctrl+C stops it cleanly, and a second one at once.

    A terminal has one bar and one Ctrl+C, so a job within another is that same job.
    """
    if outer := _running.get(None):
        yield outer
        return
    with _progress_bar() as on_progress:
        job = Job(on_progress)

        def stop(*_: object) -> None:
            if job.is_cancelled:
                for worker in multiprocessing.active_children():
                    worker.terminate()
                os._exit(130)
            job.cancel()

        previous, token = signal.signal(signal.SIGINT, stop), _running.set(job)
        try:
            yield job
        finally:
            _running.reset(token)
            signal.signal(signal.SIGINT, previous)


@contextmanager
def _progress_bar() -> Iterator[ProgressListener | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        bar = progress.add_task("", visible=False)
        yield lambda stage, done, total: progress.update(
            bar, description=escape(printable(stage)), completed=done, total=total, visible=True
        )
