"""A score matrix from the dlib pipeline that face_recognition wraps."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import joblib
import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.peer_face_recognition import encode
from facetool.intake.record import Record

PEER = "face_recognition"
_BATCH = 32
_encodings: dict[Path, np.ndarray] = {}  # The trials share most of their photos.


def peer_scores(probes: Sequence[Record], gallery: Sequence[Record]) -> np.ndarray:
    """Return (probes, gallery) negated distances, with NaN where no face is found."""
    paths = sorted({it.path for it in (*probes, *gallery)} - _encodings.keys())
    batches = [paths[start : start + _BATCH] for start in range(0, len(paths), _BATCH)]
    encoded = joblib.Parallel(n_jobs=-1)(map(joblib.delayed(encode), batches))
    _encodings.update(zip(paths, itertools.chain.from_iterable(encoded), strict=True))
    return -cdist(*([_encodings[it.path] for it in side] for side in (probes, gallery)))
