"""Decide which London people go into which composite, and so which tags it carries."""

import csv
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

MAX_WEIGHT = 0.4
YOUNG, MIDDLE = "18-30", "30-50"


@dataclass(frozen=True)
class Person:
    london_id: str
    gender: str
    race: str
    age: int | None

    @property
    def age_band(self) -> str:
        if self.age is None or not 18 <= self.age < 50:
            return ""
        return YOUNG if self.age < 30 else MIDDLE


@dataclass(frozen=True)
class Composite:
    """A person who does not exist. The first source lends the hair, ears and shoulders."""

    subject: str
    sources: tuple[Person, ...]
    weights: tuple[float, ...]

    def tags(self) -> dict[str, str]:
        """Gender, race and age; blank wherever the sources' own labels differ."""
        age = ""
        if _unanimous(person.age_band for person in self.sources):
            ages = [person.age or 0 for person in self.sources]
            age = str(round(float(np.dot(ages, self.weights))))
        return {
            "gender": _unanimous(person.gender for person in self.sources),
            "race": _unanimous(person.race for person in self.sources),
            "age": age,
        }


@dataclass(frozen=True)
class Cast:
    train: list[Composite]
    gallery: list[Composite]
    no_mate: list[Composite]


def read_people(london: Path) -> list[Person]:
    with (london / "frontal.csv").open(newline="", encoding="utf-8") as file:
        rows = {row["subject"]: row for row in csv.DictReader(file)}
    return [
        Person(london_id, row["gender"], row["race"], int(row["age"]) if row["age"] else None)
        for london_id, row in sorted(rows.items())
    ]


def cast_composites(people: list[Person], rng: np.random.Generator) -> Cast:
    """Deal each person to one pool only, then draw each pool's composites."""
    undealt = [people[index] for index in rng.permutation(len(people))]

    def deal(count: int, race: str, gender: str, band: str | None = None) -> list[Person]:
        fitting = [
            person
            for person in undealt
            if (person.race, person.gender) == (race, gender) and band in (None, person.age_band)
        ]
        if len(fitting) < count:
            raise ValueError(f"the set has too few {race} {gender} people: is it complete?")
        for person in fitting[:count]:
            undealt.remove(person)
        return fitting[:count]

    # Thirty different sets take six people, and London has 13 Black people: labels have to mix.
    black_train = (
        deal(4, "black", "male", YOUNG)
        + deal(1, "black", "male", MIDDLE)
        + deal(1, "black", "female", MIDDLE)
    )
    train = [
        (black_train, 32),
        (deal(10, "white", "female", YOUNG), 55),
        (deal(7, "white", "male", YOUNG), 30),
        (deal(4, "white", "female", MIDDLE), 5),
        (deal(7, "white", "male", MIDDLE), 28),
    ]
    gallery = [
        (deal(4, "black", "female", YOUNG) + deal(3, "black", "male", YOUNG), 11),
        (deal(13, "white", "female", YOUNG), 64),
        (deal(10, "white", "male", YOUNG), 48),
        (deal(4, "white", "female", MIDDLE), 5),
        (deal(6, "white", "male", MIDDLE), 15),
        (deal(4, "east_asian", "female"), 3),
        (deal(5, "east_asian", "male"), 5),
        (deal(5, "west_asian", "female"), 5),
        (deal(5, "west_asian", "male"), 4),
    ]
    # People of their own, so that a probe with no mate has no relative in the gallery either.
    no_mate = [(deal(4, "white", "female"), 3), (deal(4, "white", "male"), 3)]
    return Cast(_draw("T", train, rng), _draw("D", gallery, rng), _draw("X", no_mate, rng))


def _draw(
    prefix: str, pools: list[tuple[list[Person], int]], rng: np.random.Generator
) -> list[Composite]:
    source_sets = [sources for pool, count in pools for sources in _source_sets(pool, count, rng)]
    shuffled = [source_sets[index] for index in rng.permutation(len(source_sets))]
    return [
        Composite(f"{prefix}-{number:03d}", sources, _weights(len(sources), rng))
        for number, sources in enumerate(shuffled, start=1)
    ]


def _source_sets(
    pool: list[Person], count: int, rng: np.random.Generator
) -> list[tuple[Person, ...]]:
    """Pick greedily: sets that agree on their labels, then small ones, then the least overlap."""
    unused = [group for size in (3, 4, 5) for group in combinations(pool, size)]
    unused = [unused[index] for index in rng.permutation(len(unused))]
    pair_uses: Counter[tuple[Person, Person]] = Counter()
    hair_uses: Counter[Person] = Counter()

    def cost(group: tuple[Person, ...]) -> tuple[int, int, int, int]:
        return (
            len({person.gender for person in group}),
            len({person.age_band for person in group}),
            len(group),
            sum(pair_uses[pair] ** 2 for pair in combinations(group, 2)),
        )

    chosen = []
    for _ in range(count):
        group = min(unused, key=cost)
        unused.remove(group)
        pair_uses.update(combinations(group, 2))
        by_hair_use = tuple(sorted(group, key=hair_uses.__getitem__))
        hair_uses[by_hair_use[0]] += 1
        chosen.append(by_hair_use)
    return chosen


def _weights(count: int, rng: np.random.Generator) -> tuple[float, ...]:
    """Hundredths that sum to one. The smallest comes first: that source also lends the hair."""
    while True:
        weights = np.sort(rng.multinomial(100, np.full(count, 1 / count))) / 100
        if weights[-1] <= MAX_WEIGHT and weights[0] >= 0.7 / count:
            return tuple(weights.tolist())


def _unanimous(labels: Iterable[str]) -> str:
    distinct = set(labels)
    return distinct.pop() if len(distinct) == 1 else ""
