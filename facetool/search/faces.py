"""The faces that are searched with as one probe."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from facetool.extraction.pipeline import Pipeline
from facetool.extraction.probe import OtherFaces, Probe
from facetool.imaging.conditions import Capture, Condition
from facetool.imaging.quality import Flaws
from facetool.job import Job
from facetool.models.probe_templates import probe_template


@dataclass(frozen=True, eq=False)
class Faces:
    """A probe, and any further stills or frames of the same person."""

    probe: Probe
    others: OtherFaces
    captures: list[Capture]
    flaws: Flaws
    """The worst of any of them."""

    @classmethod
    def assess(cls, probe: Probe, others: OtherFaces, job: Job) -> Self:
        """Judge how each face was captured."""
        captures, flaws = [probe.capture], dict(probe.quality.flaws)
        for other in (open_face() for open_face in job.each("Assessing the faces", others)):
            captures.append(other.capture)
            flaws |= {
                k: level for k, level in other.quality.flaws.items() if flaws.get(k) != "poor"
            }
        return cls(probe, others, captures, flaws)

    @property
    def weights(self) -> np.ndarray:
        """Each face's share of a score, by its quality."""
        weights = np.array([it.weight for it in self.captures])
        return weights / weights.sum()

    @property
    def best(self) -> Capture:
        """That of the face that counts most, which chooses the matcher."""
        return self.captures[int(self.weights.argmax())]

    def templates(self, families: Sequence[tuple[Pipeline, Condition]], job: Job) -> np.ndarray:
        """Return (faces, dimensions) int8, with each family's template side by side."""
        rows = []
        for open_face in job.each("Reading the faces", [lambda: self.probe, *self.others]):
            face = open_face()
            place = face.photo.pixels, face.required_face()
            rows.append(np.concatenate([probe_template(p, *place, c) for p, c in families]))
        return np.array(rows)
