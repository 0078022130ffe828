"""Propose places that may hold a face, with OpenCV's Haar cascades set as loose as they go."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import cv2.data
import numpy as np

from facetool.imaging.align import transform_points
from facetool.imaging.views import MEAN_SHAPE

FRONTAL_FILE = Path(cv2.data.haarcascades) / "haarcascade_frontalface_alt2.xml"
PROFILE_FILE = Path(cv2.data.haarcascades) / "haarcascade_profileface.xml"
WINDOW = 20
SIZE_STEP = 1.2
# In pixels of the reduced copy. It lets a window overhang the photo's edge.
PADDING = 6
# Where a face lies in each cascade's window, measured on LFW's training photos.
_SHAPE_IN_WINDOW = {
    "front": MEAN_SHAPE * 0.37 + (0.5, 0.61),
    "left": MEAN_SHAPE * 0.29 + (0.35, 0.6),
    "right": MEAN_SHAPE * 0.29 + (0.65, 0.6),
}

_per_thread = threading.local()


@dataclass(frozen=True)
class Scan:
    """One pass, for faces from `smallest` to `largest` pixels wide."""

    smallest: float
    largest: float = np.inf
    degrees: float = 0
    equalised: bool = False
    facing: Literal["front", "left", "right"] = "front"


def propose(grey: np.ndarray, scan: Scan) -> list[np.ndarray]:
    """Return rough (5, 2) points for each place where the cascade fires, the likeliest first."""
    copy, to_photo = _working_copy(grey, scan)
    largest = int(min(WINDOW * scan.largest / scan.smallest, max(copy.shape)))
    classifier = _classifier(FRONTAL_FILE if scan.facing == "front" else PROFILE_FILE)
    is_mirrored = scan.facing == "right"  # The profile cascade knows only heads that face left.
    found = classifier.detectMultiScale(
        cv2.flip(copy, 1) if is_mirrored else copy, SIZE_STEP, 0, maxSize=(largest, largest)
    )
    windows = np.array(found, float).reshape(-1, 4)[:, :3]
    if is_mirrored:
        windows[:, 0] = copy.shape[1] - windows[:, 0] - windows[:, 2]
    return [
        transform_points(to_photo, _SHAPE_IN_WINDOW[scan.facing] * side + (x - 0.5, y - 0.5))
        for x, y, side in _merged(windows)
    ]


def _working_copy(grey: np.ndarray, scan: Scan) -> tuple[np.ndarray, np.ndarray]:
    """Reduce, turn and pad the photo; return it with the matrix that leads back."""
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
    """Return the mean of each cluster of (x, y, side) windows, the largest cluster first.

    OpenCV's own grouping would drop a lone window, and a real face inside a false one.
    """
    windows = windows[np.lexsort(windows.T)]  # OpenCV's threads report in any order.
    sides = windows[:, 2]
    centres = windows[:, 0] + sides / 2 + 1j * (windows[:, 1] + sides / 2)
    neighbourhoods = [
        np.flatnonzero(
            (np.abs(centres - centre) < 0.25 * side) & (np.abs(sides - side) < side / 2.5)
        )
        for centre, side in zip(centres, sides, strict=True)
    ]
    is_free = np.ones(len(windows), bool)
    clusters = []
    for seed, members in sorted(enumerate(neighbourhoods), key=lambda item: -len(item[1])):
        if is_free[seed]:
            clusters.append(windows[members].mean(axis=0))
            is_free[members] = False
    return clusters


def _classifier(file: Path) -> cv2.CascadeClassifier:
    # A classifier keeps the image that it is scanning, so threads cannot share one.
    loaded = vars(_per_thread)
    if file.name not in loaded:
        # Python reads the file, because OpenCV cannot open a non-ASCII path on Windows.
        flags = cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY
        storage = cv2.FileStorage(file.read_text("utf-8"), flags)
        loaded[file.name] = cv2.CascadeClassifier()
        loaded[file.name].read(storage.getFirstTopLevelNode())
    return loaded[file.name]
