"""Studio portraits: finding and ranking faces."""

from collections.abc import Iterator

from benchmarks.accuracy import figures
from benchmarks.accuracy.bench import Bench, Photos, Setup
from benchmarks.accuracy.figures import table


def tables(bench: Bench) -> Iterator[str]:
    frontal, turned = bench.photos("london/frontal.csv"), bench.photos("london/three_quarter.csv")
    yield table(
        f"London: {frontal.people} subjects",
        ["Matcher", "Frontal rank 1", "Frontal failed to enrol", "Three-quarter failed to enrol"],
        (_ranking_row(bench, setup, frontal, turned) for setup in bench.setups),
    )


def _ranking_row(bench: Bench, setup: Setup, frontal: Photos, turned: Photos) -> list[object]:
    with bench.workspace(setup) as workspace:
        front, side = (bench.scores(workspace, p.records, setup.family) for p in (frontal, turned))
    return [
        setup.label,
        figures.rank_one(front, frontal.subjects),
        figures.failure_to_enrol(front, frontal.subjects),
        figures.failure_to_enrol(side, turned.subjects),
    ]
