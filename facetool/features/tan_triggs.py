"""Tan and Triggs's illumination filter (paper, IV-B1)."""

import cv2
import numpy as np

_GAMMA = 0.2
_ALPHA = 0.1
_TAU = 10.0


def tan_triggs(grey: np.ndarray, sigmas: tuple[float, float]) -> np.ndarray:
    """Apply gamma, a difference of Gaussians (`sigmas`, in pixels) and contrast equalisation."""
    image = (grey.astype(np.float32) + 1) ** _GAMMA
    inner, outer = (cv2.GaussianBlur(image, (0, 0), sigma) for sigma in sigmas)
    image = inner - outer
    for ceiling in (np.inf, _TAU):
        contrast = np.mean(np.minimum(np.abs(image), ceiling) ** _ALPHA) ** (1 / _ALPHA)
        image /= max(contrast, 1e-12)
    return _TAU * np.tanh(image / _TAU)
