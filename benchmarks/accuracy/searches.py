"""Real searches of throwaway galleries, by probes with a mate and without one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.accuracy.bench import TAGGINGS, Bench, Photos, Setup
from benchmarks.accuracy.figures import Figure, draws_of
from facetool import FacetoolError, Workspace
from facetool.evaluation.estimates import resampled_subjects
from facetool.workspace.probe import Probe

COLUMNS = [
    *(f"No mate, stands out: {tagging} tags" for tagging in TAGGINGS),
    "Mate first",
    "Mate first and stands out",
]


@dataclass(frozen=True, eq=False)
class Trial:
    """One gallery and its probes, as rows of a manifest."""

    gallery: np.ndarray
    probes: np.ndarray


class Searches:
    def __init__(self, bench: Bench, setup: Setup, photos: Photos) -> None:
        self._bench, self._setup, self._photos = bench, setup, photos
        self._opened: dict[int, Probe | None] = {}

    def measure(self, trials: Sequence[Trial], resample_galleries: bool) -> list[Figure]:
        """A figure for each of `COLUMNS`."""
        outcomes = defaultdict(list)
        for number, trial in enumerate(trials):
            with self._bench.workspace(self._setup) as workspace:
                gallery = self._bench.manifest(self._photos.pick(trial.gallery))
                workspace.enroll(gallery, face="central", link=True)
                for row in trial.probes.tolist():
                    subject = self._photos.subjects[row]
                    is_mated = subject in self._photos.subjects[trial.gallery]
                    search = self._with_mate if is_mated else self._without_mate
                    for column, flag in search(workspace, row).items():
                        outcomes[column].append((flag, subject, number))

        people = draws_of(self._photos.subjects)
        galleries = resampled_subjects(len(trials), 1)
        figures = []
        for column in COLUMNS:
            flags, subjects, numbers = np.array(outcomes[column]).T
            weights = people[subjects] * (galleries[numbers] if resample_galleries else 1)
            with np.errstate(invalid="ignore"):
                resampled = flags @ weights / weights.sum(axis=0)
            figures.append(Figure(float(flags.mean()), resampled, len(np.unique(subjects))))
        return figures

    def _without_mate(self, workspace: Workspace, row: int) -> dict[str, bool]:
        probe, tags = self._open(workspace, row), self._photos.records[row].tags
        if probe is None:
            return {}  # Counting a refused probe would flatter the rule.
        return {
            column: workspace.search(probe, retag(tags), top=1).stands_out
            for column, retag in zip(COLUMNS, TAGGINGS.values(), strict=False)
        }

    def _with_mate(self, workspace: Workspace, row: int) -> dict[str, bool]:
        probe, record = self._open(workspace, row), self._photos.records[row]
        if probe is None:
            return dict.fromkeys(COLUMNS[-2:], False)
        result = workspace.search(probe, record.tags, top=1)
        is_first = result.candidates[0].subject == record.subject
        return {COLUMNS[-2]: is_first, COLUMNS[-1]: is_first and result.stands_out}

    def _open(self, workspace: Workspace, row: int) -> Probe | None:
        if row not in self._opened:
            try:
                self._opened[row] = workspace.open_probe(self._photos.records[row].path, "central")
            except FacetoolError:
                self._opened[row] = None
        return self._opened[row]
