"""`Workspace`: everything that facetool does, without Qt, for the window and the commands."""

import functools
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import platformdirs

from facetool.audit.entry import Entry
from facetool.audit.events.gallery import PhotoViewed
from facetool.audit.events.models import Evaluated
from facetool.audit.events.workspace import Shared
from facetool.audit.log import AuditLog
from facetool.audit.queries import LoggedSearch
from facetool.audit.reading import LogLine, log_lines
from facetool.audit.verification import AuditCheck
from facetool.cases.api import Cases
from facetool.cases.holds import refuse_if_cited
from facetool.cases.screening import Screener
from facetool.cases.searching import CaseSearcher
from facetool.cases.store import CaseStore
from facetool.cases.unblinding import record_unblindings
from facetool.enrolment.enroller import Enroller
from facetool.enrolment.outcome import Enrolment
from facetool.enrolment.review_queue import ReviewQueue
from facetool.evaluation.options import StudyOptions
from facetool.extraction.probe import Probe, open_probe
from facetool.files import DATABASE_NAME
from facetool.gallery.records import Gallery, GalleryPhoto
from facetool.imaging.decode import IMAGE_EXTENSIONS, Photo
from facetool.imaging.edit import Edit
from facetool.imaging.face import FaceChoice
from facetool.imaging.pages import holds_pictures
from facetool.imaging.quality import Flaws
from facetool.intake.pair_table import Pair, read_pairs, with_age
from facetool.intake.record import Eyes
from facetool.intake.sources import Source, gather
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.matching.selection import AUTO, MatcherChoice
from facetool.models.on_gallery import measure_families
from facetool.models.registry import Models
from facetool.models.training import Training, TrainingOptions, train_family
from facetool.search.documents import (
    DEFAULT_RATES,
    CheckRates,
    DocumentCheck,
    DocumentChecker,
    DocumentChecks,
    write_checks,
)
from facetool.search.duplicates import Duplicates
from facetool.search.matrix import ScoreMatrix, score_manifest
from facetool.search.one_to_many import search_gallery, search_history
from facetool.search.one_to_one import Reference, open_enrolled, verify_pair
from facetool.search.pool import Stills, open_stills
from facetool.search.preparation import Preparer
from facetool.search.query import DEFAULT_TOP, Query
from facetool.search.rank_changes import RankChanges, rank_changes
from facetool.search.results import SearchResult, Verification
from facetool.store.database import is_outdated
from facetool.tags import NO_TAGS, Tags
from facetool.workspace.access import prepare_folder, share_folder
from facetool.workspace.expunging.case_deletion import delete_case
from facetool.workspace.expunging.expunger import Expunger
from facetool.workspace.expunging.held_models import release_sets
from facetool.workspace.expunging.plan import Expunction, Passage
from facetool.workspace.opening import open_database
from facetool.workspace.records import Records
from facetool.workspace.upkeep.backup import Backup, back_up
from facetool.workspace.upkeep.check import check_workspace, finish_interrupted_work
from facetool.workspace.upkeep.check_records import verify_record
from facetool.workspace.upkeep.findings import WorkspaceCheck
from facetool.workspace.upkeep.restore import Restoration, RestorePlan, plan_restore, restore
from facetool.workspace.watching import Watch

if TYPE_CHECKING:  # These are imported on use, so that a search starts without them.
    from facetool.cases.exports import CaseExports
    from facetool.evaluation.result import Evaluation
    from facetool.intake.score_table import Direction
    from facetool.workspace.groups import Groups
    from facetool.workspace.probes import Probes

FilePath = str | os.PathLike[str]


def default_folder() -> Path:
    """Return FACETOOL_WORKSPACE, or else the workspace in the user's data folder."""
    chosen = os.environ.get("FACETOOL_WORKSPACE")
    return Path(chosen) if chosen else platformdirs.user_data_path("facetool", False) / "workspace"


def _located(folder: FilePath | None) -> Path:
    return Path(os.path.expanduser(folder or default_folder())).absolute()  # noqa: PTH111


def _named(examiner: str | None) -> str | None:
    return examiner or os.environ.get("FACETOOL_EXAMINER")


def _follow_entry(audit: AuditLog, entry: Entry) -> None:
    record_unblindings(audit, entry)
    release_sets(audit, entry)


class Workspace:
    """A folder with a gallery, its models, its cases and the audit log, created on first use.

    Refused input raises `FacetoolError`. A long call takes a `Job`, for progress and cancelling.
    `examiner` is the name on the record: by default FACETOOL_EXAMINER, else the OS account.
    `scheduler` is the address of a Dask cluster, which then reads every batch of photos.
    Without `create`, a folder that is not a workspace is refused.
    `job` follows the upgrade of an older workspace, which cancelling leaves as it was.
    """

    def __init__(
        self,
        folder: FilePath | None = None,
        examiner: str | None = None,
        *,
        scheduler: str | None = None,
        create: bool = True,
        job: Job | None = None,
    ) -> None:
        self.folder = _located(folder)
        prepare_folder(self.folder, create)
        self._database = open_database(self.folder / DATABASE_NAME, _named(examiner), job=job)
        self.audit = AuditLog(self._database, _named(examiner), _follow_entry)
        self.gallery = Gallery(self._database, self.folder)
        self.models = Models(self.audit, self.folder / "models", scheduler, refuse_if_cited)
        self._preparer = Preparer(self.gallery, self.models, self.audit)
        self._expunger = Expunger(self.audit, self.gallery, self.models)
        self._case_searcher = CaseSearcher(CaseStore(self.audit, self.gallery), self._preparer)
        self.cases = Cases(self._case_searcher, lambda: finish_interrupted_work(self.gallery))
        self.records = Records(self.gallery, self.models, self.audit)
        self.duplicates, self.unsolved = Duplicates(self._preparer), Screener(self._case_searcher)
        self._watch = Watch(self.gallery, self.duplicates, self.unsolved).over
        self.review_queue = ReviewQueue(self.gallery, self.models, self.audit, self._watch)
        finish_interrupted_work(self.gallery)

    @staticmethod
    def needs_upgrade(folder: FilePath | None = None) -> bool:
        """Say whether opening this workspace would upgrade it."""
        return is_outdated(_located(folder) / DATABASE_NAME)

    @functools.cached_property
    def exports(self) -> "CaseExports":
        """Reports, candidate lists and archives of cases."""
        from facetool.cases.exports import CaseExports

        return CaseExports(self._case_searcher.store, self.models)

    @functools.cached_property
    def groups(self) -> "Groups":
        """Photos and videos, grouped by person."""
        from facetool.workspace.groups import Groups

        return Groups(self._case_searcher)

    @functools.cached_property
    def probes(self) -> "Probes":
        """Videos as probes, and batches of probes."""
        from facetool.workspace.probes import Probes

        return Probes(self._case_searcher)

    def close(self) -> None:
        """Close the database. A `with` block does this on leaving."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def enroll(
        self,
        *sources: Source,
        face: FaceChoice = None,
        link: bool = False,
        accept_changes: bool = False,
        job: Job | None = None,
    ) -> Enrolment:
        """Add photos, folders and manifests. With `link`, the originals stay where they are.

        A row that would change a name, tag or date on record is listed in `changes`, and is
        applied only with `accept_changes`.
        """
        job = job or Job()
        with self.records.mappings.applied_to(sources) as mapped:
            intake = gather(mapped, IMAGE_EXTENSIONS, looks_like_image=holds_pictures, job=job)
        index = self._preparer.index(None)
        enroller = Enroller(index, self.audit, link, accept_changes)
        enrolment = self._watch(lambda: enroller.run(intake, face, job), job)
        self._preparer.ahead_of_time(index, enrolment.enrolled, job)
        return enrolment

    def plan_expunge(self, subject: str) -> Expunction:
        """Find what `expunge` would touch and leave, and the passages that may name them."""
        return self._expunger.plan(subject)

    def expunge(self, subject: str, redact: Collection[Passage] | None = None) -> Expunction:
        """Delete a subject for good. An open case or a legal hold refuses it.

        `redact` holds those of the plan's passages to blank: by default, whole names and IDs.
        """
        return self._expunger.expunge(subject, redact)

    def delete_case(self, name: str, reason: str = "") -> int:
        """Delete a closed case that has no hold, for good. Returns how many entries it had."""
        return delete_case(self._case_searcher.store, name, reason)

    def share(self, group: str | None) -> None:
        """Let an OS group use the workspace, or with None only its owner."""
        share_folder(self.folder, group)
        self.audit.record(Shared(group=group))

    def verify_audit(self, head: str | None = None) -> AuditCheck:
        """Check the whole chain, the gallery's records, and any `head` that was kept elsewhere."""
        return verify_record(self._database, head)

    def read_log(self, count: int, before: int | None = None) -> list[LogLine]:
        """List the latest entries in plain words, or those just `before` a number, oldest first."""
        return log_lines(self._database, count, before)

    def check(self, *, repair: bool = True, job: Job | None = None) -> WorkspaceCheck:
        """Find damage, and with `repair` rebuild whatever can be derived."""
        return check_workspace(self.gallery, self.models, self.audit, repair, job or Job())

    def backup(self, folder: FilePath, job: Job | None = None) -> Backup:
        """Copy the workspace to a new or empty folder, while others go on using it."""
        return back_up(self.gallery, self.audit, _located(Path(folder)), job or Job())

    @staticmethod
    def plan_restore(backup: FilePath, folder: FilePath | None = None) -> RestorePlan:
        """Find what `restore` would set aside, and what the backup lacks. `folder` may be open."""
        return plan_restore(_located(Path(backup)), _located(folder))

    @staticmethod
    def restore(
        backup: FilePath,
        folder: FilePath | None = None,
        *,
        replace: bool = False,
        examiner: str | None = None,
        job: Job | None = None,
    ) -> Restoration:
        """Make `folder`, which nobody may have open, a copy of the backup.

        What it holds is refused, or with `replace` moved aside. `check` the result.
        """
        folders = _located(Path(backup)), _located(folder)
        return restore(*folders, replace, _named(examiner), job or Job())

    def open_probe(
        self,
        source: FilePath | Photo | Probe,
        face: FaceChoice = None,
        eyes: Eyes | None = None,
        edit: Edit | None = None,
        image: int | None = None,
    ) -> Probe:
        """Find the faces. Unless there is just one, none is chosen without `face` or `eyes`.

        `eyes` are in the pixels of the picture after `edit`. `image` picks one of a transaction's
        face images, a TIFF's pages or a PDF's photos, from 1.
        """
        return open_probe(self.models.pipeline(), source, face, eyes, edit, image)

    def open_gallery_photo(self, enrolled: GalleryPhoto) -> Probe:
        """Open an enrolled photo's original, checked against its hash. Viewing is recorded."""
        return self._viewed(Reference(open_enrolled(self._preparer, enrolled), enrolled))

    def open_subject(self, subject: str) -> Probe:
        """Open a subject's latest photo, as the reference of a pair. Viewing is recorded."""
        return self._viewed(Reference.of_subject(self._preparer, subject))

    def flaws_of(self, enrolled: Sequence[GalleryPhoto], job: Job | None = None) -> list[Flaws]:
        """Return the flaws of each gallery photo that could make an impostor look like it."""
        return self._preparer.index(None).flaws(enrolled, job)

    def search(
        self,
        probe: Stills,
        tags: Tags | None = None,
        *,
        matcher: str = AUTO,
        top: int = DEFAULT_TOP,
        face: FaceChoice = None,
        job: Job | None = None,
    ) -> SearchResult:
        """Rank every subject, and record the search. Tags choose the matcher and filter no one.

        They default to what a transaction states. A list of photos is one person, whose scores are
        the photos' mean, weighted by quality.
        """
        query, job = Query(tags, MatcherChoice.parse(matcher), top), job or Job()
        pipeline = self._preparer.indexes(query.matcher)[0].pipeline
        first, pool = open_stills(pipeline, probe, face, job)
        return search_gallery(self._preparer, first, query, job, pool=pool)

    def rank_changes(self, result: SearchResult, job: Job | None = None) -> RankChanges:
        """Rank under every matcher. The search's record then shows that this was viewed."""
        return rank_changes(self._preparer, result, job or Job())

    def search_history(self, probe: FilePath | Probe) -> list[LoggedSearch]:
        """List every recorded search of this face, the primary one first."""
        opened = self.open_probe(probe)
        return search_history(self.audit, opened.photo.sha256, opened.face_in_original())

    def verify(
        self,
        probe: FilePath | Probe,
        other: FilePath | Probe,
        tags: Tags | None = None,
        *,
        matcher: str = AUTO,
        face: FaceChoice = None,
        job: Job | None = None,
    ) -> Verification:
        """Score one pair, and record it. The tags describe the probe."""
        first, second = self.open_probe(probe, face), self.open_probe(other, face)
        choice = MatcherChoice.parse(matcher)
        return verify_pair(self._preparer, first, second, tags or first.tags, choice, job or Job())

    def check_document(
        self,
        photo: FilePath,
        document: FilePath,
        tags: Tags = NO_TAGS,
        rates: CheckRates = DEFAULT_RATES,
        *,
        birth_date: str | None = None,
        photo_date: str | None = None,
        matcher: str = AUTO,
        face: FaceChoice = None,
        image: int | None = None,
        job: Job | None = None,
    ) -> DocumentCheck:
        """Decide match, no match or refer. What the document states chooses the matcher."""
        pair = Pair(
            Path(photo), Path(document), with_age(tags, birth_date, photo_date), image=image
        )
        return self._checker(rates, matcher, face).check(pair, job or Job())

    def check_documents(
        self,
        table: FilePath,
        rates: CheckRates = DEFAULT_RATES,
        *,
        matcher: str = AUTO,
        face: FaceChoice = None,
        job: Job | None = None,
    ) -> DocumentChecks:
        """Check each pair of a table. A row that cannot be checked says why."""
        return self._checker(rates, matcher, face).check_all(read_pairs(table), job or Job())

    def export_checks(self, checks: DocumentChecks, path: FilePath) -> None:
        """Save the outcomes of `check_documents` as a CSV file."""
        write_checks(checks, Path(path), self.audit)

    def matrix(
        self,
        manifest: FilePath,
        *,
        matcher: str = AUTO,
        face: FaceChoice = None,
        job: Job | None = None,
    ) -> ScoreMatrix:
        """Score a manifest's photos against one another, with the workspace's matchers."""
        choice = MatcherChoice.parse(matcher)
        return score_manifest(self._preparer, manifest, choice, face, job or Job())

    def train(
        self,
        manifest: FilePath | None = None,
        *,
        features: str | None = None,
        face: FaceChoice = None,
        options: TrainingOptions | None = None,
        job: Job | None = None,
    ) -> Training:
        """Train a family's balanced and cohort matchers on a manifest, or else on the gallery."""
        index, job = self._preparer.index(features), job or Job()
        options = options or TrainingOptions()
        training = train_family(self.models.sets, index, manifest, face, options, job)
        self._preparer.ahead_of_time(index, self.gallery.counts()[1], job)
        return training

    def evaluate(
        self, manifest: FilePath | None, options: StudyOptions | None = None, job: Job | None = None
    ) -> "Evaluation":
        """Measure matchers by cohort, on a manifest or else the gallery, on people new to them."""
        from facetool.evaluation.study import evaluate_photos

        chosen = options or StudyOptions()
        evaluation = evaluate_photos(self.models, self.gallery, manifest, chosen, job or Job())
        self.audit.record(Evaluated(split=chosen.split))
        return evaluation

    def evaluate_scores(
        self,
        table: FilePath | Sequence[FilePath],
        far: float | None = None,
        job: Job | None = None,
        *,
        direction: "Direction | None" = None,
        seed: int = 0,
    ) -> "Evaluation":
        """Measure any matcher in each cohort, from one or more files of its scores."""
        from facetool.evaluation.study import evaluate_scores

        return evaluate_scores(table, far, direction, seed, job or Job())

    def measure_families(self, job: Job | None = None) -> bool:
        """Put each family's accuracy on this gallery on its card. Returns whether any was due."""
        return measure_families(self.models, self.gallery, job or Job())

    def refresh(self, family: str | None = None, job: Job | None = None) -> list[Matcher]:
        """Bring a family's templates, and what is frozen from them, up to date with the gallery."""
        return self._preparer.refresh(family, job or Job())

    def _viewed(self, photo: Reference) -> Probe:
        assert photo.enrolled
        self.audit.record(PhotoViewed(photo=photo.enrolled.id))
        return photo.opened

    def _checker(self, rates: CheckRates, matcher: str, face: FaceChoice) -> DocumentChecker:
        return DocumentChecker(self._preparer, rates, MatcherChoice.parse(matcher), face)
