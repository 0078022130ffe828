"""Checking, backing up, restoring, upgrading and expunging, as the gallery grows."""

import hashlib
import shutil
import sqlite3
import time
import zipfile
from collections.abc import Sequence
from contextlib import closing, suppress
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.speed.galleries import PROBE
from benchmarks.speed.timing import Work
from facetool import FacetoolError, Workspace
from facetool.audit.events.gallery import RecordsSealed
from facetool.extraction.index import Index
from facetool.files import DATABASE_NAME
from facetool.gallery.seals import PHOTOS_AN_ENTRY, seal
from facetool.intake.record import Record
from tests.faces import FACES
from tests.formats.kept_files import KEPT

_ORIGINAL_BYTES = 2000
_EXPUNGES, _SECONDS_BETWEEN_SEARCHES = 3, 0.1
_RELEASED_ROWS = """
INSERT INTO subjects SELECT id + 1000, label, name FROM large.subjects WHERE label LIKE 'S%';
INSERT INTO photos SELECT id + 1000, subject + 1000, sha256, source, original, tags, face, taken,
    detector, enrolled_at FROM large.photos WHERE subject + 1000 IN (SELECT id FROM subjects);
INSERT INTO thumbnails SELECT photo + 1000, jpeg, crc FROM large.thumbnails
    WHERE photo + 1000 IN (SELECT id FROM photos);
"""


def run(scratch: Path, sizes: Sequence[int] = (10_000, 100_000)) -> None:
    """Each is timed once. The thumbnails are real, and each original is 2 kB of noise."""
    for size in sizes:
        folder = scratch / f"upkeep-{size}"
        build(folder / "workspace", size)
        _time_copies(folder, f"{size:,} photos")
        time_expunges(folder / "workspace", f"{size:,} photos")
        shutil.rmtree(folder)


def build(folder: Path, size: int) -> None:
    """Make a workspace of the demo's gallery and made-up subjects, who have two photos each."""
    random = np.random.default_rng(0)
    with Workspace(folder) as workspace:
        workspace.enroll(FACES / "gallery.csv")
        gallery, index = workspace.gallery, Index(workspace.gallery, workspace.models.pipeline())
        real, (model,) = index.store.snapshot().templates, gallery.photos([1])
        found = (model.face, model.detector, gallery.thumbnail(model.id), model.flaws)
        subjects, photos = [], []
        with gallery.database.writing():
            for number in range(len(real), size):
                data = random.bytes(_ORIGINAL_BYTES)
                sha256 = hashlib.sha256(data).hexdigest()
                path = gallery.originals / (address := f"{sha256[:2]}/{sha256}.jpg")
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(data)
                subjects.append(gallery.add_subject(_subject(number // 2), ""))
                record = Record(Path(f"/mugshots/{number}.jpg"), "", tags=model.tags)
                photos.append(gallery.add_photo(subjects[-1], record, sha256, address, *found))
            noise = random.standard_normal((len(photos), real.shape[1]), np.float32)
            templates = (noise * real.std(axis=0) + real.mean(axis=0)).clip(-127, 127)
            index.store.add(photos, subjects, templates.astype(np.int8))
            for first in range(0, len(photos), PHOTOS_AN_ENTRY):
                seal(workspace.audit, photos[first : first + PHOTOS_AN_ENTRY], RecordsSealed)
        workspace.search(PROBE)


def time_expunges(folder: Path, what: str, first: int = 1000) -> None:
    """Another process expunges, while this one searches up to ten times a second."""
    with Workspace(folder) as workspace, get_context("spawn").Pool(1) as other:
        probe, expunges = workspace.open_probe(PROBE), list[float]()

        def search() -> float:
            time.sleep(_SECONDS_BETWEEN_SEARCHES)
            start = time.perf_counter()
            with suppress(FacetoolError):  # One that the removal overtakes is refused.
                workspace.search(probe)
            return time.perf_counter() - start

        other.apply(time.sleep, (0,))
        alone, during = [search() for _ in range(60)][30:], []
        for number in range(first, first + _EXPUNGES):
            expunge = other.apply_async(_expunge, (folder, _subject(number)))
            while not expunge.ready():
                during.append(search())
            expunges.append(expunge.get())
    _print(f"Expunge, {what}", float(np.median(expunges)))
    beside = f"the longest with none | {max(alone):.3g} s | {max(alone) / max(during):.2f}"
    _print(f"The longest search during an expunge, {what}", max(during), beside)


def _time_copies(scratch: Path, what: str) -> None:
    folder, backup, older = scratch / "workspace", scratch / "backup", scratch / "older"
    with Workspace(folder) as workspace:

        def check() -> None:
            assert workspace.check().is_sound

        _print(f"Check, {what}", _seconds(check))
        _print(f"Back up and check the copy, {what}", _seconds(lambda: workspace.backup(backup)))
    _print(f"Restore, {what}", _seconds(lambda: Workspace.restore(backup, scratch / "restored")))
    as_released(folder, older)
    _print(f"Upgrade from format 2, {what}", _seconds(lambda: Workspace(older).close()))


def as_released(large: Path, folder: Path) -> None:
    """Put a workspace's made-up records into one that release 0.1.0 wrote."""
    with zipfile.ZipFile(KEPT / "workspace-2.zip") as kept:
        kept.extractall(folder)
    with closing(sqlite3.connect(folder / DATABASE_NAME)) as connection:
        connection.execute("ATTACH ? AS large", [str(large / DATABASE_NAME)])
        connection.executescript(_RELEASED_ROWS)


def _subject(number: int) -> str:
    return f"S{number:08}"


def _expunge(folder: Path, subject: str) -> float:
    with Workspace(folder) as workspace:
        return _seconds(lambda: workspace.expunge(subject))


def _seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _print(work: str, seconds: float, beside: str = " | |") -> None:
    print(f"| {work} | {seconds:.3g} s | | {beside} |", flush=True)
