"""Every figure of an evaluation from one score matrix, beside scikit-learn's ROC curve alone."""

import numpy as np
from sklearn.metrics import roc_curve

from benchmarks.speed.timing import compare
from facetool import Job, Tags
from facetool.evaluation.measuring import measure_matrix
from facetool.evaluation.sampling import Sample

_RACES, _AGES = ("black", "white", "hispanic"), (25, 40, 60)


def run(photos: int) -> None:
    random = np.random.default_rng(0)
    subjects = np.arange(photos) // 2
    is_genuine = subjects[:, None] == subjects
    scores = random.standard_normal((photos, photos), np.float32) + 3 * is_genuine.astype("f")
    tags = [Tags(("female", "male")[s % 2], _RACES[s % 3], _AGES[s // 3 % 3]) for s in subjects]

    def ours() -> None:
        sample = Sample(subjects.astype(str).tolist(), tags, 0)
        measure_matrix("synthetic", scores, sample, 1e-3, 0, Job())

    peer = {"scikit-learn `roc_curve`": lambda: roc_curve(is_genuine.ravel(), scores.ravel())}
    compare(f"All metrics in every cohort, {photos:,} x {photos:,} scores", ours, peer, rounds=1)
