"""Synthetic variation of a face: another day, a poor camera, a covering. None is ever shown."""

from dataclasses import replace

import cv2
import numpy as np

from facetool.imaging.chip import EYE_DISTANCE, ORIGIN, SIDE, Chip

Luck = np.random.Generator

_Y, _X = np.mgrid[:SIDE, :SIDE].astype(np.float32)
_ACROSS, _DOWN = (_X - ORIGIN[0]) / EYE_DISTANCE, (_Y - ORIGIN[1]) / EYE_DISTANCE
_DOME = np.exp(-(((_ACROSS / 1.05) ** 2 + ((_DOWN - 0.4) / 1.7) ** 2) ** 1.5))
_NOSE = np.exp(-((_ACROSS / 0.2) ** 2) - ((_DOWN - 0.52) / 0.3) ** 2)
_DEPTH = (EYE_DISTANCE * (0.9 * _DOME + 0.25 * _NOSE - 0.7)).astype(np.float32)
"""A head's relief in pixels, by which a turn moves each part of it."""

_ENLARGERS = (cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4)
_LUMINANCE, _NEAR_INFRARED = (0.3, 0.59, 0.11), (0.9, 0.1, 0)


def another_day(chip: Chip, luck: Luck) -> Chip:
    """Vary the pose, the expression and the light, and perhaps take the mirror image."""
    across = float(luck.normal(0, 0.3)) * _DEPTH + _smooth_noise(luck, 8)
    down = float(luck.normal(0, 0.15)) * _DEPTH + _smooth_noise(luck, 8)
    pixels = cv2.remap(
        chip.pixels, _X - across, _Y - down, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    x, y = np.clip(np.rint(chip.points), 0, SIDE - 1).astype(int).T
    points = chip.points + np.column_stack([across[y, x], down[y, x]])
    tint = np.exp(luck.normal(0, 0.05, 3)).astype(np.float32)
    light = np.exp(0.18 * _smooth_noise(luck, 4))[..., None] * tint
    varied = Chip(_bytes(_toned(pixels, luck) * light), points)
    return varied.mirrored() if luck.random() < 0.5 else varied


def filmed(chip: Chip, eye_distance: float, luck: Luck, grey_share: float = 0.25) -> Chip:
    """Film a chip with so many pixels between the eyes: optics, sensor, processing and export."""
    side = 4 * round(SIDE * eye_distance / EYE_DISTANCE / 4)
    scene = _through_optics(chip.pixels, SIDE / side, luck)
    frame = cv2.resize(scene, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)
    if luck.random() < 0.2:
        frame[::2] = _shifted(frame[::2], luck.uniform(-1.5, 1.5))  # Interlacing.
    frame = frame * float(luck.uniform(0.5, 1.1)) + float(luck.uniform(0, 15))
    frame += luck.standard_normal(frame.shape, np.float32) * float(luck.uniform(0.5, 6))
    if luck.random() < grey_share:
        mix = _LUMINANCE if luck.random() < 0.6 else _NEAR_INFRARED
        frame = cv2.transform(frame, np.array([mix] * 3)).astype(np.float32)
    if luck.random() < 0.3:
        edges = frame - cv2.GaussianBlur(frame, (0, 0), luck.uniform(0.7, 1.5))
        frame += float(luck.uniform(0.3, 1.8)) * edges
    if luck.random() < 0.25:
        still = _bytes(_quantised_in_blocks(frame, float(luck.uniform(6, 24))))
    else:
        still = _through_jpeg(_bytes(frame), luck.uniform(30, 90))
    if luck.random() < 0.25:
        side, method = round(side * luck.uniform(1.5, 4)), int(luck.choice(_ENLARGERS))
        enlarged = cv2.resize(still, (side, side), interpolation=method)
        still = _through_jpeg(enlarged, luck.uniform(60, 95))
    return chip.showing(still)


def misplaced(chip: Chip, eye_distance: float, luck: Luck) -> Chip:
    """Move the points as a detector does: further, for the face's size, the fewer its pixels."""
    error = chip.face.eye_distance * (0.015 + 0.35 / eye_distance)
    return replace(chip, points=chip.points + luck.normal(0, error, (5, 2)))


def with_mouth_covered(chip: Chip, luck: Luck) -> Chip:
    """Draw a mask or a scarf of any colour, from about the nose down."""
    top = luck.uniform(0.2, 0.7) + luck.uniform(0, 0.25) * _ACROSS**2
    half_width, bottom = luck.uniform(0.9, 1.2), luck.uniform(1.8, 2.6)
    is_inside = (_ACROSS / half_width) ** 2 + ((_DOWN - 0.6) / (bottom - 0.6)) ** 2 < 1
    colour = luck.uniform(15, 235) * luck.uniform(0.7, 1.15, 3)
    return _painted(chip, is_inside & (top < _DOWN), colour, 1, luck)


def with_eyes_covered(chip: Chip, luck: Luck) -> Chip:
    """Draw dark glasses."""
    width, height, power = luck.uniform(0.36, 0.5), luck.uniform(0.22, 0.38), luck.uniform(2, 4)
    across, down = np.abs(np.abs(_ACROSS) - 0.5) / width, np.abs(_DOWN - 0.04) / height
    is_frame = (np.abs(_DOWN + 0.06) < 0.035) & (np.abs(_ACROSS) < 1.1)
    colour = luck.uniform(5, 55) * luck.uniform(0.7, 1.3, 3)
    return _painted(
        chip, (across**power + down**power < 1) | is_frame, colour, luck.uniform(0.85, 1), luck
    )


def _painted(chip: Chip, shape: np.ndarray, colour: np.ndarray, opacity: float, luck: Luck) -> Chip:
    cover = cv2.GaussianBlur(shape.astype(np.float32), (0, 0), 0.8)[..., None] * opacity
    folds = np.exp(0.12 * _smooth_noise(luck, 10))[..., None]
    return chip.showing(_bytes(chip.pixels * (1 - cover) + colour * folds * cover))


def _through_optics(pixels: np.ndarray, pixel_size: float, luck: Luck) -> np.ndarray:
    """Blur by the lens, and sometimes by motion, each for about a pixel of the sensor."""
    scene = cv2.GaussianBlur(pixels, (0, 0), luck.uniform(0.15, 0.8) * pixel_size)
    if luck.random() >= 0.3:
        return scene
    reach, angle = luck.uniform(0.5, 1.5) * pixel_size, luck.normal(0, 0.6)
    half, end = (
        int(reach) + 1,
        np.rint(reach * np.array([np.cos(angle), np.sin(angle)])).astype(int),
    )
    streak = np.zeros((2 * half + 1, 2 * half + 1), np.float32)
    cv2.line(streak, (half - end).tolist(), (half + end).tolist(), 1)
    return cv2.filter2D(scene, -1, streak / streak.sum())


def _shifted(rows: np.ndarray, pixels: float) -> np.ndarray:
    matrix = np.array([[1, 0, pixels], [0, 1, 0]])
    return cv2.warpAffine(rows, matrix, rows.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def _quantised_in_blocks(frame: np.ndarray, step: float) -> np.ndarray:
    """Quantise a square frame's 4 x 4 cosine transform with a dead zone, as a video codec does."""
    basis = cv2.dct(np.eye(4, dtype=np.float32), flags=cv2.DCT_ROWS)
    blocks = np.kron(np.eye(len(frame) // 4, dtype=np.float32), basis)
    terms = blocks.T @ frame.transpose(2, 0, 1) @ blocks
    terms = np.sign(terms) * np.floor(np.abs(terms) / step + 0.35) * step
    return (blocks @ terms @ blocks.T).transpose(1, 2, 0)


def _through_jpeg(pixels: np.ndarray, quality: float) -> np.ndarray:
    settings = [cv2.IMWRITE_JPEG_QUALITY, int(quality)]
    data = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), settings)[1]
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))


def _toned(pixels: np.ndarray, luck: Luck) -> np.ndarray:
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(luck.normal(0, 0.2))
    return cv2.LUT(pixels, curve.astype(np.float32))


def _smooth_noise(luck: Luck, cells: int) -> np.ndarray:
    coarse = luck.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def _bytes(picture: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.clip(picture, 0, 255), np.uint8)
