"""Standing out on the four fixed trials, with tags right, wrong and missing."""

import subprocess
import sys
from collections.abc import Iterator

from benchmarks.accuracy.bench import TAGGINGS, Bench
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.searches import COLUMNS, Outcomes, search_trial
from facetool.intake.manifest import read_manifest


def tables(bench: Bench) -> Iterator[str]:
    folders = [bench.data / "trials" / name for name in ("diverse", "minority", "profile")]
    camera = (bench.data.parent / "tools" / "cctv.py", bench.data / "lfw" / "test.csv")
    folders.append(bench.scratch / "cctv")
    subprocess.run([sys.executable, *camera, folders[-1]], check=True)
    for setup in bench.setups:
        rows = []
        for folder in folders:
            gallery, probes = (read_manifest(folder / f"{it}.csv") for it in ("gallery", "probes"))
            # Tags only choose the matcher, so they change nothing where there is just one.
            has_choice = setup.has_cohort_matchers and probes[0].tags.labels
            outcomes = {it: Outcomes() for it in (TAGGINGS if has_choice else ["unknown"])}
            search_trial(bench, setup, gallery, bench.with_races(probes), outcomes)
            rows += [[folder.name, tags, *found.cells()] for tags, found in outcomes.items()]
        yield table(f"Trials: {setup.label}", ["Trial", "Tags", *COLUMNS], rows)
