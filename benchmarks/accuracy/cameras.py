"""Searches with stills from three simulated cameras, beside the plain pipeline."""

import runpy
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.accuracy.bench import MOBILEFACENET, YUNET_FILE, Bench
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.hard_photos import Camera, cameras
from benchmarks.accuracy.plain import PlainPipeline
from benchmarks.accuracy.searches import FEWEST_IN_A_COHORT
from facetool.intake.manifest import read_manifest

_CAMERAS = ("CCTV", "Sharpened, H.264", "Interlaced, MPEG-4")
_HEADER = (
    "Models", "Camera", "Rank 1", "Rank 20", "Worst rank 1", "Hit", "Worst FPIR",
    "Worst understatement",
)  # fmt: skip


def tables(bench: Bench) -> Iterator[str]:
    films = cameras(bench.data)
    trials = {name: _film(bench, films[name], f"camera-{n}") for n, name in enumerate(_CAMERAS)}
    figures = runpy.run_path(str(bench.data.parent / "tools" / "searches.py"))["figures"]
    if MOBILEFACENET in bench.setups:
        yield table("Cameras: the plain pipeline", _HEADER[:4], _plain_rows(bench, trials))
    for setup in bench.setups:
        with bench.workspace(setup) as workspace:  # The trials share one gallery.
            found = {name: figures(workspace.folder, folder) for name, folder in trials.items()}
        rows = [[setup.label, name, *_cells(by_cohort)] for name, by_cohort in found.items()]
        yield table(f"Cameras: {setup.label}", _HEADER, rows)


def _film(bench: Bench, camera: Camera, name: str) -> Path:
    def in_bgr(photo: np.ndarray, shrink: float, luck: np.random.Generator) -> np.ndarray:
        return camera(photo[..., ::-1].copy(), shrink, luck)[..., ::-1].copy()

    write_trial = runpy.run_path(str(bench.data.parent / "tools" / "cctv.py"))["write_trial"]
    write_trial(bench.data / "lfw" / "test.csv", bench.scratch / name, 42, 0, in_bgr)
    return bench.scratch / name


def _plain_rows(bench: Bench, trials: dict[str, Path]) -> Iterator[list[str]]:
    network = bench.models / "mobilefacenet" / "mobilefacenet.onnx"
    plain = PlainPipeline(bench.models / YUNET_FILE, network)
    for name, folder in (trials | {"Profiles": bench.data / "trials" / "profile"}).items():
        ranks = plain.ranks(*(read_manifest(folder / f"{it}.csv") for it in ("gallery", "probes")))
        yield ["Plain pipeline", name, *(f"{np.mean(ranks <= it):.1%}" for it in (1, 20))]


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
