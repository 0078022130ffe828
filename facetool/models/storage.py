"""A family's matchers as a folder of model files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from facetool.errors import FileError
from facetool.features.extractor import Extractor
from facetool.matching.calibration import Calibration
from facetool.matching.card import Card
from facetool.matching.matcher import Matcher
from facetool.matching.scorer import StoredScorer
from facetool.modelfile import CARD_SUFFIX, ModelFile, load_model, save_model
from facetool.models.families import family_named
from facetool.tags import Cohort

_KIND = "matcher"
_FIRST = "balanced"
"""The file that lists a set's others. In a trained set, it is the balanced matcher's."""

_OF_THE_REFERENCE = ("reference", "reference_owners", "reference_subjects")


def save_matchers(
    folder: Path, matchers: Sequence[Matcher], extractor_key: str, trained_on: np.ndarray
) -> list[Matcher]:
    """Write a set, the balanced matcher first. Returns them with their versioned cards.

    `trained_on` holds fingerprints of the training subjects and photos.
    """
    saved = []
    for matcher in matchers:
        is_first = matcher is matchers[0]
        arrays, populations = pack_calibration(matcher.cohort, matcher.calibration)
        arrays |= cast(StoredScorer, matcher.scorer).to_arrays()
        card = {"name": matcher.name, "family": matcher.family, **matcher.card.to_dict()}
        card |= {"cohort": dict(matcher.cohort.labels), "calibrations": populations}
        card["templates"] = extractor_key
        if is_first:
            card["cohort_files"] = [_stem(other.cohort) for other in matchers[1:]]
            arrays["trained_on"] = trained_on
        model = save_model(
            folder / (_FIRST if is_first else _stem(matcher.cohort)), _KIND, arrays, card
        )
        saved.append(replace(matcher, card=Card(**model.card)))
    return saved


def load_matchers(folder: Path, extractor: Extractor) -> list[Matcher]:
    """Read a set, the balanced matcher first. It must be for this extractor's templates."""

    def load(stem: str) -> Matcher:
        model = load_model(folder / Path(stem).name, _KIND)
        try:
            card = Card(**model.card)
        except ValueError:
            raise FileError(folder / stem, "the model card is damaged") from None
        if card.templates != extractor.key:
            raise FileError(
                folder, "these matchers were trained on other templates. Train them again"
            )
        cohort = Cohort.from_dict(card.cohort)
        scorer = family_named(extractor.name).load_scorer(extractor, model.arrays)
        return Matcher(card.family, cohort, scorer, unpack_calibration(model, cohort), card)

    balanced = load(_FIRST)
    return [balanced, *map(load, balanced.card.cohort_files)]


def copy_without(folder: Path, people: np.ndarray, destination: Path) -> list[str] | None:
    """Copy a set without the reference faces and fingerprints of `people`, if it holds any.

    Returns the new versions. What was learned from many subjects together stays as it is.
    """
    if not _holds_any(models := _load_all(folder), people):
        return None
    versions = []
    for stem, model in models.items():
        arrays = dict(model.arrays)
        if "trained_on" in arrays:
            arrays["trained_on"] = np.setdiff1d(arrays["trained_on"], people)
        if "reference" in arrays:
            stays = ~np.isin(arrays["reference_owners"], people).any(axis=1)
            arrays |= {name: arrays[name][stays] for name in _OF_THE_REFERENCE if name in arrays}
        card = model.card | {"before_expunge": model.version}
        versions.append(save_model(destination / stem, _KIND, arrays, card).version)
    return versions


def versions_holding(folder: Path, people: np.ndarray) -> set[str]:
    """Return a set's versions if it holds a reference face or a fingerprint of `people`."""
    models = _load_all(folder)
    return {it.version for it in models.values()} if _holds_any(models, people) else set()


def load_fingerprints(folder: Path) -> np.ndarray:
    """Return (n,) uint64 fingerprints of the subjects and photos that a set learned from."""
    return load_model(folder / _FIRST, _KIND).arrays["trained_on"]


def pack_calibration(
    cohort: Cohort, calibration: Calibration | None
) -> tuple[dict[str, np.ndarray], list[dict[str, Any]]]:
    """Return a calibration's arrays, and the `calibrations` entry of its card."""
    if calibration is None:
        return {}, []
    arrays = {f"calibration.0.{name}": array for name, array in calibration.arrays().items()}
    return arrays, [{"cohort": dict(cohort.labels), **calibration.facts()}]


def unpack_calibration(model: ModelFile, cohort: Cohort) -> Calibration | None:
    """Read the cohort's own calibration from a model. The format has room for others."""
    for number, entry in enumerate(model.card["calibrations"]):
        prefix, fields = f"calibration.{number}.", dict(entry)
        if Cohort.from_dict(fields.pop("cohort")) == cohort:
            arrays = model.arrays.items()
            fields |= {k.removeprefix(prefix): v for k, v in arrays if k.startswith(prefix)}
            return Calibration(**fields)
    return None


def _load_all(folder: Path) -> dict[str, ModelFile]:
    stems = [path.name.removesuffix(CARD_SUFFIX) for path in sorted(folder.glob(f"*{CARD_SUFFIX}"))]
    return {stem: load_model(folder / stem, _KIND) for stem in stems}


def _holds_any(models: dict[str, ModelFile], people: np.ndarray) -> bool:
    names = ("trained_on", "reference_owners")
    return any(np.isin(m.arrays.get(k, ()), people).any() for m in models.values() for k in names)


def _stem(cohort: Cohort) -> str:
    return f"cohort-{cohort.name}"
