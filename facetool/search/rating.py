"""From a probe's scores against the gallery to what its result says of chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facetool.audit.events.searches import Curve
from facetool.gallery.ranking import Hit
from facetool.gallery.records import GalleryPhoto
from facetool.imaging.quality import Flaws, describe_flaws
from facetool.matching.calibration import Calibration
from facetool.matching.scorer import own_scores
from facetool.rates.confounding import are_confounded
from facetool.rates.curves import genuine_curve, is_observed, lies_above, pair_curve, search_curve
from facetool.rates.impostor_model import FEWEST_FOR_RATES, known_look_alikes
from facetool.rates.many_searches import FEWEST_SUBJECTS, ManySearches
from facetool.rates.probe_rates import ProbeRates
from facetool.rates.rate import Rate
from facetool.rates.score_rates import LikelihoodRatio, ScoreRates
from facetool.search.faces import Faces
from facetool.search.preparation import Prepared
from facetool.search.results import Candidate

TOO_FEW = ScoreRates(
    why_unrated=f"Rates come from the gallery: enrol {FEWEST_FOR_RATES} or more subjects, and "
    "a few hundred to show rare ones."
)
CONFOUNDED = ScoreRates(
    why_unrated="Both photos are covered or degraded, and that alone makes strangers look alike. "
    "Get a clear photo for either side."
)


@dataclass(frozen=True)
class Rating:
    """One probe's impostor distribution in a gallery. Without `rates`, each score is `unrated`."""

    flaws: Flaws
    rates: ProbeRates | None = None
    calibration: Calibration | None = None
    is_calibrated_on_gallery: bool = False
    gives_ratios: bool = False
    unrated: ScoreRates = TOO_FEW

    @property
    def standing_out(self) -> int:
        return self.rates.standing_out if self.rates else 0

    def candidates(
        self, hits: Sequence[Hit], photos: Sequence[GalleryPhoto], flaws: Sequence[Flaws]
    ) -> list[Candidate]:
        """Rate each of the best subjects, given their photos and those photos' flaws."""
        listed: list[Candidate] = []
        for rank, (hit, photo, own) in enumerate(zip(hits, photos, flaws, strict=True), 1):
            if self.rates is None or are_confounded(self.flaws, own):
                why = CONFOUNDED if self.rates else self.unrated
                listed.append(Candidate(rank, photo, hit.score, own, why))
                continue
            found = self.rates.in_search(hit.score)
            rates = self._score_rates(hit.score, found.fmr, _whole_gallery(self.rates), own)
            # Nobody stands out from below a candidate who does not.
            stands_out = rank <= self.standing_out and all(it.stands_out for it in listed)
            figures = (found.expected_unrelated, found.fpir, stands_out)
            listed.append(Candidate(rank, photo, hit.score, own, rates, *figures))
        return listed

    def pair(self, score: float, other: Flaws) -> ScoreRates:
        """Rate the probe's score against one photo, which has the flaws `other`."""
        if are_confounded(self.flaws, other):
            return CONFOUNDED
        if self.rates is None:
            return self.unrated
        return self._score_rates(score, self.rates.of_pair(score), _own_cohort(self.rates), other)

    def search_curves(self, histogram: tuple[np.ndarray, np.ndarray]) -> list[Curve]:
        """Return the impostor distribution for a search, and the genuine one if it applies."""
        if not (rates := self.rates):
            return []
        return self._with_genuine(rates, search_curve(rates, histogram, _whole_gallery(rates)))

    def pair_curves(self) -> list[Curve]:
        """Return the impostor distribution for a pair, and the genuine one if it applies."""
        if not (rates := self.rates):
            return []
        curve = pair_curve(rates, _own_cohort(rates))
        return self._with_genuine(rates, curve) if is_observed(curve, rates) else []

    def _with_genuine(self, rates: ProbeRates, impostor: Curve) -> list[Curve]:
        """Add the genuine curve, unless it was measured on photos that are unlike the probe."""
        if self.calibration is None or describe_flaws(self.flaws):
            return [impostor]
        genuine = genuine_curve(self.calibration, self.is_calibrated_on_gallery)
        return [impostor, genuine] if lies_above(genuine, impostor, rates) else [impostor]

    def _score_rates(self, score: float, rate: Rate, population: str, other: Flaws) -> ScoreRates:
        # The calibration was not measured on poor photos, whose true pairs score low.
        is_poor = describe_flaws(self.flaws) or describe_flaws(other)
        if is_poor or not (self.calibration and self.gives_ratios):
            return ScoreRates(rate, population)
        return ScoreRates(rate, population, LikelihoodRatio.of(score, rate, self.calibration))


def rate_probe(
    prepared: Prepared, faces: Faces, templates: np.ndarray, hits: Sequence[Hit], subjects: int
) -> Rating:
    """Fit the gallery's impostor model to one probe.

    `templates` is of its faces, (faces, dimensions) int8, and `hits` its best among `subjects`.
    """
    matcher, frozen, flaws = prepared.matcher, prepared.rates, faces.flaws
    if frozen is None:
        return Rating(flaws)
    own_score = float(own_scores(matcher.scorer, templates) @ faces.weights)
    best = np.array([hit.score for hit in hits])
    known = known_look_alikes(matcher.family, matcher.scorer.gain)
    rates = ProbeRates.of(frozen.model, own_score, best, subjects, known)
    if faces.is_turned:  # A calibration is of faces from the front, whose true pairs score higher.
        return Rating(flaws, rates)
    calibration, is_single = frozen.calibration or matcher.calibration, len(templates) == 1
    # A calibration is of single pairs, so a group gets no likelihood ratio.
    return Rating(flaws, rates, calibration, calibration is frozen.calibration, is_single)


def many_searches(prepared: Prepared) -> ManySearches | None:
    """Return the impostor model for many probes at once, if the gallery can support it."""
    matcher, frozen = prepared.matcher, prepared.rates
    if frozen is None or prepared.snapshot.subject_count < FEWEST_SUBJECTS:
        return None
    return ManySearches(frozen.model, known_look_alikes(matcher.family, matcher.scorer.gain))


def confounded_notes(flaws: Flaws, candidates: Sequence[Candidate]) -> list[str]:
    """Say which candidates share the probe's flaws, by rank alone so that it names nobody."""
    ranks = ", ".join(str(it.rank) for it in candidates if are_confounded(flaws, it.flaws))
    note = f"Covered or degraded like the probe, and given no rate: rank {ranks}."
    return [note] if ranks else []


def _whole_gallery(rates: ProbeRates) -> str:
    return f"the {rates.subjects:,} subjects in this gallery"


def _own_cohort(rates: ProbeRates) -> str:
    return f"people like the probe, as judged from {_whole_gallery(rates)}"
