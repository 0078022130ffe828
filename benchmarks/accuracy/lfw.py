"""News photos: every matcher beside the peer, and how errors fall on women and on men."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from benchmarks.accuracy import figures
from benchmarks.accuracy.bench import (
    GENDERS,
    SHIPPED,
    TAGGINGS,
    Bench,
    Photos,
)
from benchmarks.accuracy.face_recognition import PEER, peer_scores
from benchmarks.accuracy.figures import Figure, gain, ratio, table

FAR, STRICT_FAR = 1e-3, 1e-4
BASELINES = ("lbp", "gabor", "4sf-paper")


@dataclass(frozen=True, eq=False)
class TaggedRun:
    """A family's scores under `auto`, with one kind of tags."""

    family: str
    tagging: str
    scores: np.ndarray


def tables(bench: Bench) -> Iterator[str]:
    photos = bench.photos("lfw/test.csv")
    matrices, runs = {PEER: peer_scores(photos.records, photos.records)}, []
    with bench.workspace(SHIPPED) as workspace:
        matrices |= {f"`{n}`": bench.scores(workspace, photos.records, n) for n in BASELINES}
    for setup in bench.setups:
        with bench.workspace(setup) as workspace:
            matrices[setup.label] = bench.scores(workspace, photos.records, setup.family)
            for tagging in TAGGINGS if setup.has_trained_cohorts else ():
                records = photos.tagged(tagging)
                scores = bench.scores(workspace, records, "auto")
                runs.append(TaggedRun(setup.label, tagging, scores))
                if tagging == "right":
                    matrices[f"{setup.label}, `auto`"] = scores
    yield from _overall(photos, matrices)
    yield _by_gender(photos, matrices)
    yield _cohort_gains(photos, matrices, runs)


def _overall(photos: Photos, matrices: Mapping[str, np.ndarray]) -> Iterator[str]:
    subjects = photos.subjects
    header = ["Matcher", "TAR at 0.1% FAR", "TAR at 0.01% FAR", "Rank 1"]
    hits = {
        name: [
            *(figures.true_accepts(scores, subjects, far) for far in (FAR, STRICT_FAR)),
            figures.rank_one(scores, subjects),
        ]
        for name, scores in matrices.items()
    }
    yield table(
        f"LFW: {len(subjects):,} photos of {photos.people:,} subjects",
        [*header, "Failed to enrol"],
        ([n, *hits[n], figures.failure_to_enrol(s, subjects)] for n, s in matrices.items()),
    )
    peer = hits.pop(PEER)
    yield table(
        f"LFW: misses, as a multiple of {PEER}'s",
        ["Matcher", "At 0.1% FAR", "At 0.01% FAR", "At rank 1"],
        (
            [name, *(ratio(a.complement(), b.complement()) for a, b in zip(own, peer, strict=True))]
            for name, own in hits.items()
        ),
    )


def _by_gender(photos: Photos, matrices: Mapping[str, np.ndarray]) -> str:
    rows = []
    for name, scores in matrices.items():
        tars = _true_accepts(photos, scores)
        fmrs = _false_matches(photos, scores, figures.threshold_at(scores, photos.subjects, FAR))
        rows.append([name, *tars, gain(*tars), *fmrs, ratio(*fmrs)])
    return table(
        "LFW by gender: TAR at the cohort's own 0.1% FAR, and FMR at the shared threshold",
        [
            "Matcher",
            *(f"{cohort}'s TAR" for cohort in GENDERS),
            "Women less men, points",
            *(f"{cohort}'s FMR" for cohort in GENDERS),
            "Women / men",
        ],
        rows,
    )


def _cohort_gains(photos: Photos, matrices: Mapping[str, np.ndarray], runs: list[TaggedRun]) -> str:
    rows = []
    for run in runs:
        if run.tagging != "unknown":
            tagged, balanced = (
                _true_accepts(photos, s) for s in (run.scores, matrices[run.family])
            )
            rows.append([run.family, run.tagging, *map(gain, tagged, balanced)])
    title = "LFW: TAR under `auto` less TAR under the balanced matcher, in points"
    return table(title, ["Family", "Tags", *GENDERS], rows)


def _true_accepts(photos: Photos, scores: np.ndarray) -> list[Figure]:
    cohorts = (photos.genders == gender for gender in GENDERS.values())
    return [figures.true_accepts(scores, photos.subjects, FAR, among) for among in cohorts]


def _false_matches(photos: Photos, scores: np.ndarray, above: float) -> list[Figure]:
    cohorts = (photos.genders == gender for gender in GENDERS.values())
    pairs = (figures.unrelated_pairs(scores, photos.subjects, among) for among in cohorts)
    return [figures.false_matches(scores > above, counted, photos.subjects) for counted in pairs]
