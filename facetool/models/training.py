"""Training a family's matchers from a dataset."""

from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from facetool.errors import FileError
from facetool.extraction.datasets import Dataset, gallery_dataset, read_dataset
from facetool.extraction.index import Index
from facetool.features.extractor import Extractor
from facetool.imaging.conditions import GOOD
from facetool.imaging.face import FaceChoice
from facetool.intake.manifest import TablePath, read_manifest
from facetool.intake.record import Failure
from facetool.job import Job
from facetool.matching.cohorts import MIN_SUBJECTS, Population, cohort_photos
from facetool.matching.from_gallery import has_enough_mates
from facetool.matching.matcher import Matcher
from facetool.matching.reference import FEWEST_PEOPLE, fingerprints
from facetool.matching.selection import FEWEST_IN_A_COHORT
from facetool.matching.training import train_matchers
from facetool.models.families import family_named
from facetool.models.from_gallery import learn
from facetool.models.gallery_reference import freeze_reference
from facetool.models.matcher_sets import MatcherSets


@dataclass(frozen=True)
class TrainingOptions:
    """What `Workspace.train` trains, and how its cards name the data."""

    cohorts: Collection[str] | None = None
    """Train only these. By default, every cohort that is large enough."""

    seed: int = 0
    source: str | None = None
    """What cards and likelihood ratios call the data. By default, the manifest's name."""

    credit: str | None = None


@dataclass(frozen=True)
class Training:
    """The matchers that were trained, and the reason for each cohort that got none."""

    matchers: list[Matcher]
    skipped: dict[str, str]
    failed: list[Failure]
    trained_on: np.ndarray = field(repr=False)
    """Fingerprints of the subjects and photos."""

    notes: list[str]
    replaced: tuple[str, ...] = ()

    @property
    def replacement_note(self) -> str | None:
        if not self.replaced:
            return None
        return (
            f"They replace {', '.join(self.replaced)}, and may do worse on photos unlike the "
            f"training set. `facetool models reset {self.matchers[0].family}` goes back to the "
            "family's own."
        )

    @property
    def skipped_lines(self) -> list[str]:
        """Cohorts with the same reason share a line."""
        cohorts = defaultdict(list)
        for name, reason in self.skipped.items():
            cohorts[reason].append(name)
        return [f"No matcher for {', '.join(names)}: {why}." for why, names in cohorts.items()]

    def summary(self) -> str:
        """Say what was trained, skipped and left unused, a line each."""
        lines = [f"Trained and now in use: {', '.join(m.name for m in self.matchers)}."]
        lines += [self.replacement_note] if self.replacement_note else []
        lines += [f"Check {note}." for note in self.notes]
        lines += self.skipped_lines
        lines += [f"Not used: {failure.path}: {failure.reason}." for failure in self.failed[:50]]
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        return {
            "matchers": [matcher.name for matcher in self.matchers],
            "skipped": [{"cohort": name, "reason": why} for name, why in self.skipped.items()],
            "notes": self.notes,
            "failed": [failure.to_dict() for failure in self.failed],
        }


def train_family(
    sets: MatcherSets,
    index: Index,
    manifest: TablePath | None,
    face: FaceChoice,
    options: TrainingOptions,
    job: Job,
) -> Training:
    """Train on a manifest, or else on the gallery, and put the matchers in use."""
    pipeline = index.pipeline
    family_named(pipeline.family).require_learner()  # Before any photo is read.
    index.gallery.database.require_writable()
    since = sets.audit.count()
    if manifest is None:
        data, snapshot = gallery_dataset(index, job), index.store.snapshot()
        can_learn = family_named(pipeline.family).adapts and snapshot.subject_count >= FEWEST_PEOPLE
        if can_learn and not has_enough_mates(snapshot.subjects):
            return _from_single_photos(sets, index, data, job)
        source = options.source or f"the gallery of {index.gallery.folder.name}"
        options = replace(options, source=source)
    else:
        records = [record.requiring_subject() for record in read_manifest(manifest)]
        data = read_dataset(pipeline, records, face, job)
    origin = str(manifest or index.gallery.folder)
    trained = fit_matchers(pipeline.extractor, data, origin, options, job)
    before: list[Matcher] = []
    with suppress(FileError):  # Training is a way to replace a damaged set.
        before = sets.in_use(pipeline.extractor)
    replaced = tuple(matcher.name for matcher in before if matcher.card.is_trained)
    installed = sets.install(pipeline.extractor, trained.matchers, trained.trained_on, since)
    return replace(trained, matchers=installed, replaced=replaced)


def _from_single_photos(sets: MatcherSets, index: Index, data: Dataset, job: Job) -> Training:
    """Learn now what a tagged search would otherwise wait for."""
    extractor = index.pipeline.extractor
    if sets.folder_of(extractor) is None:
        freeze_reference(sets, index, index.store.snapshot())
    learn(sets, [index], GOOD, job)
    matchers = [*sets.in_use(extractor), *sets.learned(extractor, GOOD)]
    tagged = cohort_photos([record.tags for record in data.enrolled])
    why = f"it takes {FEWEST_IN_A_COHORT} subjects, who are not all of a broader cohort's"
    left_out = sorted(tagged.keys() - {matcher.cohort for matcher in matchers})
    skipped = {cohort.name: why for cohort in left_out if len(cohort.labels) == 1}
    return Training(matchers, skipped, data.failed, np.empty(0, np.uint64), data.notes)


def fit_matchers(
    extractor: Extractor, data: Dataset, origin: str, options: TrainingOptions, job: Job
) -> Training:
    """Train matchers, and store nothing. `origin` names the data in a refusal."""
    records = data.enrolled
    # A file listed twice would pose as a perfect match of its subject.
    rows = list({(r.subject, data.hashes[row]): row for row, r in enumerate(records)}.values())
    subjects = [records[row].subject for row in rows]
    repeated = sum(count > 1 for count in Counter(subjects).values())
    if repeated < MIN_SUBJECTS:
        unusable = "".join(
            f". {len(data.failed):,} photos could not be used, the first being {f.path}: {f.reason}"
            for f in data.failed[:1]
        )
        raise FileError(
            origin,
            f"too little training data: {repeated} subjects have two or more usable photos, and "
            f"training needs {MIN_SUBJECTS}{unusable}",
        )
    population = Population(
        subjects, [records[row].tags for row in rows], [data.hashes[row] for row in rows]
    )
    learner = family_named(extractor.name).require_learner()(
        extractor, data.templates[rows], population, options.seed
    )
    source = options.source or Path(origin).name
    matchers, skipped = train_matchers(learner, source, job, options.cohorts)
    if options.credit:
        credit = {"credit": options.credit}
        matchers = [replace(m, card=m.card.model_copy(update=credit)) for m in matchers]
    trained_on = np.unique(fingerprints([*subjects, *data.hashes]))
    return Training(matchers, skipped, data.failed, trained_on, data.notes)
