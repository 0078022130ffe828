"""Where a chart's values and ticks fall along a drawn axis."""

import math

import numpy as np

_MOST_TICKS = 6


class Axis:
    """An axis from `start` to `end` on the page, between round values that enclose the data."""

    def __init__(self, values: np.ndarray, is_log: bool, start: float, end: float) -> None:
        self._is_log, self._page = is_log, (start, end)
        low, high = self._scaled(np.array([values.min(), values.max()])).tolist()
        span = max(high - low, abs(high) * 1e-4) or 1
        if is_log:
            step = float(math.ceil(span / _MOST_TICKS))
        else:
            power = 10 ** math.floor(math.log10(span / _MOST_TICKS))
            step = next(power * n for n in (1, 2, 5, 10) if span / (power * n) <= _MOST_TICKS)
        first = math.floor(low / step + 1e-6)
        self._ticks = step * np.arange(first, max(math.ceil(high / step - 1e-6), first + 1) + 1)

    def places(self, values: np.ndarray) -> np.ndarray:
        """Return where each value falls on the page."""
        return np.interp(self._scaled(values), self._ticks[[0, -1]], self._page).round(1)

    def ticks(self) -> list[tuple[float, str]]:
        """Return each tick's place on the page, with its label."""
        values = 10**self._ticks if self._is_log else self._ticks
        labels = [f"{value:g}" for value in values]
        if self._is_log:
            labels = [np.format_float_positional(float(label), trim="-") for label in labels]
        return list(zip(self.places(values).tolist(), labels, strict=True))

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return np.log10(values) if self._is_log else values
