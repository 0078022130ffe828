"""Models frozen from the gallery. They change on request, so enrolment never shifts a score."""

import uuid
from dataclasses import dataclass, replace

import numpy as np

from facetool.gallery.templates import Snapshot
from facetool.matching.calibration import Calibration
from facetool.matching.from_gallery import (
    FEWEST_FOR_RATES,
    gallery_calibrations,
    gallery_reference,
)
from facetool.matching.matcher import Matcher
from facetool.matching.reference import FEWEST_PEOPLE
from facetool.matching.scorer import FoldedScorer
from facetool.matching.storage import pack_calibrations, unpack_calibrations
from facetool.modelfile import load_model, save_model
from facetool.tags import EVERYONE, Cohort
from facetool.workspace.index import Index
from facetool.workspace.models import Models

GALLERY_SOURCE = "this gallery's faces, as a reference set only"
_RATES_KIND = "gallery-rates"


@dataclass(frozen=True)
class GalleryRates:
    calibrations: dict[Cohort, Calibration]
    version: str
    gallery_subjects: int


def freeze_reference(models: Models, index: Index, snapshot: Snapshot) -> None:
    """Give an untrained family a reference set, or with too few people keep it on native scores."""
    extractor = index.pipeline.extractor
    native = FoldedScorer(extractor.metric, extractor.step)
    sample = index.sample(snapshot)
    reference = gallery_reference(native, sample)
    if reference is None:
        models.keep_native(extractor.name)
        return
    scorer = replace(native, reference=reference)
    scale = gallery_calibrations(scorer, sample)[EVERYONE].standard_scale()
    card = {"training_data": GALLERY_SOURCE, "subjects": len(reference)}
    matcher = Matcher(extractor.name, EVERYONE, scorer.rescaled(*scale), {}, card)
    models.install([matcher], trained_on=np.empty(0, np.uint64))


def gallery_rates(
    models: Models, index: Index, snapshot: Snapshot, matcher: Matcher, subjects: int
) -> GalleryRates | None:
    """The matcher's frozen rates in this gallery, measured now if there are none yet."""
    database, pointer = index.gallery.database, f"{rates_prefix(index)}{matcher.version}"
    if name := database.setting(pointer):
        model = load_model(models.folder / "rates" / name, _RATES_KIND)
        then = model.card["gallery_subjects"]
        # Rates from a first handful of subjects are a stopgap. Replacing them moves no score.
        if then >= FEWEST_PEOPLE or subjects < min(2 * then, FEWEST_PEOPLE):
            return GalleryRates(unpack_calibrations(model), model.version, then)
    if subjects < FEWEST_FOR_RATES:
        return None
    calibrations = gallery_calibrations(matcher.scorer, index.sample(snapshot))
    arrays, populations = pack_calibrations(calibrations)
    card = {
        "matcher": matcher.name,
        "matcher_version": matcher.version,
        "templates": index.store.key,
    }
    card |= {"gallery_subjects": subjects, "calibrations": populations}  # type: ignore[dict-item]
    name = f"{matcher.version[:16]}-{uuid.uuid4().hex[:16]}"
    model = save_model(models.folder / "rates" / name, _RATES_KIND, arrays, card)
    database.set_setting(pointer, name)
    return GalleryRates(calibrations, model.version, subjects)


def rates_prefix(index: Index) -> str:
    return f"rates/{index.store.key}/"
