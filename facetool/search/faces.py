"""The faces that are searched with as one probe."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from facetool.extraction.pipeline import Pipeline
from facetool.extraction.probe import Probe
from facetool.imaging.blas import one_blas_thread
from facetool.imaging.conditions import PROFILE, Capture, Condition
from facetool.imaging.decode import Photo
from facetool.imaging.quality import Flaws
from facetool.job import Job
from facetool.models.probe_templates import probe_template
from facetool.search.pool import Pool, PooledFace


class PhotoShare(NamedTuple):
    """One of a search's photos, and how much of each score is its own."""

    path: str
    sha256: str | None
    """None once it has been expunged."""

    share: float


@dataclass(frozen=True, eq=False)
class Faces:
    """A probe, and any further stills or frames of the same person."""

    probe: Probe
    pool: Pool | None
    captures: list[Capture]
    flaws: Flaws
    """The worst of any of them."""

    @classmethod
    @one_blas_thread()
    def assess(cls, probe: Probe, pool: Pool | None, job: Job) -> Self:
        """Judge how each face was captured."""
        captures, flaws = [probe.capture], dict(probe.quality.flaws)
        others = pool.others if pool else []
        for other in (it.open() for it in job.each("Assessing the faces", others)):
            captures.append(other.capture)
            flaws |= {
                k: level for k, level in other.quality.flaws.items() if flaws.get(k) != "poor"
            }
        return cls(probe, pool, captures, flaws)

    @property
    def others(self) -> list[PooledFace]:
        return self.pool.others if self.pool else []

    @property
    def shares(self) -> list[PhotoShare]:
        """Each face's photo and its share of a score, the probe's first."""
        photos: list[Photo | PooledFace] = [self.probe.photo, *self.others]
        pairs = zip(photos, self.weights.tolist(), strict=True)
        return [PhotoShare(it.name, it.sha256, share) for it, share in pairs]

    @property
    def weights(self) -> np.ndarray:
        """Each face's share of a score, by its quality."""
        weights = np.array([it.weight for it in self.captures])
        return weights / weights.sum()

    @property
    def best(self) -> Capture:
        """That of the face that counts most, which chooses the matcher."""
        return self.captures[int(self.weights.argmax())]

    @property
    def is_turned(self) -> bool:
        """Whether a head is turned far. That is no flaw, since it makes no strangers look alike."""
        findings = self.probe.quality.findings
        is_poor = any(it.aspect == "pose" and it.level == "poor" for it in findings)
        return is_poor or any(it.condition == PROFILE for it in self.captures)

    @one_blas_thread()
    def templates(self, families: Sequence[tuple[Pipeline, Condition]], job: Job) -> np.ndarray:
        """Return (faces, dimensions) int8, with each family's template side by side."""
        rows, openers = [], [lambda: self.probe, *(it.open for it in self.others)]
        for open_face in job.each("Reading the faces", openers):
            face = open_face()
            rows.append(np.concatenate([template_of(face, *it) for it in families]))
        return np.array(rows)


def template_of(probe: Probe, pipeline: Pipeline, condition: Condition) -> np.ndarray:
    """Return a probe's template for a condition, making it unless a worker has."""
    if (known := probe.templates.get((pipeline.key, condition.name))) is not None:
        return known
    return probe_template(pipeline, probe.photo.pixels, probe.required_face(), condition)
