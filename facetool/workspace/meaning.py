"""What a matcher's scores mean for one probe, from its own calibration and the gallery's."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from facetool.matching.calibration import Calibration, Rate, two_figures
from facetool.matching.from_gallery import CONTRADICTION, excess_of_false_matches
from facetool.matching.matcher import Matcher, calibrations_for
from facetool.tags import Tags
from facetool.workspace.frozen import GalleryRates

_SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16


@dataclass(frozen=True)
class Meaning:
    impostor: Calibration | None
    """Where false match rates come from."""

    genuine: Calibration | None
    """Where the scores of true mates come from."""

    ratio: Calibration | None
    """Where likelihood ratios come from."""

    cautions: tuple[Calibration, ...]
    """Every calibration that bears on the probe. A top score must stand out under each.

    There are none until the gallery is large enough to check them.
    """

    gallery_version: str | None
    note: str | None

    @classmethod
    def of(cls, matcher: Matcher, tags: Tags, rates: GalleryRates | None, is_shipped: bool) -> Self:
        trained = calibrations_for(matcher.calibrations, tags, matcher.cohort)
        measured = calibrations_for(rates.calibrations if rates else {}, tags, matcher.cohort)
        own, local = (found[0] if found else None for found in (trained, measured))
        impostor, is_contradicted, note = own or local, False, None
        if own and local:
            excess = excess_of_false_matches(own, local)
            is_contradicted = excess > CONTRADICTION
            if is_contradicted or (excess >= 1 and local.subject_pairs > own.subject_pairs):
                impostor = local
            if is_contradicted and not local.genuine_subjects:
                note = (
                    f"The same-person curve comes from {own.population}. This gallery scores "
                    "higher than they do, so its true mates probably do too."
                )
        elif own:
            note = (
                f"The rates were measured on {own.population}, and the gallery is too small to "
                "check them. Photos of another kind, such as two studio portraits, can match "
                "falsely far more often."
            )
        elif not local:
            note = f"{matcher.name} has no false match rates yet: enrol more subjects, or train it."
        local_genuine = local if local and local.genuine_subjects else None
        genuine = (local_genuine if impostor is local else None) or own
        return cls(
            impostor,
            genuine,
            # A ratio from someone else's photos, unchecked, could be wrong by powers of ten.
            local_genuine if is_contradicted or (is_shipped and not local) else genuine,
            (*trained, *measured) if local else (),
            rates.version if rates and local else None,
            note,
        )

    def curves(self) -> list[dict[str, Any]]:
        """The two distributions to draw, each with the population that it comes from."""
        kinds = (("Different people", self.impostor, 1), ("Same person", self.genuine, 2))
        return [
            {
                "name": name,
                "population": it.population,
                "scores": it.densities[0].round(4).tolist(),
                "density": np.convolve(it.densities[row], _SMOOTHING, "same").round(4).tolist(),
            }
            for name, it, row in kinds
            if it
        ]

    def rate(self, score: float) -> Rate | None:
        return self.impostor.rate(score) if self.impostor else None

    def describe_rate(self, score: float) -> str:
        rate = self.rate(score)
        if not (rate and self.impostor):
            return "No false match rate is known for this score."
        unchecked = "" if self.cautions else " It has not been checked on photos like these."
        return f"{str(rate).capitalize()}, measured on {self.impostor.population}.{unchecked}"

    def describe_ratio(self, score: float) -> str | None:
        facts = self.to_dict(score)
        if facts["likelihood_ratio"] is None:
            return None
        ratio = facts["likelihood_ratio"]
        times = two_figures(max(ratio, 1 / ratio))
        sides = ("one person", "two people") if ratio >= 1 else ("two people", "one person")
        amount = f"{'at least' if facts['likelihood_ratio_is_capped'] else 'about'} {times:,g}"
        return (
            f"The score is {amount} times as likely from {sides[0]} as from {sides[1]}, "
            f"among {facts['likelihood_ratio_population']}."
        )

    def to_dict(self, score: float) -> dict[str, Any]:
        rate = self.rate(score)
        facts = {
            "score": score,
            "fmr": rate and rate.value,
            "fmr_is_bound": rate.is_bound if rate else True,
            "fmr_population": self.impostor and self.impostor.population,
            "likelihood_ratio": None,
        }
        if self.ratio:
            log_ratio = float(self.ratio.log10_likelihood_ratio(score))
            facts["likelihood_ratio"] = 10**log_ratio
            caps = self.ratio.likelihood_ratio_caps
            facts["likelihood_ratio_is_capped"] = any(math.isclose(log_ratio, c) for c in caps)
            facts["likelihood_ratio_population"] = self.ratio.population
        return facts
