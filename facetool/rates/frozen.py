"""A gallery's impostor model, frozen as a hashed version that each search cites."""

import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np

from facetool.audit.events.models import RatesFrozen
from facetool.extraction.index import Index
from facetool.gallery.ranking import Ranking
from facetool.gallery.templates import Snapshot
from facetool.gallery.together import with_photos_together
from facetool.imaging.conditions import GOOD
from facetool.job import Job
from facetool.matching.calibration import Calibration
from facetool.matching.from_gallery import gallery_calibration, has_enough_mates
from facetool.matching.fusion import FusedScorer
from facetool.matching.matcher import Matcher
from facetool.matching.scorer import FoldedScorer, Scorer, own_scores
from facetool.modelfile import ModelFile, load_model, save_model
from facetool.models.registry import Models
from facetool.models.storage import pack_calibration, unpack_calibration
from facetool.rates.impostor_model import FEWEST_FOR_RATES, NEAREST, ImpostorModel, closeness
from facetool.tags import EVERYONE

_RATES_KIND = "gallery-rates"
_TOLERATED_CHANGE = 0.05
_FEWEST_SEARCHES, _MOST_SEARCHES, _SCORES_IN_ALL = 100, 1000, 200_000_000
_FEWEST_SEARCHES_A_PASS, _SCORES_A_PASS = 8, 2**24


@dataclass(frozen=True)
class GalleryRates:
    """One matcher's impostor model and calibration in one gallery, with their version."""

    model: ImpostorModel
    calibration: Calibration | None
    """Where enough of the gallery's subjects have two photos."""

    version: str


def gallery_rates(
    models: Models,
    index: Index,
    matcher: Matcher,
    gallery: Snapshot,
    terms: np.ndarray,
    job: Job,
    sampled_from: Snapshot | None = None,
) -> GalleryRates | None:
    """Load or freeze the matcher's rates in `gallery`. None if it has too few subjects.

    `gallery` may be a sample of `sampled_from`. The rates are measured again once the whole
    gallery's size has changed by 5%, which moves no score.
    """
    if gallery.subject_count < FEWEST_FOR_RATES:
        return None
    database = index.gallery.database
    whole, scope = (sampled_from, "sample") if sampled_from else (gallery, "whole")
    pointer = f"{rates_prefix(index)}{matcher.version}/{scope}"
    size = [whole.subject_count, whole.photo_count]
    if name := database.setting(pointer):
        frozen = load_model(models.folder / "rates" / name, _RATES_KIND)
        if np.allclose(size, frozen.card["subjects_and_photos"], _TOLERATED_CHANGE):
            return _read(frozen)

    searches = _own_searches(matcher.scorer, *_own_probes(matcher, gallery), gallery, terms, job)
    own, nearest = map(np.array, zip(*searches, strict=True))
    sample, calibration = gallery.take(gallery.sample_rows), None
    if matcher.condition == GOOD and has_enough_mates(sample.subjects):
        calibration = gallery_calibration(matcher.scorer, sample.templates, sample.subjects)
    arrays, entry = pack_calibration(EVERYONE, calibration)
    card = {
        "matcher_version": matcher.version,
        "templates": index.store.key,
        "subjects_and_photos": size,
        "impostor_model": asdict(ImpostorModel.fit(nearest, gallery.subject_count - 1, own)),
        "calibrations": entry,
    }
    name = f"{matcher.version[:16]}-{uuid.uuid4().hex[:16]}"
    with database.writing():
        frozen = save_model(models.folder / "rates" / name, _RATES_KIND, arrays, card)
        database.set_setting(pointer, name)
        models.sets.audit.record(RatesFrozen(version=frozen.version))
    return _read(frozen)


def rates_prefix(index: Index) -> str:
    """Return the prefix of the settings that name an index's frozen rates."""
    return f"rates/{index.store.key}/"


def _read(frozen: ModelFile) -> GalleryRates:
    model = ImpostorModel(**frozen.card["impostor_model"])
    return GalleryRates(model, unpack_calibration(frozen, EVERYONE), frozen.version)


def _own_probes(matcher: Matcher, gallery: Snapshot) -> tuple[np.ndarray, np.ndarray]:
    """Return a template of each of some subjects, and their row IDs.

    For a poor condition, they are the imitation probes that the matcher keeps as its reference set.
    """
    count = np.clip(_SCORES_IN_ALL // gallery.photo_count, _FEWEST_SEARCHES, _MOST_SEARCHES)
    rows = gallery.sample_rows
    rows = rows[np.sort(np.unique(gallery.subjects[rows], return_index=True)[1])][:count]
    parts = matcher.scorer.parts if isinstance(matcher.scorer, FusedScorer) else [matcher.scorer]
    imitations = [it.imitations for it in parts if isinstance(it, FoldedScorer) and it.imitations]
    subjects = (
        [it for it in imitations[0] if all(it in own for own in imitations)] if imitations else []
    )
    if len(imitations) < len(parts) or len(subjects) < FEWEST_FOR_RATES:
        return gallery.templates[rows], gallery.subjects[rows]
    templates = [np.concatenate([own[it] for own in imitations]) for it in subjects[:count]]
    return np.array(templates), np.array(subjects[:count])


def _own_searches(
    scorer: Scorer,
    probes: np.ndarray,
    subjects: np.ndarray,
    gallery: Snapshot,
    terms: np.ndarray,
    job: Job,
) -> Iterator[tuple[float, np.ndarray]]:
    """Search with these subjects' probes. Yields each one's own score and ten nearest others."""
    step = max(_SCORES_A_PASS // len(gallery.subjects), _FEWEST_SEARCHES_A_PASS)
    for start in range(0, len(probes), step):
        job.report("Searching the gallery with its own photos", start, len(probes))
        block = probes[start : start + step]
        scores = scorer.scores(block, gallery.templates, terms)
        scores[:, gallery.expunged_rows] = np.nan
        each = zip(block, subjects[start:], own_scores(scorer, block), scores, strict=False)
        for probe, subject, own, found in each:
            ranking = with_photos_together(Ranking(found, gallery), scorer, probe[None])
            others = [hit.score for hit in ranking.top(NEAREST + 1) if hit.subject != subject]
            yield own, closeness(own, np.array(others[:NEAREST]))
