"""Several families' rows side by side, as one array that is never held whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from facetool.gallery.templates import Snapshot


@dataclass(frozen=True, eq=False)
class _Joined:
    """It can be measured, and indexed by rows, which is all that a scan asks of an array."""

    arrays: Sequence[np.ndarray]
    rows: Sequence[np.ndarray]

    def __len__(self) -> int:
        return len(self.rows[0])

    def __getitem__(self, chosen: np.ndarray | slice) -> np.ndarray:
        return np.hstack([it[own[chosen]] for it, own in zip(self.arrays, self.rows, strict=True)])


def common_rows(snapshots: Sequence[Snapshot]) -> list[np.ndarray]:
    """Return each snapshot's rows for the photos that all of them hold, in one order."""
    rows = np.array([it.rows_of(snapshots[0].photos) for it in snapshots])
    return list(rows[:, (rows >= 0).all(axis=0)])


def joined(arrays: Sequence[np.ndarray], rows: Sequence[np.ndarray]) -> np.ndarray:
    """Set these rows of each array side by side."""
    return cast(np.ndarray, _Joined(arrays, rows))


def joined_snapshot(snapshots: Sequence[Snapshot], rows: Sequence[np.ndarray]) -> Snapshot:
    """Return one snapshot with every family's templates, given the `common_rows`."""
    first, templates = snapshots[0], joined([it.templates for it in snapshots], rows)
    return Snapshot(templates, first.photos[rows[0]], first.subjects[rows[0]])
