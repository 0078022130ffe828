"""Find the files that a table names, though it was written on another computer."""

import functools
import itertools
import os
import re
from pathlib import Path

from facetool.intake.spelling import composed

_WINDOWS_ABSOLUTE = re.compile(r"[A-Za-z]:/|//")


class TablePaths:
    """Finds a table's files. Call `notice` with every path first, and then `locate` for each."""

    def __init__(self, table: Path) -> None:
        self._folder = table.parent
        self._windows_root: list[str] | None = None
        self._listing = functools.lru_cache(maxsize=8)(_names_by_folded_name)

    def notice(self, written: str) -> None:
        """Narrow down the folder that all the table's absolute Windows paths share."""
        if _WINDOWS_ABSOLUTE.match(text := _with_slashes(written)):
            parts = text.split("/")[:-1]
            known = parts if self._windows_root is None else self._windows_root
            pairs = zip(known, parts, strict=False)
            shared = itertools.takewhile(lambda it: _folded(it[0]) == _folded(it[1]), pairs)
            self._windows_root = [part for part, _ in shared]

    def locate(self, written: str) -> tuple[Path, str | None]:
        """Return the file that a cell names, and a note if it was looked for elsewhere."""
        text, note = _with_slashes(written), None
        if _WINDOWS_ABSOLUTE.match(text) and self._moved:
            old, new = self._moved
            path = new.joinpath(*text.split("/")[len(old) :])
            note = f"{'/'.join(old)} is not on this computer, so its photos were sought in {new}"
        else:
            path = self._folder / text
        return (path if os.path.lexists(path) else self._respelt(path)), note

    @functools.cached_property
    def _moved(self) -> tuple[list[str], Path] | None:
        """The shared Windows folder and its one place here, so that no two paths become one."""
        root = self._windows_root
        if not root or not any(root) or os.path.lexists(self._folder / "/".join(root)):
            return None
        places = (self._folder.joinpath(*root[start:]) for start in range(1, len(root)))
        return root, next(filter(os.path.isdir, map(self._respelt, places)), self._folder)

    def _respelt(self, path: Path) -> Path:
        """Find a path whose letter case or composed accents differ from those on disk."""
        found = Path()
        for part in path.parts:
            if not os.path.lexists(found / part):
                names = self._listing(found).get(_folded(part), [])
                if len(names) != 1:
                    return path
                part = names[0]
            found /= part
        return found


def _names_by_folded_name(folder: Path) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    try:
        for entry in folder.iterdir():
            names.setdefault(_folded(entry.name), []).append(entry.name)
    except (OSError, ValueError):
        return {}  # Reading the photo then says what is wrong.
    return names


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/")


def _folded(name: str) -> str:
    return composed(name).lower()
