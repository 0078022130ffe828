"""Studio portraits: finding and ranking faces, and whether a stated rate holds on other people."""

from collections.abc import Iterator

import numpy as np

from benchmarks.accuracy import figures
from benchmarks.accuracy.bench import SHIPPED, TRAINED_DLIB, UNTRAINED_DLIB, Bench, Photos, Setup
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.stated import stated_thresholds

STATED_RATE = 1e-2
NOTHING, ENROLLING, TRAINING = "nothing: no gallery", "enrolling one half", "training on one half"
_CALIBRATIONS = (
    (SHIPPED, NOTHING),
    (SHIPPED, ENROLLING),
    (SHIPPED, TRAINING),
    (UNTRAINED_DLIB, ENROLLING),
    (UNTRAINED_DLIB, TRAINING),
    (TRAINED_DLIB, NOTHING),
    (TRAINED_DLIB, ENROLLING),
)


def tables(bench: Bench) -> Iterator[str]:
    frontal, turned = bench.photos("london/frontal.csv"), bench.photos("london/three_quarter.csv")
    yield table(
        f"London: {frontal.people} subjects",
        ["Matcher", "Frontal rank 1", "Frontal failed to enrol", "Three-quarter failed to enrol"],
        (_ranking_row(bench, setup, frontal, turned) for setup in (SHIPPED, UNTRAINED_DLIB)),
    )
    yield table(
        "London: FMR observed at a stated 1%, on subjects outside the calibration",
        ["Family", "Calibrated by", "Probes given so rare a rate", "All pairs", "Same gender"],
        (_calibration_row(bench, setup, way, frontal) for setup, way in _CALIBRATIONS),
    )


def _ranking_row(bench: Bench, setup: Setup, frontal: Photos, turned: Photos) -> list[object]:
    with bench.workspace(setup) as workspace:
        front, side = (bench.scores(workspace, p.records, setup.family) for p in (frontal, turned))
    return [
        setup.label,
        figures.rank_one(front, frontal.subjects),
        figures.failure_to_enrol(front, frontal.subjects),
        figures.failure_to_enrol(side, turned.subjects),
    ]


def _calibration_row(bench: Bench, setup: Setup, way: str, photos: Photos) -> list[object]:
    """Each half calibrates for the other in turn, and the two tests are pooled."""
    count = len(photos.records)
    scores, thresholds = np.full((count, count), np.nan), np.empty(count)
    for half in photos.halves():
        is_known = np.isin(photos.subjects, half)
        known, tested = photos.pick(np.flatnonzero(is_known)), np.flatnonzero(~is_known)
        with bench.workspace(setup) as workspace:
            if way == ENROLLING:
                workspace.enroll(bench.manifest(known), face="central", link=True)
                # The first search is what freezes an untrained family's reference set.
                workspace.search(known[0].path, face="central")
            elif way == TRAINING:
                workspace.train(bench.manifest(known), features=setup.family, face="central")
            scores[np.ix_(tested, tested)] = bench.scores(workspace, photos.pick(tested), "auto")
            thresholds[tested] = stated_thresholds(workspace, photos.pick(tested), STATED_RATE)

    # A probe that is only ever given a looser bound makes no claim, and must not dilute the rate.
    is_stated = np.isfinite(thresholds)
    pairs = figures.unrelated_pairs(scores, photos.subjects, np.ones(count, bool))
    pairs &= is_stated[:, None]
    same_gender = photos.genders[:, None] == photos.genders
    observed = (
        figures.false_matches(scores > thresholds[:, None], counted, photos.subjects)
        for counted in (pairs, pairs & same_gender)
    )
    return [setup.label, way, f"{is_stated.sum()} of {count}", *observed]
