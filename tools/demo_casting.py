"""Decide which London people go into which composite, and so which tags it carries."""

import csv
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

SOURCES, MAX_WEIGHT = 3, 0.4
_FEWEST_IN_A_RACE = 12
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
    """Give each person's hair to one composite, so that no two composites share two sources."""
    people = [people[index] for index in rng.permutation(len(people))]
    # People of their own, so that a probe with no mate has no relative in the gallery either.
    apart = [
        tuple([it for it in people if (it.race, it.gender) == ("white", gender)][:SOURCES])
        for gender in ("male", "female")
    ]
    rest = [it for it in people if not any(it in sources for sources in apart)]
    gallery = _source_sets(rest)
    gallery = [gallery[index] for index in rng.permutation(len(gallery))]
    # The manual searches for D-016 as a man of 27.
    young_man = next(it for it in gallery if all(_labels(p) == ("male", YOUNG) for p in it))
    gallery.remove(young_man)
    gallery.insert(15, young_man)
    return Cast(_numbered("D", gallery, rng), _numbered("X", apart, rng))


def _labels(person: Person) -> tuple[str, str]:
    return person.gender, person.age_band


def _numbered(
    prefix: str, source_sets: list[tuple[Person, ...]], rng: np.random.Generator
) -> list[Composite]:
    return [
        Composite(f"{prefix}-{number:03d}", sources, _weights(len(sources), rng))
        for number, sources in enumerate(source_sets, start=1)
    ]


def _source_sets(people: list[Person]) -> list[tuple[Person, ...]]:
    """Find each person two partners, greedily: alike in their labels, and little used so far."""
    races = Counter(person.race for person in people)
    alike = Counter((person.race, person.gender) for person in people)
    met: set[frozenset[Person]] = set()
    uses: Counter[Person] = Counter()

    def cost(group: tuple[Person, ...]) -> tuple[int, ...]:
        first, *partners = group
        race = sum(it.race != first.race for it in partners)
        gender = sum(it.gender != first.gender for it in partners)
        # Five people make only two sets, so labels have to mix. A race that can be a cohort is
        # kept whole, and otherwise the gender is.
        mixing = (race, gender) if races[first.race] >= _FEWEST_IN_A_RACE else (gender, race)
        overuse = sum(max(uses[it] - 1, 0) for it in partners)
        bands = len({it.age_band for it in group})
        return *mixing, overuse, bands, sum(uses[it] for it in partners)

    chosen: list[tuple[Person, ...]] = []
    for first in sorted(people, key=lambda it: alike[it.race, it.gender]):
        free = [it for it in people if it != first and frozenset((first, it)) not in met]
        pairs = (pair for pair in combinations(free, 2) if frozenset(pair) not in met)
        group = min(((first, *pair) for pair in pairs), key=cost)
        met.update(map(frozenset, combinations(group, 2)))
        uses.update(group[1:])
        chosen.append(group)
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
