"""The same in small and in studio galleries, where the rule has the least to go on."""

from collections.abc import Iterator

import numpy as np

from benchmarks.accuracy.bench import SHIPPED, UNTRAINED_DLIB, Bench, Photos
from benchmarks.accuracy.figures import table
from benchmarks.accuracy.searches import COLUMNS, Searches, Trial

SOURCES = {"London": "london/frontal.csv", "LFW": "lfw/test.csv"}
SIZES = (5, 10, 20, 100)
GALLERIES = 10
MOST_STRANGERS, MOST_MATED = 30, 5


def tables(bench: Bench) -> Iterator[str]:
    rows = []
    for setup in (SHIPPED, UNTRAINED_DLIB):
        for source, manifest in SOURCES.items():
            photos = bench.photos(manifest)
            searches = Searches(bench, setup, photos)
            for size in SIZES:
                figures = searches.measure(list(_trials(photos, size)), resample_galleries=True)
                rows.append([setup.label, source, size, *figures])
    title = f"Open set in small galleries: {GALLERIES} of each size"
    yield table(title, ["Family", "Photos", "Subjects", *COLUMNS], rows)


def _trials(photos: Photos, size: int) -> Iterator[Trial]:
    random = np.random.default_rng(size)
    for _ in range(GALLERIES):
        enrolled = random.choice(photos.people, size, replace=False)
        mated = photos.second[np.isin(photos.subjects[photos.second], enrolled)]
        strangers = np.concatenate([photos.first, photos.second])
        strangers = strangers[~np.isin(photos.subjects[strangers], enrolled)]
        probes = (
            random.permutation(strangers)[:MOST_STRANGERS],
            random.permutation(mated)[:MOST_MATED],
        )
        yield Trial(photos.first[enrolled], np.concatenate(probes))
