"""Turn a studio portrait into a still from a poor camera."""

import cv2
import numpy as np


def degrade(
    photo: np.ndarray, severity: float, scale: float, rng: np.random.Generator
) -> np.ndarray:
    """Shrink a photo by `scale`. Severity runs from 0, a passable phone, through 1, CCTV."""
    scene = _relight(_reframe(photo, severity, rng), severity, rng)
    return _record(_shake(scene, severity, rng), severity, scale, rng)


def encode_jpeg(photo: np.ndarray, quality: int) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return cv2.imencode(".jpg", photo, options)[1].tobytes()


def _reframe(photo: np.ndarray, severity: float, rng: np.random.Generator) -> np.ndarray:
    """Tilt, shift and perspective."""
    height, width = photo.shape[:2]
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    moved = corners + rng.uniform(-1, 1, (4, 2)) * width * (0.02 + 0.05 * severity)
    perspective = cv2.getPerspectiveTransform(corners, moved.astype(np.float32))
    angle = rng.uniform(-1, 1) * (4 + 6 * severity)
    tilt = cv2.getRotationMatrix2D((width / 2, height / 2), angle, rng.uniform(0.98, 1.1))
    tilt[:, 2] += rng.uniform(-0.04, 0.04, 2) * width
    matrix = np.vstack([tilt, (0, 0, 1)]) @ perspective
    return cv2.warpPerspective(photo, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def _relight(photo: np.ndarray, severity: float, rng: np.random.Generator) -> np.ndarray:
    """Light from one side, patches of shade, a colour cast and washed-out colours."""
    height, width = photo.shape[:2]
    x, y = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
    direction = rng.uniform(0, 2 * np.pi)
    side = np.tanh(2 * (x * np.cos(direction) + y * np.sin(direction)))
    shade = cv2.resize(rng.normal(size=(5, 4)), (width, height), interpolation=cv2.INTER_CUBIC)
    light = np.exp((0.3 + 0.7 * severity) * (0.25 * side + 0.08 * shade)) * rng.uniform(0.75, 0.98)
    warmth, green = rng.uniform(-1, 1) * (0.04 + 0.06 * severity), rng.uniform(0, 0.05) * severity
    scene = photo * light[..., None] * (1 - warmth, 1 + green, 1 + warmth)
    scene += rng.uniform(0, 0.5) * severity * (scene.mean(axis=2, keepdims=True) - scene)
    haze = rng.uniform(0, 0.2) * severity
    return (scene * (1 - haze) + 128 * haze).astype(np.float32)


def _shake(scene: np.ndarray, severity: float, rng: np.random.Generator) -> np.ndarray:
    """Motion blur along a random direction."""
    reach = rng.uniform(1, 5) * severity * np.exp(1j * rng.uniform(0, np.pi))
    x, y = round(reach.real), round(reach.imag)
    streak = cv2.line(np.zeros((17, 17), np.float32), (8 - x, 8 - y), (8 + x, 8 + y), (1.0,))
    return cv2.filter2D(scene, -1, streak / streak.sum())


def _record(
    scene: np.ndarray, severity: float, scale: float, rng: np.random.Generator
) -> np.ndarray:
    """A small noisy sensor."""
    small = cv2.resize(scene, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    noisy = small + rng.normal(0, 2 + 5 * severity, (*small.shape[:2], 1))
    return noisy.clip(0, 255).astype(np.uint8)
