"""Cohort training on synthetic features, for which no photos here are numerous enough."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.figures import Comparison, Figure, gain, table, true_accepts
from facetool import Job, Tags
from facetool.extraction.datasets import Dataset
from facetool.features.extractor import Extractor, Metric, quantise
from facetool.imaging.face import Face
from facetool.intake.record import Record
from facetool.matching.scorer import score_all_pairs
from facetool.matching.selection import select_by_tags
from facetool.models.training import TrainingOptions, fit_matchers

TRAINING_SUBJECTS = {"black": 3975, "white": 3975, "hispanic": 50}
TEST_SUBJECTS, DIMENSIONS, FAR = 1000, 128, 1e-3
PHOTOS_A_SUBJECT = 2
# The trainer knows a 4SF family by its name, and takes any other for an embedding.
LEARNERS: dict[str, Metric] = {"4sf": "cosine", "embedding": "euclidean"}
_STEP = 0.07
_NUISANCE_TO_IDENTITY = 1.6  # Far enough from a TAR of 0 or 1 for a gain or a loss to show.


class StandInExtractor(Extractor):
    def __init__(self, name: str, dimensions: int) -> None:
        self.name, self.key, self.metric = name, name, LEARNERS[name]
        self.step = np.full(dimensions, _STEP, np.float32)

    def template(self, pixels: np.ndarray, face: Face) -> np.ndarray:
        raise NotImplementedError("synthetic subjects have no photos")


class SyntheticCohorts:
    """Gaussian subjects and photos. `own_share` of each covariance is the cohort's alone."""

    def __init__(self, names: list[str], dimensions: int, own_share: float, seed: int) -> None:
        self._random, self._dimensions = np.random.default_rng(seed), dimensions
        shared = self._covariances()
        self._axes = {
            name: np.linalg.cholesky((1 - own_share) * shared + own_share * self._covariances())
            for name in names
        }
        self._means = {name: own_share * self._random.normal(size=dimensions) / 2 for name in names}

    def sample(self, cohort: str, subjects: int) -> np.ndarray:
        """Templates of people never drawn before, each one's photos in consecutive rows."""
        identity_axes, nuisance_axes = self._axes[cohort]
        people = self._random.normal(size=(subjects, self._dimensions)) @ identity_axes.T
        faces = np.repeat(people, PHOTOS_A_SUBJECT, axis=0) + self._means[cohort]
        faces += _NUISANCE_TO_IDENTITY * self._random.normal(size=faces.shape) @ nuisance_axes.T
        return quantise(faces, np.array(_STEP))

    def _covariances(self) -> np.ndarray:
        """Of identity and of nuisance, each with a decaying spectrum along random axes."""
        axes = np.linalg.qr(self._random.normal(size=(2, self._dimensions, self._dimensions)))[0]
        spectrum = np.geomspace(1, 0.05, self._dimensions)
        return axes * (spectrum / spectrum.mean()) @ axes.transpose(0, 2, 1)


@dataclass(frozen=True)
class Outcome:
    """TAR on fresh subjects of one cohort."""

    chosen: str
    balanced: Figure
    auto: Figure

    @property
    def gain(self) -> Comparison:
        return gain(self.auto, self.balanced)


def train_and_test(
    learner: str,
    sizes: Mapping[str, int],
    own_share: float,
    dimensions: int = DIMENSIONS,
    test_subjects: int = TEST_SUBJECTS,
    seed: int = 0,
) -> dict[str, Outcome]:
    cohorts = SyntheticCohorts(list(sizes), dimensions, own_share, seed)
    records = [
        Record(Path(), f"{race}-{number}", tags=Tags(race=race))
        for race, size in sizes.items()
        for number in np.repeat(np.arange(size), PHOTOS_A_SUBJECT)
    ]
    templates = np.vstack([cohorts.sample(race, size) for race, size in sizes.items()])
    rows = np.arange(len(records))
    data = Dataset(records, rows, templates, [str(row) for row in rows], [])
    extractor = StandInExtractor(learner, dimensions)
    matchers = fit_matchers(extractor, data, "planted", TrainingOptions(seed=seed), Job()).matchers

    subjects, outcomes = np.repeat(np.arange(test_subjects), PHOTOS_A_SUBJECT), {}
    for race in sizes:
        fresh = cohorts.sample(race, test_subjects)
        chosen = select_by_tags(matchers, Tags(race=race)).matcher
        balanced, auto = (
            true_accepts(score_all_pairs(matcher.scorer, fresh), subjects, FAR)
            for matcher in (matchers[0], chosen)
        )
        outcomes[race] = Outcome(chosen.name, balanced, auto)
    return outcomes


def tables(bench: Bench) -> Iterator[str]:
    yield table(
        f"Synthetic cohorts: TAR at 0.1% FAR on {TEST_SUBJECTS:,} fresh subjects of each",
        ["Learner", "Cohort's own share", "Subjects", "Balanced", "`auto`", "Gain, points"],
        (
            [learner, own_share, f"{TRAINING_SUBJECTS[race]:,}", it.balanced, it.auto, it.gain]
            for learner in LEARNERS
            for own_share in (0.5, 0)
            for race, it in train_and_test(learner, TRAINING_SUBJECTS, own_share).items()
        ),
    )
