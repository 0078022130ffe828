"""`python -m benchmarks.faults` prints the tables of docs/benchmarks.md. It needs Linux."""

import argparse
import math
import random
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from unittest import mock

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.faults import faults
from benchmarks.faults.scene import Scene
from benchmarks.faults.tasks import FAMILIES, TASKS
from benchmarks.faults.together import work_together
from benchmarks.faults.trial import Trial
from facetool.audit.reading import WORDS
from facetool.enrolment import enroller as enrolment

Run = tuple[str, partial[str]]
_VERDICTS = ("undone", "begun", "done", "broken")
_FEWEST_KILLS, _MOST_PLACES, _TIMED_KILLS, _QUICK_KILLS = 1000, 40, 3, 8
_LONGEST_DELAY, _SHORTAGES = 0.004, 12
_SHORT_OF_ROOM = ("enroll", "train", "models-add", "expunge", "case-commit", "export-archive")


def _kills(trial: Trial, lots: random.Random) -> Iterator[Run]:
    """One before each write, or in each equal stretch of many; one at the end; and a few timed."""
    count = min(trial.writes, _MOST_PLACES)
    edges = [n * trial.writes // count for n in range(count + 1)]
    ending = range(trial.writes - trial.task.last_writes, trial.writes + 1)
    for write in (*map(lots.randrange, edges, edges[1:]), *ending):
        yield "SIGKILL", partial(faults.kill, trial, write, None)
    for _ in range(_TIMED_KILLS):
        write, delay = lots.randrange(trial.writes), lots.uniform(0, _LONGEST_DELAY)
        yield "SIGKILL", partial(faults.kill, trial, write, delay)


def _shortages(
    trial: Trial, steps: Iterable[int], disk: Path | None, lots: random.Random
) -> Iterator[Run]:
    """From 24 kB to 5 MB of room. Most are small, since most commands need little."""
    for n in steps:
        size = int(24_000 * 200 ** ((n + lots.random()) / _SHORTAGES) ** 2)
        yield "File size limit", partial(faults.limit_file_size, trial, size)
        if disk:
            yield "Full disk", partial(faults.fill_disk, trial, disk, size)


def _full_runs(trial: Trial, disk: Path | None, lots: random.Random) -> Iterator[Run]:
    yield from _kills(trial, lots)
    if trial.task.name in _SHORT_OF_ROOM:
        yield from _shortages(trial, range(_SHORTAGES), disk, lots)
        for medium in dict.fromkeys((None, disk)):
            yield "Read-only", partial(faults.make_read_only, trial, medium)


def _quick_runs(trial: Trial, is_killed: bool, lots: random.Random) -> Iterator[Run]:
    if is_killed:
        yield lots.choice(list(_kills(trial, lots)))
    if trial.task.name in ("enroll", "expunge"):
        yield from _shortages(trial, [3], None, lots)
    if trial.task.name == "expunge":
        yield "Read-only", partial(faults.make_read_only, trial, None)


def _verdict(name: str, fault: str, run: partial[str]) -> str:
    try:
        return run()
    except Exception as error:
        print(f"{fault}, {name}, {run.args[1:]}: {error!r}", file=sys.stderr)
        return "broken"


def _print_table(heading: str, rows: dict[str, Counter[str]]) -> None:
    print(f"| {heading} | {' | '.join(_VERDICTS).title()} |\n{'|---' * (heading.count('|') + 5)}|")
    for name, seen in rows.items():
        print(f"| {name} | {' | '.join(str(seen[it]) for it in _VERDICTS)} |")
    print()


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Tasks: {', '.join(TASKS)}.")
    parser.add_argument("--only", nargs="+", choices=TASKS, metavar="TASK", help="just these")
    parser.add_argument("--quick", action="store_true", help="the share that the tests run")
    parser.add_argument("--no-window", action="store_true", help="where Qt cannot load")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> int:
    options = _options()
    # A forked child has none of its parent's threads, and would wait for them.
    cv2.setNumThreads(0)
    threadpool_limits(1)
    # A few photos then take several commits, as a real enrolment does, and always the same ones.
    enrolment._PHOTOS_A_COMMIT, enrolment._SECONDS_A_COMMIT = 2, math.inf
    # Two unblindings within one second are logged as one, which must not hang on a run's pace.
    clock = mock.patch("facetool.audit.entry.datetime").start()
    clock.now.return_value = datetime.now(UTC)

    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    unwritten, writes = set(WORDS), {}
    killed = options.only or random.Random(options.seed).sample(list(TASKS), _QUICK_KILLS)
    with tempfile.TemporaryDirectory(prefix="faults-") as scratch, ExitStack() as stack:
        scene = Scene(Path(scratch))
        disk = (
            None if options.quick else stack.enter_context(faults.small_disk(Path(scratch, "disk")))
        )
        if not (disk or options.quick):
            print("No file system could be mounted, so none is filled.", file=sys.stderr)
        for name in options.only or TASKS:
            # Each task draws its own lots, so that `--only` repeats its faults.
            trial, lots = Trial(scene, TASKS[name]), random.Random(f"{options.seed} {name}")
            unwritten -= trial.actions
            for fault, run in (
                _quick_runs(trial, name in killed, lots)
                if options.quick
                else _full_runs(trial, disk, lots)
            ):
                counts[fault][name][_verdict(name, fault, run)] += 1
            if name in counts["SIGKILL"]:
                writes[name] = trial.writes

        rows = {f"{fault} | {it}": n for fault, seen in counts.items() for it, n in seen.items()}
        _print_table("Fault | Task", rows)
        kills = counts["SIGKILL"]
        if not (options.only or options.quick):
            sums = {}
            for family, tasks in FAMILIES.items():
                names = [task.name for task in tasks]
                label = f"{family} | {len(names)} | {sum(writes[it] for it in names)}"
                sums[label] = sum((kills[it] for it in names), Counter[str]())
            _print_table("Killed in | Tasks | Writes", sums)
        total = sum(seen.total() for seen in kills.values())
        print(f"Kills: {total}. Writes:", ", ".join(f"{it} {n}" for it, n in writes.items()))
        if not options.only:
            together = work_together(scene, 1 if options.quick else 20, not options.no_window)
            print("Together:", ", ".join(f"{n} {what}" for what, n in sorted(together.items())))

    problems = [f"Broken: {row}." for row, seen in rows.items() if seen["broken"]]
    if unwritten and not options.only:
        problems.append(f"No task writes these actions: {', '.join(sorted(unwritten))}.")
    if total < _FEWEST_KILLS and not (options.only or options.quick):
        problems.append(f"There were fewer than {_FEWEST_KILLS} kills.")
    print(*problems, sep="\n", end="\n" if problems else "", file=sys.stderr)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
