"""Re-render a photo as another camera, or a studio, might have given it."""

from collections.abc import Callable

import cv2
import numpy as np

from facetool.imaging.face import Face

Condition = Callable[[np.ndarray, Face, np.random.Generator], np.ndarray]


def blurred(pixels: np.ndarray, face: Face, random: np.random.Generator) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), face.eye_distance * random.uniform(0.02, 0.06))


def sharpened(pixels: np.ndarray, face: Face, random: np.random.Generator) -> np.ndarray:
    soft = cv2.GaussianBlur(pixels, (0, 0), face.eye_distance * random.uniform(0.02, 0.05))
    amount = random.uniform(1, 3)
    return cv2.addWeighted(pixels, 1 + amount, soft, -amount, 0)


def smoothed(pixels: np.ndarray, face: Face, random: np.random.Generator) -> np.ndarray:
    """Even skin between sharp edges, as soft light and a good lens give."""
    return cv2.bilateralFilter(pixels, 9, random.uniform(30, 90), face.eye_distance / 10)


def noisy(pixels: np.ndarray, face: Face, random: np.random.Generator) -> np.ndarray:
    noise = random.normal(0, random.uniform(3, 12), (*pixels.shape[:2], 1))
    return np.clip(pixels + noise, 0, 255).astype(np.uint8)


def compressed(pixels: np.ndarray, face: Face, random: np.random.Generator) -> np.ndarray:
    data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(8, 30))])[1]
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))


def on_backdrop(pixels: np.ndarray, face: Face, random: np.random.Generator) -> np.ndarray:
    """The head cut out on a plain light or dark ground."""
    inside: np.ndarray = np.zeros(pixels.shape[:2], np.float32)
    axes = face.size * random.uniform(0.78, 0.95), face.size * random.uniform(1.15, 1.4)
    cv2.ellipse(inside, (tuple(face.centre.tolist()), axes, 0), 1, -1)
    inside = cv2.GaussianBlur(inside, (0, 0), 1)[..., None]
    ground = random.choice([235, 200, 30])
    return (pixels * inside + ground * (1 - inside)).astype(np.uint8)


CONDITIONS: tuple[Condition, ...] = (blurred, sharpened, smoothed, noisy, compressed, on_backdrop)
