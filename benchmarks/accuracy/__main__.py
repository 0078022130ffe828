"""Print the accuracy tables as Markdown: python -m benchmarks.accuracy DATA_FOLDER."""

import argparse
import importlib
import tempfile
from pathlib import Path

from benchmarks.accuracy.bench import SETUPS, YUNET_FILE, Bench
from benchmarks.accuracy.remembering import remembered_outputs

PARTS = (
    "lfw",
    "london",
    "trials",
    "cameras",
    "peers",
    "cohorts",
    "galleries",
    "pairs",
    "coverings",
    "detection",
    "planted",
    "rounding",
    "clustering",
    "group-search",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER", help="holds lfw/ and london/")
    parser.add_argument("--only", choices=PARTS, action="append", help="may be repeated")
    parser.add_argument("--family", choices=SETUPS, action="append", help="may be repeated")
    parser.add_argument(
        "--models", type=Path, metavar="FOLDER", help="default: models/ beside DATA_FOLDER"
    )
    arguments = parser.parse_args()
    data, parts = arguments.data.resolve(), arguments.only or PARTS
    models = arguments.models or data.parent / "models"
    setups = [
        SETUPS[name] for name in arguments.family or SETUPS if arguments.family or name != "fused"
    ]
    if set(parts) != {"planted"}:
        for needed in (
            data / "lfw" / "test.csv",
            data / "london" / "frontal.csv",
            models / YUNET_FILE,
        ):
            if not needed.is_file():
                parser.error(f"{needed} is missing")

    with tempfile.TemporaryDirectory(prefix="facetool-accuracy-") as scratch, remembered_outputs():
        bench = Bench(data, models, Path(scratch), setups)
        for part in parts:
            # Imported on use, so that only the parts that run the peer need dlib itself.
            module = importlib.import_module(f"benchmarks.accuracy.{part.replace('-', '_')}")
            for table in module.tables(bench):
                print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
