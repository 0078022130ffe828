"""Remembering how a table's columns were read, for the next table that has the same header."""

import hashlib
import itertools
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from facetool.errors import FileError
from facetool.intake.manifest import LAYOUT, MappedManifest
from facetool.intake.sources import Source, is_manifest
from facetool.intake.table import (
    MOST_LINES_ABOVE_HEADER,
    TableMapping,
    header_key,
    open_table,
    sheets_of,
)
from facetool.store.database import Database

_PREFIX = "mapping/"
"""Each setting is named by a header's hash and holds positions, so none has a table's words."""


class KnownMappings:
    """The columns and the order of dates that were settled for each header in one workspace."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def recall(self, path: Path) -> TableMapping:
        """Return what was last settled for a table with this one's header, if anything."""
        known = self._database.settings(_PREFIX)
        with suppress(FileError):  # Reading it in earnest gives the reason.
            for sheet in sheets_of(path) if known else ():
                for line, cells in itertools.islice(sheet.top(), MOST_LINES_ABOVE_HEADER):
                    if text := known.get(_setting(cells)):
                        columns, day_first, has_line = json.loads(text)
                        meanings = {_column(cells, int(n)): it for n, it in columns.items()}
                        return TableMapping(meanings, day_first, None, line if has_line else None)
        return TableMapping()

    @contextmanager
    def applied_to(self, sources: Sequence[Source]) -> Iterator[list[Source]]:
        """Give each manifest its remembered mapping, and keep any new one if the block succeeds."""
        mapped = [self._mapped(it) for it in sources]
        yield mapped
        for given, used in zip(sources, mapped, strict=True):
            if isinstance(given, MappedManifest) and isinstance(used, MappedManifest):
                self._remember(used)

    def _mapped(self, source: Source) -> Source:
        if not is_manifest(source) or (isinstance(source, MappedManifest) and source.is_whole):
            return source
        path = Path(source)  # type: ignore[arg-type]
        if (known := self.recall(path)) == TableMapping():
            return source
        given = source.mapping if isinstance(source, MappedManifest) else TableMapping()
        # A meaning that is given to one column is taken from any other.
        columns = {
            column: meaning
            for column, meaning in known.columns.items()
            if meaning not in LAYOUT.columns or meaning not in given.columns.values()
        }
        day_first = known.day_first if given.day_first is None else given.day_first
        line = known.header_line if given.header_line is None else given.header_line
        columns |= given.columns
        return MappedManifest(path, TableMapping(columns, day_first, given.sheet, line))

    def _remember(self, manifest: MappedManifest) -> None:
        mapping = manifest.mapping
        is_settled = mapping.columns or mapping.day_first is not None
        if not is_manifest(manifest) or not (is_settled or self._database.settings(_PREFIX)):
            return
        with suppress(FileError):
            table = open_table(manifest.path, LAYOUT, mapping)
            if table.header_line:  # Nothing says that two tables with no header are alike.
                named = {
                    header_key(k): it for k, it in mapping.columns.items() if isinstance(k, str)
                }
                columns = {
                    position: meaning
                    for position, header in enumerate(table.headers, 1)
                    if (meaning := mapping.columns.get(position) or named.get(header_key(header)))
                }
                text = json.dumps([columns, mapping.day_first, bool(mapping.header_line)])
                self._database.set_setting(_setting(table.headers), text)


def _setting(headers: list[str]) -> str:
    keys = "\n".join(map(header_key, headers)).rstrip()
    return _PREFIX + hashlib.sha256(keys.encode()).hexdigest()[:32]


def _column(headers: list[str], position: int) -> str | int:
    """Name a column by its header, which also helps to find that line, unless that is unclear."""
    keys = [*map(header_key, headers), *[""] * position]
    key = keys[position - 1]
    return headers[position - 1] if key and keys.count(key) == 1 else position
