"""The gallery's templates from one pipeline, and each matcher's two numbers for them."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from facetool.errors import naming_file
from facetool.gallery.database import Database
from facetool.gallery.row_file import RowFile
from facetool.job import Job
from facetool.matching.matcher import Matcher

_OWNERS = "owners.i32"
_TERM_BATCH_BYTES = 4_000_000


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The store at one moment. It stays valid while others enrol.

    The rows of an expunged subject are zeros, their photo and subject included.
    """

    templates: np.ndarray
    photos: np.ndarray
    subjects: np.ndarray

    @cached_property
    def live_rows(self) -> np.ndarray:
        return np.flatnonzero(self.subjects)

    @property
    def subject_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.subjects)[1:]))

    def first(self, rows: int) -> "Snapshot":
        return Snapshot(self.templates[:rows], self.photos[:rows], self.subjects[:rows])


class TemplateStore:
    """`key` names everything that made the templates, so two kinds never share a store."""

    def __init__(
        self, database: Database, root: Path, key: str, family: str, dimensions: int
    ) -> None:
        self.key, self._family = key, family
        self._database, self._folder = database, root / f"{family}-{key[:24]}"
        self._templates = RowFile(database, self._folder / "templates.i8", "i1", dimensions)
        self._owners = RowFile(database, self._folder / _OWNERS, "<i4", 2)

    def snapshot(self) -> Snapshot:
        rows = len(self._owners)
        owners = self._owners.read(rows)
        return Snapshot(self._templates.read(rows), owners[:, 0], owners[:, 1])

    def pending_photos(self) -> list[int]:
        """The photos that have no template here yet."""
        rows = self._database.rows(
            """SELECT photo FROM pending_templates WHERE store = ?1 UNION ALL
               SELECT id FROM photos
               WHERE id > coalesce((SELECT last_photo FROM template_stores WHERE key = ?1), 0)""",
            self.key,
        )
        return [photo for (photo,) in rows]

    def add(self, photos: Sequence[int], subjects: Sequence[int], templates: np.ndarray) -> None:
        """Call inside `Database.writing`. A photo that another process has added is passed over."""
        self._take_up_new_photos()
        claim = "DELETE FROM pending_templates WHERE store = ? AND photo = ? RETURNING 1"
        is_new = np.array([bool(self._database.rows(claim, self.key, p)) for p in photos], bool)
        if is_new.any():
            self._templates.append(templates[is_new])
            self._owners.append(np.column_stack([photos, subjects])[is_new])

    def terms(self, matcher: Matcher, snapshot: Snapshot, job: Job) -> np.ndarray:
        """The matcher's terms for each row of `snapshot`. They come from templates, not images."""
        templates = snapshot.templates
        width = matcher.scorer.terms(templates[:0]).shape[1]
        file = RowFile(self._database, self._folder / f"{matcher.version[:24]}.f32", "<f4", width)
        batch = max(_TERM_BATCH_BYTES // templates.shape[1], 1)
        while (start := len(file)) < len(templates):
            job.report(f"Preparing {matcher.name}", start, len(templates))
            terms = matcher.scorer.terms(templates[start : start + batch])
            with self._database.writing():
                if len(file) == start:
                    file.append(terms)
        return file.read(len(templates))

    def discard_if_damaged(self) -> None:
        """Everything here can be made again from the originals."""
        if all(
            _is_whole(self._folder.parent, *file)
            for file in _files(self._database, self._folder.name)
        ):
            return
        with self._database.writing(), naming_file(self._folder):
            self._database.rows("DELETE FROM pending_templates WHERE store = ?", self.key)
            self._database.rows("UPDATE template_stores SET last_photo = 0 WHERE key = ?", self.key)
            self._database.rows(
                "DELETE FROM row_files WHERE instr(name, ?) = 1", f"{self._folder.name}/"
            )
            shutil.rmtree(self._folder, ignore_errors=True)

    def _take_up_new_photos(self) -> None:
        run = self._database.rows
        run("INSERT OR IGNORE INTO template_stores VALUES (?, ?, 0)", self.key, self._family)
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


def erase_subject(database: Database, root: Path, subject_id: int) -> None:
    """From every store, stale ones too. The owners go last, since they say which rows to erase."""
    for owners_path in root.glob(f"*/{_OWNERS}"):
        owners = RowFile(database, owners_path, "<i4", 2)
        rows = np.flatnonzero(owners.read(len(owners))[:, 1] == subject_id)
        for name, _, row_bytes in _files(database, owners_path.parent.name):
            if root / name != owners_path:
                RowFile(database, root / name, "i1", row_bytes).erase(rows)
        owners.erase(rows)


def _files(database: Database, folder_name: str) -> list[tuple[str, int, int]]:
    return database.rows("SELECT * FROM row_files WHERE instr(name, ?) = 1", f"{folder_name}/")


def _is_whole(root: Path, name: str, rows: int, row_bytes: int) -> bool:
    return (root / name).is_file() and (root / name).stat().st_size >= rows * row_bytes


def families_in_use(database: Database) -> set[str]:
    return {family for (family,) in database.rows("SELECT family FROM template_stores")}
