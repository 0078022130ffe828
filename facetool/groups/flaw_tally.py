"""How many of the faces being grouped have a poor flaw, and what would undo a squeeze."""

import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from facetool.imaging.quality import Flaws, describe_flaws
from facetool.wording import counted

_NEAR = 0.2


@dataclass(frozen=True)
class FlawTally:
    """A count of the faces with a poor flaw, and of each kind of flaw."""

    faces: int
    kinds: dict[str, int]
    """The number of faces with each poor flaw, by its words."""

    squeezed: dict[str, float]
    """The paths of the files that look squeezed, each with about the stretch that it needs."""

    @classmethod
    def of(cls, flaws: Iterable[Flaws], squeezes: Iterable[tuple[str, float]]) -> Self:
        """Count the flaws. `squeezes` has each squeezed face's path and estimated stretch."""
        poor = [it for it in flaws if describe_flaws(it)]
        kinds = Counter(describe_flaws({aspect: it[aspect]}) for it in poor for aspect in it)
        estimates: dict[str, list[float]] = {}
        for path, stretch in squeezes:
            estimates.setdefault(path, []).append(stretch)
        return cls(
            len(poor),
            {words: count for words, count in kinds.most_common() if words},
            {path: round(statistics.median(it), 2) for path, it in estimates.items()},
        )

    @property
    def stretch(self) -> float | None:
        """The middle one of the squeezed files' factors."""
        return statistics.median_low(self.squeezed.values()) if self.squeezed else None

    def needing_about(self, stretch: float) -> list[str]:
        """List the squeezed files that one factor would serve. Another recorder's may not be."""
        return [path for path, it in self.squeezed.items() if abs(it / stretch - 1) <= _NEAR]

    def __str__(self) -> str:
        if not self.faces:
            return ""
        kinds = ", ".join(f"{count:,} {words}" for words, count in self.kinds.items())
        return (
            f"{counted(self.faces, 'face')} with a flaw that makes strangers look alike: {kinds}."
        )

    def to_dict(self) -> dict[str, Any]:
        squeezed = [{"path": path, "stretch": it} for path, it in self.squeezed.items()]
        return {"faces": self.faces, "kinds": self.kinds, "squeezed": squeezed}
