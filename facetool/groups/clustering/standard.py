"""Giving each face of a collection its own threshold, by the impostor model, on one standard scale."""

from dataclasses import dataclass

import numpy as np

from facetool.groups.clustering.background import background_faces, grouping_scorer
from facetool.groups.clustering.constraints import Constraints
from facetool.groups.clustering.impostors import NOBODY, ImpostorSet
from facetool.groups.clustering.people import rough_people
from facetool.groups.clustering.space import Space, distances_of
from facetool.job import Job
from facetool.matching.calibration import probit
from facetool.matching.matcher import Matcher
from facetool.matching.reference import FEWEST_PEOPLE, MOST_PEOPLE
from facetool.models.families import family_named
from facetool.rates.impostor_model import FEWEST_FOR_RATES, known_look_alikes

# docs/clustering.md says how these were chosen.
_HIGHEST_RATE = 1e-4
_ROUGH_LOOSENING, _ROUNDS = 5, 3
_KNOWN_SHARE_AMONG_FEW, _KNOWN_SHARE_AMONG_MANY = 0.01, 0.9
_FEWEST_TO_GUESS_FROM = 10
_FIRST_GUESS_DEVIATIONS = 4
_UNRELATED_COSINE_DISTANCE = 1
_LEAST_SPAN = 1e-3


@dataclass(frozen=True)
class Standard:
    space: Space
    """A row for each face. Strangers typically score 0, and groups are joined from `JOIN`."""

    source: str | None
    """What the thresholds were set by. None where nothing could set them."""


@dataclass(frozen=True, eq=False)
class _Rule:
    """How near faces must be to be joined: within `widest`, and nearer than the crowd comes."""

    source: str
    widest: float
    typical_distance: float
    crowd: ImpostorSet | None = None
    rate: float = _HIGHEST_RATE
    """The share of the crowd that should come as near to a face as its threshold."""

    def standardised(self, faces: Space, own: np.ndarray, job: Job, loosening: float = 1) -> Space:
        limits, typical_limit = np.full(len(faces), self.widest), self.widest
        if self.crowd:
            typical_limit = min(typical_limit, self.crowd.typical_limit)
            limits = np.minimum(limits, self.crowd.limits(faces, own, self.rate, loosening, job))
        return faces.standardised(limits, max(self.typical_distance - typical_limit, _LEAST_SPAN))


def standardise(
    matcher: Matcher,
    templates: np.ndarray,
    constraints: Constraints,
    job: Job,
    wanted: np.ndarray | None = None,
) -> Standard:
    """Where only some rows are `wanted`, the space holds just those."""
    # Covered or degraded faces are alike whoever they show, so they cannot stand for people.
    sample = units = constraints.first_rows[~constraints.is_unreliable]
    if len(units) > MOST_PEOPLE:
        sample = np.sort(np.random.default_rng(0).choice(units, MOST_PEOPLE, replace=False))
    scorer, rows = grouping_scorer(matcher), slice(None) if wanted is None else wanted
    faces, own = distances_of(scorer, templates[rows], job), np.full(len(templates), NOBODY)
    found = _find_rule(matcher, distances_of(scorer, templates[sample], job), len(units), job)
    if found is None:
        return Standard(faces, None)
    rule, own[sample] = found
    return Standard(rule.standardised(faces, own[rows], job), rule.source)


def _find_rule(
    matcher: Matcher, sample: Space, units: int, job: Job
) -> tuple[_Rule, np.ndarray] | None:
    """With each sampled face's own row in the rule's crowd. The collection has `units` in all."""
    background = distances_of(grouping_scorer(matcher), background_faces(matcher), job)
    widest = _widest(matcher, people=0)
    rule = _Rule("what is known of the model", widest, _UNRELATED_COSINE_DISTANCE)
    if len(background) >= FEWEST_FOR_RATES:
        crowd = ImpostorSet.of(sample[:0], background, job)
        rule = _Rule(_describe(crowd), widest, crowd.typical_distance, crowd)
    elif widest == np.inf:
        if (guess := _first_guess(sample)) is None:
            return None
        rule = guess

    own = np.full(len(sample), NOBODY)
    for _ in range(_ROUNDS):
        people = rough_people(rule.standardised(sample, own, job, _ROUGH_LOOSENING), job)
        if len(people) + len(background) < FEWEST_FOR_RATES or np.array_equal(people.own, own):
            break
        crowd, own = ImpostorSet.of(sample[people.firsts], background, job), people.own
        # As many of the faces left out of the sample may be new people as were alone in it.
        everyone = len(people) + people.share_alone * (units - len(sample))
        expected = family_named(matcher.family).grouping_impostors
        rate = min(expected / everyone, _HIGHEST_RATE)
        widest = _widest(matcher, len(people))
        rule = _Rule(_describe(crowd), widest, crowd.typical_distance, crowd, rate)
    return rule, own


def _widest(matcher: Matcher, people: int) -> float:
    """What is known of the family's look-alikes counts for less once the collection can show its own."""
    share = _KNOWN_SHARE_AMONG_FEW if people < FEWEST_PEOPLE else _KNOWN_SHARE_AMONG_MANY
    known = known_look_alikes(matcher.family)
    return min((float(np.exp(-tail.reached_by(share))) for tail in known), default=np.inf)


def _describe(crowd: ImpostorSet) -> str:
    counts = {
        "the people in these files (about {:,})": crowd.from_collection,
        "{:,} reference faces": len(crowd.faces) - crowd.from_collection,
    }
    return " and ".join(words.format(count) for words, count in counts.items() if count)


def _first_guess(sample: Space) -> _Rule | None:
    """From the more distant half of the pairs, where those of one person are fewest."""
    faces = sample[np.unique(sample.vectors, axis=0, return_index=True)[1]]
    if len(faces) < _FEWEST_TO_GUESS_FROM:
        return None
    distances = -faces.scores(faces)[np.tri(len(faces), k=-1, dtype=bool)]
    median, far = np.quantile(distances, [0.5, 0.9]).tolist()
    limit = median - _FIRST_GUESS_DEVIATIONS * (far - median) / probit(0.1)
    return _Rule(f"the {len(faces):,} faces in these files", limit, median)
