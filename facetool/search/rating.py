"""From a probe's scores against the gallery to what its result says of chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from facetool.gallery.ranking import Hit
from facetool.gallery.records import GalleryPhoto
from facetool.imaging.quality import Flaws, describe_flaws
from facetool.matching.calibration import Calibration
from facetool.matching.matcher import Matcher
from facetool.matching.scorer import own_scores
from facetool.rates.confounding import are_confounded
from facetool.rates.curves import Curve, genuine_curve, pair_curve, search_curve
from facetool.rates.frozen import GalleryRates
from facetool.rates.impostor_model import FEWEST_FOR_RATES
from facetool.rates.known_look_alikes import known_look_alikes
from facetool.rates.probe_rates import ProbeRates
from facetool.rates.rate import Rate
from facetool.rates.score_rates import LikelihoodRatio, ScoreRates
from facetool.search.results import Candidate

TOO_FEW = ScoreRates(
    why_unrated=f"Rates come from the gallery: enrol {FEWEST_FOR_RATES} or more subjects, and "
    "a few hundred to show rare ones."
)
CONFOUNDED = ScoreRates(
    why_unrated="Both photos are covered or degraded, and that alone makes strangers look alike. "
    "Get a clear photo for either side."
)


def unrated(one: Flaws, other: Flaws, subjects: int, family: str) -> ScoreRates:
    """Why a pair has no rate, where there is no impostor model of a gallery of so many."""
    if are_confounded(one, other):
        return CONFOUNDED
    if subjects < FEWEST_FOR_RATES:
        return TOO_FEW
    return ScoreRates(
        why_unrated=f"Rates come from the gallery, which {family} has not read yet: refresh it on "
        f"the Models screen, or with `facetool models refresh {family}`."
    )


@dataclass(frozen=True)
class Rating:
    """One probe's rates against a gallery."""

    rates: ProbeRates
    calibration: Calibration | None
    flaws: Flaws
    gives_ratios: bool

    @classmethod
    def of(
        cls,
        frozen: GalleryRates,
        matcher: Matcher,
        templates: np.ndarray,
        flaws: Flaws,
        hits: Sequence[Hit],
        subjects: int,
    ) -> Self:
        """`templates` are the probe's faces, and `hits` its best subjects of that many."""
        own_score = float(own_scores(matcher.scorer, templates).mean())
        best = np.array([hit.score for hit in hits])
        known = known_look_alikes(matcher.family, matcher.scorer.gain)
        rates = ProbeRates.of(frozen.model, own_score, best, subjects, known)
        # A calibration is of single pairs.
        return cls(rates, frozen.calibration or matcher.calibration, flaws, len(templates) == 1)

    def candidates(
        self, hits: Sequence[Hit], photos: Sequence[GalleryPhoto], flaws: Sequence[Flaws]
    ) -> list[Candidate]:
        population, listed = self._gallery_population, list[Candidate]()
        for rank, (hit, photo, own) in enumerate(zip(hits, photos, flaws, strict=True), 1):
            if are_confounded(self.flaws, own):
                listed.append(Candidate(rank, photo, hit.score, own, CONFOUNDED))
                continue
            rates = self.rates.in_search(hit.score)
            meaning = self._meaning(hit.score, rates.fmr, population, own)
            # Nobody stands out from below a candidate who does not.
            stands_out = rank <= self.rates.standing_out and all(it.stands_out for it in listed)
            figures = (rates.expected_unrelated, rates.fpir, stands_out)
            listed.append(Candidate(rank, photo, hit.score, own, meaning, *figures))
        return listed

    def pair(self, score: float, other: Flaws) -> ScoreRates:
        if are_confounded(self.flaws, other):
            return CONFOUNDED
        return self._meaning(score, self.rates.of_pair(score), self._cohort_population, other)

    def search_curves(self, histogram: tuple[np.ndarray, np.ndarray]) -> list[Curve]:
        return [search_curve(self.rates, histogram, self._gallery_population), *self._genuine]

    def pair_curves(self) -> list[Curve]:
        return [pair_curve(self.rates, self._cohort_population), *self._genuine]

    @property
    def _gallery_population(self) -> str:
        return f"the {self.rates.subjects:,} subjects in this gallery"

    @property
    def _cohort_population(self) -> str:
        return f"people like the probe, as judged from {self._gallery_population}"

    @property
    def _genuine(self) -> list[Curve]:
        """None from photos so unlike the probe's that its strangers outscore their true mates."""
        if self.calibration is None:
            return []
        is_telling = self.calibration.typical_genuine > self.rates.impostor_scores[-1]
        return [genuine_curve(self.calibration)] if is_telling else []

    def _meaning(self, score: float, rate: Rate, population: str, other: Flaws) -> ScoreRates:
        # Nor was the calibration measured on poor photos, whose true pairs score low.
        is_poor = describe_flaws(self.flaws) or describe_flaws(other)
        if is_poor or not (self.calibration and self.gives_ratios):
            return ScoreRates(rate, population)
        return ScoreRates(rate, population, LikelihoodRatio.of(score, rate, self.calibration))
