"""Print the speed table as Markdown: python -m benchmarks.speed DATA_FOLDER."""

import argparse
import compileall
import os
import sys
import tempfile
from pathlib import Path

import facetool
from benchmarks.speed import enrolment, search
from benchmarks.speed.timing import HEADER


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER", help="holds lfw/ and london/")
    parser.add_argument("--only", choices=("enrolment", "search"))
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--yunet", type=Path, help="default: models/ beside DATA_FOLDER")
    parser.add_argument(
        "--peer-python", type=Path, default=sys.executable, help="one with a faster dlib"
    )
    arguments = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # The baseline imports onnxruntime bare.
    compileall.compile_dir(Path(facetool.__file__).parent, quiet=1)  # As an installed wheel is.
    print(HEADER)
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only != "search":
            yunet = arguments.yunet or arguments.data.parent / "models"
            enrolment.run(arguments.data, yunet, arguments.peer_python, Path(scratch))
        if arguments.only != "enrolment":
            search.run(arguments.sizes, Path(scratch))


if __name__ == "__main__":
    main()
