"""Files that interrupted work has left, and that no record names.

Only names that facetool itself gives are ever taken for leftovers.
"""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from facetool.errors import FileError
from facetool.files import PARTIAL_NAME, delete
from facetool.gallery.records import Gallery
from facetool.modelfile import ARRAYS_SUFFIX, CARD_SUFFIX, read_card
from facetool.models.packs.changes import finish_pack_changes
from facetool.models.packs.record import RECORD_SUFFIX
from facetool.workspace.access import RESTORE_COPY
from facetool.workspace.upkeep import contents

_ROW_FILE = re.compile(r"(templates\.i8|owners\.i32|[0-9a-f]{24}\.f32)(\.sums)?")


class Leftovers:
    """A workspace's leftovers. Making this reads every record and folder, and takes no lock."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        with gallery.database.reading():
            self._entries = gallery.database.value("SELECT coalesce(max(number), 0) FROM audit")
            in_use = contents.originals_in_use(gallery.database)
        self._suspects = list(_of_originals(gallery, in_use))

    def __iter__(self) -> Iterator[Path]:
        """Yield them quickly. They are sure inside `Database.at_rest`, when no work is in hand."""
        gallery, database = self._gallery, self._gallery.database
        yield from gallery.folder.glob(RESTORE_COPY)  # No restore runs while the workspace is open.
        yield from _of_templates(gallery)
        yield from _of_models(gallery)
        of_cases = contents.originals_of_cases_since(database, self._entries)
        for path in self._suspects:
            enrolled = database.column("SELECT original FROM photos WHERE sha256 = ?", path.stem)
            address = f"{path.parent.name}/{path.name}"
            if address not in enrolled and address not in of_cases and os.path.lexists(path):
                yield path

    def remove(self, first: Collection[str] = ()) -> list[Path]:
        """Delete them, starting with the originals that have these hashes. Returns their paths."""
        gallery = self._gallery
        with gallery.database.writing():
            finish_pack_changes(gallery.database, gallery.folder / contents.PACKS)
            paths = sorted(self, key=lambda path: path.stem not in first)
            for path in paths:
                delete(path)
        return paths


def _of_originals(gallery: Gallery, in_use: set[str]) -> Iterator[Path]:
    for folder in sorted(gallery.originals.glob("??/")):
        for name in sorted(os.listdir(folder)):  # noqa: PTH208 (a million Paths take seconds)
            address = f"{folder.name}/{name}"
            if address not in in_use and (
                PARTIAL_NAME.fullmatch(name) or contents.ADDRESS.fullmatch(address)
            ):
                yield folder / name


def _of_templates(gallery: Gallery) -> Iterator[Path]:
    listed = contents.row_files(gallery.database)
    for path in sorted(gallery.templates.glob("*/*")):
        if _ROW_FILE.fullmatch(path.name) and f"{path.parent.name}/{path.name}" not in listed:
            yield path


def _of_models(gallery: Gallery) -> Iterator[Path]:
    matchers, rates, packs = (
        gallery.folder / name for name in (contents.MATCHERS, contents.RATES, contents.PACKS)
    )
    for folder in (matchers, rates, packs):
        yield from (it for it in sorted(folder.glob(".*")) if PARTIAL_NAME.fullmatch(it.name))

    database = gallery.database
    recorded, in_use = contents.recorded_versions(database), contents.sets_in_use(database)
    for folder in sorted(matchers.glob("[!.]*")):
        cards = list(folder.glob(f"*{CARD_SUFFIX}"))
        if folder.name not in in_use and cards and all(_is_unrecorded(c, recorded) for c in cards):
            yield folder
    in_use = set(contents.rates_in_use(database).values())
    for arrays in sorted(rates.glob(f"*{ARRAYS_SUFFIX}")):
        card = arrays.with_suffix(CARD_SUFFIX)
        if arrays.stem in in_use:
            continue
        if not card.exists():
            yield arrays
        elif _is_unrecorded(card, recorded):
            yield from (card, arrays)
    yield from (
        model
        for model in sorted(packs.glob("*.onnx"))
        if not model.with_suffix(RECORD_SUFFIX).exists()
    )


def _is_unrecorded(card: Path, recorded: set[str]) -> bool:
    try:
        return read_card(card)["version"] not in recorded
    except FileError:
        return False
