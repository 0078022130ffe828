"""Whether the rate stated for a pair holds among strangers of one race and gender, untagged."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.accuracy.bench import Bench, Person, Setup
from benchmarks.accuracy.figures import table
from facetool import Workspace
from facetool.intake.record import Record

RATES = (1e-2, 1e-3)
_PAIRS_A_COHORT, _FEWEST_PAIRS = 1500, 200


def tables(bench: Bench) -> Iterator[str]:
    rows = []
    known = bench.people("lfw/train.csv")
    races = {
        it: [own[0] for own in known if own[0].tags.race == it]
        for it in ("white", "black", "asian")
    }
    galleries = {
        "50 White": races["white"][:50],
        "500 White": races["white"][:500],
        "150 of each race": [record for own in races.values() for record in own[:150]],
    }
    for setup in bench.setups:
        for name, gallery in galleries.items():
            rows.append([setup.label, name, *_measure(bench, setup, gallery)])
    header = [f"{what} 1 in {1 / rate:,.0f}" for rate in RATES for what in _COLUMNS]
    yield table(
        "1:1: the share of pairs given a rate or a rarer one", ["Family", "Gallery", *header], rows
    )


_COLUMNS = ("Worst news cohort,", "Worst studio cohort,", "True pairs,")


def _measure(bench: Bench, setup: Setup, gallery: Sequence[Record]) -> list[str]:
    sources = [bench.people(it) for it in ("lfw/test.csv", "london/frontal.csv")]
    with bench.workspace(setup) as workspace:
        workspace.enroll(bench.manifest(gallery), face="central", link=True)
        workspace.refresh()
        strangers = [
            {name: _stated(bench, workspace, pairs) for name, pairs in _cohort_pairs(people)}
            for people in sources
        ]
        mates = _stated(bench, workspace, [(it[0], it[1]) for it in sources[0] if len(it) > 1])
    cells = []
    for rate in RATES:
        for cohorts in strangers:
            share, name = max((np.mean(stated <= rate), name) for name, stated in cohorts.items())
            cells.append(f"{share:.2%} ({name})" if share else "0%")
        cells.append(f"{np.mean(mates <= rate):.0%}")
    return cells


def _cohort_pairs(people: list[Person]) -> Iterator[tuple[str, list[tuple[Record, Record]]]]:
    cohorts: dict[str, list[Record]] = defaultdict(list)
    for own in people:
        if own[0].tags.race and own[0].tags.gender:
            cohorts[f"{own[0].tags.race} {own[0].tags.gender}"] += own[:2]
    for name, records in cohorts.items():
        pairs = [(a, b) for a, b in itertools.permutations(records, 2) if a.subject != b.subject]
        if len(pairs) >= _FEWEST_PAIRS:
            drawn = np.random.default_rng(0).permutation(len(pairs))[:_PAIRS_A_COHORT]
            yield name, [pairs[number] for number in drawn]


def _stated(bench: Bench, workspace: Workspace, pairs: list[tuple[Record, Record]]) -> np.ndarray:
    """Each pair's rate, or 1 where it is given none. A pair with a missing face is left out."""
    rates = []
    for pair in pairs:
        probe, other = (bench.probe(workspace, record) for record in pair)
        if probe and other:
            rate = workspace.verify(probe, other).meaning.rate
            rates.append(rate.value if rate else 1)
    return np.array(rates)
