"""Each face's own threshold, from the impostor model, folded into one standard scale."""

from dataclasses import dataclass

import numpy as np

from facetool.groups.clustering.background import scorer_and_background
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

# The manual's Methods page says how these were chosen.
_HIGHEST_RATE = 1e-4
_ROUGH_LOOSENING, _ROUNDS = 5, 3
_KNOWN_SHARE_AMONG_FEW, _KNOWN_SHARE_AMONG_MANY = 0.01, 0.9
_FEWEST_TO_GUESS_FROM = 10
_FIRST_GUESS_DEVIATIONS = 4
_UNRELATED_COSINE_DISTANCE = 1
_LEAST_SPAN = 1e-3


@dataclass(frozen=True)
class Standard:
    """A collection's faces on the standard scale, where one threshold serves for all."""

    space: Space
    """A row for each face. Impostors typically score 0, and groups are joined from `JOIN`."""

    source: str | None
    """What the thresholds were set by. None where nothing could set them."""


@dataclass(frozen=True, eq=False)
class _Rule:
    """How near faces must be to be joined: within `widest`, and nearer than impostors come."""

    source: str
    widest: float
    typical_distance: float
    impostors: ImpostorSet | None = None
    rate: float = _HIGHEST_RATE
    """The share of the impostors that should come as near to a face as its threshold."""

    def standardised(self, faces: Space, own: np.ndarray, job: Job, loosening: float = 1) -> Space:
        limits, typical_limit = np.full(len(faces), self.widest), self.widest
        if self.impostors:
            typical_limit = min(typical_limit, self.impostors.typical_limit)
            limits = limits.clip(max=self.impostors.limits(faces, own, self.rate, loosening, job))
        return faces.standardised(limits, max(self.typical_distance - typical_limit, _LEAST_SPAN))


def standardise(
    matcher: Matcher,
    templates: np.ndarray,
    constraints: Constraints,
    job: Job,
    wanted: np.ndarray | None = None,
) -> Standard:
    """Put (faces, dimensions) templates on the standard scale, or only the `wanted` rows."""
    # Covered or degraded faces are alike whoever they show, so they cannot stand for people.
    sample = units = constraints.first_rows[~constraints.is_unreliable]
    if len(units) > MOST_PEOPLE:
        sample = np.sort(np.random.default_rng(0).choice(units, MOST_PEOPLE, replace=False))
    scorer, background = scorer_and_background(matcher)
    rows = slice(None) if wanted is None else wanted
    faces, own = distances_of(scorer, templates[rows], job), np.full(len(templates), NOBODY)
    sampled, outsiders = (distances_of(scorer, it, job) for it in (templates[sample], background))
    found = _find_rule(matcher.family, sampled, outsiders, len(units), job)
    if found is None:
        return Standard(faces, None)
    rule, own[sample] = found
    return Standard(rule.standardised(faces, own[rows], job), rule.source)


def _find_rule(
    family: str, sample: Space, background: Space, units: int, job: Job
) -> tuple[_Rule, np.ndarray] | None:
    """Set the thresholds from a sample of a collection of `units` faces and tracks.

    Also returns each sampled face's own row among the rule's impostors.
    """
    widest = _widest(family, people=0)
    rule = _Rule("what is known of the model", widest, _UNRELATED_COSINE_DISTANCE)
    if len(background) >= FEWEST_FOR_RATES:
        rule = _rule_of(ImpostorSet.of(sample[:0], background, job), widest, _HIGHEST_RATE)
    elif widest == np.inf:
        if (guess := _first_guess(sample)) is None:
            return None
        rule = guess

    own = np.full(len(sample), NOBODY)
    for _ in range(_ROUNDS):
        people = rough_people(rule.standardised(sample, own, job, _ROUGH_LOOSENING), job)
        if len(people) + len(background) < FEWEST_FOR_RATES or np.array_equal(people.own, own):
            break
        impostors, own = ImpostorSet.of(sample[people.firsts], background, job), people.own
        # As many of the faces left out of the sample may be new people as were alone in it.
        everyone = len(people) + people.share_alone * (units - len(sample))
        expected = family_named(family).grouping_impostors
        rate = min(expected / everyone, _HIGHEST_RATE)
        rule = _rule_of(impostors, _widest(family, len(people)), rate)
    return rule, own


def _widest(family: str, people: int) -> float:
    """Return the distance that a family's known look-alikes allow, which grows with `people`."""
    share = _KNOWN_SHARE_AMONG_FEW if people < FEWEST_PEOPLE else _KNOWN_SHARE_AMONG_MANY
    known = known_look_alikes(family)
    return min((float(np.exp(-tail.reached_by(share))) for tail in known), default=np.inf)


def _rule_of(impostors: ImpostorSet, widest: float, rate: float) -> _Rule:
    counts = {
        "the people in these files (about {:,})": impostors.from_collection,
        "{:,} reference faces": len(impostors.faces) - impostors.from_collection,
    }
    source = " and ".join(words.format(count) for words, count in counts.items() if count)
    return _Rule(source, widest, impostors.typical_distance, impostors, rate)


def _first_guess(sample: Space) -> _Rule | None:
    """Guess a rule from the more distant half of the pairs, where genuine ones are fewest."""
    faces = sample[np.unique(sample.vectors, axis=0, return_index=True)[1]]
    if len(faces) < _FEWEST_TO_GUESS_FROM:
        return None
    distances = -faces.scores(faces)[np.tri(len(faces), k=-1, dtype=bool)]
    median, far = np.quantile(distances, [0.5, 0.9]).tolist()
    limit = median - _FIRST_GUESS_DEVIATIONS * (far - median) / probit(0.1)
    return _Rule(f"the {len(faces):,} faces in these files", limit, median)
