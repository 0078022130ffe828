"""Grouping real photos in a fresh workspace, where a deep family has no training and no gallery."""

import numpy as np
import pytest
from sklearn.metrics.cluster import pair_confusion_matrix

from facetool.intake.manifest import read_manifest


@pytest.mark.parametrize(
    ("family", "least_f"), [("dlib_folder", 0.87), ("mobilefacenet_folder", 0.96)]
)
def test_news_photos(workspace, shared, yunet_file, family, least_f, request):
    (pack,) = workspace.models.add(request.getfixturevalue(family))
    workspace.models.add(yunet_file)
    workspace.models.prefer(pack.name)

    def precision_and_recall(records):
        subjects = {str(record.path): record.subject for record in records}
        faces = workspace.groups.cluster(*subjects, face="central").faces
        labels = [face.group or -number for number, face in enumerate(faces)]
        (_, wrong), (missed, right) = pair_confusion_matrix(
            [subjects[f.path] for f in faces], labels
        )
        return right / (right + wrong), right / (right + missed)

    records = read_manifest(shared / "data/lfw/test.csv")
    precision, recall = precision_and_recall(records)
    assert precision >= 0.98
    assert 2 * precision * recall / (precision + recall) >= least_f
    people, counts = np.unique([record.subject for record in records], return_counts=True)
    few = people[counts > 2][:8]
    precision, recall = precision_and_recall([it for it in records if it.subject in few])
    assert precision == 1
    assert recall >= 0.6
