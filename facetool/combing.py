"""Find and remove the combing that interlaced video leaves on whatever moves.

It goes by one picture's pixels. Recorders seldom flag interlacing truly, a still has no flag, and
a filter that reads the neighbouring frames gives another picture after a seek.
"""

import cv2
import numpy as np

_BLOCK = 8
# Summed along a row, the teeth of a comb add up, while grain and dithering cancel.
_RUN = 4
# In a combed block, neighbouring rows differ by more than rows that are two apart.
_LEAST_RATIO, _LEAST_GREY_LEVELS = 1.5, 2
_FEWEST_BLOCKS = 4
_NEIGHBOURHOOD = (5, 5)


def is_combed(pixels: np.ndarray) -> bool:
    """Tell whether any part of an RGB picture is two fields that were taken apart in time."""
    return bool(_combed_blocks(pixels).any())


def deinterlaced(pixels: np.ndarray) -> np.ndarray:
    """Fill the odd rows from the even ones around any combing, and leave the rest as it is."""
    if not (blocks := _combed_blocks(pixels)).any():
        return pixels
    around = cv2.dilate(blocks.astype(np.uint8), np.ones(_NEIGHBOURHOOD, np.uint8))
    rows = np.minimum(np.arange(1, len(pixels) - 1, 2) // _BLOCK, len(around) - 1)
    columns = np.minimum(np.arange(pixels.shape[1]) // _BLOCK, around.shape[1] - 1)
    between = (pixels[:-2:2].astype(np.uint16) + pixels[2::2] + 1) // 2
    result = pixels.copy()
    np.copyto(result[1:-1:2], between, "unsafe", around[rows][:, columns, None] > 0)
    return result


def _combed_blocks(pixels: np.ndarray) -> np.ndarray:
    """Mark the combed blocks that have others near them, since a lone one is fine texture."""
    down, across = (len(pixels) - 2) // _BLOCK, pixels.shape[1] // _BLOCK
    if min(down, across) < 1:
        return np.zeros((0, 0), bool)
    height = down * _BLOCK
    grey = cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_RGB2GRAY)
    runs = cv2.blur(grey[:, : across * _BLOCK], (_RUN, 1))

    def change(rows: int) -> np.ndarray:
        steps = cv2.absdiff(runs[:height], runs[rows : height + rows])
        return cv2.resize(steps, (across, down), interpolation=cv2.INTER_AREA).astype(np.float32)

    is_toothed = change(1) > _LEAST_RATIO * change(2) + _LEAST_GREY_LEVELS
    near = cv2.boxFilter(
        is_toothed.astype(np.uint8),
        -1,
        _NEIGHBOURHOOD,
        normalize=False,
        borderType=cv2.BORDER_CONSTANT,
    )
    return is_toothed & (near >= _FEWEST_BLOCKS)
