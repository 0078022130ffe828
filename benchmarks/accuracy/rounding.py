"""What the integer scan loses beside an exact float32 search."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.figures import table, true_accepts
from facetool import Job
from facetool.extraction.pipeline import Pipeline
from facetool.extraction.request import Request
from facetool.features.extractor import quantise
from facetool.gallery.scan import scan
from facetool.gallery.templates import Snapshot
from facetool.imaging.face import choose_face
from facetool.matching.scorer import FoldedScorer, score_all_pairs

TOP, FAR = 50, 1e-3
_LARGE, _PROBES, _BLOCK = 1_000_000, 200, 5000


def tables(bench: Bench) -> Iterator[str]:
    photos, rows = bench.photos("lfw/test.csv"), []
    for setup in bench.setups:
        with bench.workspace(setup) as workspace:
            requests = (Request(record.path) for record in photos.records)
            found = list(workspace.models.pipeline().map(embed, requests, Job()))
            scorer = workspace.models.matchers(setup.family)[0].scorer
        assert isinstance(scorer, FoldedScorer)
        is_read = np.array([isinstance(it, np.ndarray) for it in found])
        faces = np.array([it for it in found if isinstance(it, np.ndarray)])
        exact = _exact_scores(scorer, faces, faces)
        rounded = score_all_pairs(scorer, quantise(faces, scorer.step))
        tars = [true_accepts(it, photos.subjects[is_read], FAR).value for it in (exact, rounded)]
        for name, gallery in ((f"{len(faces):,} real", faces), ("1M synthetic", _like(faces))):
            overlaps = [f"{share:.2%}" for share in _overlaps(scorer, faces[:_PROBES], gallery)]
            shown = [f"{tar:.4f}" if gallery is faces else "" for tar in tars]
            rows.append([setup.label, name, *overlaps, *shown])
    yield table(
        f"The scan beside float32: overlap of the top {TOP}, and TAR at 0.1% FAR",
        ["Matcher", "Gallery", "Same templates", "Unrounded features", "TAR, float32", "TAR, int8"],
        rows,
    )


def embed(pipeline: Pipeline, request: Request) -> np.ndarray:
    photo, extractor = request.photo(), pipeline.extractor
    face = choose_face(pipeline.detector.find(photo.pixels), "central", photo)
    unrounded: Any = extractor
    return unrounded.embed(photo.pixels, face)


def _like(faces: np.ndarray) -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal((_LARGE, faces.shape[1]), np.float32)
    return noise @ np.linalg.cholesky(np.cov(faces.T)).T.astype(np.float32) + faces.mean(axis=0)


def _overlaps(scorer: FoldedScorer, probes: np.ndarray, gallery: np.ndarray) -> list[float]:
    """With float32 on the stored templates, and on the features before they were rounded."""
    stored, asked = (quantise(it, scorer.step) for it in (gallery, probes))
    numbers, terms = np.arange(len(stored)), scorer.terms(stored)
    snapshot = Snapshot(stored, numbers, numbers + 1)
    ours = [
        [hit.photo for hit in scan([scorer], [terms], probe[None], snapshot)[0].top(TOP)]
        for probe in asked
    ]
    shares = []
    for sides in ((asked * scorer.step, stored * scorer.step), (probes, gallery)):
        best = np.argpartition(_exact_scores(scorer, *sides), -TOP)[:, -TOP:]
        shares.append(float(np.mean(list(map(np.isin, ours, best)))))
    return shares


def _exact_scores(scorer: FoldedScorer, probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    blocks = (it / scorer.step for it in np.split(gallery, range(_BLOCK, len(gallery), _BLOCK)))
    vectors, biases = (
        scorer.vectors(probes / scorer.step),
        scorer.terms(probes / scorer.step)[:, 1:],
    )
    return np.hstack(
        [vectors @ scorer.vectors(it).T + biases + scorer.terms(it)[:, 1] for it in blocks]
    )
