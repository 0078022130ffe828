"""One pass of the YuNet network over a picture.

It gives what OpenCV's `FaceDetectorYN` does, in a half to three quarters of the time.
"""

import cv2
import numpy as np

from facetool.imaging.onnx_session import open_session
from facetool.imaging.onnx_tuning import for_any_size

_STRIDES = (8, 16, 32)
_OUTPUTS = [f"{part}_{stride}" for stride in _STRIDES for part in ("cls", "obj", "bbox", "kps")]
_MOST_OVERLAP, _MOST_PROPOSALS = 0.3, 5000


class YuNetNetwork:
    """YuNet's weights, ready to run. Safe to share between threads."""

    def __init__(self, model: bytes) -> None:
        self._session = open_session(for_any_size(model))
        self._input = self._session.get_inputs()[0].name

    def detect(self, pixels: np.ndarray, min_score: float) -> list[tuple[np.ndarray, float]]:
        """Return each face's (5, 2) points and score in a grey or RGB picture, the best first."""
        height, width = pixels.shape[:2]
        padded_height, padded_width = (it + -it % _STRIDES[-1] for it in (height, width))
        planes = np.zeros((1, 3, padded_height, padded_width), np.float32)
        planes[0, :, :height, :width] = cv2.split(pixels)[::-1]
        outputs = self._session.run(_OUTPUTS, {self._input: planes})
        boxes, points, scores = [], [], []
        for level, stride in enumerate(_STRIDES):
            is_face, is_object, box, offsets = (it[0] for it in outputs[4 * level : 4 * level + 4])
            score = np.sqrt(np.maximum(is_face * is_object, 0)).ravel()
            if len(found := np.flatnonzero(score >= min_score)):
                cells = np.array(np.divmod(found, padded_width // stride)[::-1], np.float32).T
                centres, sizes = (cells + box[found, :2]) * stride, np.exp(box[found, 2:]) * stride
                boxes += np.hstack([centres - sizes / 2, sizes]).astype(int).tolist()
                points += list((offsets[found].reshape(-1, 5, 2) + cells[:, None]) * stride)
                scores += score[found].tolist()
        kept = cv2.dnn.NMSBoxes(boxes, scores, min_score, _MOST_OVERLAP, top_k=_MOST_PROPOSALS)
        return [(points[it], scores[it]) for it in kept]
