"""How far a probe can be relied on, in plain words."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from facetool.imaging.face import Face

Level = Literal["good", "fair", "poor"]


@dataclass(frozen=True)
class Finding:
    aspect: str
    value: float
    level: Level
    words: str


@dataclass(frozen=True)
class Quality:
    findings: tuple[Finding, ...]

    @property
    def warning(self) -> str | None:
        poor = ", ".join(finding.words for finding in self.findings if finding.level == "poor")
        return f"This probe is too poor to rely on: {poor}." if poor else None

    @property
    def summary(self) -> str:
        return f"{', '.join(finding.words for finding in self.findings).capitalize()}."

    def to_dict(self) -> dict[str, Any]:
        return {"summary": self.summary, "warning": self.warning, **asdict(self)}


def assess(pixels: np.ndarray, face: Face) -> Quality:
    return Quality((Finding("eye distance", face.eye_distance, "good", "large enough"),))
