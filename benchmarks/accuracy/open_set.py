"""How often a candidate stands out when each half of LFW's subjects searches for the other."""

from collections.abc import Iterator

import numpy as np

from benchmarks.accuracy.bench import SHIPPED, TRAINED_DLIB, UNTRAINED_DLIB, Bench
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.searches import COLUMNS, Searches, Trial


def tables(bench: Bench) -> Iterator[str]:
    photos = bench.photos("lfw/test.csv")
    trials = []
    for half in photos.halves():
        mated = photos.second[np.isin(photos.subjects[photos.second], half)]
        strangers = np.delete(photos.first, half)
        trials.append(Trial(photos.first[half], np.concatenate([strangers, mated])))
    yield table(
        f"Open set on LFW: two galleries of {len(trials[0].gallery):,} subjects",
        ["Family", *COLUMNS],
        (
            [setup.label, *Searches(bench, setup, photos).measure(trials, resample_galleries=False)]
            for setup in (SHIPPED, TRAINED_DLIB, UNTRAINED_DLIB)
        ),
    )
