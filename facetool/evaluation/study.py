"""The paper's study on a manifest, on the gallery, or on another matcher's scores."""

from collections.abc import Sequence
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from facetool.errors import FacetoolError
from facetool.evaluation import checks, faces
from facetool.evaluation.calibrated import StatedFigures
from facetool.evaluation.contenders import Contender, named_contenders, trained_contenders
from facetool.evaluation.gallery_study import evaluate_gallery
from facetool.evaluation.measuring import (
    MatcherResult,
    listed_subject_pairs,
    measure_matrix,
    measure_pairs,
)
from facetool.evaluation.options import StudyOptions
from facetool.evaluation.result import Evaluation
from facetool.evaluation.sampling import Sample
from facetool.evaluation.verification import supported_far
from facetool.extraction.datasets import Dataset, read_dataset
from facetool.extraction.pipeline import Reading
from facetool.gallery.records import Gallery
from facetool.intake.manifest import TablePath, manifest_rows
from facetool.intake.record import Failure, Record
from facetool.intake.score_table import Direction, as_tables, read_scores, source_words
from facetool.job import Job
from facetool.matching.reference import fingerprints
from facetool.matching.selection import AUTO
from facetool.models.families import BASELINES, FOUR_SF, family_named
from facetool.models.registry import Models
from facetool.models.storage import load_fingerprints
from facetool.models.training import Training, TrainingOptions, fit_matchers
from facetool.shipped import MODELS


def evaluate_scores(
    tables: TablePath | Sequence[TablePath],
    far: float | None,
    direction: Direction | None,
    seed: int,
    job: Job,
) -> Evaluation:
    """Measure each cohort from files of another matcher's scores. `far` is a fraction."""
    checks.check_far(far)
    job.report("Reading scores", 0, 1)
    lists, words = read_scores(tables, direction)
    far = far or supported_far(count for pairs in lists for count in listed_subject_pairs(pairs))
    results = [measure_pairs(pairs, far, seed, job) for pairs in lists]
    kind = "distances: lower" if lists[0].is_distance else "similarities: higher"
    notes = [f"The scores were read as {kind} is more alike."]
    limits = ["A score table cannot show what its matcher was trained on, or any failure to enrol."]
    for pairs in lists:
        if (is_failed := np.isnan(pairs.scores)).any():
            mates = int((is_failed & pairs.is_genuine).sum())
            notes.append(
                f"{pairs.matcher} failed to compare {is_failed.sum():,} of {len(is_failed):,} "
                f"pairs: {mates:,} genuine, which count as misses, and "
                f"{is_failed.sum() - mates:,} impostor, which are left out."
            )
    if lists[0].subjects is None:
        limits.append(
            "The table names no subjects, so intervals resample pairs. They are too narrow if "
            "people appear in several pairs."
        )
    source = ", ".join(Path(it).name for it in as_tables(tables))
    return Evaluation(source, far, seed, results, words, notes, limits=limits)


def evaluate_photos(
    models: Models, gallery: Gallery, manifest: TablePath | None, options: StudyOptions, job: Job
) -> Evaluation:
    """Measure matchers on a manifest's photos, or with no manifest on the gallery's."""
    checks.check_far(options.far)
    if not options.split and (options.features or options.keep):
        raise FacetoolError("Only a split trains matchers: --features and --keep need --split.")
    if manifest is None:
        return evaluate_gallery(models, gallery, options, job)
    if options.cctv:
        raise FacetoolError("CCTV-grade probes are made from the gallery, not from a manifest.")
    return _Study(models, manifest, options, job).run()


class _Study:
    """One evaluation of a manifest. It holds one family's templates and one matrix at a time."""

    def __init__(
        self, models: Models, manifest: TablePath, options: StudyOptions, job: Job
    ) -> None:
        self._models, self._options, self._job = models, options, job
        self._table, self._manifest = manifest, Path(manifest)
        self._since = models.sets.audit.count()
        features = (options.features or [models.preferred_family()]) if options.split else []
        self._to_train = list(dict.fromkeys(models.pipeline(name).family for name in features))
        for family in self._to_train:
            family_named(family).require_learner()  # Before any photo is read.
        usual = () if options.split else (models.preferred_family(), AUTO)
        names = options.matchers or (*usual, *BASELINES)
        self._contenders = {it.name: it for name in names for it in named_contenders(models, name)}
        named = (contender.family for contender in self._contenders.values())
        self._families = list(dict.fromkeys([*self._to_train, *named]))
        self._records = checks.read_test_records(manifest, options.far, options.split)
        self._trained: list[Training] = []
        self._hashes: dict[int, str] = {}
        self._is_training = np.zeros(len(self._records), bool)

    def run(self) -> Evaluation:
        options = self._options
        if not options.split:
            self._refuse_overlap()  # By subject, before any photo is read.
        first: Dataset | None = self._first_reading(self._families[0])
        assert first
        failed, records = first.failed, list(compress(self._records, ~self._is_training))
        sample, results = self._sample(records), []
        far = options.far or supported_far(sample.subject_pairs())
        for family in self._families:
            results += self._test_family(family, first, sample, far)
            first = None

        portraits = partial(self._portraits, records)
        tested = enumerate(np.flatnonzero(~self._is_training).tolist())
        hashes = {n: self._hashes[photo] for n, photo in tested if photo in self._hashes}
        means = faces.mean_faces(sample, hashes, portraits, options.seed)
        changes = faces.rank_changes(results, sample, [r.subject for r in records], portraits)
        words = source_words(row.cells for row in manifest_rows(self._table))
        notes = self._notes(failed)
        if changes:
            notes.append("This report shows photos of test subjects. Share it as you would them.")
        half = self._sample(list(compress(self._records, self._is_training)))
        sizes = {cohort: half.count_subjects(photos) for cohort, photos in half.photos.items()}
        kept = self._keep(results) if options.keep else []
        if options.split:
            notes.append(f"Now in use: {', '.join(kept)}." if kept else "No matcher was kept.")
        heading = self._manifest.name, far, options.seed
        return Evaluation(*heading, results, words, notes, failed, sizes, means, changes, kept)

    def _first_reading(self, family: str) -> Dataset:
        """Read every photo, and then split them, since only reading shows which are one file."""
        data = self._read(family, self._records)
        self._hashes = dict(zip(data.positions.tolist(), data.hashes, strict=True))
        if self._options.split:
            self._is_training = self._sample(self._records).training_half(self._hashes)
        self._refuse_overlap()
        usable = [self._records[p] for p in self._hashes if not self._is_training[p]]
        checks.refuse_unmeasurable(self._manifest, usable, data.failed)
        return data

    def _test_family(
        self, family: str, data: Dataset | None, sample: Sample, far: float
    ) -> list[MatcherResult]:
        options, is_tested = self._options, ~self._is_training
        contenders = [it for it in self._contenders.values() if it.family == family]
        if family in self._to_train:
            data = data or self._read(family, self._records)
            chosen = TrainingOptions(seed=options.seed, source=f"half of {self._manifest.name}")
            extractor, origin = self._models.pipeline(family).extractor, f"half of {self._manifest}"
            half = _part(data, self._is_training)
            self._trained.append(fit_matchers(extractor, half, origin, chosen, self._job))
            contenders = trained_contenders(self._models, self._trained[-1].matchers)
        if data is None:
            data = self._read(family, list(compress(self._records, is_tested)))
        elif options.split:
            data = _part(data, is_tested)
        return [self._test(contender, data, sample, far) for contender in contenders]

    def _test(
        self, contender: Contender, data: Dataset, sample: Sample, far: float
    ) -> MatcherResult:
        scores, _ = data.score_all(contender.matcher_for, self._job)
        matchers = [contender.matcher_for(record.tags) for record in data.records]
        stated = StatedFigures.of(matchers, scores, sample.subjects)
        seed = self._options.seed
        result = measure_matrix(contender.name, scores, sample, far, seed, self._job, stated)
        return contender.describe(result)

    def _refuse_overlap(self) -> None:
        for family in self._families:
            if family not in self._to_train:
                trained_on = self._models.sets.trained_on(self._models.pipeline(family).extractor)
                checks.refuse_overlap(self._manifest, family, *self._overlap(trained_on))

    def _overlap(self, trained_on: np.ndarray) -> tuple[list[str], list[str]]:
        """Name the test subjects, and the test photos read so far, with these fingerprints."""
        tested = np.flatnonzero(~self._is_training).tolist()
        subjects = list({self._records[photo].subject for photo in tested})
        photos = {self._hashes[p]: self._records[p].path.name for p in tested if p in self._hashes}
        return (
            list(compress(subjects, np.isin(fingerprints(subjects), trained_on))),
            list(compress(photos.values(), np.isin(fingerprints(photos), trained_on))),
        )

    def _notes(self, failed: list[Failure]) -> list[str]:
        notes = checks.data_notes(self._records, self._hashes, failed)
        if (options := self._options).split:
            notes.append(f"Subjects were split into disjoint halves, with seed {options.seed}.")
        _, in_basis = self._overlap(load_fingerprints(MODELS / FOUR_SF.name))
        if in_basis and FOUR_SF.name in self._families:
            notes.append(
                "Some test photos are among those that the shipped 4sf basis was learned from. It "
                "saw no identities, but 4sf may do better here than on new photos."
            )
        for training in self._trained:
            if skipped := ", ".join(training.skipped):
                family = training.matchers[0].family
                notes.append(f"Too small or alike for a {family} matcher of their own: {skipped}.")
        return notes

    def _read(self, family: str, records: Sequence[Record]) -> Dataset:
        return read_dataset(self._models.pipeline(family), records, self._options.face, self._job)

    def _sample(self, records: Sequence[Record]) -> Sample:
        return Sample([r.subject for r in records], [r.tags for r in records], self._options.seed)

    def _portraits(self, records: Sequence[Record], photos: list[int]) -> dict[int, bytes]:
        """Read the thumbnails of the records at these positions again, where that succeeds."""
        wanted = {photo: records[photo] for photo in photos}
        pipeline, face = self._models.pipeline(self._families[0]), self._options.face
        readings = pipeline.read_records(list(wanted.values()), face, self._job)
        found = zip(wanted, readings, strict=True)
        return {photo: it.thumbnail for photo, (_, it) in found if isinstance(it, Reading)}

    def _keep(self, results: list[MatcherResult]) -> list[str]:
        self._job.report("Saving matchers", 0, 1)
        kept = []
        for it in self._trained:
            extractor = self._models.pipeline(it.matchers[0].family).extractor
            kept += self._models.sets.install(extractor, it.matchers, it.trained_on, self._since)
        versions = {matcher.name: matcher.version for matcher in kept}
        for result in results:
            result.version = versions.get(result.name, result.version)
        return list(versions)


def _part(data: Dataset, is_chosen: np.ndarray) -> Dataset:
    """Return the dataset of the records that are flagged."""
    rows = np.flatnonzero(is_chosen[data.positions])
    records = list(compress(data.records, is_chosen))
    positions = (np.cumsum(is_chosen) - 1)[data.positions[rows]]
    hashes = [data.hashes[row] for row in rows]
    return Dataset(records, positions, data.templates[rows], hashes, data.failed)
