"""The files below a folder, in order, each once."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from facetool.errors import FileError, naming_file
from facetool.files import DATABASE_NAME, SUBFOLDERS
from facetool.intake.record import Failure, Record
from facetool.intake.spool import Scratch

MAX_DEPTH = 100
_NAMES_IN_MEMORY = 5000
# What Windows, macOS and NAS boxes keep beside a user's files. Most others begin with a dot.
_SYSTEM_NAMES = {
    "a recycle bin": (
        r"\$recycle\.bin|recycler|recycled|[#@]recycle|network trash folder|trashbox"
    ),
    "a store of thumbnails": r"@eadir|@__thumb|@transcode|(eh)?thumbs(_vista)?\.db",
    "a store of earlier copies": r"[#~]snapshot|@recently-snapshot|@sharesnap|dfsrprivate",
    "the system's own": (
        r"__macosx|system volume information|lost\+found|found\.\d{3}|temporary items"
        r"|thevolumesettingsfolder|@tmp|@sharebin|@syno\w+|desktop\.ini"
    ),
}

Found = Path | Failure | Record
"""A file, something that is passed over, or a record of why a folder cannot be read."""


def files_below(root: Path) -> Iterator[tuple[str | None, Found]]:
    """Yield each find with the subfolder of `root` that holds it, or None if it lies loose."""
    real_root = root.resolve()
    for name in _sorted_names(root):
        path = root / name
        for found in _walk(path, [real_root], 1):
            yield None if found is path else name, found


def _walk(path: Path, entered: list[Path], depth: int) -> Iterator[Found]:
    """Walk depth first. `entered` holds the root, and gains the target of each link followed."""
    if kind := _system_kind(path.name):
        yield Failure(str(path), f"it is {kind}")
        return
    try:
        with naming_file(path):
            if not path.is_dir():
                yield path
            elif reason := _why_not_entered(path, entered):
                yield Failure(str(path), reason)
            elif depth > MAX_DEPTH:
                raise FileError(path, f"it is deeper than the limit of {MAX_DEPTH} folders")
            else:
                for name in _sorted_names(path):
                    yield from _walk(path / name, entered, depth + 1)
    except FileError as error:
        yield Record(Path(error.path), "", problem=error.reason)


def _system_kind(name: str) -> str | None:
    if name.startswith("."):
        return "hidden"
    kinds = (kind for kind, names in _SYSTEM_NAMES.items() if re.fullmatch(names, name.lower()))
    return next(kinds, None)


def _why_not_entered(folder: Path, entered: list[Path]) -> str | None:
    if (folder / DATABASE_NAME).exists():
        return "it is a facetool workspace"
    # The source itself may be one. Its originals would be taken for one subject's photos.
    if folder.name in SUBFOLDERS and (folder.parent / DATABASE_NAME).exists():
        return "it is part of a facetool workspace"
    if folder.is_symlink():
        target = folder.resolve()
        if any(other.is_relative_to(target) for other in entered):
            return "it links back to a folder that holds it"
        # Following ann/see-also to bob/ would make bob's photos ann's.
        if any(target.is_relative_to(other) for other in entered):
            return "it links to another part of the same source"
        entered.append(target)
    return None


def _sorted_names(folder: Path) -> Iterator[str]:
    """List a folder in byte order, sorting on disk if it is large."""
    with os.scandir(os.fsencode(folder)) as entries:
        names = (entry.name for entry in entries)
        page = sorted(itertools.islice(names, _NAMES_IN_MEMORY))
        if len(page) < _NAMES_IN_MEMORY:
            return map(os.fsdecode, page)
        scratch = Scratch("names (name PRIMARY KEY) WITHOUT ROWID")
        for name in itertools.chain(page, names):
            scratch.run("INSERT OR IGNORE INTO names VALUES (?)", name)
    return (os.fsdecode(name) for (name,) in scratch.rows("SELECT name FROM names ORDER BY name"))
