import numpy as np

from facetool.evaluation.faces import rank_changes
from facetool.evaluation.measuring import measure_matrix
from facetool.evaluation.sampling import Sample
from facetool.job import Job
from facetool.tags import EVERYONE, Cohort, Tags


def test_the_probes_shown_are_the_cohorts_own_that_moved():
    names = [name for name in "abcdef" for _ in range(2)]
    sample = Sample(names, [Tags("m" if name == "f" else "f") for name in names], 0)
    before, after = (np.kron(np.eye(6), np.ones((2, 2))) for _ in range(2))
    before[1, [2, 4, 6]] = after[3, 0] = after[11, :8] = 2
    results = []
    for scores, cohort in ((before, EVERYONE), (after, Cohort((("gender", "female"),)))):
        results.append(measure_matrix(cohort.name, scores, sample, 0.1, 0, Job()))
        results[-1].trained_on = cohort
    (shown,) = rank_changes(results, sample, names, lambda photos: {p: bytes([p]) for p in photos})
    assert [jpeg[0] for _, jpeg in shown.items] == [1, 0, 3, 2]
    assert [label for label, _ in shown.items[::2]] == [
        "a: rose from rank 4 to 1",
        "b: fell from rank 1 to 2",
    ]
