"""The impostor distribution of one probe. The manual's Methods page explains and measures it.

A search is read as the closeness of its nearest subjects, best first. The first may be the mate, so
it is never used. Two normal tails are drawn from the rest, and the higher one counts:

- The gallery's impostors, through the probe's own runners-up.
- Look-alikes: one or two people who share the probe's race or camera, of whom the gallery holds too
  few for the runners-up to show them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Self

import numpy as np

from facetool.matching.calibration import probit
from facetool.models.families import family_named

NEAREST = 10
"""How many of a search's subjects the model reads."""

FEWEST_FOR_RATES = NEAREST + 2
FPIR_LIMIT = 1 / 20
LOOK_ALIKES = 2
"""How many people a tail of look-alikes stands for."""

_RUNNERS_UP, _BACKGROUND = slice(1, 4), slice(6, NEAREST)
# Chosen on galleries of LFW's training subjects.
_OWN_SPREAD_SHARE = 0.25
_IMPOSTOR_WIDENING, _LIMIT_WIDENING, _LOOK_ALIKE_WIDENING = 1.2, 1.25, 1.7
_LOOK_ALIKE_RARITY = 1 / 50_000
_UNUSUAL_PROBE_PENALTY = 1.75
_SMALLEST = 1e-6

_erfc = np.frompyfunc(math.erfc, 1, 1)


def closeness(own_score: np.ndarray | float, scores: np.ndarray | float) -> np.ndarray:
    """Return the negated log of how far `scores` lie below the probe's score against itself.

    A matcher that packs one race together shrinks all its distances. Their ratios barely change,
    and a difference in closeness is such a ratio.
    """
    return -np.log(np.maximum(np.subtract(own_score, scores, dtype=float), _SMALLEST))


@dataclass(frozen=True)
class Tail:
    """A normal distribution of some impostors' closeness to a probe, or to each of several."""

    people: int
    mean: np.ndarray | float
    spread: np.ndarray | float

    @classmethod
    def of_look_alikes(cls, limit: np.ndarray | float, spread: float) -> Self:
        """Make the tail of look-alikes of whom one reaches `limit` in 1 search of 20."""
        return cls(LOOK_ALIKES, limit - spread * probit(FPIR_LIMIT / LOOK_ALIKES), spread)

    def share(self, value: np.ndarray | float) -> np.ndarray:
        """Return the share of these people who come this close."""
        return np.asarray(_erfc((value - self.mean) / (self.spread * math.sqrt(2))), float) / 2

    def reached_by(self, share: float) -> np.ndarray:
        """Return the closeness that this share of the people reach."""
        return np.asarray(self.mean + self.spread * probit(share))


def expected_impostors(tails: Sequence[Tail], value: np.ndarray | float) -> np.ndarray:
    """Return how many impostors should come this close, by the most cautious tail."""
    return reduce(np.maximum, (tail.people * tail.share(value) for tail in tails))


def threshold(tails: Sequence[Tail], expected: float) -> np.ndarray:
    """Return the closeness that `expected` impostors (under 2) reach, by the most cautious tail."""
    return reduce(np.maximum, (tail.reached_by(expected / tail.people) for tail in tails))


@dataclass(frozen=True)
class ImpostorModel:
    """A summary of searching each of a gallery's photos against the other subjects.

    These are medians and quartiles of ranks 2 to 10, which a second record of one person barely
    moves.
    """

    subjects: int
    searches: int
    spread: float
    """The standard deviation of a normal tail through a typical search's nearest subjects."""

    look_alike_limit: float
    """The closeness that 1 impostor in 50,000 reaches, among people whom the matcher parts well."""

    usual_background: tuple[float, float]
    """The lower and upper quartiles of the closeness at ranks 7 to 10."""

    low_own_score: float
    """The lower quartile of the photos' scores against themselves."""

    @classmethod
    def fit(cls, nearest: np.ndarray, subjects: int, own_scores: np.ndarray | float = 0) -> Self:
        """Fit to (searches, 10 or more) closeness, descending, among `subjects` people."""
        runners_up, background, own_spread = _read(nearest, subjects)
        spread = max(float(np.median(own_spread)), _SMALLEST)
        low, high = np.quantile(background, [0.25, 0.75]).tolist()
        beyond = probit(_LOOK_ALIKE_RARITY) - _normal_scores(subjects)[_RUNNERS_UP].mean()
        # Few searches show the spread only roughly, and the limit is then also further off.
        widening = _LIMIT_WIDENING + 1 / math.sqrt(len(nearest))
        limit = np.quantile(runners_up, 0.25) + beyond * widening * spread
        low_own_score = float(np.quantile(own_scores, 0.25))
        return cls(subjects, len(nearest), spread, float(limit), (low, high), low_own_score)

    def tails(
        self, nearest: np.ndarray, subjects: int, own_score: np.ndarray | float = 0
    ) -> list[Tail]:
        """Draw the impostors' and the look-alikes' tails from (..., 10 or more) closeness."""
        runners_up, background, own_spread = _read(nearest, subjects)
        spread = _IMPOSTOR_WIDENING * (self.spread + _OWN_SPREAD_SHARE * (own_spread - self.spread))
        # A probe that lies further from the gallery than its own photos do, or nearer, is of a kind
        # that their searches say less about. A low score against itself means that the matcher's
        # reference set holds many like it, and normalisation then hides how far it lies.
        (low, high), hidden = self.usual_background, np.maximum(self.low_own_score - own_score, 0)
        further = low + np.log(np.exp(-background) + hidden)
        unusual = np.maximum(np.maximum(further, background - high), 0)
        return [_through(runners_up, subjects, spread), self.look_alikes(unusual)]

    def look_alikes(self, unusual: np.ndarray | float = 0) -> Tail:
        """Draw the look-alikes' tail. That of a usual probe is the lowest."""
        limit = self.look_alike_limit + _UNUSUAL_PROBE_PENALTY * unusual
        return Tail.of_look_alikes(limit, _LOOK_ALIKE_WIDENING * self.spread)

    def tail_among_few(self, nearest: np.ndarray, subjects: int) -> Tail:
        """Draw the impostors' tail from (..., 4 or more) closeness, with the model's spread."""
        runners_up = nearest[..., _RUNNERS_UP].mean(-1)
        return _through(runners_up, subjects, _IMPOSTOR_WIDENING * self.spread)


def _through(runners_up: np.ndarray, subjects: int, spread: np.ndarray | float) -> Tail:
    mean = runners_up - _normal_scores(subjects)[_RUNNERS_UP].mean() * spread
    return Tail(subjects, mean, spread)


def _read(nearest: np.ndarray, subjects: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the level of the runners-up, that of the background, and the spread between them."""
    runners_up, background = (nearest[..., ranks].mean(-1) for ranks in (_RUNNERS_UP, _BACKGROUND))
    deviations = _normal_scores(subjects)
    gap = deviations[_RUNNERS_UP].mean() - deviations[_BACKGROUND].mean()
    return runners_up, background, (runners_up - background) / gap


@lru_cache(maxsize=16)
def _normal_scores(subjects: int) -> np.ndarray:
    """Place the highest of this many normal values, in standard deviations (Blom, 1958)."""
    ranks = range(min(NEAREST, subjects))
    return np.array([probit((rank + 0.625) / (subjects + 0.25)) for rank in ranks])


def known_look_alikes(family: str, gain: float = 1) -> list[Tail]:
    """Return the tail that is known of a family's look-alikes before any gallery is seen, or none.

    `gain` is the factor from the family's distances to a matcher's scores.
    """
    known = family_named(family).look_alikes
    return [Tail.of_look_alikes(-math.log(known[0] * gain), known[1])] if known else []
