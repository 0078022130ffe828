"""The peak memory of `facetool enroll` as the files grow."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from facetool import Workspace
from tests.faces import FACES


def run() -> None:
    for size in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as scratch:
            for kind, source in _sources(Path(scratch), size).items():
                enrolled, peak = _enrol(Path(scratch, f"{kind}-workspace"), source)
                work = f"The writer: `enroll` a {kind} of {size:,} files, {enrolled:,} with a face"
                print(f"| {work} | | {peak / 1e6:.0f} MB | | | |", flush=True)


def _sources(scratch: Path, size: int) -> dict[str, Path]:
    """One flat folder of files that differ, and its manifest. Nine in ten are empty, for speed."""
    photos = [path.read_bytes() for path in sorted((FACES / "gallery").iterdir())]
    folder, manifest = scratch / "photos", scratch / "manifest.csv"
    folder.mkdir()
    with manifest.open("w") as rows:
        rows.write("path,subject,name\n")
        for number in range(size):
            data = photos[number % len(photos)] + str(number).encode()
            (folder / f"{number}.jpg").write_bytes(data if number % 10 == 0 else b"")
            rows.write(f"photos/{number}.jpg,{number},Name {number}\n")
    return {"folder": folder, "manifest": manifest}


def _enrol(workspace: Path, source: Path) -> tuple[int, int]:
    command = [sys.executable, "-m", "facetool", "--workspace", workspace, "enroll", source]
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):  # It has just ended.
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    with Workspace(workspace) as opened:
        return opened.gallery.counts()[1], peak
