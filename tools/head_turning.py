"""Warp a slightly turned head towards a profile, of which LFW has almost none."""

import cv2
import numpy as np


def turned_further(
    pixels: np.ndarray, points: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The photo and its five points, for an upright head that faces the picture's right.

    Each row is warped about the face's midline. The far half folds away behind the nose, the near
    eye and the mouth are foreshortened, and the near cheek widens.
    """
    eyes, nose, mouth = points[:2].mean(axis=0), points[2], points[3:].mean(axis=0)
    length, amount = mouth[1] - eyes[1], rng.uniform(0.5, 1)
    rows = np.arange(len(pixels))
    heights = (rows - eyes[1]) / length
    tip = np.clip((nose[1] - eyes[1]) / length, 0.3, 0.75)
    # The hairline, brow, bridge, nose tip, upper lip, mouth, chin and throat.
    levels = (-1.3, -0.3, 0, tip, tip + 0.2, 1, 1.55, 1.9)
    midline = np.interp(heights, (0, tip, 1), (eyes[0], nose[0], mouth[0]))
    relief = np.interp(heights, levels, (-0.3, 0.05, 0, 0.2, 0.08, 0.1, 0, -0.4))
    new_midline = midline + amount * length * relief

    # Offsets from the midline, in the face's lengths.
    far, near, cheek = 0.8 * (1 - 0.97 * amount), 0.65 * (1 - 0.3 * amount), 1 + 0.7 * amount
    before = np.array([-7.65, -0.65, 0, 0.8, 7.8]) * length
    after = np.array([-near - 7 * cheek, -near, 0, far, far + 7]) * length
    offsets = np.arange(pixels.shape[1]) - new_midline[:, None]
    from_x = (np.interp(offsets, after, before) + midline[:, None]).astype(np.float32)
    from_y = np.broadcast_to(rows[:, None], from_x.shape).astype(np.float32)
    warped = cv2.remap(pixels, from_x, from_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    x, y = points.T
    x = np.interp(x - np.interp(y, rows, midline), before, after) + np.interp(y, rows, new_midline)
    return warped, np.column_stack([x, y])
