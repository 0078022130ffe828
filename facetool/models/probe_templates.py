"""A probe's template for a condition: the mean over the views that suit it."""

from collections.abc import Sequence

import numpy as np

from facetool.extraction.pipeline import Pipeline
from facetool.features.extractor import Extractor
from facetool.imaging import probe_views
from facetool.imaging.chip import Chip
from facetool.imaging.conditions import GOOD, PROFILE, SMALL, Condition
from facetool.imaging.face import Face
from facetool.imaging.probe_views import View
from facetool.models.families import family_named


def probe_template(
    pipeline: Pipeline, pixels: np.ndarray, face: Face, condition: Condition
) -> np.ndarray:
    """Return the (dimensions,) int8 template that a matcher for this condition takes."""
    extractor = pipeline.extractor
    if condition == GOOD:
        return extractor.template(pixels, face)
    if condition == PROFILE:
        chips = probe_views.profile_views(pixels, face, pipeline.detector.rough_faces)
    else:
        chip = Chip.cut(pixels, face.points)
        chips = [view.of(chip) for view in views_for(pipeline.family, condition)]
    templates = np.array(extractor.templates((it.pixels, it.face) for it in chips))
    return mean_template(extractor, templates)


def views_for(family: str, condition: Condition) -> Sequence[View]:
    """Return the views that a family takes of a probe. A good one is taken as it is."""
    if condition == GOOD:
        return [View()]
    if not family_named(family).is_deep:
        return probe_views.TEXTURE_VIEWS
    return probe_views.SMALL_VIEWS if condition in SMALL.values() else probe_views.SHARP_VIEWS


def mean_template(extractor: Extractor, templates: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """Average templates. For a cosine, the mean is given back the length that averaging took."""
    vectors = np.array(templates, np.float32)
    mean = vectors.mean(axis=0)
    if extractor.metric == "cosine":
        lengths = np.linalg.norm(vectors * extractor.step, axis=1)
        mean *= lengths.mean() / max(np.linalg.norm(mean * extractor.step), 1e-12)
    return np.clip(np.rint(mean), -127, 127).astype(np.int8)
