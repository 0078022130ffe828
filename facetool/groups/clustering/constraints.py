"""What is known before any score: tracks, faces seen together, and the analyst's decisions."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from facetool.imaging.quality import Flaws
from facetool.intake.video import Track
from facetool.rates.confounding import is_unreliable


@dataclass(frozen=True)
class Appearance:
    """Where a face was seen. Two copies of one file must have different `file`s."""

    file: Hashable
    track: Track | None = None
    flaws: Flaws = field(default_factory=dict, hash=False)
    page: int | None = None

    @property
    def picture(self) -> Hashable:
        """Its photo or video. The pages of a file are separate photos."""
        return self.file, self.page


@dataclass(frozen=True)
class Decisions:
    """The analyst's decisions, as rows of the templates. They override every score."""

    fixed: Sequence[Sequence[int]] = ()
    """Disjoint groups that stay whole. Other faces may join one, but no two are merged."""

    alone: Sequence[int] = ()
    """Rows that stay ungrouped."""


NO_DECISIONS = Decisions()


@dataclass
class Ties:
    """What bars a set of faces from joining another."""

    is_fixed: bool = False
    is_alone: bool = False
    seen: dict[Hashable, list[Track | None]] = field(default_factory=dict)

    def bars(self, other: Self) -> bool:
        """Tell whether a decision, or being seen at the same moment, keeps two sets apart."""
        if self.is_alone or other.is_alone or (self.is_fixed and other.is_fixed):
            return True
        few, many = sorted([self.seen, other.seen], key=len)
        return any(
            one is None or two is None or one.overlaps(two)
            for file, tracks in few.items()
            for two in many.get(file, ())
            for one in tracks
        )

    def absorb(self, other: Self) -> None:
        """Take on the ties of a set that is merged into this one."""
        self.is_fixed |= other.is_fixed
        self.is_alone |= other.is_alone
        for file, tracks in other.seen.items():
            self.seen.setdefault(file, []).extend(tracks)


class Constraints:
    """The units in which `count` faces are grouped: a face in a photo, or a track's frames.

    A track is parted where the analyst has treated its frames differently.
    """

    def __init__(
        self,
        count: int,
        appearances: Sequence[Appearance] | None = None,
        decisions: Decisions = NO_DECISIONS,
    ) -> None:
        if appearances is not None and len(appearances) != count:
            raise ValueError("there must be one appearance for each template")
        self._appearances = appearances
        self._fixed = np.full(count, -1)
        for number, rows in enumerate(decisions.fixed):
            self._fixed[list(rows)] = number
        self._alone = set(decisions.alone)
        numbers: dict[Hashable, int] = {}
        keys = map(self._unit_key, range(count))
        self.units = np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)
        """The unit of each row."""

        self.first_rows = np.unique(self.units, return_index=True)[1]
        self.fixed = self._fixed[self.first_rows]
        """The fixed group of each unit, or -1."""

        self.is_unreliable = np.zeros(len(numbers), bool)
        """For each unit, whether it is covered or degraded, and so like any impostor who is too."""

        flawed = [row for row, it in enumerate(appearances or ()) if is_unreliable(it.flaws)]
        self.is_unreliable[self.units[flawed]] = True

    def ties(self, unit: int) -> Ties:
        """Return the ties of one unit, which the caller may change."""
        row = int(self.first_rows[unit])
        place = self._appearances[row] if self._appearances else None
        seen = {place.picture: [place.track]} if place else {}
        return Ties(bool(self._fixed[row] >= 0), row in self._alone, seen)

    def _unit_key(self, row: int) -> Hashable:
        place = self._appearances[row] if self._appearances else None
        if not (place and place.track) or row in self._alone:
            return row
        return place.file, place.track.number, int(self._fixed[row])
