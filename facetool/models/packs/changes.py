"""Adding or removing a model and recording it, as one step that a kill cannot split."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facetool.audit.events.base import Event
from facetool.audit.log import AuditLog
from facetool.errors import naming_file
from facetool.files import delete, sync_folder, within
from facetool.store.database import Database

Moves = list[tuple[str, str | None]]
"""Each file's name, and its new one. None deletes it."""

_SETTING = "pack-moves"


@contextmanager
def recorded_change(audit: AuditLog, folder: Path, event: Event) -> Iterator[Moves]:
    """Collect moves, commit them together with `event`, and then make them.

    If the process is killed in between, `finish_pack_changes` makes them later.
    """
    database, moves = audit.database, Moves()
    with database.writing():
        finish_pack_changes(database, folder)
        yield moves
        database.set_setting(_SETTING, json.dumps(moves))
        audit.record(event)
    finish_pack_changes(database, folder)


def finish_pack_changes(database: Database, folder: Path) -> None:
    """Make any moves that were committed and not yet made."""
    if database.setting(_SETTING):
        with database.writing():
            _make_moves(folder, json.loads(database.setting(_SETTING) or "[]"))
            database.forget_settings(_SETTING)


def _make_moves(folder: Path, moves: Moves) -> None:
    """Rename and delete files. Repeating it after a kill does no harm."""
    for name, new_name in moves:
        path = within(folder, name)
        if new_name is None:
            delete(path)
        elif path.exists():
            with naming_file(folder / new_name):
                path.replace(within(folder, new_name))
                sync_folder(folder)
