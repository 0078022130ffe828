"""Searches with stills from three simulated cameras."""

import runpy
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.hard_photos import Camera, cameras
from benchmarks.accuracy.searches import FEWEST_IN_A_COHORT

_CAMERAS = ("CCTV", "Sharpened, H.264", "Interlaced, MPEG-4")
_HEADER = (
    "Models", "Camera", "Rank 1", "Rank 20", "Worst rank 1", "Hit", "Worst FPIR",
    "Worst understatement",
)  # fmt: skip


def tables(bench: Bench) -> Iterator[str]:
    trials = filmed_trials(bench)
    figures = runpy.run_path(str(bench.data.parent / "tools" / "searches.py"))["figures"]
    for setup in bench.setups:
        with bench.workspace(setup) as workspace:  # The trials share one gallery.
            found = {name: figures(workspace.folder, folder) for name, folder in trials.items()}
        rows = [[setup.label, name, *_cells(by_cohort)] for name, by_cohort in found.items()]
        yield table(f"Cameras: {setup.label}", _HEADER, rows)


def filmed_trials(bench: Bench) -> dict[str, Path]:
    """Film LFW's test half with each camera, and return each trial's folder."""
    films = cameras(bench.data)
    return {name: _film(bench, films[name]) for name in _CAMERAS}


def _film(bench: Bench, camera: Camera) -> Path:
    def in_bgr(photo: np.ndarray, shrink: float, luck: np.random.Generator) -> np.ndarray:
        return camera(photo[..., ::-1].copy(), shrink, luck)[..., ::-1].copy()

    write_trial = runpy.run_path(str(bench.data.parent / "tools" / "cctv.py"))["write_trial"]
    folder = Path(tempfile.mkdtemp(dir=bench.scratch), "trial")
    write_trial(bench.data / "lfw" / "test.csv", folder, 42, 0, in_bgr)
    return folder


def _cells(by_cohort: dict[str, dict[str, float]]) -> list[str]:
    large = {name: it for name, it in by_cohort.items() if it["probes"] >= FEWEST_IN_A_COHORT}
    everyone = large["everyone"]
    lowest = min(large, key=lambda name: large[name]["rank1"])
    highest = max(large, key=lambda name: large[name]["fpir"])
    return [
        f"{everyone['rank1']:.1%}",
        f"{everyone['rank20']:.1%}",
        f"{large[lowest]['rank1']:.1%} ({lowest})",
        f"{everyone['hit']:.1%}",
        f"{large[highest]['fpir']:.1%} ({highest})",
        f"{max(it['understated'] for it in large.values()):.2f}",
    ]
