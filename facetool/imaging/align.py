"""Bring a face into a matcher's frame by rotation, scale and shift."""

import cv2
import numpy as np

# Bilinear sampling reads every source pixel until it steps about this far between samples.
_ALIASING_STEP = 1.5
# The most samples a side behind one output pixel; a face larger still is shrunk beforehand.
_MOST_AVERAGED = 4


def similarity_transform(source_points: np.ndarray, target_points: np.ndarray) -> np.ndarray:
    """Fit the (2, 3) least-squares similarity, never a mirror, between two (n, 2) point sets."""
    source, target = _as_complex(source_points), _as_complex(target_points)
    source_mean, target_mean = source.sum() / len(source), target.sum() / len(target)
    centred = source - source_mean
    spread = np.vdot(centred, centred).real
    if not spread > 0:
        raise ValueError("the points to align must be finite and must not all coincide")
    factor = np.vdot(centred, target - target_mean) / spread
    shift = target_mean - factor * source_mean
    return np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
    )


def transform_points(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply a (2, 3) matrix to (..., 2) points."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def align(
    pixels: np.ndarray,
    source_points: np.ndarray,
    target_points: np.ndarray,
    size: tuple[int, int],
) -> np.ndarray:
    """Cut a crop of `size` (width, height) that has `source_points` at `target_points`."""
    return warp(pixels, similarity_transform(source_points, target_points), size)


def warp(pixels: np.ndarray, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resample through a (2, 3) `matrix` to (width, height), repeating the photo's edge."""
    width, height = size
    to_source: np.ndarray = cv2.invertAffineTransform(matrix)
    step = float(np.hypot(*to_source[:, :2].T).max())
    corners = transform_points(to_source, np.array([[0, 0], [width, 0], [0, height], size]))
    last = np.array(pixels.shape[1::-1]) - 1
    left, top = np.clip(corners.min(axis=0) - 2 * step - 2, 0, last).astype(int)
    right, bottom = np.clip(corners.max(axis=0) + 2 * step + 2, 0, last).astype(int)
    crop = pixels[top : bottom + 1, left : right + 1]
    to_source[:, 2] -= left, top
    if step < _ALIASING_STEP:
        return _sample(crop, to_source, size)

    # Sample a finer grid and average it down.
    fineness = min(int(np.ceil(step)), _MOST_AVERAGED)
    if step > 2 * _MOST_AVERAGED:
        crop, to_source = _averaged(crop, to_source, int(step / 2))
        fineness = 2
    to_source[:, :2] /= fineness
    to_source[:, 2] -= to_source[:, :2].sum(axis=1) * (fineness - 1) / 2
    fine = _sample(crop, to_source, (width * fineness, height * fineness))
    return cv2.resize(fine, size, interpolation=cv2.INTER_AREA)


def _averaged(
    crop: np.ndarray, to_source: np.ndarray, factor: int
) -> tuple[np.ndarray, np.ndarray]:
    """Shrink the crop by about `factor`, and adjust the matrix that leads into it."""
    size = np.array(crop.shape[1::-1])
    reduced_size = np.maximum(size // factor, 1)
    scale = reduced_size / size
    to_reduced = to_source * scale[:, None]
    to_reduced[:, 2] += (scale - 1) / 2
    return cv2.resize(crop, reduced_size.tolist(), interpolation=cv2.INTER_AREA), to_reduced


def _sample(pixels: np.ndarray, to_source: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _as_complex(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points, dtype=np.float64).view(np.complex128)[:, 0]
