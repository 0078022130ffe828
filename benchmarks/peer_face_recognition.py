"""The dlib pipeline that the face_recognition package wraps, with that package's defaults.

Needs dlib and face_recognition_models. Compare encodings by Euclidean distance.
"""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

DIMENSIONS = 128
UPSAMPLINGS = 1
MODELS: Path | None = None
"""Set where this runs under a Python that has dlib and not its weights."""


def models_folder() -> Path:
    # Found by path: importing the package needs pkg_resources, which setuptools has removed.
    package = distribution("face_recognition_models")
    return Path(str(package.locate_file("face_recognition_models/models")))


def encode(paths: Sequence[str | PathLike[str]]) -> np.ndarray:
    """(n, 128) float32 encodings of each photo's central face; NaN where no face was found."""
    detector, predictor, network = _models()
    encodings = np.full((len(paths), DIMENSIONS), np.nan, np.float32)
    for row, path in enumerate(paths):
        with Image.open(path) as image:
            pixels = np.array(image.convert("RGB"))
        if boxes := list(detector(pixels, UPSAMPLINGS)):
            middle = np.array(pixels.shape[1::-1]) / 2
            centres = np.array([(box.center().x, box.center().y) for box in boxes])
            central = boxes[int(np.linalg.norm(centres - middle, axis=1).argmin())]
            encodings[row] = network.compute_face_descriptor(pixels, predictor(pixels, central), 0)
    return encodings


@cache
def _models() -> tuple[Any, Any, Any]:
    import dlib  # Here, so that the benchmarks' other parts run without it.

    folder = MODELS or models_folder()
    return (
        dlib.get_frontal_face_detector(),
        dlib.shape_predictor(f"{folder}/shape_predictor_5_face_landmarks.dat"),
        dlib.face_recognition_model_v1(f"{folder}/dlib_face_recognition_resnet_model_v1.dat"),
    )
