"""A family's matchers as a folder of model files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from facetool.errors import FileError
from facetool.matching.calibration import Calibration
from facetool.matching.matcher import Matcher
from facetool.matching.scorer import Scorer
from facetool.modelfile import CARD_SUFFIX, ModelFile, load_model, save_model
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
        arrays, populations = pack_calibration(matcher.cohort, matcher.calibration)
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
            cohort := Cohort.from_dict(model.card["cohort"]),
            scorer_from(model.arrays),
            unpack_calibration(model, cohort),
            model.card,
        )
        for model in (balanced, *cohorts)
    ]


def copy_without(folder: Path, people: np.ndarray, destination: Path) -> list[str] | None:
    """Copy a set without the reference faces and fingerprints of `people`, if it holds any.

    Returns the new versions. What was learned from many subjects together stays as it is.
    """
    stems = [path.name.removesuffix(CARD_SUFFIX) for path in sorted(folder.glob(f"*{CARD_SUFFIX}"))]
    models = {stem: load_model(folder / stem, _KIND) for stem in stems}
    fingerprinted = [
        m.arrays[k]
        for m in models.values()
        for k in ("trained_on", "reference_owners")
        if k in m.arrays
    ]
    if not any(np.isin(array, people).any() for array in fingerprinted):
        return None
    versions = []
    for stem, model in models.items():
        arrays = dict(model.arrays)
        if "trained_on" in arrays:
            arrays["trained_on"] = np.setdiff1d(arrays["trained_on"], people)
        if "reference" in arrays:
            stays = ~np.isin(arrays["reference_owners"], people).any(axis=1)
            arrays |= {name: arrays[name][stays] for name in ("reference", "reference_owners")}
        card = model.card | {"before_expunge": model.version}
        versions.append(save_model(destination / stem, _KIND, arrays, card).version)
    return versions


def load_fingerprints(folder: Path) -> np.ndarray:
    return load_model(folder / _BALANCED, _KIND).arrays["trained_on"]


def pack_calibration(
    cohort: Cohort, calibration: Calibration | None
) -> tuple[dict[str, np.ndarray], list[dict[str, Any]]]:
    """The arrays, and the `calibrations` entry of the card."""
    if calibration is None:
        return {}, []
    arrays = {f"calibration.0.{name}": array for name, array in calibration.arrays().items()}
    return arrays, [{"cohort": dict(cohort.labels), **calibration.facts()}]


def unpack_calibration(model: ModelFile, cohort: Cohort) -> Calibration | None:
    """The cohort's own. The format has room for others."""
    for number, entry in enumerate(model.card["calibrations"]):
        prefix, fields = f"calibration.{number}.", dict(entry)
        if Cohort.from_dict(fields.pop("cohort")) == cohort:
            arrays = model.arrays.items()
            fields |= {k.removeprefix(prefix): v for k, v in arrays if k.startswith(prefix)}
            return Calibration(**fields)
    return None


def _stem(cohort: Cohort) -> str:
    return _BALANCED if cohort == EVERYONE else f"cohort-{cohort.name}"
