"""Propose places that may hold a face, with OpenCV's Haar cascade set as loose as it goes."""

import threading
from dataclasses import dataclass
from pathlib import Path

import cv2
import cv2.data
import numpy as np

from facetool.imaging.align import transform_points
from facetool.imaging.views import MEAN_SHAPE

CASCADE_FILE = Path(cv2.data.haarcascades) / "haarcascade_frontalface_alt2.xml"
WINDOW = 20
SIZE_STEP = 1.2
# In pixels of the reduced copy. It lets a window overhang the photo's edge.
PADDING = 6
# Where a face lies in the cascade's window, measured on LFW's training photos.
_SHAPE_IN_WINDOW = MEAN_SHAPE * 0.37 + (0.5, 0.61)

_per_thread = threading.local()


@dataclass(frozen=True)
class Scan:
    """One pass, for faces from `smallest` to `largest` pixels wide."""

    smallest: float
    largest: float = np.inf
    degrees: float = 0
    equalised: bool = False


def propose(grey: np.ndarray, scan: Scan) -> list[np.ndarray]:
    """Rough (5, 2) points for each place where the cascade fires, the likeliest first."""
    copy, to_photo = _working_copy(grey, scan)
    largest = int(min(WINDOW * scan.largest / scan.smallest, max(copy.shape)))
    found = _classifier().detectMultiScale(copy, SIZE_STEP, 0, maxSize=(largest, largest))
    return [
        transform_points(to_photo, _SHAPE_IN_WINDOW * side + (x - 0.5, y - 0.5))
        for x, y, side in _merged(np.array(found, float).reshape(-1, 4)[:, :3])
    ]


def _working_copy(grey: np.ndarray, scan: Scan) -> tuple[np.ndarray, np.ndarray]:
    """The photo reduced, turned and padded, and the matrix that leads back to the photo."""
    size = np.array(grey.shape[::-1])
    reduced_size = np.maximum(np.rint(size * WINDOW / scan.smallest), 1).astype(int)
    reduced = cv2.resize(grey, reduced_size.tolist(), interpolation=cv2.INTER_AREA)
    if scan.equalised:
        reduced = cv2.equalizeHist(reduced)
    turn: np.ndarray = cv2.getRotationMatrix2D((0, 0), scan.degrees, 1)
    copy_size = np.rint(np.abs(turn[:, :2]) @ (reduced_size + 2 * PADDING)).astype(int)
    turn[:, 2] = (copy_size - 1) / 2 - turn[:, :2] @ (reduced_size - 1) / 2
    padded = cv2.copyMakeBorder(reduced, *(PADDING,) * 4, cv2.BORDER_REPLICATE)
    from_padded = np.column_stack([turn[:, :2], transform_points(turn, np.full(2, -PADDING))])
    # A turned copy's corners stay flat, so the cascade spends no time on them.
    copy = cv2.warpAffine(padded, from_padded, copy_size.tolist(), borderValue=(128,))
    scale = size / reduced_size
    to_photo = cv2.invertAffineTransform(turn) * scale[:, None]
    to_photo[:, 2] += (scale - 1) / 2
    return copy, to_photo


def _merged(windows: np.ndarray) -> list[np.ndarray]:
    """The mean of each cluster of (x, y, side) windows, the largest cluster first.

    OpenCV's own grouping would drop a lone window, and a real face inside a false one.
    """
    windows = windows[np.lexsort(windows.T)]  # OpenCV's threads report in any order.
    sides = windows[:, 2]
    centres = windows[:, 0] + sides / 2 + 1j * (windows[:, 1] + sides / 2)
    reach = np.minimum.outer(sides, sides)
    is_near = np.abs(np.subtract.outer(centres, centres)) < 0.25 * reach
    is_near &= np.maximum.outer(sides, sides) < 1.5 * reach
    is_free = np.ones(len(windows), bool)
    clusters = []
    for seed in np.argsort(-is_near.sum(axis=1), kind="stable"):
        if is_free[seed]:
            clusters.append(windows[is_near[seed]].mean(axis=0))
            is_free &= ~is_near[seed]
    return clusters


def _classifier() -> cv2.CascadeClassifier:
    # A classifier keeps the image that it is scanning, so threads cannot share one.
    if not hasattr(_per_thread, "classifier"):
        # Python reads the file, because OpenCV cannot open a non-ASCII path on Windows.
        flags = cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY
        storage = cv2.FileStorage(CASCADE_FILE.read_text("utf-8"), flags)
        _per_thread.classifier = cv2.CascadeClassifier()
        _per_thread.classifier.read(storage.getFirstTopLevelNode())
    return _per_thread.classifier
