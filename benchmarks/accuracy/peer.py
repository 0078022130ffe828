"""A score matrix from the dlib pipeline that face_recognition wraps."""

from collections.abc import Sequence

import joblib
import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.peer_face_recognition import encode
from facetool.intake.record import Record

PEER = "face_recognition"
_BATCH = 32


def peer_scores(records: Sequence[Record]) -> np.ndarray:
    paths = [record.path for record in records]
    batches = (paths[start : start + _BATCH] for start in range(0, len(paths), _BATCH))
    encodings = np.vstack(joblib.Parallel(n_jobs=-1)(map(joblib.delayed(encode), batches)))
    return -cdist(encodings, encodings)
