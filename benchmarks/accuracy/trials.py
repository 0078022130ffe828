"""Standing out on the three fixed trials, with tags right, wrong and missing."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.accuracy.bench import TAGGINGS, Bench
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.searches import COLUMNS, Outcomes, enrolled, search_trial
from facetool.intake.manifest import read_manifest


def fixed_trials(bench: Bench) -> dict[str, Path]:
    """Return each trial's folder."""
    return {name: bench.data / "trials" / name for name in ("diverse", "minority", "profile")}


def tables(bench: Bench) -> Iterator[str]:
    for setup in bench.setups:
        rows = []
        for folder in fixed_trials(bench).values():
            gallery, probes = (read_manifest(folder / f"{it}.csv") for it in ("gallery", "probes"))
            outcomes = {
                it: Outcomes() for it in (TAGGINGS if probes[0].tags.labels else ["unknown"])
            }
            with enrolled(bench, setup, gallery) as workspace:
                search_trial(bench, workspace, gallery, bench.with_races(probes), outcomes)
            rows += [[folder.name, tags, *found.cells()] for tags, found in outcomes.items()]
        yield table(f"Trials: {setup.label}", ["Trial", "Tags", *COLUMNS], rows)
