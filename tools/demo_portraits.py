"""Load the London photos with their 189 landmarks, all in one portrait frame."""

import csv
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT = 448, 560
_PUPILS_IN_FRAME = np.array([[170.0, 262.0], [278.0, 262.0]])

# Indices into the London set's landmarks.
JAW = [109, 110, 111, *range(125, 134), 114, 113, 112]
HAIRLINE = list(range(144, 133, -1))
LIPS = [*range(87, 94), *range(108, 103, -1)]
LIP_SEAM = list(range(94, 104))
LEFT_BROW = [*range(71, 77), 83, 84]
RIGHT_BROW = [*range(77, 83), 85, 86]
BROWS = LEFT_BROW + RIGHT_BROW
EYES = [0, 1, *range(18, 44)]
NOSE = [*range(50, 71), *range(179, 183)]


@dataclass(frozen=True)
class Portrait:
    pixels: np.ndarray  # (HEIGHT, WIDTH, 3) uint8, BGR
    points: np.ndarray  # (189, 2), x and y


@dataclass(frozen=True)
class Sitting:
    """One London person's two frontal photos."""

    neutral: Portrait
    smiling: Portrait


def load_sittings(london: Path) -> dict[str, Sitting]:
    """Every person's photos, by London ID."""
    with (london / "landmarks.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))[1:]
    shapes = np.array([row[1:] for row in rows], dtype=float).reshape(len(rows), -1, 2)
    mean_shape = shapes.mean(axis=0)
    mean_shape = _move(mean_shape, _similarity(mean_shape[:2], _PUPILS_IN_FRAME))
    rigid = EYES + NOSE + JAW
    sittings = {}
    for (path, *_), shape in zip(rows, shapes, strict=True):
        to_frame = _similarity(shape[rigid], mean_shape[rigid])
        neutral = Portrait(_reframe(_read(london / path), to_frame), _move(shape, to_frame))
        smiling_photo = _read(london / path.replace("neutral", "smiling"))
        smiling = _carry_landmarks(neutral, smiling_photo, to_frame)
        sittings[Path(path).name.split("_")[0]] = Sitting(neutral, smiling)
    return sittings


def _carry_landmarks(neutral: Portrait, photo: np.ndarray, to_frame: np.ndarray) -> Portrait:
    """Smiling photos have no landmarks, so follow the neutral ones by optical flow."""
    steady = EYES + NOSE + BROWS
    for _ in range(3):  # the head moved between the shots: take that out first
        tracked = _track(neutral, _reframe(photo, to_frame))
        in_photo = _move(tracked, cv2.invertAffineTransform(to_frame))
        to_frame = _similarity(in_photo[steady], neutral.points[steady])
    pixels = _reframe(photo, to_frame)
    return Portrait(pixels, _track(neutral, pixels))


def _track(start: Portrait, pixels: np.ndarray) -> np.ndarray:
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    tracker.setPatchSize(12)
    before, after = (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (start.pixels, pixels))
    flow = tracker.calc(before, after, np.zeros((HEIGHT, WIDTH, 2), np.float32))
    x, y = np.clip(start.points.round().astype(int), 0, (WIDTH - 1, HEIGHT - 1)).T
    return start.points + flow[y, x]


def _similarity(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The least-squares turn, scale and shift, as a 2x3 matrix."""
    start, end = source @ [1, 1j], target @ [1, 1j]
    turn, shift = np.polyfit(start, end, 1)
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def _move(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return points @ matrix[:, :2].T + matrix[:, 2]


def _reframe(photo: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(
        photo, matrix, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )


def _read(path: Path) -> np.ndarray:
    photo = cv2.imread(str(path))
    if photo is None:
        raise FileNotFoundError(f"cannot read {path}")
    return photo
