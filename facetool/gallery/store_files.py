"""A template store as files, whatever model made it: erasing rows, and finding damaged ones."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facetool.audit.chain import parsing
from facetool.files import within
from facetool.gallery.row_file import SUMS_SUFFIX, RowFile, stamp_of
from facetool.store.database import Database

TEMPLATES, OWNERS = "templates.i8", "owners.i32"
ERASING = "erasing/"
"""The settings that say what has yet to be erased from the files."""

_STALE = f"{ERASING}stale/"


@dataclass(frozen=True)
class StoreDamage:
    """The damage found in one template store. It is false if there is none."""

    rows: dict[Path, np.ndarray]
    """The numbers of the damaged rows, for each file that has any."""

    lost_photos: np.ndarray
    """The row IDs of photos that should have a sound template here, and have none."""

    def __bool__(self) -> bool:
        return bool(self.rows or len(self.lost_photos))


class StoreFiles:
    """The row files of one template store. `owners` has each row's photo and subject IDs.

    Call the methods that change them inside `Database.writing`. Each can be repeated.
    """

    def __init__(self, database: Database, root: Path, key: str, family: str) -> None:
        self._database, self.key, self.family = database, key, family
        self.folder = within(root, f"{family}-{key[:24]}")
        self.owners = RowFile(database, self.folder / OWNERS, "<i4", 2)

    def files(self) -> list[RowFile]:
        """Return every row file, with the owners last: they say which rows to erase."""
        listed = self._database.rows(
            "SELECT name, row_bytes FROM row_files WHERE instr(name, ?) = 1", f"{self.folder.name}/"
        )
        others = [
            RowFile(self._database, self.folder / Path(name).name, "u1", row_bytes)
            for name, row_bytes in listed
            if not name.endswith((SUMS_SUFFIX, OWNERS))
        ]
        return [*others, self.owners]

    def erase_subject(self, subject_id: int) -> None:
        """Zero a subject's rows in every file."""
        self._erase_owned(1, [subject_id])

    def erase_photos(self, photos: list[int]) -> None:
        """Zero these photos' rows in every file. Those that are still enrolled become pending."""
        self._erase_owned(0, photos)
        self._database.rows(
            """INSERT OR IGNORE INTO pending_templates SELECT ?1, id FROM photos
               WHERE id IN (SELECT value FROM json_each(?2))
               AND id <= (SELECT last_photo FROM template_stores WHERE key = ?1)""",
            *(self.key, json.dumps(photos)),
        )

    def mend_if_touched(self) -> bool:
        """Check all rows if something else has written to a file. True if any was dropped."""
        if self._database.is_read_only or not self._new_stamps():
            return False
        with self._database.writing():  # It may only have been someone's append in progress.
            if is_damaged := bool(self._new_stamps() and self.damage()):
                self.mend()
            for name, stamp in self._new_stamps().items():
                self._database.rows("UPDATE row_files SET stamp = ? WHERE name = ?", stamp, name)
        return is_damaged

    def damage(self) -> StoreDamage:
        """Check every row against its checksum and against the records."""
        files = {file.path: file for file in self.files()}
        rows = {path: file.damaged_rows() for path, file in files.items()}
        owners = self.owners.surviving()
        # Checksums cannot tell that a row contradicts the records, or was only half erased.
        rows[self.owners.path] = np.union1d(rows[self.owners.path], self._unrecorded(owners))
        if templates := files.get(self.folder / TEMPLATES):
            is_blank = np.ravel(~templates.surviving()[: len(owners)].any(axis=1))
            blank = np.flatnonzero(is_blank & owners[: len(is_blank)].any(axis=1))
            rows[templates.path] = np.union1d(rows[templates.path], blank)
        due = self._database.column(
            """SELECT id FROM photos
               WHERE id <= (SELECT last_photo FROM template_stores WHERE key = ?1)
               AND id NOT IN (SELECT photo FROM pending_templates WHERE store = ?1)""",
            self.key,
        )
        is_sound = ~np.isin(np.arange(len(owners)), self._unusable(rows))
        lost = np.setdiff1d(np.array(due, int), owners[is_sound, 0])
        return StoreDamage({path: it for path, it in rows.items() if len(it)}, lost)

    def mend(self) -> None:
        """Drop what is damaged. Templates are made again from the originals, and terms from them.

        Sound rows keep their places, since others may be searching them.
        """
        damage = self.damage()
        unusable = self._unusable(damage.rows)
        is_all_lost = len(unusable) == len(self.owners)
        for file in self.files():
            is_terms = file.path.name not in (TEMPLATES, OWNERS)
            if is_all_lost or (is_terms and file.path in damage.rows):
                file.discard()
        self._erase(unusable)
        for photo in damage.lost_photos.tolist():
            self._database.rows("INSERT INTO pending_templates VALUES (?, ?)", self.key, photo)

    def _new_stamps(self) -> dict[str, str]:
        query = "SELECT name, stamp FROM row_files WHERE instr(name, ?) = 1"
        return {
            name: stamp
            for name, known in self._database.rows(query, f"{self.folder.name}/")
            if (stamp := stamp_of(self.folder / name.rpartition("/")[2])) != known
        }

    def _unrecorded(self, owners: np.ndarray) -> np.ndarray:
        """Return the rows whose photo and subject are not a pair on record."""
        recorded = self._database.rows("SELECT id, subject FROM photos")
        with parsing(self._database, "a gallery photo's record"):
            pairs = np.array([(0, 0), *recorded], "<i4")
        return np.flatnonzero(~np.isin(owners.view("<i8"), pairs.view("<i8")))

    def _unusable(self, damaged: dict[Path, np.ndarray]) -> np.ndarray:
        none = np.empty(0, int)
        return np.union1d(*(damaged.get(self.folder / name, none) for name in (TEMPLATES, OWNERS)))

    def _erase_owned(self, column: int, ids: list[int]) -> None:
        if len(self.owners.damaged_rows()):  # Any of them may be among these.
            self.mend()
        self._erase(np.flatnonzero(np.isin(self.owners.surviving()[:, column], ids)))

    def _erase(self, rows: np.ndarray) -> None:
        for file in self.files():
            file.erase(rows)


def mark_stale(database: Database, photo: int) -> None:
    """Note that a photo's templates no longer fit its record. No search uses them from then on."""
    database.set_setting(f"{_STALE}{photo}", json.dumps({"photo": photo}))


def drop_stale_templates(database: Database, root: Path) -> None:
    """Erase the stale templates, once their marks are committed. The next search makes new ones."""
    if database.is_read_only or not database.settings(_STALE):
        return
    with database.writing():
        photos = [json.loads(it)["photo"] for it in database.settings(_STALE).values()]
        for store in all_stores(database, root):
            store.erase_photos(photos)
        database.forget_settings(_STALE)


def all_stores(database: Database, root: Path) -> list[StoreFiles]:
    """Return every template store, including those of models that are no longer in use."""
    rows = database.rows("SELECT key, family FROM template_stores")
    return [StoreFiles(database, root, key, family) for key, family in rows]
