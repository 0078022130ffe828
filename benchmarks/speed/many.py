"""Many probes against many faces, beside faiss on the same products.

The faces are synthetic. Folding the probes and the gallery's terms are not timed, nor is filling
faiss's index.
"""

import functools
import itertools

import faiss
import numpy as np

from benchmarks.speed.search import faiss_indexes
from benchmarks.speed.timing import Work, compare
from facetool import Job
from facetool.gallery.nearest import Limits, nearest
from facetool.gallery.probe_batch import probe_batch
from facetool.gallery.templates import Snapshot
from facetool.matching.scorer import FoldedScorer
from facetool.rates.probe_rates import MOST_STANDING_OUT, SCORES_NEEDED

WIDTHS = (128, 512)
_PROBES, _UNSOLVED, _NEW_PHOTOS, _RECORDS = 1000, 10_000, 1000, 100_000
_ROUNDS, _FAISS_BLOCK = 3, 4096
_FLOOR = 4.5  # In strangers' standard deviations. The floors of real galleries are higher.


def run(faces: int) -> None:
    for width in WIDTHS:
        for what, (ours, peers) in (
            (f"Scan {_PROBES:,} probes against {faces:,} faces", scan(faces, width)),
            (f"Duplicates among {_RECORDS:,} faces", duplicates(_RECORDS, width)),
            (f"{_NEW_PHOTOS:,} new photos against {_UNSOLVED:,} unsolved probes", unsolved(width)),
        ):
            compare(f"{what}, {width}-d", ours, peers, _ROUNDS)


def scan(faces: int, width: int) -> tuple[Work, dict[str, Work]]:
    scorer, gallery, terms = _gallery(faces, width)
    probes = _templates(_PROBES, width, seed=1)
    batch, queries = probe_batch(scorer, probes), probes.astype(np.float32)
    peers: dict[str, Work] = {
        name: functools.partial(index.search, queries, SCORES_NEEDED)
        for name, index in faiss_indexes(gallery.templates).items()
    }
    return lambda: nearest(batch, gallery, terms, SCORES_NEEDED, Job()), peers


def duplicates(faces: int, width: int) -> tuple[Work, dict[str, Work]]:
    """Each pair is scored once, by faiss too."""
    scorer, gallery, terms = _gallery(faces, width)
    batch, vectors = probe_batch(scorer, gallery.templates), gallery.templates.astype(np.float32)
    limits = Limits(_FLOOR / width**0.5, np.arange(faces), gallery.subjects)

    def flat() -> None:
        for start, stop in itertools.pairwise([*range(0, faces, _FAISS_BLOCK), faces]):
            earlier = vectors[: (start + stop) // 2]
            faiss.knn(vectors[start:stop], earlier, MOST_STANDING_OUT, faiss.METRIC_INNER_PRODUCT)

    ours = functools.partial(nearest, batch, gallery, terms, MOST_STANDING_OUT, Job(), limits)
    return ours, {"faiss flat": flat}


def unsolved(width: int) -> tuple[Work, dict[str, Work]]:
    scorer, new, terms = _gallery(_NEW_PHOTOS, width)
    probes = _templates(_UNSOLVED, width, seed=1)
    batch, limits = probe_batch(scorer, probes), Limits(_FLOOR / width**0.5)
    index = faiss_indexes(new.templates)["faiss flat"]
    ours = functools.partial(nearest, batch, new, terms, 1, Job(), limits)
    return ours, {"faiss flat": functools.partial(index.search, probes.astype(np.float32), 1)}


def _gallery(faces: int, width: int) -> tuple[FoldedScorer, Snapshot, np.ndarray]:
    scorer = FoldedScorer("cosine", np.full(width, 0.01, np.float32))
    templates, numbers = _templates(faces, width, seed=0), np.arange(1, faces + 1)
    return scorer, Snapshot(templates, numbers, numbers), scorer.terms(templates)


def _templates(count: int, width: int, seed: int) -> np.ndarray:
    noise = np.random.default_rng(seed).standard_normal((count, width), np.float32)
    noise *= 32
    return noise.clip(-127, 127, out=noise).astype(np.int8)
