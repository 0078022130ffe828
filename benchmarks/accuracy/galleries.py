"""Standing out in galleries of other sizes and mixes, drawn at random. No probe is tagged."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.accuracy.bench import Bench, Person
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.searches import COLUMNS, Outcomes, enrolled, search_trial
from facetool.intake.record import Record

Trial = tuple[list[Record], list[Record]]
_MOST_MATED = 200


def tables(bench: Bench) -> Iterator[str]:
    for setup in bench.setups:
        outcomes: dict[str, Outcomes] = {}
        for name, (gallery, probes) in _trials(bench):
            untagged = {"unknown": outcomes.setdefault(name, Outcomes())}
            with enrolled(bench, setup, gallery) as workspace:
                search_trial(bench, workspace, gallery, probes, untagged)
        rows = ([name, *found.cells()] for name, found in outcomes.items())
        yield table(f"Other galleries: {setup.label}", ["Gallery", *COLUMNS], rows)


def _trials(bench: Bench) -> Iterator[tuple[str, Trial]]:
    random = np.random.default_rng(0)
    news, studio = bench.people("lfw/test.csv"), bench.people("london/frontal.csv")
    studio = [[replace(it, tags=replace(it.tags, race="studio")) for it in own] for own in studio]
    white, black, asian = (
        [own for own in news if own[0].tags.race == race] for race in ("white", "black", "asian")
    )
    for size, few in ((20, 1), (20, 2), (100, 2), (700, 1), (700, 2)):
        for _ in range(4):
            parts = [(white, size - 2 * few, 50), (black, few, 100), (asian, few, 100)]
            yield f"{size} with {few} Black and {few} Asian", _draw(random, parts)
    for _ in range(4):
        yield "20 of anyone", _draw(random, [(news, 20, 200)])
        yield "20 studio", _draw(random, [(studio, 20, 80)])
    for few in (2, 8, 50):
        for _ in range(4):
            yield f"300 news and {few} studio", _draw(random, [(news, 300, 50), (studio, few, 100)])
    # Only the probes must be new to the matchers, so training subjects make up the number.
    gallery, probes = _draw(random, [(news, 1100, 300)])
    yield "4,000", ([*gallery, *(own[0] for own in bench.people("lfw/train.csv")[:2900])], probes)
    yield from _enrolled_twice(news)


def _draw(random: np.random.Generator, parts: Sequence[tuple[list[Person], int, int]]) -> Trial:
    """Each part is some people, how many of them to enrol, and how many others to search for."""
    gallery, mated, strangers = [], [], []
    for people, size, others in parts:
        drawn = [people[n] for n in random.permutation(len(people))]
        gallery += [own[0] for own in drawn[:size]]
        mated += [own[1] for own in drawn[:size] if len(own) > 1][:_MOST_MATED]
        strangers += [own[-1] for own in drawn[size : size + others]]
    return gallery, mated + strangers


def _enrolled_twice(people: list[Person]) -> Iterator[tuple[str, Trial]]:
    """The probes with a mate are of the 100, who are enrolled once and then under a second ID."""
    twice = [own for own in people if len(own) > 2][:100]
    rest = [own for own in people if own not in twice]
    gallery = [own[0] for own in (*twice, *rest[:400])]
    probes = [*(it for own in twice for it in own[2:]), *(own[0] for own in rest[400:800])]
    yield "500", (gallery, probes)
    again = [replace(own[1], subject=f"{own[1].subject}+2") for own in twice]
    yield "The same, with 100 enrolled twice", (gallery + again, probes)
