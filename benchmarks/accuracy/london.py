"""Studio portraits: finding and ranking faces, and whether a stated rate holds on other people."""

from collections.abc import Iterator

import numpy as np

from benchmarks.accuracy import figures
from benchmarks.accuracy.bench import SHIPPED, TRAINED_DLIB, UNTRAINED_DLIB, Bench, Photos, Setup
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.stated import stated_calibrations
from facetool.matching.calibration import Calibration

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
        "London: FMR observed on subjects outside the calibration",
        [
            *("Family", "Calibrated by", "Rate shown", "At it: all pairs", "At it: same gender"),
            *("At the curve's 1%: all pairs", "At the curve's 1%: same gender"),
        ],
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
    scores = np.full((count, count), np.nan)
    calibrations: dict[int, Calibration] = {}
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
            stated = stated_calibrations(workspace, photos.pick(tested))
            calibrations.update(zip(tested.tolist(), stated, strict=True))

    # A small cohort cannot support 1%, so its probes are shown a looser bound. Test what is shown,
    # and also the extrapolated curve, on which standing out relies.
    shown = [max(STATED_RATE, calibrations[row].lowest_rate) for row in range(count)]
    pairs = figures.unrelated_pairs(scores, photos.subjects, np.ones(count, bool))
    same_gender = photos.genders[:, None] == photos.genders
    observed = []
    for rates in (shown, [STATED_RATE] * count):
        thresholds = np.array([[calibrations[row].threshold(r)] for row, r in enumerate(rates)])
        for counted in (pairs, pairs & same_gender):
            observed.append(figures.false_matches(scores > thresholds, counted, photos.subjects))
    return [setup.label, way, f"{np.mean(shown):.2%}", *observed]
