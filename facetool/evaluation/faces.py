"""The paper's pictures: mean faces (Fig. 1) and the probes whose rank changed most (Fig. 7)."""

from collections.abc import Callable, Mapping, Sequence

import cv2
import numpy as np

from facetool.evaluation.figures import Pictures
from facetool.evaluation.measuring import MatcherResult
from facetool.evaluation.sampling import Sample
from facetool.tags import EVERYONE

Portraits = Callable[[list[int]], Mapping[int, bytes]]
"""Gives a JPEG of one size for each photo that it can read."""

FEWEST_IN_MEAN = 10  # A mean of fewer could be recognised as someone.
_MOST_IN_MEAN = 100
_CHANGES_SHOWN = 2


def mean_faces(
    sample: Sample, hashes: Mapping[int, str], portraits: Portraits, seed: int
) -> list[Pictures]:
    """Average the faces of each large cohort. `hashes` are those of the photos that enrolled."""
    # One order for all cohorts, so that they share photos and few are read again.
    distinct = list({sha256: photo for photo, sha256 in hashes.items()}.values())
    order = np.random.default_rng(seed).permutation(distinct)
    chosen: dict[tuple[int, ...], list[str]] = {}
    for cohort, photos in sample.photos.items():
        members = order[np.isin(order, photos)]
        firsts = np.sort(np.unique(sample.subjects[members], return_index=True)[1])
        if len(cohort.labels) < 2 and len(firsts) >= FEWEST_IN_MEAN:
            # Cohorts of the same people, such as everyone and the only race, have one picture.
            chosen.setdefault(tuple(members[firsts].tolist()), []).append(cohort.name)
    jpegs = portraits(sorted({photo for own in chosen for photo in own[:_MOST_IN_MEAN]}))
    items = []
    for own, names in chosen.items():
        faces = [_decoded(jpegs[photo]) for photo in own[:_MOST_IN_MEAN] if photo in jpegs]
        if len(faces) >= FEWEST_IN_MEAN:
            mean = np.mean(faces, axis=0).round().astype(np.uint8)
            label = f"{', '.join(names)} ({len(faces)} people)"
            items.append((label, cv2.imencode(".jpg", mean)[1].tobytes()))
    caption = f"One photo a person. A cohort of fewer than {FEWEST_IN_MEAN} people has none."
    return [Pictures("Mean faces", caption, items)] if items else []


def rank_changes(
    results: Sequence[MatcherResult], sample: Sample, names: Sequence[str], portraits: Portraits
) -> list[Pictures]:
    """Show the probes that each single-label matcher ranks most unlike the balanced one.

    `names` holds the subject of each photo.
    """
    balanced = {r.family: r.searches for r in results if r.trained_on == EVERYONE}
    figures = []
    for result in results:
        cohort, before, after = result.trained_on, balanced.get(result.family), result.searches
        if not (before and after and cohort in sample.photos and len(cohort.labels) == 1):
            continue
        own = np.flatnonzero(
            np.isin(after.probes, sample.photos[cohort]) & np.isfinite(after.ranks)
        )
        # By ratio, since a move from 20 to 1 matters more than one from 900 to 800.
        own = own[np.argsort(after.ranks[own] / before.ranks[own], kind="stable")]
        rose = own[after.ranks[own] < before.ranks[own]]
        fell = own[after.ranks[own] > before.ranks[own]][::-1]
        labels = []
        for verb, searches in (("rose", rose), ("fell", fell)):
            for n in searches[:_CHANGES_SHOWN]:
                move = f"{verb} from rank {before.ranks[n]:,.0f} to {after.ranks[n]:,.0f}"
                labels.append((f"{names[after.probes[n]]}: {move}", int(after.probes[n])))
                labels.append(("Their photo in the gallery", int(after.mates[n])))
        jpegs = portraits([photo for _, photo in labels])
        if items := [(label, jpegs[photo]) for label, photo in labels if photo in jpegs]:
            caption = (
                f"Against {result.family}, the right person rose for {len(rose):,} and fell "
                f"for {len(fell):,} of {len(own):,} {cohort.name} probes, in a gallery of "
                f"{after.gallery_size:,}. These moved by the largest factor."
            )
            title = f"Ranks that changed most under {result.name}"
            figures.append(Pictures(title, caption, items, columns=2 * _CHANGES_SHOWN))
    return figures


def _decoded(jpeg: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))
