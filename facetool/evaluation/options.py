"""What an evaluation is asked to do. This module is light, so that a search can start with it."""

from collections.abc import Sequence
from dataclasses import dataclass

from facetool.imaging.face import FaceChoice


@dataclass(frozen=True)
class StudyOptions:
    """Which matchers `Workspace.evaluate` tests, and at which false accept rate (a fraction)."""

    far: float | None = None
    """By default 0.001, or a looser rate if the cohorts are too small to support that."""

    matchers: Sequence[str] = ()
    """By default, the preferred family, `auto` and the baselines; with `split`, the baselines."""

    face: FaceChoice = None
    split: bool = False
    """Train on half of the subjects, and test on the others."""

    features: Sequence[str] = ()
    """The families that `split` trains. By default, the preferred one."""

    seed: int = 0
    keep: bool = False
    """Put the matchers that `split` trains in use."""

    cctv: bool = False
    """Degrade the probes to CCTV grade. Only a study of the gallery can."""
