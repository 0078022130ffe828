"""Timing two things in turn, and printing their ratio."""

import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

Work = Callable[[], object]
HEADER = "| Work | facetool | Peer | Peer's time | Peer / facetool |\n|---|---|---|---|---|"


def compare(work: str, ours: Work, peers: dict[str, Work], rounds: int = 5) -> None:
    """Medians of alternating rounds, after one to warm up, so that both meet the same load."""
    contenders = [ours, *peers.values()]
    times = [[_seconds(contender) for contender in contenders] for _ in range(rounds + 1)][1:]
    own, *others = (statistics.median(column) for column in zip(*times, strict=True))
    for name, theirs in zip(peers, others, strict=True):
        print(
            f"| {work} | {_shown(own)} | {name} | {_shown(theirs)} | {theirs / own:.2f} |",
            flush=True,
        )


def process(*command: str | Path, accepted: Sequence[int] = (0,)) -> Work:
    def run() -> None:
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode not in accepted:
            raise RuntimeError(done.stderr)

    return run


def _seconds(work: Work) -> float:
    time.sleep(0.05)  # The last contender's threads spin for a while after it ends.
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _shown(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"
