"""The gallery's templates from one pipeline, and each matcher's two numbers for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facetool.gallery.database import Database
from facetool.gallery.row_file import RowFile
from facetool.job import Job
from facetool.matching.matcher import Matcher

_TERM_BATCH_BYTES = 4_000_000


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The store at one moment. Rows are never changed, so it stays valid while others enrol."""

    templates: np.ndarray
    photos: np.ndarray
    subjects: np.ndarray


class TemplateStore:
    """`key` names everything that made the templates, so two kinds never share a store."""

    def __init__(
        self, database: Database, root: Path, key: str, family: str, dimensions: int
    ) -> None:
        self.key, self._family = key, family
        self._database, self._folder = database, root / f"{family}-{key[:24]}"
        self._templates = RowFile(database, self._folder / "templates.i8", "i1", dimensions)
        self._owners = RowFile(database, self._folder / "owners.i32", "<i4", 2)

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


def families_in_use(database: Database) -> set[str]:
    return {family for (family,) in database.rows("SELECT family FROM template_stores")}
