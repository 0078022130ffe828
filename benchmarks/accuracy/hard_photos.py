"""Pictures that try a detector: poor stills, tight crops, and pictures with no face."""

import runpy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from sklearn.datasets import load_sample_images

from facetool.imaging.decode import read_photo
from facetool.intake.record import Record
from facetool.tags import NO_TAGS, Tags
from tools.compression import through_h264, through_jpeg, through_mpeg4
from tools.landmark_labels import read_eyes

Camera = Callable[[np.ndarray, float, np.random.Generator], np.ndarray]
"""Films an RGB photo, shrinking it by a factor."""

_LFW_EYE_DISTANCE = 42
_SCENES = (
    "brick cat cell clock coffee coins grass gravel hubble_deep_field immunohistochemistry moon "
    "page retina rocket text"
)


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray
    eyes: np.ndarray | None = None
    """The subject's, where they are known."""
    tags: Tags = NO_TAGS
    middle: np.ndarray | None = None
    """Of the subject's photo, where that is only a part of the picture."""


def cameras(data: Path) -> dict[str, Camera]:
    """The CCTV trial's own camera, and three that are unlike it."""
    trial = runpy.run_path(str(data.parent / "tools" / "cctv.py"))["camera"]

    def cctv(photo: np.ndarray, shrink: float, rng: np.random.Generator) -> np.ndarray:
        still = trial(cv2.cvtColor(photo, cv2.COLOR_RGB2BGR), shrink, rng)
        return cv2.cvtColor(still, cv2.COLOR_BGR2RGB)

    def enlarged(photo: np.ndarray, shrink: float, rng: np.random.Generator) -> np.ndarray:
        method = int(rng.choice([cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC]))
        still = _resized(cctv(photo, shrink, rng), rng.uniform(2, 5), method)
        return through_jpeg(still, 85)

    return {
        "CCTV": cctv,
        "Sharpened, H.264": _sharpened,
        "Interlaced, MPEG-4": _interlaced,
        "CCTV, enlarged": enlarged,
    }


def filmed(records: Sequence[Record], lfw: Path, camera: Camera) -> Iterator[Picture]:
    """Stills with 9 to 24 pixels between the eyes, seeded as the CCTV trial's are."""
    for picture, rng in _seeded(labelled(records, lfw)):
        still = camera(picture.pixels, _shrink(rng), rng)
        yield _scaled(picture, still)


def in_frames(stills: Iterator[Picture]) -> Iterator[Picture]:
    """Each still anywhere in a 352 x 288 scene, so that a face's place cannot be guessed."""
    scenes = [cv2.resize(it, (352, 288), interpolation=cv2.INTER_AREA) for it in _scenes()]
    for still, rng in _seeded(stills):
        frame, size = scenes[rng.integers(len(scenes))].copy(), np.array(still.pixels.shape[1::-1])
        left, top = corner = rng.integers(frame.shape[1::-1] - size)
        frame[top : top + size[1], left : left + size[0]] = still.pixels
        eyes = None if still.eyes is None else still.eyes + corner
        yield Picture(frame, eyes, still.tags, corner + (size - 1) / 2)


def cropped(records: Sequence[Record], lfw: Path) -> Iterator[Picture]:
    """Crops from 1.7 to 2.8 eye distances wide, saved from 40 to 600 pixels wide."""
    for picture, rng in _seeded(labelled(records, lfw)):
        if picture.eyes is None:
            continue
        eye_distance = np.linalg.norm(picture.eyes[1] - picture.eyes[0])
        size = eye_distance * rng.uniform(1.7, 2.8) * np.array([1, rng.uniform(1, 1.3)])
        centre = picture.eyes.mean(axis=0) + eye_distance * rng.normal((0, 0.45), 0.08)
        left, top = np.maximum(centre - size / 2, 0).astype(int)
        right, bottom = (centre + size / 2).astype(int)
        crop = Picture(
            picture.pixels[top:bottom, left:right], picture.eyes - (left, top), picture.tags
        )
        zoom = np.exp(rng.uniform(np.log(40), np.log(600))) / (right - left)
        saved = _resized(crop.pixels, zoom, cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
        yield _scaled(crop, through_jpeg(saved, int(rng.integers(60, 91))))


def labelled(records: Sequence[Record], lfw: Path) -> Iterator[Picture]:
    """LFW's photos as they are."""
    eyes = {Path(path).name: it for path, it in read_eyes(lfw / "landmarks.csv").items()}
    for record in records:
        yield Picture(read_photo(record.path).pixels, eyes.get(record.path.name), record.tags)


def faceless(count: int, films: Sequence[Camera], seed: int = 0) -> Iterator[Picture]:
    """Squares cut from photos of things. Every other one is filmed."""
    scenes = _scenes()
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        scene = scenes[rng.integers(len(scenes))]
        side = int(min(scene.shape[:2]) * rng.uniform(0.25, 1))
        top, left = rng.integers(np.array(scene.shape[:2]) - side + 1)
        pixels = _resized(scene[top : top + side, left : left + side], 250 / side)
        if number % 2:
            pixels = films[int(rng.integers(len(films)))](pixels, _shrink(rng), rng)
        yield Picture(pixels)


def _scenes() -> list[np.ndarray]:
    scenes = [getattr(skimage.data, name)() for name in _SCENES.split()]
    scenes += [skimage.data.stereo_motorcycle()[0], *load_sample_images().images]
    return [cv2.cvtColor(it, cv2.COLOR_GRAY2RGB) if it.ndim == 2 else it for it in scenes]


def _sharpened(photo: np.ndarray, shrink: float, rng: np.random.Generator) -> np.ndarray:
    frame = _sensed(photo, shrink, rng)
    amount = rng.uniform(0.8, 2)
    frame = cv2.addWeighted(frame, 1 + amount, cv2.GaussianBlur(frame, (0, 0), 1.2), -amount, 0)
    return through_h264(frame, int(rng.integers(28, 37)))


def _interlaced(photo: np.ndarray, shrink: float, rng: np.random.Generator) -> np.ndarray:
    frame = _sensed(photo, shrink, rng)
    # The subject moves between the two fields, by up to a fifth of the eye distance.
    moved = round(rng.uniform(0.05, 0.2) * _LFW_EYE_DISTANCE * shrink / 2 + 0.25)
    frame[::2], frame[1::2] = np.roll(frame[::2], moved, 1), np.roll(frame[1::2], -moved, 1)
    return through_mpeg4(frame, int(rng.integers(3, 9)))


def _sensed(photo: np.ndarray, shrink: float, rng: np.random.Generator) -> np.ndarray:
    frame = _resized(cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.3, 0.6) / shrink), shrink)
    frame = 255 * (frame / 255) ** rng.uniform(0.7, 1.4) + rng.normal(0, 3, frame.shape)
    return frame.clip(0, 255).astype(np.uint8)


def _seeded(pictures: Iterator[Picture]) -> Iterator[tuple[Picture, np.random.Generator]]:
    return ((it, np.random.default_rng([0, number])) for number, it in enumerate(pictures))


def _shrink(rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(9), np.log(24)))) / _LFW_EYE_DISTANCE


def _resized(pixels: np.ndarray, factor: float, method: int = cv2.INTER_AREA) -> np.ndarray:
    return cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=method)


def _scaled(picture: Picture, pixels: np.ndarray) -> Picture:
    """The same picture at another size."""
    factors = np.divide(pixels.shape[1::-1], picture.pixels.shape[1::-1])
    eyes = None if picture.eyes is None else (picture.eyes + 0.5) * factors - 0.5
    return Picture(pixels, eyes, picture.tags)
