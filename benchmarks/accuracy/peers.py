"""The peers on the same trials, with the one threshold on the score that their users set."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.accuracy.bench import YUNET_FILE, Bench
from benchmarks.accuracy.cameras import filmed_trials
from benchmarks.accuracy.face_recognition import PEER, peer_scores
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.plain import PlainPipeline
from benchmarks.accuracy.searches import EVERYONE, cohorts_of, worst_cohort
from benchmarks.accuracy.trials import fixed_trials
from facetool.intake.manifest import read_manifest
from facetool.intake.record import Record

Scores = Callable[[Sequence[Record], Sequence[Record]], np.ndarray]
"""Gives (probes, gallery) scores, with NaN where no face is found."""

_HEADER = ("Peer", "Trial", "Rank 1", "Rank 20", "Threshold", "FPIR", "Worst FPIR", "Hit")
_FPIR = 0.05
_DEFAULT_TOLERANCE = 0.6  # Of face_recognition's `compare_faces`.


def tables(bench: Bench) -> Iterator[str]:
    network = bench.models / "mobilefacenet" / "mobilefacenet.onnx"
    plain = PlainPipeline(bench.models / YUNET_FILE, network)
    trials = fixed_trials(bench) | filmed_trials(bench)
    peers: list[tuple[str, Scores, dict[str, float]]] = [
        ("Plain pipeline", plain.scores, {}),
        (PEER, peer_scores, {"its default": -_DEFAULT_TOLERANCE}),
    ]
    for peer, scores, thresholds in peers:
        rows = (
            [peer, name, *cells]
            for name, folder in trials.items()
            for cells in _cells(bench, folder, scores, thresholds)
        )
        yield table(f"Peers: {peer}", _HEADER, rows)


def _cells(
    bench: Bench, trial: Path, score: Scores, thresholds: dict[str, float]
) -> Iterator[list[str]]:
    """One more threshold is fitted to this trial's own strangers, which no user could do."""
    gallery = read_manifest(trial / "gallery.csv")
    probes = bench.with_races(read_manifest(trial / "probes.csv"))
    scores = np.nan_to_num(score(probes, gallery), nan=-np.inf)
    is_mate = np.equal.outer([it.subject for it in probes], [it.subject for it in gallery])
    best, own = scores.max(axis=1), scores.max(axis=1, where=is_mate, initial=-np.inf)
    ranks = np.where(own > -np.inf, 1 + (scores > own[:, None]).sum(axis=1), np.inf)
    is_mated = is_mate.any(axis=1)
    strangers = np.flatnonzero(~is_mated & (best > -np.inf))
    fitted = float(np.quantile(best[strangers], 1 - _FPIR, method="higher"))
    for name, threshold in ({f"{_FPIR:.0%} overall": fitted} | thresholds).items():
        alarms: dict[str, list[bool]] = {}
        for row in strangers:
            for cohort in cohorts_of(probes[row]):
                alarms.setdefault(cohort, []).append(best[row] > threshold)
        fpir, cohort = worst_cohort(alarms)
        yield [
            *(f"{np.mean(ranks[is_mated] <= it):.1%}" for it in (1, 20)),
            name,
            f"{np.mean(alarms[EVERYONE]):.1%}",
            f"{fpir:.1%} ({cohort})",
            f"{np.mean(((ranks == 1) & (own > threshold))[is_mated]):.1%}",
        ]
