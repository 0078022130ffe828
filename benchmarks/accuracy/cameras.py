"""Searches with stills from three simulated cameras."""

import runpy
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.hard_photos import Camera, cameras
from benchmarks.accuracy.searches import (
    Outcomes,
    enrolled,
    large_cohorts,
    search_trial,
    worst_cohort,
)
from facetool.intake.manifest import read_manifest

_CAMERAS = ("CCTV", "Sharpened, H.264", "Interlaced, MPEG-4")
_SMALL_COHORTS = ("asian", "black")
_HEADER = (
    "Models", "Camera", "Rank 1", "Rank 20", "Worst rank 1", "Hit", "Worst FPIR",
    "Worst understatement", *_SMALL_COHORTS,
)  # fmt: skip


def tables(bench: Bench) -> Iterator[str]:
    trials = filmed_trials(bench)
    gallery = read_manifest(trials["CCTV"] / "gallery.csv")  # The trials share it.
    for setup in bench.setups:
        rows = []
        with enrolled(bench, setup, gallery) as workspace:
            for name, folder in trials.items():
                probes, found = bench.with_races(read_manifest(folder / "probes.csv")), Outcomes()
                search_trial(bench, workspace, gallery, probes, {"unknown": found})
                rows.append([setup.label, name, *_cells(found)])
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


def _cells(found: Outcomes) -> list[str]:
    lowest, its_cohort = min((found.share_within(1, it), it) for it in large_cohorts(found.ranks))
    fpir, cohort = worst_cohort(found.alarms)
    return [
        *(f"{found.share_within(rank):.1%}" for rank in (1, 20)),
        f"{lowest:.1%} ({its_cohort})",
        f"{np.mean(found.hits):.1%}",
        f"{fpir:.1%} ({cohort})",
        f"{worst_cohort(found.understated)[0]:.2f}",
        *(
            f"{found.ranks[it].count(1)} of {len(found.ranks[it])} first, "
            f"{sum(found.alarms[it])} of {len(found.alarms[it])} false"
            for it in _SMALL_COHORTS
        ),
    ]
