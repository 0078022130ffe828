"""Random variation for the landmark model's training: worse photos, rough starts, textures."""

from dataclasses import replace

import cv2
import numpy as np

from facetool.imaging.align import similarity_transform, transform_points
from facetool.imaging.views import MEAN_SHAPE
from tools.landmark_labels import MIRRORED_ORDER, LabelledPhoto


def varied(photo: LabelledPhoto, rng: np.random.Generator) -> LabelledPhoto:
    """The photo perhaps mirrored, stretched, cropped to the face and degraded."""
    is_mirrored = rng.random() < 0.5
    grey = cv2.flip(photo.grey, 1) if is_mirrored else photo.grey
    size = np.array(grey.shape[::-1])
    zoom = np.exp(rng.uniform(np.log(0.25), 0)) if rng.random() < 0.3 else 1
    new_size = np.rint(size * zoom * np.exp(rng.normal(0, 0.04, 2))).astype(int)
    method = cv2.INTER_AREA if zoom < 0.7 else cv2.INTER_CUBIC
    grey = cv2.resize(grey, new_size.tolist(), interpolation=method)

    def moved(points: np.ndarray) -> np.ndarray:
        points = points * (-1, 1) + (size[0] - 1, 0) if is_mirrored else points
        return (points + 0.5) * new_size / size - 0.5

    order = MIRRORED_ORDER if is_mirrored else slice(None)
    points, corner = moved(photo.points)[order], np.zeros(2, int)
    if rng.random() < 0.1:
        margins = rng.uniform(0.3, 0.9, (2, 2)) * np.linalg.norm(points[1] - points[0])
        corner = np.maximum(points.min(axis=0) - margins[0], 0).astype(int)
        right, bottom = (points.max(axis=0) + margins[1]).astype(int)
        grey = grey[corner[1] : bottom, corner[0] : right]
    return replace(
        photo,
        grey=degraded(grey, rng),
        points=points - corner,
        yunet_points=moved(photo.yunet_points)[order] - corner,
        bystanders=np.column_stack(
            [moved(photo.bystanders[:, :2]) - corner, photo.bystanders[:, 2] * zoom]
        ),
    )


def degraded(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    blur_or_sharpen = rng.random()
    if blur_or_sharpen < 0.15:
        grey = cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.002, 0.009) * len(grey))
    elif blur_or_sharpen < 0.35:  # LFW is softer than a studio photo at the same size.
        amount = rng.uniform(0.5, 2.5)
        grey = cv2.addWeighted(grey, 1 + amount, cv2.GaussianBlur(grey, (0, 0), 1.2), -amount, 0)
    if rng.random() < 0.4:
        curve = np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.5, 0.9)) * rng.uniform(50, 255)
        grey = cv2.LUT(grey, curve.astype(np.uint8))
    if rng.random() < 0.15:
        noise = rng.standard_normal(grey.shape, np.float32) * rng.uniform(0.02, 0.2) * grey.std()
        grey = (grey + noise).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.15:
        jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(15, 70))])[1]
        grey = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    return grey


def rough_start(photo: LabelledPhoto, rng: np.random.Generator) -> np.ndarray:
    """A detector's points: YuNet's own, or the mean shape as far off as the cascade puts it."""
    if rng.random() < 0.12:
        return photo.yunet_points
    roughness = rng.uniform(0.4, 1.4)
    turn = cv2.getRotationMatrix2D(
        (0, 0), rng.normal(0, 13 * roughness), np.exp(rng.normal(0.02, 0.15 * roughness))
    )
    shape = transform_points(turn, MEAN_SHAPE) + rng.normal(0, 0.15 * roughness, 2)
    return transform_points(similarity_transform(MEAN_SHAPE, photo.points), shape)


def texture(rng: np.random.Generator, side: int = 200) -> np.ndarray:
    """A picture with no face: clouds of noise, or a heap of shapes and letters."""
    if rng.random() < 0.5:
        slope, finest = rng.uniform(0, 1.2), rng.integers(0, 4)
        clouds = np.zeros((side, side))
        for octave in range(finest, 6):
            noise = rng.standard_normal((side >> octave, side >> octave)) * 2 ** (slope * octave)
            clouds += cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)
        return (128 + clouds / clouds.std() * rng.uniform(30, 120)).clip(0, 255).astype(np.uint8)
    grey = np.full((side, side), rng.integers(256), np.uint8)
    for kind in rng.integers(4, size=rng.integers(30, 250)):
        place, shade = rng.integers(side, size=2).tolist(), (int(rng.integers(256)),)
        extent = rng.integers(2, rng.integers(6, 40), size=2)
        if kind == 0:
            cv2.ellipse(grey, place, extent.tolist(), rng.uniform(0, 180), 0, 360, shade, -1)
        elif kind == 1:
            cv2.rectangle(grey, place, (place + extent).tolist(), shade, -1)
        elif kind == 2:
            cv2.line(grey, place, rng.integers(side, size=2).tolist(), shade, 1 + extent[0] // 10)
        else:
            word = bytes(rng.integers(48, 123, 4).tolist()).decode()
            cv2.putText(grey, word, place, cv2.FONT_HERSHEY_SIMPLEX, 0.4 + extent[0] / 20, shade, 2)
    return degraded(cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.4, 1.5)), rng)
