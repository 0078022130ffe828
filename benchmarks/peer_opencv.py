"""A plain loop of OpenCV's YuNet and an ArcFace network, with a process on every core.

python -m benchmarks.peer_opencv PHOTO_FOLDER YUNET_FILE NETWORK_FILE {onnxruntime,cv2.dnn}

It encodes each photo's central face, and stores nothing.
"""

import multiprocessing
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

RUNTIMES = ("onnxruntime", "cv2.dnn")
_SIDE = 112
_POINTS = np.array([(38.3, 51.7), (73.5, 51.5), (56.0, 71.7), (41.5, 92.4), (70.7, 92.2)])


def encode(yunet: str, network: str, runtime: str, paths: list[Path]) -> list[np.ndarray]:
    """Return a vector for each photo in which a face is found."""
    cv2.setNumThreads(1)
    detector = cv2.FaceDetectorYN.create(yunet, "", (_SIDE, _SIDE), 0.5)
    forward, vectors = _open(network, runtime), []
    for path in paths:
        pixels = np.asarray(cv2.imread(str(path)))
        detector.setInputSize(size := pixels.shape[1::-1])
        if (rows := detector.detect(pixels)[1]) is not None:
            faces = rows[:, 4:14].reshape(-1, 5, 2)
            central = faces[
                np.linalg.norm(faces.mean(axis=1) - np.divide(size, 2), axis=1).argmin()
            ]
            matrix = cv2.estimateAffinePartial2D(central, _POINTS, method=cv2.LMEDS)[0]
            crop = cv2.warpAffine(pixels, matrix, (_SIDE, _SIDE))
            vectors.append(
                forward(cv2.dnn.blobFromImage(crop, 1 / 128, mean=[127.5] * 3, swapRB=True))
            )
    return vectors


def _open(network: str, runtime: str) -> Callable[[np.ndarray], np.ndarray]:
    if runtime == "onnxruntime":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(network, options)
        return lambda batch: session.run(None, {session.get_inputs()[0].name: batch})[0]
    net = cv2.dnn.readNetFromONNX(network)

    def forward(batch: np.ndarray) -> np.ndarray:
        net.setInput(batch)
        return net.forward()

    return forward


if __name__ == "__main__":
    folder, yunet, network, runtime = sys.argv[1:]
    photos, cores = sorted(Path(folder).iterdir()), os.cpu_count() or 1
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        pool.map(
            partial(encode, yunet, network, runtime), [photos[core::cores] for core in range(cores)]
        )
