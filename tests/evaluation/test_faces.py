import cv2
import numpy as np

from facetool.evaluation.faces import mean_faces, rank_changes
from facetool.evaluation.measuring import measure_matrix
from facetool.evaluation.sampling import Sample
from facetool.job import Job
from facetool.tags import EVERYONE, Cohort, Tags


def test_cohorts_of_the_same_people_share_one_mean_face():
    sample = Sample([str(n) for n in range(24)], [Tags("fm"[n % 2], "w") for n in range(24)], 0)
    jpeg = cv2.imencode(".jpg", np.zeros((8, 8, 3), np.uint8))[1].tobytes()
    hashes = {n: str(n) for n in range(24)}
    (shown,) = mean_faces(sample, hashes, lambda photos: dict.fromkeys(photos, jpeg), 0)
    assert [label for label, _ in shown.items] == [
        "everyone, white (24 people)",
        "female (12 people)",
        "male (12 people)",
    ]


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
