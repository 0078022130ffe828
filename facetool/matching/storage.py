"""A family's matchers as a folder of model files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from facetool.errors import FileError
from facetool.matching.calibration import Calibration
from facetool.matching.matcher import Matcher
from facetool.matching.scorer import Scorer
from facetool.modelfile import ModelFile, load_model, save_model
from facetool.tags import EVERYONE, Cohort

_KIND = "matcher"
_BALANCED = "balanced"


def save_matchers(
    folder: Path, matchers: Sequence[Matcher], extractor_key: str, trained_on: np.ndarray
) -> list[Matcher]:
    """Write a set, the balanced matcher first. Returns them with their versioned cards.

    `trained_on` holds fingerprints of the training subjects and photos.
    """
    saved = []
    for matcher in matchers:
        arrays, populations = pack_calibrations(matcher.calibrations)
        arrays |= matcher.scorer.to_arrays()
        card = {"name": matcher.name, "family": matcher.family, **matcher.card}
        card |= {"cohort": dict(matcher.cohort.labels), "calibrations": populations}
        card["templates"] = extractor_key
        if matcher.cohort == EVERYONE:
            card["cohort_files"] = [_stem(other.cohort) for other in matchers[1:]]
            arrays["trained_on"] = trained_on
        model = save_model(folder / _stem(matcher.cohort), _KIND, arrays, card)
        saved.append(replace(matcher, card=model.card))
    return saved


def load_matchers(
    folder: Path, extractor_key: str, scorer_from: Callable[[dict[str, np.ndarray]], Scorer]
) -> list[Matcher]:
    balanced = load_model(folder / _BALANCED, _KIND)
    if balanced.card["templates"] != extractor_key:
        raise FileError(folder, "these matchers were trained on other templates. Train them again")
    cohorts = [
        load_model(folder / Path(stem).name, _KIND) for stem in balanced.card["cohort_files"]
    ]
    return [
        Matcher(
            model.card["family"],
            Cohort.from_dict(model.card["cohort"]),
            scorer_from(model.arrays),
            unpack_calibrations(model),
            model.card,
        )
        for model in (balanced, *cohorts)
    ]


def load_fingerprints(folder: Path) -> np.ndarray:
    return load_model(folder / _BALANCED, _KIND).arrays["trained_on"]


def pack_calibrations(
    calibrations: Mapping[Cohort, Calibration],
) -> tuple[dict[str, np.ndarray], list[dict[str, Any]]]:
    """The arrays, and the `calibrations` entry of the card."""
    arrays = {
        f"calibration.{number}.{name}": array
        for number, calibration in enumerate(calibrations.values())
        for name, array in calibration.arrays().items()
    }
    return arrays, [{"cohort": dict(c.labels), **it.facts()} for c, it in calibrations.items()]


def unpack_calibrations(model: ModelFile) -> dict[Cohort, Calibration]:
    calibrations = {}
    for number, entry in enumerate(model.card["calibrations"]):
        prefix, fields = f"calibration.{number}.", dict(entry)
        cohort = Cohort.from_dict(fields.pop("cohort"))
        fields |= {
            k.removeprefix(prefix): v for k, v in model.arrays.items() if k.startswith(prefix)
        }
        calibrations[cohort] = Calibration(**fields)
    return calibrations


def _stem(cohort: Cohort) -> str:
    return _BALANCED if cohort == EVERYONE else f"cohort-{cohort.name}"
