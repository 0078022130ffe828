"""Blend several portraits into one face, in shape and in texture.

Hair and teeth have no landmarks and show double when averaged. So the first source alone lends
the forehead and what lies outside the face, and another lends the mouth of a smile.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from tools.demo_portraits import (
    BROWS,
    EYES,
    HAIRLINE,
    HEIGHT,
    JAW,
    LEFT_BROW,
    LIP_SEAM,
    LIPS,
    NOSE,
    RIGHT_BROW,
    WIDTH,
    Portrait,
    Sitting,
)

_GRID_STEP = 4
_FRAME_ANCHORS = np.array(
    [(x, y) for x in (0, WIDTH / 2, WIDTH) for y in (0, HEIGHT)]
    + [(0, HEIGHT / 2), (WIDTH, HEIGHT / 2)]
)
_FEATURES = EYES + BROWS + NOSE + LIPS


def character(
    sittings: Sequence[Sitting], weights: Sequence[float], peers: Sequence[Sitting]
) -> np.ndarray:
    """Return (189, 2) offsets that set a blend as far from its peers' mean shape as a real face.

    Without them, averaging draws every blend towards that one shape.
    """
    own = _mean_shape([sitting.neutral for sitting in sittings], weights)
    usual = np.mean([peer.neutral.points for peer in peers], axis=0)
    return (own - usual) * (1 / np.linalg.norm(weights) - 1)


def blend_neutral(
    sittings: Sequence[Sitting], weights: Sequence[float], offsets: np.ndarray
) -> np.ndarray:
    portraits = [sitting.neutral for sitting in sittings]
    shape = _mean_shape(portraits, weights) + offsets
    return _blend(portraits, weights, shape, _FEATURES + JAW + LIP_SEAM[:5], mouth_source=None)


def blend_smiling(
    sittings: Sequence[Sitting], weights: Sequence[float], offsets: np.ndarray
) -> np.ndarray:
    portraits = [sitting.smiling for sitting in sittings]
    shape = _mean_shape(portraits, weights) + offsets
    smiles = [(sitting.smiling.points - sitting.neutral.points)[LIPS] for sitting in sittings]
    # Never the source of the hair, so that no one person gives both.
    widest = max(range(1, len(sittings)), key=lambda index: np.ptp(smiles[index][:, 0]))
    # The lips open as that source's do, or the teeth would be squashed.
    lips = portraits[widest].points[LIPS]
    shape[LIPS] = lips - lips.mean(axis=0) + shape[LIPS].mean(axis=0)
    return _blend(portraits, weights, shape, _FEATURES + JAW, mouth_source=widest)


def _mean_shape(portraits: Sequence[Portrait], weights: Sequence[float]) -> np.ndarray:
    return np.average([portrait.points for portrait in portraits], axis=0, weights=weights)


def _blend(
    portraits: Sequence[Portrait],
    weights: Sequence[float],
    shape: np.ndarray,
    guides: list[int],
    mouth_source: int | None,
) -> np.ndarray:
    layers, faces = [], []
    for portrait, origins in zip(portraits, _warp_maps(portraits, shape, guides), strict=True):
        layers.append(_warp(portrait.pixels, origins).astype(np.float32))
        faces.append(_warp(_polygon(portrait.points[JAW + HAIRLINE]), origins))
    layers = _match_skin(layers, weights, shape)

    # The other sources stop just above the brows and inside the jaw, where hair may begin.
    below_fringe = _soften(_hull(np.vstack([shape[JAW], shape[BROWS] - (0, 8)])), grow=0, blur=5)
    core = _soften(_hull(shape[EYES + NOSE + LIPS]), grow=8, blur=4)
    shares = [np.full((HEIGHT, WIDTH), weights[0], np.float32)]
    for layer, face, weight in zip(layers[1:], faces[1:], weights[1:], strict=True):
        bare = _soften(np.minimum(face, faces[0]), grow=-11, blur=6) * below_fringe
        bare *= 1 - _fringe(layer, layers[0], shape)
        shares.append(weight * np.maximum(bare, core))
    total = np.sum(shares, axis=0)
    shares = [share / total for share in shares]
    blend = np.sum([layer * s[..., None] for layer, s in zip(layers, shares, strict=True)], axis=0)

    # Averaging unrelated pores lowers their contrast by a known factor: give most of it back.
    lost = np.sum(np.square(shares), axis=0) ** -0.5 - 1
    blend += 0.8 * lost[..., None] * (blend - cv2.GaussianBlur(blend, (0, 0), 1.5))

    if mouth_source is not None:
        mouth = _soften(_hull(shape[LIPS]), grow=7, blur=4)[..., None]
        blend += mouth * (layers[mouth_source] - blend)
    return blend.clip(0, 255).round().astype(np.uint8)


def _fringe(layer: np.ndarray, base: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Where hair hangs over the temples or forehead: the layer is far darker than the base."""
    own, other = (cv2.GaussianBlur(image[..., 2], (0, 0), 2) + 1 for image in (layer, base))
    darker = ((0.85 - own / other) / 0.15).clip(0, 1)
    darker[round(shape[EYES, 1].max()) :] = 0
    brows = np.maximum(_hull(shape[LEFT_BROW]), _hull(shape[RIGHT_BROW]))
    return _soften(darker, grow=3, blur=3) * (1 - _soften(brows, grow=3, blur=2))


def _warp_maps(
    portraits: Sequence[Portrait], shape: np.ndarray, guides: list[int]
) -> list[np.ndarray]:
    """For each portrait, where each pixel of the blend comes from (a thin-plate spline)."""
    knots = np.vstack([shape[guides], _FRAME_ANCHORS])
    origins = np.hstack([np.vstack([p.points[guides], _FRAME_ANCHORS]) for p in portraits])
    spline = RBFInterpolator(knots, origins - np.tile(knots, len(portraits)), smoothing=30)
    pixels = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(np.float32)
    grid = pixels[::_GRID_STEP, ::_GRID_STEP] + (_GRID_STEP - 1) / 2
    offsets = spline(grid.reshape(-1, 2)).astype(np.float32).reshape(*grid.shape[:2], -1, 2)
    return [
        pixels + cv2.resize(offsets[:, :, index], (WIDTH, HEIGHT))
        for index in range(len(portraits))
    ]


def _warp(image: np.ndarray, origins: np.ndarray) -> np.ndarray:
    x, y = cv2.split(origins)
    return cv2.remap(image, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _match_skin(
    layers: list[np.ndarray], weights: Sequence[float], shape: np.ndarray
) -> list[np.ndarray]:
    """Give every layer the blend's skin tone, so that the face meets the neck without a seam."""
    middle = _hull(shape[EYES + LIPS]) > 0
    tones = np.array([np.median(layer[middle], axis=0) for layer in layers])
    gains = (np.average(tones, axis=0, weights=weights) / tones).astype(np.float32)
    # The wall and the shirt are light and colourless, and must keep their colour.
    blue, _, red = cv2.split(cv2.GaussianBlur(layers[0], (0, 0), 1))
    person = np.maximum((red - blue - 5) / 15, (150 - red) / 50).clip(0, 1)
    person = np.maximum(person, _soften(_hull(shape[JAW + BROWS]), grow=-6, blur=3))
    first = layers[0] * (1 + person[..., None] * (gains[0] - 1))
    return [first, *(layer * gain for layer, gain in zip(layers[1:], gains[1:], strict=True))]


def _polygon(points: np.ndarray) -> np.ndarray:
    mask = np.zeros((HEIGHT, WIDTH), np.float32)
    return cv2.fillPoly(mask, [points.round().astype(np.int32)], (1.0,))


def _hull(points: np.ndarray) -> np.ndarray:
    return _polygon(cv2.convexHull(points.astype(np.float32)))


def _soften(mask: np.ndarray, grow: int, blur: float) -> np.ndarray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(grow) + 1,) * 2)
    resized = cv2.dilate(mask, disc) if grow > 0 else cv2.erode(mask, disc)
    return cv2.GaussianBlur(resized, (0, 0), blur).clip(0, 1)
