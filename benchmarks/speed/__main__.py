"""Print the speed table as Markdown: python -m benchmarks.speed DATA_FOLDER."""

import argparse
import compileall
import itertools
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import facetool
from benchmarks.speed import (
    cases,
    clustering,
    enrolment,
    features,
    galleries,
    learning,
    many,
    metrics,
    search,
    streaming,
    training,
    upkeep,
    window,
)
from benchmarks.speed.timing import HEADER

PARTS = (
    "enrolment", "learning", "search", "many", "window", "metrics", "training", "clustering",
    "streaming", "cases", "features", "upkeep",
)  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER", help="holds lfw/ and london/")
    parser.add_argument("--only", choices=PARTS, action="append", help="may be repeated")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--families", nargs="+", default=galleries.FAMILIES)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the galleries, to reuse")
    parser.add_argument("--yunet", type=Path, help="default: models/ beside DATA_FOLDER")
    parser.add_argument("--network", type=Path, help="default: MobileFaceNet's file in that folder")
    parser.add_argument(
        "--peer-python", type=Path, default=sys.executable, help="one with a faster dlib"
    )
    arguments = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # The baseline imports onnxruntime bare.
    compileall.compile_dir(Path(facetool.__file__).parent, quiet=1)  # As an installed wheel is.
    print(HEADER)
    with tempfile.TemporaryDirectory() as scratch:
        _run(arguments, arguments.only or PARTS, Path(scratch))


def _run(arguments: argparse.Namespace, parts: Sequence[str], scratch: Path) -> None:
    data = arguments.data.resolve()
    yunet = arguments.yunet or data.parent / "models"
    network = arguments.network or data.parent / "models/mobilefacenet/mobilefacenet.onnx"
    if "enrolment" in parts:
        enrolment.run(data, yunet, network, arguments.peer_python, scratch)
    if "learning" in parts:
        learning.run(data, yunet, network, scratch)
    for size, family in itertools.product(arguments.sizes, arguments.families):
        what, where = f"{size:,} faces, `{family}`", (arguments.keep or scratch, family, size)
        if "search" in parts:
            search.run(galleries.gallery(*where), what)
        if "window" in parts and family == arguments.families[0]:
            window.run(galleries.gallery(*where), what, data)
    if "window" in parts:
        window.run_features(data)
    if "many" in parts:
        many.run(max(arguments.sizes))
    for size in (1000, 8000):
        if "metrics" in parts:
            metrics.run(size)
        if "training" in parts:
            training.run(size, scratch)
    if "clustering" in parts:
        clustering.run()
    if "streaming" in parts:
        streaming.run()
    if "cases" in parts:
        cases.run(scratch)
    if "features" in parts:
        features.run(data, yunet, network, scratch)
    if "upkeep" in parts:
        upkeep.run(scratch)


if __name__ == "__main__":
    main()
