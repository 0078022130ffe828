"""`python -m benchmarks.faults` prints the tables of docs/benchmarks.md. It needs Linux."""

import argparse
import functools
import math
import random
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.faults import faults
from benchmarks.faults.scene import Scene
from benchmarks.faults.together import work_together
from benchmarks.faults.trial import Trial
from facetool.enrolment import enroller as enrolment

Run = tuple[str, Trial, functools.partial[str]]
_VERDICTS = ("undone", "begun", "done", "broken")
_LONGEST_DELAY, _SHORTAGES = 0.004, 12


def _kills(trial: Trial, count: int, lots: random.Random) -> Iterator[Run]:
    """A random write from each of `count` equal stretches. Every fourth kill is timed."""
    for n in range(count):
        write = int((n + lots.random()) * trial.writes / count)
        delay = lots.uniform(0, _LONGEST_DELAY) if lots.random() < 0.25 else None
        yield "SIGKILL", trial, functools.partial(faults.kill, trial, write, delay)


def _shortages(
    trial: Trial, steps: Iterable[int], disk: Path | None, lots: random.Random
) -> Iterator[Run]:
    """From 24 kB to 5 MB of room. Most are small, since most commands need little."""
    for n in steps:
        size = int(24_000 * 200 ** ((n + lots.random()) / _SHORTAGES) ** 2)
        yield "File size limit", trial, functools.partial(faults.limit_file_size, trial, size)
        if disk:
            yield "Full disk", trial, functools.partial(faults.fill_disk, trial, disk, size)


def _runs(scene: Scene, disk: Path | None, is_quick: bool, seed: int) -> Iterator[Run]:
    lots = random.Random(seed)
    for task in scene.tasks():
        trial = Trial(scene, task)
        yield from _kills(trial, 2 if is_quick else 40, lots)
        yield from _shortages(trial, [3] if is_quick else range(_SHORTAGES), disk, lots)
        if not is_quick or task.name == "expunge":
            for medium in dict.fromkeys((None, disk)):
                yield "Read-only", trial, functools.partial(faults.make_read_only, trial, medium)
    for task in scene.upkeep_tasks():
        yield from _kills(Trial(scene, task), 1 if is_quick else 20, lots)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the share that the tests run")
    parser.add_argument("--no-window", action="store_true", help="where Qt cannot load")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    # A forked child has none of its parent's threads, and would wait for them.
    cv2.setNumThreads(0)
    threadpool_limits(1)
    # A few photos then take several commits, as a real enrolment does, and always the same ones.
    enrolment._PHOTOS_A_COMMIT, enrolment._SECONDS_A_COMMIT = 2, math.inf

    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory(prefix="faults-") as scratch, ExitStack() as stack:
        scene = Scene(Path(scratch))
        disk = (
            None if options.quick else stack.enter_context(faults.small_disk(Path(scratch, "disk")))
        )
        if not (disk or options.quick):
            print("No file system could be mounted, so none is filled.", file=sys.stderr)
        for fault, trial, run in _runs(scene, disk, options.quick, options.seed):
            try:
                verdict = run()
            except Exception as error:
                verdict = "broken"
                print(f"{fault}, {trial.task.name}, {run.args[1:]}: {error!r}", file=sys.stderr)
            counts[fault, f"{trial.task.name} ({trial.writes})"][verdict] += 1

        print(f"| Fault | Command (writes) | {' | '.join(_VERDICTS).title()} |\n{'|---' * 6}|")
        for (fault, name), seen in sorted(counts.items()):
            print(f"| {fault} | {name} | {' | '.join(str(seen[it]) for it in _VERDICTS)} |")
        together = work_together(scene, 1 if options.quick else 20, not options.no_window)
        print("\nTogether:", ", ".join(f"{n} {what}" for what, n in sorted(together.items())))
    return int(any(seen["broken"] for seen in counts.values()))


if __name__ == "__main__":
    sys.exit(main())
