"""Train a family's balanced and cohort matchers, validated on subject-disjoint folds."""

import importlib
import os
from collections.abc import Collection, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np

from facetool.errors import FacetoolError
from facetool.imaging.blas import one_blas_thread
from facetool.job import Job
from facetool.matching.calibration import MIN_FALSE_MATCHES, Calibration, cllr
from facetool.matching.card import Accuracy, Card, Gain
from facetool.matching.cohorts import MIN_SUBJECTS, Population
from facetool.matching.learners import Learner, Setting
from facetool.matching.matcher import Matcher
from facetool.matching.pairs import PairScores
from facetool.matching.scorer import Scorer, score_all_pairs
from facetool.tags import EVERYONE, Cohort, cohort_words

FOLDS = 4
_MOST_PHOTOS_A_FOLD = 2000
_FEWEST_TO_LEAN_ON = 100
_Z_95 = 1.96


def train_matchers(
    learner: Learner, source: str, job: Job, only: Collection[str] | None = None
) -> tuple[list[Matcher], dict[str, str]]:
    """Train the matchers, the balanced one first, and say why each other cohort got none.

    `source` names the data in cards. `only` limits the cohorts to those named.
    """
    cohorts, skipped = _trainable_cohorts(learner.population, only)
    # The matrices are small, so a fold on each core beats BLAS's threads, and the result is then
    # the same on any number of cores.
    pool = ThreadPoolExecutor(min(FOLDS, os.cpu_count() or 1))
    try:
        # The limit reaches SciPy's own BLAS only once it is loaded, which takes a second.
        job.result_of(pool.submit(importlib.import_module, "sklearn.covariance"))
        with one_blas_thread():
            trainer = _Trainer(learner, source, cohorts, job, pool)
            return [trainer.train(cohort) for cohort in (EVERYONE, *cohorts)], skipped
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # A cancelled job does not wait for a fit.


def _trainable_cohorts(
    population: Population, only: Collection[str] | None
) -> tuple[list[Cohort], dict[str, str]]:
    large = population.large_cohorts()
    wanted = {cohort_words(name): name for name in only or ()}
    if unknown := wanted.keys() - {cohort_words(cohort.name) for cohort in population.photos}:
        raise FacetoolError(f"no training photo is in the cohort '{wanted[unknown.pop()]}'")
    cohorts: list[Cohort] = []
    skipped = {}
    for cohort in (*large, *sorted(population.photos.keys() - {EVERYONE, *large})):
        if only is not None and cohort_words(cohort.name) not in wanted:
            continue
        size = len(population.photos[cohort])
        parts = [part for part in cohorts if set(part.labels) < set(cohort.labels)]
        if cohort not in large:
            skipped[cohort.name] = (
                f"too small to validate, with {population.repeated(cohort).sum()} of the "
                f"{MIN_SUBJECTS} subjects needed who have two or more photos"
            )
        elif twin := next((p for p in parts if len(population.photos[p]) == size), None):
            skipped[cohort.name] = f"it has the same photos as {twin.name}"
        else:
            cohorts.append(cohort)
    return cohorts, skipped


class _Trainer:
    def __init__(
        self, learner: Learner, source: str, cohorts: list[Cohort], job: Job, pool: Executor
    ) -> None:
        self._learner, self._source, self._cohorts, self._job = learner, source, cohorts, job
        self._population, self._pool = learner.population, pool
        self._fold_of_subject = self._population.folds(FOLDS, learner.seed)
        self._done = 0
        self._balanced_setting = learner.balanced_settings()[0]
        self._balanced_pairs: dict[Cohort, PairScores] = {}

    def train(self, cohort: Cohort) -> Matcher:
        """Train one matcher. The balanced one must come first, as the others build on it."""
        is_balanced = cohort == EVERYONE
        settings = self._learner.balanced_settings()
        if not is_balanced:
            settings = self._learner.cohort_settings(self._balanced_setting)
            # So few subjects could not reveal the harm that leaning on them does.
            if self._population.repeated(cohort).sum() < _FEWEST_TO_LEAN_ON:
                settings.sort(key=lambda setting: setting != self._balanced_setting)
        setting = self._choose(cohort, settings)
        # A cohort matcher may be picked for any probe, so its card covers other cohorts too.
        tested = [c for c in self._cohorts if is_balanced or c == cohort or len(c.labels) == 1]
        pairs = self._held_out(cohort, setting, [EVERYONE, *tested], is_draft=False)
        if is_balanced:
            self._balanced_setting, self._balanced_pairs = setting, pairs
        elif self._balanced_setting in settings and self._does_harm(cohort, pairs[cohort]):
            # With the balanced projection, the cohort still gains a scale of its own.
            setting = self._balanced_setting
            pairs = self._held_out(cohort, setting, [EVERYONE, *tested], is_draft=False)

        tagged = f" tagged {cohort.name}" if cohort.labels else ""
        people = f"{pairs[cohort].subjects:,} subjects{tagged} in {self._source}, held out"
        calibration = Calibration.measure(pairs[cohort], people)
        scale = calibration.standard_scale()
        everybody = np.ones(self._population.size, bool)
        fitting = self._pool.submit(self._learner.fit, cohort, everybody, setting, is_draft=False)
        scorer = self._job.result_of(fitting).rescaled(*scale)
        card = self._card(cohort, setting, pairs, calibration)
        self._done += 1
        family = self._learner.extractor.name
        return Matcher(family, cohort, scorer, calibration.rescaled(*scale), card)

    def _does_harm(self, cohort: Cohort, pairs: PairScores) -> bool:
        return _gain(pairs, self._balanced_pairs[cohort]).interval[1] < 0

    def _choose(self, cohort: Cohort, settings: Sequence[Setting]) -> Setting:
        """Choose the first setting, unless another beats it by more than the noise."""
        if len(settings) == 1:
            return settings[0]
        trials = [self._held_out(cohort, s, [cohort], is_draft=True)[cohort] for s in settings]
        return settings[int(np.argmax([_gain(trial, trials[0]).interval[0] for trial in trials]))]

    def _held_out(
        self, cohort: Cohort, setting: Setting, tested: list[Cohort], is_draft: bool
    ) -> dict[Cohort, PairScores]:
        """Score the pairs of each tested cohort, by matchers that never saw their subjects."""

        def score_fold(fold: int) -> list[PairScores]:
            scorer = self._learner.fit(cohort, self._fold_of_subject != fold, setting, is_draft)
            return [self._fold_pairs(scorer, other, fold) for other in tested]

        folds = []
        for scoring in [self._pool.submit(score_fold, fold) for fold in range(FOLDS)]:
            self._job.report("Training matchers", self._done, len(self._cohorts) + 1)
            folds.append(self._job.result_of(scoring))
        return {c: PairScores.pooled([fold[n] for fold in folds]) for n, c in enumerate(tested)}

    def _fold_pairs(self, scorer: Scorer, cohort: Cohort, fold: int) -> PairScores:
        photos = self._population.photos[cohort]
        photos = photos[self._fold_of_subject[self._population.subjects[photos]] == fold]
        subjects = self._population.subjects[photos]
        # Where there are too many, keep whole subjects, and first those who give genuine pairs.
        is_single = ~self._population.repeated(cohort)[subjects]
        kept = np.lexsort([self._learner.shuffled[subjects], is_single])[:_MOST_PHOTOS_A_FOLD]
        scores = score_all_pairs(scorer, self._learner.templates[photos[kept]])
        return PairScores.from_matrix(scores, subjects[kept])

    def _card(
        self, cohort: Cohort, setting: Setting, pairs: dict[Cohort, PairScores], own: Calibration
    ) -> Card:
        comparison = {}
        if cohort != EVERYONE:
            balanced = self._balanced_pairs[cohort]
            gain = _gain(pairs[cohort], balanced, places=4)
            comparison = {"balanced_held_out": accuracy_of(balanced), "gain": gain}
        return Card(
            training_data=self._source,
            subjects=int(self._population.members(cohort).sum()),
            subjects_with_two_photos=int(self._population.repeated(cohort).sum()),
            photos=len(self._population.photos[cohort]),
            settings={**setting, "seed": self._learner.seed},
            validation=f"{FOLDS} subject-disjoint folds",
            held_out={c.name: accuracy_of(scores) for c, scores in pairs.items()},
            cllr=round(_cllr(pairs[cohort], own), 4),
        ).model_copy(update=comparison)


def _gain(pairs: PairScores, baseline: PairScores, places: int = 15) -> Gain:
    """Measure the mean fall in the log10 false match rate at a genuine pair's score.

    That is the area between two ROC curves on a log axis, which is steadier than any one point.
    """
    floor = max(1 / pairs.subject_pairs, 1e-4)
    new, old = (np.log10(np.maximum(p.genuine_rates(), floor)) for p in (pairs, baseline))
    mean, error = pairs.mean_and_error(old - new)
    low, mean, high = (round(mean + side * _Z_95 * error, places) for side in (-1, 0, 1))
    return Gain(mean=mean, interval=(low, high))


def accuracy_of(pairs: PairScores) -> Accuracy:
    """Measure the true accept rate at the strictest of the usual FARs that the pairs support."""
    far = next((f for f in (1e-3, 1e-2) if f * pairs.subject_pairs >= MIN_FALSE_MATCHES), 0.1)
    tar, error = pairs.mean_and_error((pairs.genuine_rates() <= far).astype(float))
    # Wilson's interval, which keeps a width at 0 and 1, on as many pairs as the error is worth.
    count = tar * (1 - tar) / error**2 if error else max(len(np.unique(pairs.genuine_subject)), 1)
    pull = _Z_95**2 / count
    half_width = _Z_95 * np.sqrt((tar * (1 - tar) + pull / 4) / count)
    low, high = (round((tar + pull / 2 + side * half_width) / (1 + pull), 4) for side in (-1, 1))
    return Accuracy(subjects=pairs.subjects, far=far, tar=round(tar, 4), interval=(low, high))


def _cllr(pairs: PairScores, calibration: Calibration) -> float:
    genuine, impostor = map(calibration.log10_likelihood_ratio, (pairs.genuine, pairs.impostor))
    return cllr(genuine, impostor, np.full(len(impostor), 1 / len(impostor)))
