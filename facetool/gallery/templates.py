"""The gallery's templates from one pipeline, and each matcher's two numbers for them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from facetool.gallery.row_file import RowFile
from facetool.gallery.store_files import ERASING, TEMPLATES, StoreFiles
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.store.database import Database

SAMPLE_PHOTOS = 2000
_SAMPLE_PHOTOS_A_SUBJECT = 3
_TERM_BATCH_BYTES = 4_000_000


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A template store at one moment. It stays valid while others enrol.

    `templates` is (rows, dimensions) int8, and `photos` and `subjects` are (rows,) row IDs. An
    expunged subject's rows are zeros in all three.
    """

    templates: np.ndarray
    photos: np.ndarray
    subjects: np.ndarray

    @cached_property
    def expunged_rows(self) -> np.ndarray:
        return np.flatnonzero(self.subjects == 0)

    @property
    def live_rows(self) -> np.ndarray:
        """The rows that are not expunged. Read it once a job: another process may expunge."""
        return np.flatnonzero(self.subjects)

    @property
    def photo_count(self) -> int:
        return len(self.subjects) - len(self.expunged_rows)

    @cached_property
    def subject_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.subjects)[1:]))

    @cached_property
    def sample_rows(self) -> np.ndarray:
        """A seeded sample of subjects in random order, with a few photos of each."""
        lots = np.random.default_rng(0).permutation(self.subjects.max() + 1)[self.subjects]
        rows = self.live_rows
        rows = rows[np.argsort(lots[rows], kind="stable")]
        nth_photo = np.arange(len(rows)) - np.searchsorted(lots[rows], lots[rows])
        return rows[nth_photo < _SAMPLE_PHOTOS_A_SUBJECT][:SAMPLE_PHOTOS]

    def rows_of(self, photos: Sequence[int] | np.ndarray) -> np.ndarray:
        """Return the row of each photo with these row IDs, or -1 where it has none."""
        photos = np.asarray(photos, int)
        rows = np.full(max(self.photos.max(initial=0), photos.max(initial=0)) + 1, -1)
        rows[self.photos] = np.arange(len(self.photos))
        rows[0] = -1  # That of every expunged row.
        return rows[photos]

    def rows_of_subjects(self, subjects: Sequence[int]) -> np.ndarray:
        """Return all the rows of the subjects with these row IDs."""
        is_wanted = np.zeros(max(subjects, default=0) + 2, bool)  # Several times faster than isin.
        is_wanted[list(subjects)] = True
        return np.flatnonzero(is_wanted.take(self.subjects, mode="clip"))

    def take(self, rows: np.ndarray | slice) -> "Snapshot":
        """Return only these rows: a copy, or for a slice a view."""
        return Snapshot(self.templates[rows], self.photos[rows], self.subjects[rows])

    def first(self, rows: int) -> "Snapshot":
        """Return the store as it was when it had only its first `rows` rows."""
        return self.take(slice(rows)) if rows < len(self.subjects) else self


class TemplateStore(StoreFiles):
    """The store of a pipeline in use, which `key` identifies. It can be searched and added to."""

    def __init__(
        self, database: Database, root: Path, key: str, family: str, dimensions: int
    ) -> None:
        # Two families that make the same templates share the store of whichever came first.
        known = database.value("SELECT family FROM template_stores WHERE key = ?", key)
        super().__init__(database, root, key, known or family)
        self._templates = RowFile(database, self.folder / TEMPLATES, "i1", dimensions)

    def snapshot(self) -> Snapshot:
        """Return the store as it is now. While the files are unchanged, it is the same object."""
        rows = len(self.owners)
        owners, templates = self.owners.read(rows), self._templates.read(rows)
        if promises := self._database.settings(ERASING):
            to_do = [json.loads(it) for it in promises.values()]
            is_stale = np.isin(owners[:, :1], [it.get("photo", 0) for it in to_do])
            is_expunged = np.isin(owners[:, 1:], [it.get("subject", 0) for it in to_do])
            owners = np.where(is_stale | is_expunged, 0, owners)
        changed_at = rows and self.owners.path.stat().st_mtime_ns  # As by another's expunge.
        mark = (rows, changed_at, owners.ctypes.data, templates.ctypes.data)
        known, snapshot = self._database.mappings.get(self.folder, (None, None))
        if known != mark or snapshot is None:
            snapshot = Snapshot(templates, owners[:, 0], owners[:, 1])
            self._database.mappings[self.folder] = mark, snapshot
        return snapshot

    def pending_photos(self) -> list[int]:
        """Return the row IDs of the photos that have no template here yet."""
        return self._database.column(
            """SELECT photo FROM pending_templates WHERE store = ?1 UNION ALL
               SELECT id FROM photos
               WHERE id > coalesce((SELECT last_photo FROM template_stores WHERE key = ?1), 0)""",
            self.key,
        )

    def add(self, photos: Sequence[int], subjects: Sequence[int], templates: np.ndarray) -> None:
        """Append (photos, dimensions) templates, but for those that another process has added.

        Call inside `Database.writing`.
        """
        self._take_up_new_photos()
        claim = "DELETE FROM pending_templates WHERE store = ? AND photo = ? RETURNING 1"
        is_new = np.array([bool(self._database.rows(claim, self.key, p)) for p in photos], bool)
        if is_new.any():
            self._templates.append(templates[is_new])
            self.owners.append(np.column_stack([photos, subjects])[is_new])

    def terms(self, matcher: Matcher, snapshot: Snapshot, job: Job) -> np.ndarray:
        """Return the matcher's (rows, terms) float32 terms, computing and storing any missing."""
        templates, file = snapshot.templates, self._terms_file(matcher, snapshot)
        batch = max(_TERM_BATCH_BYTES // templates.shape[1], 1)
        while (start := len(file)) < len(templates):
            job.report(f"Preparing {matcher.name}", start, len(templates))
            terms = matcher.scorer.terms(templates[start : start + batch])
            with self._database.writing():
                if len(file) == start:
                    file.append(terms)
        return file.read(len(templates))

    def require_sound(self, rows: Sequence[int], matcher: Matcher, snapshot: Snapshot) -> None:
        """Refuse damage in the rows that a search lists: one bit could put an impostor first."""
        for file in (self.owners, self._templates, self._terms_file(matcher, snapshot)):
            file.require_sound(np.asarray(rows, int))

    def discard_if_damaged(self) -> None:
        """Drop any damaged rows, so that they are made again from the originals."""
        if self.damage():
            with self._database.writing():
                self.mend()

    def _terms_file(self, matcher: Matcher, snapshot: Snapshot) -> RowFile:
        width = matcher.scorer.terms(snapshot.templates[:0]).shape[1]
        return RowFile(self._database, self.folder / f"{matcher.version[:24]}.f32", "<f4", width)

    def _take_up_new_photos(self) -> None:
        run = self._database.rows
        run("INSERT OR IGNORE INTO template_stores VALUES (?, ?, 0)", self.key, self.family)
        run(
            """INSERT INTO pending_templates SELECT ?1, id FROM photos
               WHERE id > (SELECT last_photo FROM template_stores WHERE key = ?1)""",
            self.key,
        )
        run(
            """UPDATE template_stores SET last_photo = (SELECT coalesce(max(id), 0) FROM photos)
               WHERE key = ?""",
            self.key,
        )


def families_in_use(database: Database) -> set[str]:
    """Return the families that have a template store."""
    return set(database.column("SELECT family FROM template_stores"))
