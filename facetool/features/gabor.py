"""Gabor responses, and their phase (paper, IV-B2)."""

import cv2
import numpy as np

PHASE_BINS = 24
# The envelope's standard deviation, in wavelengths, of a filter one octave wide.
_SIGMA_IN_WAVELENGTHS = 3 / np.pi * np.sqrt(np.log(2) / 2)


def gabor_response(image: np.ndarray, wavelength: float, angle: float) -> np.ndarray:
    """Convolve a float32 image with a complex filter: `wavelength` pixels, `angle` radians."""
    sigma = _SIGMA_IN_WAVELENGTHS * wavelength
    size = 2 * int(np.ceil(3 * sigma)) + 1
    # OpenCV's kernels come flipped, which turns its correlation into a convolution.
    real, imaginary = (
        cv2.filter2D(
            image,
            cv2.CV_32F,
            cv2.getGaborKernel((size, size), sigma, angle, wavelength, 1, phase, cv2.CV_32F),
            borderType=cv2.BORDER_REFLECT,
        )
        for phase in (0, -np.pi / 2)
    )
    return (real + 1j * imaginary) / (2 * np.pi * sigma**2)


def phase_bins(response: np.ndarray) -> np.ndarray:
    """Return the bin, from 0 to 23, of each complex response's phase."""
    return np.floor(np.angle(response) * (PHASE_BINS / (2 * np.pi))).astype(int) % PHASE_BINS
